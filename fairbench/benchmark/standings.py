"""A benchmark's leaderboard."""

import html
from collections.abc import Sequence

from fairbench.core.results import Record
from fairbench.leaderboard import Leaderboard
from fairbench.leaderboard.question import Question
from fairbench.reports.text import markdown_text, wrap


class Standings(Leaderboard):
    """A leaderboard with `notes` on what it is, and on what was left out of the suite."""

    def __init__(
        self, records: Sequence[Record], question: Question, format: str, notes: list[str]
    ) -> None:
        super().__init__(records, question, format)
        self.notes = notes
        self.failed = any(record.status == "failed" for record in records)
        self.run_id: str | None = None  # of the parent run

    @property
    def summary(self) -> str:
        return f"{wrap(' '.join(self.notes))}\n\n{super().summary}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(' '.join(self.notes))}</p>{super()._repr_html_()}"

    def render(self, format: str) -> str:
        text = super().render(format)
        if format.casefold() != "markdown":
            return text
        return f"{markdown_text(' '.join(self.notes))}\n\n{text}"
