"""Running plans: the runner and the store, joined."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from tqdm import tqdm

from fairbench.core.errors import InputError
from fairbench.core.naming import task_names
from fairbench.core.results import Record
from fairbench.engine.plan import Plan, Planned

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

    @contextmanager
    def parent(
        self, kind: str, name: str, key: str, params: Mapping[str, Any]
    ) -> Iterator[ParentRun | None]:
        """The run that holds a command's tasks; None if nothing is tracked."""
        if not self.track:
            yield None
            return
        from fairbench.tracking.parent import ParentRun

        with ParentRun(self.store, kind, name, key, params).open() as parent:
            yield parent

    def measure(
        self, plan: Plan, parent: ParentRun | None, runs: Sequence[Planned] | None = None
    ) -> list[Record]:
        """A record for each of `runs` (by default the whole plan), computing only what is new."""
        runs = list(plan.runs.values()) if runs is None else runs
        needed = list({each.key: each for run in runs for each in run.lineage()}.values())
        records = {run.key: run.record("skipped", run.skip) for run in needed if run.skip}
        for reason in dict.fromkeys(record.reason for record in records.values()):
            log.warning("Skipping what cannot run: %s", reason)
        stored = self._stored(needed) if parent else None
        records |= stored.found if stored else {}
        if wanted := [run for run in needed if run.key not in records]:
            names = task_names([run.record("finished") for run in needed], whole=True)
            self._compute(plan, wanted, records, parent, stored, names)
        if parent and any(record.status == "failed" for record in records.values()):
            parent.failed = True
        return [records[run.key] for run in runs]

    def _stored(self, runs: Sequence[Planned]) -> TaskRuns:
        from fairbench.tracking.tasks import TaskRuns

        stored = TaskRuns(self.store, runs, keep_predictions=self.keep_predictions)
        if not self.force:
            stored.look_up()
        return stored

    def _compute(
        self,
        plan: Plan,
        wanted: Sequence[Planned],
        records: dict[str, Record],
        parent: ParentRun | None,
        stored: TaskRuns | None,
        names: Mapping[str, str],
    ) -> None:
        from fairbench.engine.outcome import record_of
        from fairbench.engine.schedule import Schedule
        from fairbench.engine.workers import Workers

        schedule = Schedule(wanted, plan.data)
        self._workers = self._workers or Workers(self.jobs, self.scheduler)
        backend = self._workers.backend_for([run.task for run in wanted], schedule.items)
        parent_id = parent.start() if parent else ""
        with tqdm(
            total=schedule.steps, bar_format=_BAR, smoothing=0.05, leave=False,
            disable=not self.progress, mininterval=0.2 if sys.stderr.isatty() else 5,
        ) as bar:  # fmt: skip
            for finished in schedule.run(backend, bar.update):
                made = [record_of(computed) for computed in finished]
                with stored.turn() if stored else nullcontext():
                    for record in made:
                        key, control = record.key, records.get(record.control_key or "")
                        if stored:
                            record = stored.found.get(key) or stored.write(
                                record, names[key], parent_id, control.run_id if control else None
                            )
                        records[key] = record
                        if record.status == "failed":
                            log.warning("%s failed: %s", names[key], record.reason)
