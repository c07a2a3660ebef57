"""Leaderboards: stored or fresh results, ranked for a paper. Nothing is trained."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from fairbench.core.results import Record
from fairbench.leaderboard.board import Leaderboard
from fairbench.leaderboard.outputs import Outputs
from fairbench.leaderboard.question import Question, ask

if TYPE_CHECKING:
    from fairbench.tracking.store import Store

__all__ = ["Leaderboard", "leaderboard"]


def leaderboard(
    records: Sequence[Record] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    metric: str | None = None,
    rank: str | None = None,
    older_versions: bool = False,
    format: str | None = None,
    out: str | PathLike[str] | None = None,
    figure: str | PathLike[str] | None = None,
    bundle: str | PathLike[str] | None = None,
    **filters: Any,
) -> Leaderboard:
    """Rank methods by the size of a gap. Those that a paired test cannot tell apart share a rank.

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
        metric: The rate whose gap counts, such as `fpr`.
        rank: `induced` for the induced gap, or `gap` for the gap that is left.
        older_versions: Rank earlier versions of a component too.
        format: `markdown`, `csv`, `json`, `latex` or `html`.
        out, figure, bundle: Where to write the tables, the figure, and a folder with everything.
        filters: Any axis or parameter, with the values to keep.
    """
    outputs = Outputs.checked(format, out, figure, bundle)
    question = ask(by, metric, rank, older_versions, **filters)
    if records is None:
        from fairbench.tracking.store import Store

        records = stored_records(Store(write=False), question)
    board = Leaderboard(records, question, outputs.format)
    board.write(outputs)
    return board


def stored_records(store: Store, question: Question) -> list[Record]:
    """Only a study narrows the search: controls and newer versions may fail any other filter."""
    studies = question.filters.get("study", ())
    if len(studies) == 1 and studies[0].isidentifier() and studies[0].islower():
        return store.records(study=studies[0]) or store.records()
    return store.records()
