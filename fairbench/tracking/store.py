"""Opening the store, searching it, and writing runs."""

import itertools
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from fairbench.core.errors import RunError, unknown
from fairbench.core.results import Record
from fairbench.tracking import format, location
from fairbench.tracking.artifacts import write_artifacts
from fairbench.tracking.faults import before_any_work, patiently
from fairbench.tracking.format import tag
from fairbench.tracking.provenance import provenance
from fairbench.tracking.runs import Files, Query, Step, StoredRun
from fairbench.tracking.schema import require_current_schema
from fairbench.tracking.sqlite import SqliteRuns

_PAGE = 500
_LONGEST_NAME = 250
T = TypeVar("T")


def now() -> int:
    return time.time_ns() // 1_000_000


def _plain(run: Any) -> StoredRun:
    info, data = run.info, run.data
    return StoredRun(
        info.run_id, info.experiment_id, info.status, info.start_time, info.end_time,
        info.artifact_uri, data.tags, data.params, data.metrics,
    )  # fmt: skip


class Store:
    """MLflow is imported only to change an SQLite store, or to reach any other."""

    def __init__(self, uri: str | None = None, *, write: bool = True) -> None:
        self.uri = uri or location.tracking_uri()
        self.name = location.printable(self.uri)
        self._write = write
        with self.opening():
            if write:
                location.create_if_absent(self.uri)
            location.require_existing(self.uri)
            location.check_reachable(self.uri, write=write)
            self._file = location.database_file(self.uri)
            self._sqlite = SqliteRuns(self._file) if self._file else None
            self.searches_lists = bool(self._sqlite and self._sqlite.has_tested_schema())
            if not self.searches_lists:
                self.client  # noqa: B018  (connects, and makes the tables)
            if write:
                self.relink_artifacts()

    def opening(self) -> AbstractContextManager[None]:
        return before_any_work(self.name, write=self._write)

    def call(self, step: Callable[..., T], *arguments: Any, **options: Any) -> T:
        return patiently(self.name, partial(step, *arguments, **options))

    @cached_property
    def client(self) -> Any:
        with self.opening():
            from mlflow import MlflowClient

            require_current_schema(self.uri)
            return MlflowClient(self.uri)

    @cached_property
    def enclosing_run(self) -> StoredRun | None:
        """The user's active run, or the one that `MLFLOW_RUN_ID` names, if this store has it."""
        mlflow = sys.modules.get("mlflow")
        active = mlflow and mlflow.active_run()
        if run_id := active.info.run_id if active else os.environ.get("MLFLOW_RUN_ID"):
            with suppress(RunError):
                return self.get(run_id)
        return None

    @cached_property
    def experiment_id(self) -> str:
        """Where new runs go."""
        if self.enclosing_run:
            return self.enclosing_run.experiment_id
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
        if (given := os.environ.get("MLFLOW_EXPERIMENT_ID")) or not name:
            return given or "0"

        def find_or_create() -> str:
            found = self.client.get_experiment_by_name(name)
            return str(found.experiment_id if found else self.client.create_experiment(name))

        with self.opening():
            return self.call(find_or_create)

    @cached_property
    def experiments(self) -> dict[str, str]:
        """Their names by id."""
        return {e.experiment_id: e.name for e in self._pages(self.client.search_experiments)}

    def find_experiment(self, name_or_id: str) -> str:
        ids = {name: id_ for id_, name in self.experiments.items()}
        if (found := ids.get(name_or_id, name_or_id)) not in self.experiments:
            raise unknown("experiment", name_or_id, ids)
        return found

    def _current_uri(self, artifact_uri: str, *, new: bool = False) -> str:
        """Where a run's artifacts are, though the store may have been moved or copied."""
        folder = self._file and location.folder_beside(self._file, artifact_uri)
        return location.folder_uri(folder) if folder and (new or folder.exists()) else artifact_uri

    def relink_artifacts(self) -> None:
        """Tell MLflow where the artifacts of fairbench's runs are now. No other run changes."""
        if sqlite := self._sqlite:
            runs = self.call(sqlite.artifact_uris, tag("kind"))
            moved = {
                run: current for run, uri in runs if (current := self._current_uri(uri)) != uri
            }
            self.call(sqlite.set_artifact_uris, moved)

    def claim(self, run: StoredRun) -> StoredRun:
        """Make a new run's artifacts go beside this database, and not beside its original."""
        uri = self._current_uri(run.artifact_uri, new=True)
        if self._sqlite and uri != run.artifact_uri:
            self.call(self._sqlite.set_artifact_uris, {run.id: uri})
        return replace(run, artifact_uri=uri)

    def get(self, run_id: str) -> StoredRun:
        return _plain(self.call(self.client.get_run, run_id))

    def search(self, query: Query) -> Iterator[StoredRun]:
        """In the order in which they ended, so that new runs do not shift the pages."""
        for run in self._search(query):
            yield replace(run, artifact_uri=self._current_uri(run.artifact_uri))

    def _search(self, query: Query) -> Iterator[StoredRun]:
        if self.searches_lists and (sqlite := self._sqlite):
            return (self.call(sqlite.read, *found) for found in self.call(sqlite.find, query))
        conditions = [f"tags.{name} = '{value}'" for name, value in query.tags.items()]
        conditions += [f"params.{name} = '{value}'" for name, value in query.params.items()]
        for test, moment in (("start_time =", query.started_at), ("end_time >", query.ended_after)):
            conditions += [] if moment is None else [f"attributes.{test} {moment}"]
        runs = self._pages(
            self.client.search_runs,
            experiment_ids=[query.experiment_id] if query.experiment_id else self._experiment_ids,
            filter_string=" AND ".join(conditions),
            order_by=["attributes.end_time ASC"],
        )
        return map(_plain, runs)

    @cached_property
    def _experiment_ids(self) -> list[str]:
        ours = [self.experiment_id] if self._write else []
        return list({*ours, *self.experiments})

    def _pages(self, search: Any, **query: Any) -> Iterator[Any]:
        token = None
        while True:
            page = self.call(search, max_results=_PAGE, page_token=token, **query)
            yield from page
            if not (token := page.token):
                return

    def records(self, experiment: str | None = None, **params: str) -> list[Record]:
        """Each stored task once: its latest finished run, or else its latest failure."""
        latest: dict[str, Record] = {}
        within = None if experiment is None else self.find_experiment(experiment)
        for run in self.search(Query({tag("kind"): "task"}, params, experiment_id=within)):
            if run.status in ("FINISHED", "FAILED"):
                record = format.record_of(run, self.uri)
                earlier = latest.get(record.key)
                if record.measured or not (earlier and earlier.measured):
                    latest[record.key] = record
        return list(latest.values())

    def start(self, name: str, tags: Mapping[str, str], seconds_ago: float = 0) -> StoredRun:
        moment, attempts = now() - round(1000 * seconds_ago), itertools.count()

        def create() -> StoredRun:
            if next(attempts):  # the request may have arrived though its answer did not
                for run in self.search(Query(started_at=moment)):
                    if tags.items() <= run.tags.items():
                        return run
            experiment, all_tags = self.experiment_id, {**self.stamp(), **tags}
            return _plain(
                self.client.create_run(experiment, moment, all_tags, name[:_LONGEST_NAME])
            )

        return self.claim(self.call(create))

    def stamp(self) -> dict[str, str]:
        stamps = {"format": str(format.FORMAT), **provenance()}
        return {tag(name): value for name, value in stamps.items()}

    def log(
        self,
        run: StoredRun,
        *,
        params: Mapping[str, str] | None = None,
        metrics: Iterable[Step] = (),
        tags: Mapping[str, str] | None = None,
        files: Files | None = None,
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        if files:
            self.call(write_artifacts, run.artifact_uri, self.uri, files)
        moment = now()
        self.call(
            self.client.log_batch,
            run.id,
            [Metric(name, value, moment, step) for name, value, step in metrics],
            [Param(name, value) for name, value in (params or {}).items()],
            [RunTag(name, value) for name, value in (tags or {}).items()],
            synchronous=True,
        )

    def log_dataset(self, run: StoredRun, name: str, digest: str) -> None:
        """Its name and hash, and nothing that leads to its rows."""
        from mlflow.entities import Dataset, DatasetInput

        dataset = Dataset(name[:_LONGEST_NAME], digest, "code", '{"tags": {}}')
        self.call(self.client.log_inputs, run.id, [DatasetInput(dataset)])

    def end(self, run: StoredRun, status: str) -> None:
        self.call(self.client.set_terminated, run.id, status)
