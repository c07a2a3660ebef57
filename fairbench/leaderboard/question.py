"""What a leaderboard is asked: which runs, ranked by what."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed
from fairbench.core.results import Record
from fairbench.engine.catalog import declarations, parameter_named
from fairbench.leaderboard.facts import KINDS, METHODS, built_in
from fairbench.metrics.rates import RATES

RANKS = ("induced", "gap")
_INTERNAL_STUDIES = ("tuning", "audit")
_CRITERIA = {
    "statistical_parity": "gap/selection_rate",
    "equal_opportunity": "gap/tpr",
    "equalized_accuracy": "gap/accuracy",
}


@dataclass(frozen=True)
class Measure:
    """The signed number whose size is ranked."""

    kind: str  # one of RANKS
    rate: str
    prefix: str = ""  # `clean/` for the answers without the attack

    def of(self, kind: str) -> str:
        return f"{self.prefix}{kind}/{self.rate}"

    @property
    def name(self) -> str:
        return self.of(self.kind)

    @property
    def accuracy(self) -> str:
        """The metric that is shown beside it."""
        return f"{self.prefix}accuracy"


@dataclass(frozen=True)
class Question:
    """What is left open is chosen for each study or table."""

    by: tuple[str, ...] = ()
    rate: str | None = None
    kind: str | None = None
    prefix: str = ""
    older_versions: bool = False
    filters: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)

    def rate_for(self, study: str) -> str:
        known = built_in("study", study)
        return self.rate or (known.headline[0] if known else "accuracy")

    def options(self) -> dict[str, str]:
        """The options that ask this again."""
        options = {
            **{name: ",".join(map(str, values)) for name, values in self.filters.items()},
            "by": ",".join(self.by),
            "metric": self.rate and self.prefix + self.rate,
            "rank": self.kind,
            "older_versions": "true" * self.older_versions,
        }
        return {name: value for name, value in options.items() if value}


def is_open(value: Any) -> bool:
    """MLproject passes every parameter, so it needs words for "not given"."""
    return value is None or (isinstance(value, str) and value.strip() in ("", "all", "auto"))


def ask(
    by: Any = None,
    metric: str | None = None,
    rank: str | None = None,
    older_versions: bool = False,
    **filters: Any,
) -> Question:
    """Check the options, before any store is read."""
    names = () if is_open(by) else tuple(str(name).replace("-", "_") for name in listed(by))
    given = {name: value for name, value in filters.items() if not is_open(value)}
    for name in (*names, *given):
        if name not in KINDS and name not in declarations():
            raise unknown("axis or parameter", name, [*KINDS, *declarations()])
    if "study" in names:
        raise InputError("Studies have different controls, so they cannot be ranked by study.")
    kind = None if is_open(rank) else str(rank).casefold()
    if kind not in (None, *RANKS):
        raise unknown("rank", rank, RANKS)
    prefix, named, rate = ("", None, None) if is_open(metric) else _metric(str(metric))
    if kind and named and kind != named:
        raise InputError(f"The metric {metric} cannot be ranked by {kind}; give {rate} alone.")
    wanted = {name: _wanted(name, value) for name, value in given.items()}
    return Question(names, rate, kind or named, prefix, older_versions, wanted)


def _metric(text: str) -> tuple[str, str | None, str]:
    name = text.strip().casefold().removeprefix("clean/")
    kind, _, rate = _CRITERIA.get(name, name).rpartition("/")
    if kind not in ("", *RANKS) or rate not in RATES:
        kinds = (f"{kind}/{rate}" for kind in RANKS for rate in RATES)
        raise unknown("metric", text, [*RATES, *_CRITERIA, *kinds])
    return "clean/" * (name != text.strip().casefold()), kind or None, rate


def _wanted(name: str, value: Any) -> tuple[Any, ...]:
    if name == "dataset":  # a run knows a file by its name alone
        paths = [value] if isinstance(value, str) and os.path.exists(value) else listed(value)
        return tuple(os.path.basename(os.path.normpath(str(path))) for path in paths)
    if name in METHODS:  # a run knows `module:Class` by the class alone
        return tuple(re.sub(r"[\w.]+:(?=\w)", "", str(each)) for each in listed(value))
    if name in KINDS:
        return tuple(map(str, listed(value)))
    parameter = parameter_named(name)
    return tuple(map(parameter.parse, listed(value) if parameter.grid else [value]))


def _text(value: Any) -> str:
    return str(value).casefold()


def matcher(name: str, wanted: Sequence[Any]) -> Callable[[Record], bool]:
    texts = set(map(_text, wanted))
    # `--svm-c 1` keeps the other classifiers, while `--budget 0.1` drops runs with no budget.
    absent = "none" in texts or (name not in KINDS and not parameter_named(name).optional)
    return lambda record: _text(record.params[name]) in texts if name in record.params else absent


def select(records: Sequence[Record], question: Question) -> list[Record]:
    """The results that the filters let through."""
    filters = question.filters
    chosen = [
        record
        for record in records
        if (record.params["study"] not in _INTERNAL_STUDIES or "study" in filters)
        and (not record.params.get("validation_share") or "validation_share" in filters)
    ]
    if not chosen:
        raise InputError("There are no results to rank. Run a study first.")
    for name, wanted in filters.items():
        present = {_text(value): value for each in chosen for value in [each.params.get(name)]}
        for value in wanted:
            if _text(value) not in present:
                choices = ", ".join(sorted(str(each) for each in present.values())[:30])
                raise InputError(f"No result here has {name}={value}. There is: {choices}.")
        chosen = list(filter(matcher(name, wanted), chosen))
    return chosen
