"""Each task once in an experiment: finding those that are there, and writing the rest."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock

from fairbench.core.cache import cache_folder
from fairbench.core.draws import digest
from fairbench.core.results import Record
from fairbench.reports.description import describe_task
from fairbench.tracking import format
from fairbench.tracking.artifacts import has_artifacts
from fairbench.tracking.format import tag
from fairbench.tracking.runs import Query, StoredRun
from fairbench.tracking.store import Store, now

if TYPE_CHECKING:
    from fairbench.engine.plan import Planned

_FEW = 12


def _family(planned: Planned) -> str:
    """MLflow cannot search for a list of keys, so runs that come together share this tag."""
    design = planned.task.design
    return digest(planned.task.study.label, planned.data_hash, design.seed, design.repeats)


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else dict(value)


class TaskRuns:
    def __init__(self, store: Store, runs: Sequence[Planned], *, keep_predictions: bool) -> None:
        self._store = store
        self._planned = {planned.key: planned for planned in runs if not planned.skip}
        self._keep_predictions = keep_predictions
        self._lock = FileLock(cache_folder("locks") / digest(store.uri))
        with self._lock:  # so that no run has ended by now and is still being written
            self._looked = now()
        self._unfinished: dict[str, list[str]] = {}
        self._origins: dict[str, dict[str, str]] = {}  # tags that a copy keeps
        self.found: dict[str, Record] = {}  # in the experiment that new runs go to
        self.elsewhere: dict[str, Record] = {}

    def _keeps_rows(self, planned: Planned) -> bool:
        return self._keep_predictions or not planned.task.dataset.private

    def look_up(self) -> None:
        if self._store.searches_lists:
            self._note(Query({tag("key"): list(self._planned)}))
            return
        families: dict[str, list[str]] = {}
        for planned in self._planned.values():
            families.setdefault(_family(planned), []).append(planned.key)
        for family, keys in families.items():
            for name, value in (
                [("family", family)] if len(keys) > _FEW else [("key", k) for k in keys]
            ):
                self._note(Query({tag(name): value}))

    def _note(self, query: Query) -> None:
        for run in self._store.search(query):
            planned = self._planned.get(run.tags.get(tag("key"), ""))
            if planned is None:
                continue
            if run.status == "RUNNING":
                self._unfinished.setdefault(planned.key, []).append(run.id)
            elif run.status == "FINISHED" and self._is_whole(run, planned):
                stored = format.record_of(run, self._store.uri)
                # As it is named now: a file may have been renamed since.
                named = planned.record("cached")
                record = replace(stored, params=named.params, parts=named.parts, task=planned.task)
                if run.experiment_id == self._store.experiment_id:
                    self.found[planned.key] = record
                else:
                    self.elsewhere[planned.key] = record
                    origin = {name: run.tags[name] for name in self._store.stamp()}
                    self._origins[planned.key] = origin | {tag("copied_from"): run.id}

    def _is_whole(self, run: StoredRun, planned: Planned) -> bool:
        """Conclusions and figures read the artifacts, which may have been deleted."""
        names = [format.DETAILS]
        if format.has_predictions(run):
            names.append(format.PREDICTIONS)
        elif self._keeps_rows(planned):
            return False
        return self._store.call(has_artifacts, run.artifact_uri, self._store.uri, names)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """This machine's turn to write, knowing what other commands have written meanwhile."""
        with self._lock:
            self._note(Query(ended_after=self._looked - 1))
            yield
            self._looked = now()

    def write(self, record: Record, name: str, parent_id: str, control: Record | None) -> Record:
        """Store a record, new or from elsewhere, and return it without its bulky parts."""
        store, planned = self._store, self._planned[record.key]
        keeps_rows = record.measured and self._keeps_rows(planned)
        details = record.details()
        files: dict[str, bytes | str] = {
            format.DETAILS: json.dumps({**details, **format.words_of(record)}, default=_as_json)
        }
        if keeps_rows:
            files[format.PREDICTIONS] = record.predictions().to_parquet(index=False)
        tags = format.tags_of(record, has_predictions=keeps_rows)
        tags |= {tag("family"): _family(planned), "mlflow.parentRunId": parent_id}
        if control and control.run_id:
            tags[tag("control_run_id")] = control.run_id
        if record.status == "cached":
            tags |= self._origins[record.key]
        tags[format.DESCRIPTION] = describe_task(record, control, parent_id, store.experiment_id)
        numbers = {**format.headline_metrics(record), **record.metrics}
        metrics = [(metric, value, 0) for metric, value in numbers.items()]
        for epoch, values in enumerate(details.get("history", ()), 1):
            metrics += [(format.EPOCH + metric, value, epoch) for metric, value in values.items()]

        for run_id in self._unfinished.pop(record.key, ()):
            if store.get(run_id).status == "RUNNING":  # left by a kill
                store.call(store.client.delete_run, run_id)
        run = store.start(name, tags, record.seconds)
        store.log_dataset(run, record.params["dataset"], record.data_hash)
        store.log(run, params=format.params_as_text(record.params), metrics=metrics, files=files)
        store.end(run, "FINISHED" if record.measured else "FAILED")  # only now does it count
        libraries = run.tags[tag("libraries")]
        stored = replace(record, run_id=run.id, libraries=libraries, finished_at=now())
        format.read_on_demand(stored, run.artifact_uri, store.uri, predictions=keeps_rows)
        return stored
