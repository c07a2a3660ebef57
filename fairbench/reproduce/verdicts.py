"""The one rule by which every cell is judged. No suite can loosen it."""

from dataclasses import dataclass
from decimal import Decimal

from fairbench.reproduce.tables import Cell

AGREES, SAME_SIGN, DIFFERS, NOT_COMPARABLE = VERDICTS = (
    "agrees",
    "same sign",
    "differs",
    "not comparable",
)
POINTS = 0.1

RULE = (
    f"agrees: within {POINTS} percentage points, or less than one unit of the last printed digit. "
    "same sign: further off, on the same side of zero (only for values that can take either "
    "sign). differs: anything else. not comparable: other data, a reduced scale, or not run. "
    "A wide interval never makes a cell agree."
)


@dataclass(frozen=True)
class Judged:
    """A printed cell beside ours, in the printed unit."""

    table: str
    cell: Cell
    verdict: str
    ours: float | None = None
    interval: tuple[float, float] | None = None
    sd: float | None = None
    cause: str | None = None
    run_id: str | None = None
    failed: bool = False


def verdict(printed: Decimal, ours: float, *, percent: bool, signed: bool) -> str:
    distance = abs(Decimal(f"{ours:.12g}") - printed)
    unit = Decimal(1).scaleb(int(printed.as_tuple().exponent))
    if distance < unit or (percent and distance <= Decimal(str(POINTS))):
        return AGREES
    return SAME_SIGN if signed and float(printed) * ours > 0 else DIFFERS
