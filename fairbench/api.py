"""`fairbench.run`, and the results that it returns."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fairbench.core.naming import as_typed
from fairbench.core.options import Axis, given
from fairbench.core.parameters import UNSET
from fairbench.core.results import Record
from fairbench.core.study import Conclusion, Study
from fairbench.engine.plan import Plan, make_plan
from fairbench.engine.session import Session
from fairbench.reports import summary
from fairbench.reports.description import describe_grid
from fairbench.reports.own_metrics import metric_tables
from fairbench.reports.repeats import repeat_rows
from fairbench.reports.text import columns_of
from fairbench.tracking.runs import Files

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from fairbench.leaderboard import Leaderboard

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

        rows = [dict(record.row()) for record in self.records]
        return pd.DataFrame(rows, columns=columns_of(self.records))

    @cached_property
    def repeats(self) -> pd.DataFrame:
        """One row for each task and repeat: its parameters, each side's rates, and the gaps."""
        import pandas as pd

        return pd.DataFrame(row for _, row in repeat_rows(self.records))

    def figures(self) -> dict[str, Figure]:
        """The study's Matplotlib figures, by name."""
        from fairbench.reports.artifacts import grid_figures

        return grid_figures(self.study, self.records, self.conclusion)

    @property
    def failed(self) -> bool:
        return any(record.status == "failed" for record in self.records)

    def leaderboard(self, **options: Any) -> Leaderboard:
        """Rank these results; `options` are those of `fairbench leaderboard`."""
        from fairbench.leaderboard import leaderboard

        return leaderboard(self.records, **options)

    def __repr__(self) -> str:
        return summary.summary(self.study, self.records, self.conclusion)

    def _repr_html_(self) -> str:
        from fairbench.reports.artifacts import captioned
        from fairbench.reports.notebook import Block, as_html
        from fairbench.reports.overview import overview

        study, records = self.study, self.records
        blocks: list[Block] = [*summary.heading(study, records)]
        if measured := [record for record in records if record.measured]:
            blocks += [[row for _, row in summary.gap_rows(study, records)], *summary.key(measured)]
            for title, rows in self.conclusion.tables.items():
                blocks += [title, rows] if rows else []
            blocks.append(captioned(overview(measured, study.headline), measured))
        said = summary.conclusions(study, records, self.conclusion)
        return as_html([*blocks, *summary.remarks(records), *said])


def run(
    study: str | Study,
    *,
    dataset: Axis = UNSET,
    disparity: Axis = UNSET,
    handler: Axis = UNSET,
    classifier: Axis = UNSET,
    attack: Axis = UNSET,
    metric: Axis = UNSET,
    repeats: int | str | Sequence[int] = UNSET,
    seed: int | str | Sequence[int] = UNSET,
    protocol: str | Sequence[str] = UNSET,
    track: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    keep_predictions: bool = False,
    progress: bool = True,
    **parameters: Any,
) -> Results:
    """Run a study's grid of tasks, each against its control.

    >>> import fairbench
    >>> results = fairbench.run(
    ...     "missing_values", handler=["mean", "knn(knn_neighbors=7)"], classifier="nb",
    ...     rate_unprivileged=0.5, repeats=3, track=False, jobs=1,
    ... )
    >>> list(results.frame["handler"])
    ['none', 'mean', 'knn']

    Args:
        study: `missing_values`, `feature_disparity`, `adversarial`, `label_noise` or `custom`.
        dataset, disparity, handler, classifier, attack: A name, with any settings in brackets;
            `module:Name`; or an object, such as a data frame or a scikit-learn estimator. A list
            makes a grid. The study fills in those left out.
        metric: A function of labels, decisions and scores, or a list of them. Each gets a gap and
            an induced gap with intervals, beside the usual rates.
        repeats, seed, protocol: The repeats in each task, the seed of all draws, and `thesis` for
            the choices of the thesis's author.
        track: With False, MLflow is not used at all.
        jobs, scheduler: The number of worker processes, or the address of a Dask scheduler.
        force: Compute everything again, whatever the store and the checkpoints hold.
        keep_predictions: Store each row's prediction for your own data too.
        progress: Show a progress bar.
        parameters: Any parameter of the study or of a component; `fairbench list` has them.

    Bad input raises `InputError` before any work starts. A task that fails has the status
    `failed`, and the others go on.
    """
    named = {"dataset": dataset, "disparity": disparity, "handler": handler, "attack": attack}
    named |= {"classifier": classifier, "repeats": repeats, "seed": seed, "protocol": protocol}
    plan = make_plan(study, given(named | {"metric": metric}) | parameters)
    with Session(track, jobs, scheduler, force, keep_predictions, progress) as session:
        return run_plan(plan, session)


def run_plan(plan: Plan, session: Session) -> Results:
    study, params = plan.study, _described(plan)
    name = f"{study.label} on {params['dataset']}"
    with session.command("grid", name, plan.key, params, _CONCLUSION) as command:
        every = command.measure(plan)
        # A side task is listed only if it failed.
        records = [r for r in every if r.params["study"] == study.label or r.status == "failed"]
        if earlier := command.earlier_result:
            conclusion = Conclusion(**earlier)
        else:
            measured = [record for record in every if record.measured]
            conclusion = study.conclude(measured, plan.data) if measured else Conclusion()
            conclusion.tables |= metric_tables(study.own_metrics, records)

        def report(_: str) -> tuple[Mapping[str, float], Files]:
            from fairbench.reports.artifacts import grid_files

            files = grid_files(study, records, conclusion)
            files[_CONCLUSION] = json.dumps(asdict(conclusion))
            experiment = session.store.experiment_id
            files["description.md"] = describe_grid(study, records, conclusion, experiment)
            return conclusion.metrics, files

        return Results(study, records, conclusion, command.publish(report))


def _described(plan: Plan) -> dict[str, str]:
    """The options, as the tasks store them: the user's own text could hold a folder, or rows."""
    values: dict[str, dict[str, None]] = {n: {} for n in ("study", "dataset", *plan.options)}
    own = [run for run in plan.runs.values() if run.task.study.label == plan.study.label]
    for run in [run for run in own if not run.is_control] or own:
        params = as_typed(run.record("finished")).params
        for name in values.keys() & params.keys():
            values[name][str(params[name])] = None
    return {name: ",".join(texts)[:5000] for name, texts in values.items() if texts}
