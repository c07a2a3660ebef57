"""What is ranked: a metric, whether by its size or its value, and a run's reading of it."""

import math
import re
from dataclasses import dataclass

from scipy.special import ndtri, stdtrit

from fairbench.core.errors import InputError
from fairbench.core.naming import RATE_NAMES
from fairbench.core.results import Record
from fairbench.core.wording import points, with_interval
from fairbench.metrics.multiplicity import ALPHA
from fairbench.metrics.sketch import Sketch

GAPS = ("induced", "gap", "amplification")
RANKS = (*GAPS, "highest", "lowest")
EQUALIZED_ODDS = "equalized_odds"
# Whether more of a metric is better, by the last part of its name.
DIRECTIONS = {
    **dict.fromkeys(("accuracy", "balanced_accuracy", "selection_rate", "tpr"), "highest"),
    **dict.fromkeys(("auc", "f1", "label_stability"), "highest"),
    **dict.fromkeys(("fpr", "fnr", "rmse", "wrong_category", "calibration_error"), "lowest"),
}
CRITERIA = {
    "statistical_parity": "gap/selection_rate",
    "equal_opportunity": "gap/tpr",
    "equalized_accuracy": "gap/accuracy",
    EQUALIZED_ODDS: f"gap/{EQUALIZED_ODDS}",
}
_WORDS = RATE_NAMES | {
    "auc": "AUC",
    "f1": "F1",
    "label_stability": "label stability",
    EQUALIZED_ODDS: "equalized odds",
    "rmse": "RMSE",
    "wrong_category": "share of wrong categories",
}
_NAME = re.compile(
    r"((?:clean/)?(?:imputation/(?:test/)?)?)(?:(induced|gap|amplification)/)?(.+)",
    re.IGNORECASE | re.DOTALL,
)
_NORMAL = float(ndtri(1 - ALPHA / 2))


@dataclass(frozen=True)
class Measure:
    kind: str  # one of RANKS; empty while each table may choose between `induced` and `gap`
    rate: str
    prefix: str = ""  # as `clean/` for the answers without the attack

    @classmethod
    def named(cls, text: str) -> "Measure":
        parts = _NAME.fullmatch(text.strip())
        if not parts:
            raise InputError("A metric needs a name.")
        prefix, kind, rate = parts[1].casefold(), (parts[2] or "").casefold(), parts[3]
        if not kind and rate.casefold() in CRITERIA:
            kind, rate = CRITERIA[rate.casefold()].split("/")
        return cls(kind, rate.casefold() if rate.casefold() in _WORDS else rate, prefix)

    def of(self, kind: str) -> str:
        """The logged name of this rate's gap, induced gap, amplification, or value for a side."""
        if kind == "gap" and self.rate == EQUALIZED_ODDS:
            return self.prefix + self.rate
        return f"{self.prefix}{kind}/{self.rate}"

    @property
    def name(self) -> str:
        return self.of(self.kind) if self.kind in GAPS else self.prefix + self.rate

    @property
    def by_size(self) -> bool:
        return self.kind in ("induced", "gap")

    @property
    def is_share(self) -> bool:
        """Whether it is known to lie between 0 and 1."""
        name = self.rate.rpartition("/")[2]
        return self.kind not in GAPS and name in DIRECTIONS and name != "rmse"

    @property
    def clean(self) -> str:
        return "clean/" if self.prefix.startswith("clean/") else ""

    @property
    def accuracy(self) -> str:
        """The metric that is shown beside it."""
        return f"{self.clean}accuracy"

    @property
    def rates(self) -> tuple[str, ...]:
        """Those whose gaps it is made of."""
        return ("tpr", "fpr") if self.rate == EQUALIZED_ODDS else (self.rate,)

    @property
    def words(self) -> str:
        subject = self.prefix.replace("/", " ") + _WORDS.get(self.rate, self.rate)
        return {
            "induced": f"induced {subject} gap",
            "gap": f"{subject} gap",
            "amplification": f"amplification of the {subject} gap",
        }.get(self.kind, subject)

    @property
    def brief(self) -> str:
        """For a heading."""
        words = self.words.replace("amplification of the", "amplified")
        for rate in ("tpr", "fpr", "fnr"):
            words = words.replace(RATE_NAMES[rate], rate.upper())
        return words

    def shown(self, value: float | None) -> str:
        """For a sentence. Only a rate's hundredths are points."""
        is_rate = self.rate in (*RATE_NAMES, EQUALIZED_ODDS)
        number = points(value, 2, signed=self.kind == "amplification")
        return f"{number} points" if is_rate and self.kind in GAPS else number


