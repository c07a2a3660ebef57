"""Running plans: the runner and the store, joined."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from tqdm import tqdm

from fairbench.core.errors import InputError
from fairbench.core.naming import task_names
from fairbench.core.results import Record
from fairbench.core.wording import printable
from fairbench.engine.plan import Plan, Planned
from fairbench.reports.description import as_printed
from fairbench.tracking.autolog import without_autolog
from fairbench.tracking.runs import Files

if TYPE_CHECKING:
    from fairbench.engine.workers import Workers
    from fairbench.tracking.parent import ParentRun
    from fairbench.tracking.store import Store
    from fairbench.tracking.tasks import TaskRuns

log = logging.getLogger(__name__)
_BAR = "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} repeats, {elapsed} so far, {remaining} left"


@dataclass
class Session:
    """One store and one set of workers, for any number of plans. Use it in a `with`."""

    track: bool = True
    jobs: int | None = None
    scheduler: str | None = None
    force: bool = False
    keep_predictions: bool = False
    progress: bool = True
    _store: Store | None = field(default=None, init=False)
    _workers: Workers | None = field(default=None, init=False)

    def __enter__(self) -> Self:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}.")
        return self

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.close()

    @property
    def store(self) -> Store:
        if self._store is None:
            from fairbench.tracking.store import Store

            self._store = Store()
        return self._store

    @property
    def workers(self) -> Workers:
        if self._workers is None:
            from fairbench.engine.workers import Workers

            self._workers = Workers(self.jobs, self.scheduler)
        return self._workers

    @contextmanager
    def command(
        self, kind: str, name: str, key: str, params: Mapping[str, Any], result: str | None = None
    ) -> Iterator[Command]:
        """A command, under its parent run if it is tracked.

        `result` names the JSON file among its artifacts that a repeat of it can start from.
        """
        parent: AbstractContextManager[ParentRun | None] = nullcontext()
        if self.track:
            from fairbench.tracking.parent import ParentRun

            parent = ParentRun(self.store, kind, name, key, params).open()
        with without_autolog(), parent as run:
            yield Command(self, run, result)


class Command:
    def __init__(self, session: Session, parent: ParentRun | None, result: str | None) -> None:
        self._session = session
        self._parent = parent
        self._result = result
        self._has_written = False
        self._has_found = False
        self._run_ids: dict[str, None] = {}

    def measure(
        self, plan: Plan, runs: Sequence[Planned] | None = None, *, optional: bool = False
    ) -> list[Record]:
        """A record for each of `runs` (by default the whole plan), computing only what is new.

        Unless they are `optional`, one that fails makes the command fail, and skips are logged.
        """
        runs = list(plan.runs.values()) if runs is None else runs
        needed = list({each.key: each for run in runs for each in run.lineage()}.values())
        records = {run.key: run.record("skipped", run.skip) for run in needed if run.skip}
        for reason in () if optional else dict.fromkeys(each.reason for each in records.values()):
            log.warning("Skipping what cannot run: %s", printable(str(reason)))
        stored = self._stored(needed) if self._parent else None
        if stored and stored.found:
            records |= stored.found
            self._has_found = True
        if absent := [run for run in needed if run.key not in records]:
            self._has_written = True
            names = task_names([run.record("finished") for run in needed], whole=True)
            copies = stored.elsewhere if stored else {}
            self._keep([copies[r.key] for r in absent if r.key in copies], records, stored, names)
            if wanted := [run for run in absent if run.key not in records]:
                self._compute(plan, wanted, records, stored, names)
        self._run_ids |= {each.run_id: None for each in records.values() if each.run_id}
        if self._parent and not optional and any(r.status == "failed" for r in records.values()):
            self._parent.failed = True
        return [records[run.key] for run in runs]

    @cached_property
    def earlier_result(self) -> Any:
        """That of the same command's last run, if nothing is new; else None. Measure first."""
        if not (self._parent and self._result) or self._has_written or self._session.force:
            return None
        return self._parent.reuse(self._result, self._run_ids)

    def publish(self, report: Callable[[str], tuple[Mapping[str, float], Files]]) -> str | None:
        """The parent run's id. Unless an earlier one stands, it gets what `report` makes.

        Its description is the file `description.md` or else `summary.txt`.
        """
        if self._parent is None:
            return None
        if self._has_written or self.earlier_result is None:
            metrics, files = report(self._parent.start())
            files, printed = dict(files), as_printed(str(files.get("summary.txt", "")))
            description = str(files.pop("description.md", printed))
            self._parent.log(metrics, files, description, self._run_ids if self._has_found else ())
        return self._parent.run_id

    def _stored(self, runs: Sequence[Planned]) -> TaskRuns:
        from fairbench.tracking.tasks import TaskRuns

        session = self._session
        stored = TaskRuns(session.store, runs, keep_predictions=session.keep_predictions)
        if not session.force:
            stored.look_up()
        return stored

    def _compute(
        self,
        plan: Plan,
        wanted: Sequence[Planned],
        records: dict[str, Record],
        stored: TaskRuns | None,
        names: Mapping[str, str],
    ) -> None:
        from fairbench.engine.outcome import record_of
        from fairbench.engine.schedule import Schedule

        session = self._session
        schedule = Schedule(wanted, plan.data, force=session.force)
        backend = session.workers.backend_for([run.task for run in wanted], schedule.items)
        if self._parent:
            self._parent.start()
        with tqdm(
            total=schedule.steps, bar_format=_BAR, smoothing=0.05, leave=False,
            disable=not session.progress, mininterval=0.2 if sys.stderr.isatty() else 5,
        ) as bar:  # fmt: skip
            for finished in schedule.run(backend, bar.update):
                self._keep(list(map(record_of, finished)), records, stored, names)

    def _keep(
        self,
        made: Sequence[Record],
        records: dict[str, Record],
        stored: TaskRuns | None,
        names: Mapping[str, str],
    ) -> None:
        """Add `made` to the store and to `records`. A control comes before those that it serves."""
        with stored.turn() if stored else nullcontext():
            for record in made:
                key, control = record.key, records.get(record.control_key or "")
                if stored and self._parent:
                    record = stored.found.get(key) or stored.write(
                        record, names[key], self._parent.start(), control
                    )
                records[key] = record
                if record.status == "failed":
                    log.warning("%s", printable(f"{names[key]} failed: {record.error}"))
