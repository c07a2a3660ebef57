"""A method's runs in one table, and its place there."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from fairbench.leaderboard.names import Attributes
from fairbench.leaderboard.runs import Run

LESS_ACCURATE, LEVELS_DOWN = "less accurate", "levels down"
MARKS = {LEVELS_DOWN: "‡", LESS_ACCURATE: "§"}
_Cell = TypeVar("_Cell", bound=Hashable)


class Estimate(NamedTuple):
    """With its 95% interval, if it has one."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    """An entry's score minus that of the one that all are tested against."""

    difference: Estimate
    p: float  # with Holm's correction
    verdict: str  # `better`, `worse` or `not told apart`, said of this entry


@dataclass(eq=False)
class Entry:
    """A method with a run for each cell. It is ranked, or has a reason not to be."""

    name: str
    runs: Sequence[Run]
    weights: Sequence[float] = ()  # of the runs; equal if there are none
    status: str = "ranked"
    reason: str | None = None
    rank: int | None = None
    rank_low: int | None = None  # this and the next: the ranks that the tests leave plausible
    rank_high: int | None = None
    estimate: Estimate | None = None  # a size, or a value
    barred: list[str] = field(default_factory=list)  # why it cannot lead
    beaten_by: list[str] = field(default_factory=list)
    comparison: Comparison | None = None
    mean_rank: float | None = None
    pooled: "Entry | None" = None  # the same method over several tables

    @property
    def size(self) -> float | None:
        return self.estimate.value if self.estimate else None

    @property
    def attributes(self) -> Attributes:
        return self.runs[0].entry

    @property
    def uses_group(self) -> bool:
        return all(run.record.uses_group for run in self.runs)

    @property
    def marked_name(self) -> str:
        return (
            self.name
            + ("†" if self.uses_group else "")
            + "".join(map(MARKS.__getitem__, self.barred))
        )

    def has(self, metric: str) -> bool:
        return all(metric in run.record.metrics for run in self.runs)

    def mean(self, metric: str) -> float | None:
        """Over the cells; absent unless every cell has it."""
        try:
            values = [run.record.metrics[metric] for run in self.runs]
        except KeyError:
            return None
        if not self.weights:
            return sum(values) / len(values)
        return sum(value * weight for value, weight in zip(values, self.weights, strict=True))


def contests(
    usable: Mapping[Attributes, Mapping[_Cell, Run]],
) -> Iterator[tuple[list[Attributes], list[_Cell]]]:
    """Entries with the cells that they all have, until each entry has been in a contest.

    The first keeps every cell that half of the entries have, so that a newcomer with fewer cells
    changes nothing there. It meets the others in a further contest.
    """
    everyone = Counter(cell for cells in usable.values() for cell in cells)
    waiting, share = list(usable), 0.5
    while waiting:
        held = Counter(cell for entry in waiting for cell in usable[entry])
        least = min(share * len(waiting), max(held.values()))
        cells = [cell for cell, _ in everyone.most_common() if held[cell] >= least]
        while True:
            members = [entry for entry, own in usable.items() if all(c in own for c in cells)]
            if len(cells) == 1 or (len(members) > 1 and not set(waiting).isdisjoint(members)):
                break
            cells.pop()
        yield members, [c for c in usable[members[0]] if all(c in usable[m] for m in members)]
        waiting, share = [entry for entry in waiting if entry not in members], 1
