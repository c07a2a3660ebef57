"""`tune`: search on validation rows, then score the front on the test rows."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fairbench.adapters.metric import metrics_named
from fairbench.core.draws import digest
from fairbench.core.errors import InputError
from fairbench.core.options import Axis, given
from fairbench.core.parameters import UNSET
from fairbench.core.results import Record
from fairbench.engine.plan import Planned
from fairbench.engine.session import Session
from fairbench.metrics.pareto import pareto_front
from fairbench.metrics.rates import RATES
from fairbench.tracking.runs import Files
from fairbench.tuning.problem import Problem, rerun_command, without_folders
from fairbench.tuning.results import Trial, Tuning
from fairbench.tuning.settings import Settings

if TYPE_CHECKING:
    from fairbench.tuning.proposals import Proposals

log = logging.getLogger(__name__)
Measure = Callable[[Sequence[Planned]], list[Record]]
_MOST_KNOWN_IN_A_ROW = 100  # proposals that were tried already, before the space counts as spent
_RESULT = "tuning.json"


def tune(
    tuner: str,
    *,
    dataset: Axis = UNSET,
    handler: Axis = UNSET,
    classifier: Axis = UNSET,
    search: str | Mapping[str, Any] | None = None,
    trials: int = Settings.trials,
    timeout: float | None = Settings.timeout,
    metric: Axis = Settings.metric,
    aim: str = Settings.aim,
    max_accuracy_loss: float = Settings.max_accuracy_loss,
    loss_from: str = Settings.loss_from,
    sampler: str = Settings.sampler,
    batch_trials: int = Settings.batch_trials,
    track: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    keep_predictions: bool = False,
    progress: bool = True,
    **parameters: Any,
) -> Tuning:
    """Search for the smallest gap at each accuracy. The same call resumes a search.

    >>> import fairbench
    >>> tuning = fairbench.tune(
    ...     "complexity", dataset="german", search={"tree_depth": "2:12"}, trials=5,
    ...     track=False, jobs=1,
    ... )
    >>> len(tuning.trials)
    5

    Args:
        tuner: `reweighting` or `complexity`.
        dataset, handler, classifier: As for `fairbench.run`, one of each.
        search: Ranges and choices by parameter, in place of the components' own. It may name any
            parameter of your estimator.
        trials, timeout: The most settings to try, and the seconds after which no batch starts.
        metric: The rate whose gap is tuned, or a metric of your own as for `fairbench.run`.
        aim: `gap`, or `induced` for what the disparity adds to the gap.
        max_accuracy_loss, loss_from: The accuracy that the recommendation may give up, counted
            from the `best` trial or the `default` one.
        sampler, batch_trials: How settings are proposed, and how many at once.
        track, jobs, scheduler, force, keep_predictions, progress: As for `fairbench.run`.
        parameters: Those of `fairbench.run`. One value fixes a parameter; a list gives its choices.
    """
    options = given({"dataset": dataset, "handler": handler, "classifier": classifier}) | parameters
    if isinstance(metric, str) and metric.startswith(("gap/", "induced/")):
        aim, _, metric = metric.partition("/")
    if (rate := str(metric).strip().casefold()) not in ("auto", *RATES):
        options["metric"], rate = metric, _own_metric(metric)
    settings = Settings(
        trials, timeout, rate, aim, max_accuracy_loss, loss_from, sampler, batch_trials
    )
    problem = Problem(tuner, options, search, induced=settings.aim == "induced")
    if settings.metric == "auto":
        for_parity = tuner == "reweighting" and not problem.default.task.attack
        for_parity &= not problem.default.task.dataset.images
        settings = replace(settings, metric="selection_rate" if for_parity else "accuracy")
    space = {name: str(dimension) for name, dimension in problem.space.items()}
    task = problem.default.record("finished").params
    params = {**task, **space, **asdict(settings), "tuner": tuner}
    key = digest(
        problem.default.key, task["dataset"], space, asdict(replace(settings, timeout=None))
    )
    name = f"tune {tuner} on {task['dataset']}"
    with (
        Session(track, jobs, scheduler, force, keep_predictions, progress) as session,
        session.command("tuning", name, key, params, _RESULT) as command,
    ):
        measure = partial(command.measure, problem.plan)
        tried, stopped, importances = explore(problem, settings, measure)
        default, front = _score(problem, tried, measure)
        tested = {trial.number: trial for trial in front}
        recommended, least = recommend(front, default, settings)
        rerun = problem.rerun_options(recommended.params) if recommended else None
        tuning = Tuning(
            tuner, settings, space, [tested.get(trial.number, trial) for trial in tried], front,
            default, recommended, least, rerun, rerun_command(rerun) if rerun else None,
            importances(), stopped,
        )  # fmt: skip
        stored = replace(tuning, command=rerun_command(without_folders(rerun)) if rerun else None)
        return replace(tuning, run_id=command.publish(partial(_report, stored)))


def _own_metric(metric: Axis) -> str:
    if len(found := metrics_named(metric)) != 1:
        raise InputError("A tuner takes one metric.")
    return found[0].key


def explore(
    problem: Problem, settings: Settings, measure: Measure
) -> tuple[list[Trial], str, Callable[[], dict[str, dict[str, float]]]]:
    """The trials, what stopped them, and a function that gives the parameters' importances.

    Batches have a fixed size and are told in order, so workers cannot change what is proposed.
    """
    from fairbench.tuning.proposals import Proposals

    started = time.monotonic()
    proposals = Proposals(problem.space, settings.sampler, problem.default.task.design.seed)
    trials: dict[str, Trial] = {}
    while True:
        batch = {} if trials else {problem.default.key: (problem.default, problem.default_params)}
        # The default runs beside the first batch, and takes no proposal's place in it.
        size = min(settings.batch_trials + len(batch), settings.trials - len(trials))
        tickets = _fill(batch, size, problem, proposals, trials)
        records = measure([run for run, _ in batch.values()]) if batch else []
        for (key, (_, params)), record in zip(batch.items(), records, strict=True):
            trials[key] = Trial(len(trials), params, settings.metric, record, aim=settings.aim)
        for ticket, key in tickets:
            proposals.tell(ticket, trials[key])
        log.info("%d of %d trials done.", len(trials), settings.trials)
        stops = {
            "trials": len(trials) == settings.trials,
            "space": len(batch) < size,
            "timeout": settings.timeout is not None
            and time.monotonic() - started >= settings.timeout,
        }
        if stopped := next((name for name, holds in stops.items() if holds), None):
            return list(trials.values()), stopped, proposals.importances


def _fill(
    batch: dict[str, tuple[Planned, dict[str, Any]]],
    size: int,
    problem: Problem,
    proposals: Proposals,
    known: Mapping[str, Trial],
) -> list[tuple[Any, str]]:
    """Add new settings to `batch`. One that was tried already is answered at once, for free."""
    tickets, repeated = [], 0
    while len(batch) < size and repeated < _MOST_KNOWN_IN_A_ROW:
        ticket, params = proposals.ask()
        run = problem.trial(params)
        repeated = repeated + 1 if run.key in known or run.key in batch else 0
        if run.key in known:
            proposals.tell(ticket, known[run.key])
        else:
            batch.setdefault(run.key, (run, params))
            tickets.append((ticket, run.key))
    return tickets


def _score(
    problem: Problem, trials: Sequence[Trial], measure: Measure
) -> tuple[Trial, list[Trial]]:
    """The default and the front, with test scores. Nothing is chosen by those."""
    feasible = [trial for trial in trials if not trial.flaw]
    accuracy, gap = (np.array([getattr(t, name) for t in feasible]) for name in ("accuracy", "gap"))
    front = [feasible[at].number for at in pareto_front(accuracy, gap)]
    numbers = list(dict.fromkeys([0, *front]))
    log.info("Scoring the front and the default on the test rows.")
    records = measure([problem.final(trials[number].params) for number in numbers])
    scored = {n: replace(trials[n], test=test) for n, test in zip(numbers, records, strict=True)}
    return scored[0], [scored[number] for number in front]


def recommend(
    front: Sequence[Trial], default: Trial, settings: Settings
) -> tuple[Trial | None, float | None]:
    """The smallest gap within the allowed loss, and the least accuracy which that allows."""
    if not front:
        return None, None
    reference = default if settings.loss_from == "default" and not default.flaw else front[0]
    least = reference.validation.metrics["accuracy"] - settings.max_accuracy_loss
    # A loss of exactly the allowance must not fail on rounding.
    return [t for t in front if t.validation.metrics["accuracy"] >= least - 1e-12][-1], least


def _report(tuning: Tuning, run_id: str) -> tuple[Mapping[str, float], Files]:
    from fairbench.reports.style import render

    tuning = replace(tuning, run_id=run_id)
    found = tuning.as_json()
    files: dict[str, bytes | str] = {
        _RESULT: json.dumps(found),
        "summary.txt": f"{tuning!r}\n",
        "trials.csv": tuning.as_csv(),
        **{f"figures/{name}.png": render(each) for name, each in tuning.figures().items()},
    }
    metrics = {"trials": len(tuning.trials), "front_size": len(tuning.front)} | {
        f"{which}/{name}": value
        for which in ("default", "recommended")
        for name in ("accuracy", "gap", "test_accuracy", "test_gap")
        if (value := (found[which] or {}).get(name)) is not None
    }
    return metrics, files
