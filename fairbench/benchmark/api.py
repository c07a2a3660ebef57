"""`fairbench.benchmark.benchmark`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path

from fairbench.benchmark import shipped
from fairbench.benchmark.running import Entrants
from fairbench.benchmark.standings import Standings
from fairbench.benchmark.suites import METRIC, suite_named
from fairbench.core.draws import digest
from fairbench.core.options import Axis, all_none, listed
from fairbench.core.task import Task
from fairbench.core.wording import printable
from fairbench.engine.session import Session
from fairbench.leaderboard.outputs import Outputs
from fairbench.leaderboard.question import ACCURACY_MARGIN, ask, is_open
from fairbench.tracking.runs import Files

log = logging.getLogger(__name__)
_ROWS = "leaderboard.json"


def benchmark(
    handler: Axis = None,
    *,
    size: str = "lite",
    dataset: str | Sequence[str] | None = None,
    scenario: str | Sequence[str] | None = None,
    recompute: bool = False,
    metric: str | Sequence[str] | None = None,
    rank: str | None = None,
    against: str | None = None,
    accuracy_margin: float = ACCURACY_MARGIN,
    columns: str | None = None,
    names: Mapping[str, str] | str | None = None,
    format: str | None = None,
    out: str | PathLike[str] | None = None,
    figure: str | PathLike[str] | None = None,
    bundle: str | PathLike[str] | None = None,
    track: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: bool = True,
) -> Standings:
    """Run a repair of missing values on a fixed suite, and rank it among the published results.

    >>> from fairbench.benchmark import benchmark
    >>> published = benchmark()
    >>> "mice" in list(published.frame["name"])
    True

    Args:
        handler: Your method, or a list of them, in any form that `fairbench.run` takes. Without
            one, nothing is run and the published table is returned.
        size: `lite` or `full`.
        dataset, scenario: Only these of the suite's tables and scenarios.
        recompute: Run the reference methods here too, in place of their published results.
        metric, rank, accuracy_margin, columns, names, format, out, figure, bundle: As for a
            leaderboard. The default metric is the selection rate.
        against: The method that is tested against each other one; by default, your only one.
        track: Whether MLflow is used; by default, if anything is run.
        jobs, scheduler, force, progress: As for `fairbench.run`.
    """
    suite = suite_named(size).part(*(None if is_open(v) else v for v in (dataset, scenario)))
    outputs = Outputs.checked(format, out, figure, bundle)
    question = ask(
        metric=METRIC if is_open(metric) else metric, rank=rank, against=against,
        accuracy_margin=accuracy_margin, pooled=True, columns=columns, names=names,
    )  # fmt: skip
    own = [] if all_none(handler) else listed(handler)
    published = {} if recompute else shipped.published(suite)
    handlers = [*own, *(suite.methods if recompute else ())]
    entrants = Entrants(suite, handlers, published) if handlers else None
    tasks = suite.tasks(suite.tables[0], suite.scenarios_of(suite.tables[0])[0], own) if own else []
    methods = list(dict.fromkeys(task.handlers[0] for task in tasks))
    params = {"size": suite.size, "handler": ",".join(each.label for each in methods) or "none"}
    params |= question.options()
    key = digest(suite, entrants and entrants.plan.key, params, outputs)
    track = bool(handlers) if track is None else track

    with (
        Session(track, jobs, scheduler, force, progress=progress) as session,
        session.command("benchmark", f"{suite.size} benchmark", key, params, _ROWS) as command,
    ):
        records = entrants.measure(command) if entrants else list(chain(*published.values()))
        notes = entrants.notes if entrants else []
        for note in notes:
            log.warning("%s", printable(note))
        notes = [suite.description, *(["Every method was run here."] if recompute else []), *notes]
        board = Standings(records, question, outputs.format, notes)
        if len(methods) == 1 and is_open(against) and (name := _entry_of(tasks[0], board)):
            board = Standings(records, replace(question, against=name), outputs.format, notes)
        files = board.write(outputs)
        board.run_id = command.publish(lambda _: _report(board, outputs, files))
    return board


def _entry_of(task: Task, board: Standings) -> str | None:
    """The name under which the task's method is ranked, if it is."""
    for entry in (entry for table in board.tables for entry in table.entries):
        if (fresh := entry.runs[0].record.task) and fresh.handlers == task.handlers:
            return entry.name
    return None


def _report(
    board: Standings, outputs: Outputs, written: Mapping[Path, bytes | str]
) -> tuple[dict[str, float], Files]:
    """For the parent run: the tables, and the place of the method that all are tested against."""
    files = {"summary.txt": board.summary, _ROWS: board.render("json")}
    row = next((row for row in board.rows if row["name"] == row.get("against")), {})
    names = ("rank", "rank_low", "rank_high", "size", "size_low", "size_high", "accuracy")
    metrics = {name: row[name] for name in names if row.get(name) is not None}
    return metrics, files | outputs.artifacts(repr(board), written)
