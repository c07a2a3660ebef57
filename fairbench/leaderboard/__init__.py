"""Leaderboards: stored or fresh results, ranked for a paper. Nothing is trained."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from fairbench.core.errors import InputError
from fairbench.core.results import Record
from fairbench.leaderboard.board import Leaderboard
from fairbench.leaderboard.outputs import Outputs
from fairbench.leaderboard.question import ACCURACY_MARGIN, Question, ask

if TYPE_CHECKING:
    from fairbench.tracking.store import Store

__all__ = ["Leaderboard", "leaderboard"]


def leaderboard(
    records: Sequence[Record] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    metric: str | Sequence[str] | None = None,
    rank: str | None = None,
    against: str | None = None,
    accuracy_margin: float = ACCURACY_MARGIN,
    pooled: bool = False,
    columns: str | None = None,
    names: Mapping[str, str] | str | None = None,
    older_versions: bool = False,
    experiment: str | None = None,
    format: str | None = None,
    out: str | PathLike[str] | None = None,
    figure: str | PathLike[str] | None = None,
    bundle: str | PathLike[str] | None = None,
    **filters: Any,
) -> Leaderboard:
    """Rank methods by the size of a gap, with the ranks that paired tests leave plausible.

    >>> import fairbench
    >>> from fairbench.leaderboard import leaderboard
    >>> results = fairbench.run(
    ...     "missing_values", handler="mean,drop", classifier="nb", repeats=3, track=False, jobs=1
    ... )
    >>> sorted(leaderboard(results.records, metric="fpr").frame["name"])
    ['drop', 'mean']

    Args:
        records: The runs to rank; by default, all that the store holds.
        by: What is ranked: `handler`, `classifier`, another axis, a parameter, or several.
        metric: A rate whose gap counts, such as `fpr`, or any logged metric. Of several, the first
            is ranked and the others are shown.
        rank: `induced`, `gap` or `amplification` of that metric, or its `highest` or `lowest`.
        against: A method to test against each other one.
        accuracy_margin: A method that is clearly this much less accurate than the best cannot lead.
        pooled: Show a table only pooled, where it is pooled.
        columns: `dataset` or `scenario`, for the table that breaks a pooled ranking down.
        names: Your own names for methods, data sets, scenarios and metrics, by the printed ones.
        older_versions: Rank earlier versions of a component too.
        experiment: Read only this MLflow experiment of the store, by its name or ID.
        format: `markdown`, `csv`, `json`, `latex` or `html`.
        out, figure, bundle: Where to write the tables, the figure, and a folder with everything.
        filters: Any axis or parameter, with the values to keep.
    """
    outputs = Outputs.checked(format, out, figure, bundle)
    question = ask(
        by,
        metric,
        rank,
        older_versions,
        against,
        accuracy_margin,
        pooled,
        columns,
        names,
        **filters,
    )
    if records is None:
        from fairbench.tracking.store import Store

        records = stored_records(Store(write=False), question, experiment)
    elif experiment is not None:
        raise InputError("experiment chooses runs from the store, so it cannot go with records.")
    board = Leaderboard(records, question, outputs.format)
    board.write(outputs)
    return board


def stored_records(store: Store, question: Question, experiment: str | None) -> list[Record]:
    """Only a study narrows the search: controls and newer versions may fail any other filter."""
    experiment = None if experiment in (None, "") else str(experiment)
    studies = question.filters.get("study", ())
    if len(studies) == 1 and studies[0].isidentifier() and studies[0].islower():
        return store.records(experiment, study=studies[0]) or store.records(experiment)
    return store.records(experiment)