@dataclass(frozen=True, eq=False, slots=True)
class Term:
    """A number that is linear in a run's answers, with its errors."""

    value: float
    reach: float  # half of its 95% interval; NaN if it has none
    sketch: Sketch | None

    def __neg__(self) -> "Term":
        return Term(-self.value, self.reach, self.sketch and -self.sketch)


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    """A run's score, where lower is better.

    A size is the larger of a gap and its negative, and equalized odds the largest of four such
    terms. Noise may have put the `runner_up` behind. A plain value has none.
    """

    largest: Term
    runner_up: Term | None
    repeats: int
    offset: float = 0.0  # the size of the control's gap, which an amplification leaves out

    @property
    def freedom(self) -> int:
        return max(self.repeats - 1, 1)

    @property
    def error(self) -> float:
        """The standard error that its interval implies; the largest, if a sketch can refine it."""
        quantile = _NORMAL if self.largest.sketch else stdtrit(self.freedom, 1 - ALPHA / 2)
        return float(self.largest.reach / quantile)


def reading(record: Record, control: Record | None, measure: Measure) -> Reading:
    repeats = record.params["repeats"]
    if measure.kind not in GAPS:
        term = _term(record, measure.name)
        return Reading(-term if measure.kind == "highest" else term, None, repeats)
    if measure.kind == "induced":
        own, other = (each and _sketch(each, measure.of("gap")) for each in (record, control))
        sketch = own - other if own and other and own.rows == other.rows else None
        terms = [Term(record.metrics[measure.name], _reach(record, measure.name), sketch)]
    else:
        terms = [_term(record, f"{measure.prefix}gap/{rate}") for rate in measure.rates]
    largest, runner_up, *_ = sorted([*terms, *(-t for t in terms)], key=lambda t: -t.value)
    offset = largest.value - record.metrics[measure.name] if measure.kind == "amplification" else 0
    return Reading(largest, runner_up, repeats, offset)


def amplification(record: Record, measure: Measure) -> Reading:
    """From its own interval alone, for where the control's errors do not cancel."""
    name = measure.name if f"{measure.name}_low" in record.metrics else measure.of("induced")
    term = Term(record.metrics[measure.name], _reach(record, name), None)
    return Reading(term, None, record.params["repeats"])


def _term(record: Record, name: str) -> Term:
    return Term(record.metrics[name], _reach(record, name), _sketch(record, name))


def _reach(record: Record, name: str) -> float:
    if name not in record.metrics:
        return math.nan
    value, low, high = with_interval(record.metrics, name)
    if math.isnan(low) and name in ("accuracy", "clean/accuracy"):
        # Format 1 has no interval for it. Its test rows' error is at most about half the gap's.
        return _reach(record, name.replace("accuracy", "gap/accuracy")) / 2
    return max(high - value, value - low)


def _sketch(record: Record, name: str) -> Sketch | None:
    mirrored = name.endswith("/fnr")
    text = record.sketches.get(name.removesuffix("fnr") + "tpr" if mirrored else name)
    if not text or has_old_intervals(record):
        return None
    sketch = Sketch.read(text)
    return -sketch if mirrored else sketch


def has_old_intervals(record: Record) -> bool:
    """Those of the first design left out most of the luck of the training rows."""
    return any(part.revision == "design@1" for part in record.parts)
