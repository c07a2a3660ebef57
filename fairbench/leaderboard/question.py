"""What a leaderboard is asked: which runs, ranked by what."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from fairbench.adapters.metric import metric_key
from fairbench.catalog import built_in, declarations, parameter_named
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import listed
from fairbench.core.parts import KINDS, Part
from fairbench.core.results import Record
from fairbench.core.specs import read_spec, split, write_spec
from fairbench.core.wording import short
from fairbench.leaderboard.measures import (
    CRITERIA,
    DIRECTIONS,
    EQUALIZED_ODDS,
    GAPS,
    RANKS,
    Measure,
)
from fairbench.leaderboard.names import Names
from fairbench.metrics.rates import RATES

ACCURACY_MARGIN = 0.01
COLUMNS = ("dataset", "scenario")
_INTERNAL_STUDIES = ("tuning", "audit", "diagnosis")
_ENDINGS = ("_low", "_high", "_p", "_sd")


@dataclass(frozen=True)
class Question:
    """What is left open is chosen for each study or table."""

    by: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()  # the first is ranked
    kind: str = ""  # one of RANKS
    older_versions: bool = False
    against: str | None = None
    accuracy_margin: float = ACCURACY_MARGIN
    pooled: bool = False
    columns: str | None = None
    names: Names = field(default_factory=Names)
    filters: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    own_metrics: frozenset[str] = frozenset()  # those of users, which only the runs can tell

    def measures_for(self, study: str) -> list[Measure]:
        known = built_in("study", study)
        first, *others = self.metrics or [known.headline[0] if known else "accuracy"]
        ranked = self._measure(first, self.kind)
        if not ranked.kind and not self._has_groups(ranked):
            raise InputError(f"Say which {first} is best, with rank=highest or rank=lowest.")
        shown = [self._measure(each, self.kind if self.kind in GAPS else "") for each in others]
        shown = [m if m.kind or self._has_groups(m) else replace(m, kind="lowest") for m in shown]
        return list(dict.fromkeys([ranked, *shown]))

    def _has_groups(self, measure: Measure) -> bool:
        """Whether its name alone stands for its gap."""
        return measure.rate in RATES or measure.rate in self.own_metrics

    def _measure(self, text: str, kind: str) -> Measure:
        measure = Measure.named(text)
        if kind and (not measure.kind or text.strip().casefold() == EQUALIZED_ODDS):
            return replace(measure, kind=kind)
        if measure.kind or self._has_groups(measure):
            return measure
        return replace(measure, kind=DIRECTIONS.get(measure.rate.rpartition("/")[2], ""))

    def options(self) -> dict[str, str]:
        """The options that ask this again."""
        margin = self.accuracy_margin
        options = {
            **{name: ",".join(map(str, values)) for name, values in self.filters.items()},
            "by": ",".join(self.by),
            "metric": ",".join(self.metrics),
            "rank": self.kind,
            "older_versions": "true" if self.older_versions else None,
            "against": self.against,
            "accuracy_margin": str(margin) if margin != ACCURACY_MARGIN else None,
            "pooled": "true" if self.pooled else None,
            "columns": self.columns,
            "names": str(self.names),
        }
        return {name: value for name, value in options.items() if value}


def is_open(value: Any) -> bool:
    """MLproject passes every parameter, so it needs words for "not given"."""
    return value is None or (isinstance(value, str) and value.strip() in ("", "all", "auto"))


def ask(
    by: Any = None,
    metric: Any = None,
    rank: str | None = None,
    older_versions: bool = False,
    against: Any = None,
    accuracy_margin: float = ACCURACY_MARGIN,
    pooled: bool = False,
    columns: str | None = None,
    names: Mapping[str, str] | str | None = None,
    **filters: Any,
) -> Question:
    """Check the options, before any store is read."""
    axes = () if is_open(by) else tuple(str(name).replace("-", "_") for name in listed(by))
    given = {name: value for name, value in filters.items() if not is_open(value)}
    for name in (*axes, *given):
        if name not in KINDS and name not in declarations():
            raise unknown("axis or parameter", name, [*KINDS, *declarations()])
    if "study" in axes:
        raise InputError("Studies have different controls, so they cannot be ranked by study.")
    kind = _choice("rank", rank, RANKS) or ""
    metrics = () if is_open(metric) else tuple(str(each).strip() for each in listed(metric))
    for text, measure in zip(metrics, map(Measure.named, metrics), strict=True):
        if text == metrics[0] != EQUALIZED_ODDS and kind and measure.kind not in ("", kind):
            raise InputError(
                f"The metric {text} cannot be ranked by {kind}; give {measure.rate} alone."
            )
    if not isinstance(accuracy_margin, int | float) or not 0 <= accuracy_margin <= 1:
        raise InputError(
            f"accuracy_margin is a fraction from 0 to 1, as 0.01 for one point, not "
            f"{accuracy_margin!r}."
        )
    if not isinstance(names, Mapping | str | None):
        raise InputError("names takes a dictionary, or text as in mean=Mean imputation.")
    return Question(
        axes, metrics, kind, older_versions, None if is_open(against) else str(against).strip(),
        accuracy_margin, pooled, _choice("columns", columns, COLUMNS),
        Names(None if is_open(names) else names),
        {name: _wanted(name, value) for name, value in given.items()},
    )  # fmt: skip


def _choice(option: str, value: Any, choices: Sequence[str]) -> str | None:
    if is_open(value):
        return None
    if str(value).casefold() not in choices:
        raise unknown(option, value, choices)
    return str(value).casefold()


def with_metrics_of(records: Sequence[Record], question: Question) -> Question:
    """Knowing the users' own metrics, once each metric asked for is found in some run."""
    unusual = [
        measure
        for measure in map(Measure.named, question.metrics)
        if measure.rate not in RATES or measure.prefix != measure.clean
    ]
    if not unusual or not records:
        return question
    own = frozenset().union(*map(_own_metrics, records))
    logged = set().union(*(names for r in records for names in (r.metrics, r.undefined)))
    for measure in unusual:
        if measure.name not in logged:
            usual = (name for name in sorted(logged) if not name.endswith(_ENDINGS))
            raise unknown("metric", measure.name, [*sorted(own), *RATES, *CRITERIA, *usual])
    return replace(question, own_metrics=own)


