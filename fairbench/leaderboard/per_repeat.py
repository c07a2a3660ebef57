"""A bundle's rows for each run and repeat, with the versions that made them."""

from collections.abc import Iterable, Iterator
from typing import Any

from fairbench.leaderboard.runs import Run
from fairbench.leaderboard.versions import versions_of
from fairbench.reports.repeats import repeat_rows


def per_repeat(runs: Iterable[Run]) -> Iterator[dict[str, Any]]:
    """The measured runs and their controls."""
    runs = [run for run in runs if run.record.measured]
    older = {part for run in runs for part in run.older_parts}
    for record, row in repeat_rows(r for run in runs for r in (run.control, run.record) if r):
        versions = versions_of(record)
        row |= {f"{kind}_version": version for kind, version in versions.items()}
        # So that no reader takes older code for the current one.
        yield row | {part.kind: versions[part.kind] for part in record.parts if part in older}
