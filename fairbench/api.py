"""`fairbench.run`, and the results that it returns."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fairbench.core.results import Record, nothing_new
from fairbench.core.study import Conclusion, Study
from fairbench.engine.plan import Plan, make_plan
from fairbench.engine.session import Session
from fairbench.reports.summary import summary

if TYPE_CHECKING:
    import pandas as pd

_CONCLUSION = "conclusion.json"


@dataclass(repr=False)
class Results:
    """A grid's tasks and controls. Printing it gives the summary table."""

    study: Study
    records: Sequence[Record]
    conclusion: Conclusion
    run_id: str | None = None  # of the parent run

    @cached_property
    def frame(self) -> pd.DataFrame:
        """One row for each task: its parameters, `is_control`, `status` and its metrics."""
        import pandas as pd

        return pd.DataFrame([dict(record.row()) for record in self.records])

    @property
    def failed(self) -> bool:
        return any(record.status == "failed" for record in self.records)

    def leaderboard(self, **options: Any) -> Any:
        """Rank these results; `options` are those of `fairbench leaderboard`."""
        from fairbench.leaderboard import leaderboard

        return leaderboard(self.records, **options)

    def __repr__(self) -> str:
        return summary(self.study, self.records, self.conclusion)


def run(
    study: str | Study,
    *,
    track: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    keep_predictions: bool = False,
    progress: bool = True,
    **options: Any,
) -> Results:
    """Run a study. `options` are its axes and parameters; a list makes a grid axis.

    Tasks that the store already holds are read from it, unless `force`. With `track=False`
    MLflow is not used at all. Bad input raises `InputError` before any work starts; a task that
    fails has the status `failed`, and the others go on.
    """
    plan = make_plan(study, options)
    with Session(track, jobs, scheduler, force, keep_predictions, progress) as session:
        return run_plan(plan, session)


def run_plan(plan: Plan, session: Session) -> Results:
    study = next(iter(plan.runs.values())).task.study
    datasets = ", ".join(dict.fromkeys(dataset.label for dataset in plan.data))
    params = {**_described(plan.options), "study": study.label, "dataset": datasets}
    with session.parent("grid", f"{study.label} on {datasets}", plan.key, params) as parent:
        every = session.measure(plan, parent)
        measured = [record for record in every if record.measured]
        # A side task is listed only if it failed.
        records = [r for r in every if r.params["study"] == study.label or r.status == "failed"]
        if parent and nothing_new(every) and (earlier := parent.reuse(_CONCLUSION)):
            return Results(study, records, Conclusion(**earlier), parent.run_id)
        conclusion = study.conclude(measured, plan.data) if measured else Conclusion()
        if parent is None:
            return Results(study, records, conclusion)
        from fairbench.reports.artifacts import grid_files

        files = grid_files(study, records, conclusion)
        parent.log(conclusion.metrics, files | {_CONCLUSION: json.dumps(asdict(conclusion))})
        return Results(study, records, conclusion, parent.run_id)


def _described(options: Mapping[str, Any]) -> dict[str, str]:
    """Options as text. An object gives its class only: its text could hold the user's data."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple | range):
            return ",".join(map(text, value))
        plain = value is None or isinstance(value, str | int | float)
        return str(value) if plain else type(value).__name__

    return {name: text(value)[:5000] for name, value in options.items()}