def _own_metrics(record: Record) -> set[str]:
    return {metric_key(part.label) for part in record.parts_of("metric")}


def _wanted(name: str, value: Any) -> tuple[Any, ...]:
    if name == "dataset":  # a run knows a file by its name alone
        paths = [value] if isinstance(value, str) and os.path.exists(value) else listed(value)
        return tuple(_file_name(str(path)) for path in paths)
    if name in KINDS:
        return tuple(map(str, listed(value)))
    parameter = parameter_named(name)
    return tuple(map(parameter.parse, listed(value) if parameter.grid else [value]))


def _file_name(path: str) -> str:
    name, settings = read_spec(path)
    return write_spec(os.path.basename(os.path.normpath(name)), settings)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return short(value).casefold()


def is_named(record: Record, name: str, value: Any) -> bool:
    """An axis is named as for a run, or as a table prints it."""
    if _text(value) == _text(record.params.get(name)):
        return True
    parts = record.parts_of(name)
    links = split(value, "+") if name == "handler" else [value]
    return len(links) == len(parts) and all(map(partial(_is_part, record), parts, links))


def _is_part(record: Record, part: Part, spec: str) -> bool:
    spec = spec.removesuffix(" (older version)")
    if spec in (part.version, part.revision):
        return True
    (name, wanted), (label, in_label) = read_spec(spec), read_spec(part.label)
    settings = in_label | part.settings(record.params)
    # A run knows `module:Class` by the class alone.
    names = (name, name.rpartition(":")[2]) if part.family else (name,)
    is_class = _text(label) in map(_text, names) and in_label.keys() <= wanted.keys()
    return (is_class or name == part.import_path or (name == label and not in_label)) and all(
        key in settings and _text(value) in (_text(settings[key]), str(settings[key]))
        for key, value in wanted.items()
    )


def matcher(name: str, wanted: Sequence[Any]) -> Callable[[Record], bool]:
    # `--svm-c 1` keeps the other classifiers, while `--budget 0.1` drops runs with no budget.
    absent = name not in KINDS and not parameter_named(name).optional
    return lambda record: (
        (absent and name not in record.params)
        or any(is_named(record, name, value) for value in wanted)
    )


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
    if (
        question.metrics
        and (rate := Measure.named(question.metrics[0]).rate) in question.own_metrics
    ):
        chosen = [record for record in chosen if rate in _own_metrics(record)]
    for name, wanted in filters.items():
        for value in wanted:
            if not any(is_named(record, name, value) for record in chosen):
                choices = ", ".join(sorted({str(each.params.get(name)) for each in chosen})[:30])
                raise InputError(f"No result here has {name}={value}. There is: {choices}.")
        chosen = list(filter(matcher(name, wanted), chosen))
    return chosen
