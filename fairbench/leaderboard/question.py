"""What a leaderboard is asked: which runs, ranked by what."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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
from fairbench.metrics.rates import RATES

RANKS = ("induced", "gap")
_INTERNAL_STUDIES = ("tuning", "audit", "diagnosis")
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
            "older_versions": "true" if self.older_versions else None,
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
    """A name that is none of ours may be that of a user's metric, which only the runs can tell."""
    typed = text.strip().casefold()
    name = typed.removeprefix("clean/")
    kind, _, rate = _CRITERIA.get(name, name).rpartition("/")
    if kind not in ("", *RANKS):
        raise _unknown_metric(text)
    rate = rate if rate in RATES else text.strip().rpartition("/")[2]
    return typed.removesuffix(name), kind or None, rate


def _unknown_metric(text: str, own: Iterable[str] = ()) -> InputError:
    kinds = (f"{kind}/{rate}" for kind in RANKS for rate in RATES)
    return unknown("metric", text, [*own, *RATES, *_CRITERIA, *kinds])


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


def _is_named(record: Record, name: str, value: Any) -> bool:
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
        or any(_is_named(record, name, value) for value in wanted)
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
    if question.rate and question.rate not in RATES:
        own = sorted(set().union(*map(_own_metrics, chosen)))
        if question.rate not in own:
            raise _unknown_metric(question.rate, own)
        chosen = [record for record in chosen if question.rate in _own_metrics(record)]
    for name, wanted in filters.items():
        for value in wanted:
            if not any(_is_named(record, name, value) for record in chosen):
                choices = ", ".join(sorted({str(each.params.get(name)) for each in chosen})[:30])
                raise InputError(f"No result here has {name}={value}. There is: {choices}.")
        chosen = list(filter(matcher(name, wanted), chosen))
    return chosen
