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
    format: str | None = None,
    out: str | PathLike[str] | None = None,
    figure: str | PathLike[str] | None = None,
    bundle: str | PathLike[str] | None = None,
    **options: Any,
) -> Leaderboard:
    """Rank `records`, or else all that the store holds.

    The keywords are the options of `fairbench leaderboard`: `by`, `metric`, `rank`,
    `older_versions`, and any axis or parameter as a filter.
    """
    outputs, question = Outputs.checked(format, out, figure, bundle), ask(**options)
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
