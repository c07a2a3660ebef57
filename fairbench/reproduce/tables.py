"""A thesis table as data: its runs, its printed cells, and where each cell's value comes from.

docs/thesis.md describes the format.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from fairbench.core.errors import InputError, unknown
from fairbench.engine.suite import load_suite, read_suite

LABELS = ("dataset", "setting", "method", "classifier")
_ADDED = ("run", "task", "names")
_PRINTED = re.compile(r"(?P<value>[-+]?\d+(\.\d+)?([eE][-+]?\d+)?)( *\((?P<sd>\d+(\.\d+)?)\))?")


@dataclass(frozen=True)
class StandIn:
    """Other data, in `file` under the data folder, to use when a data set is absent."""

    file: str
    why_not_comparable: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    """Where a cell's value comes from, and how to read it."""

    run: Mapping[str, Any] = field(default_factory=dict)  # options that single out its run
    source: str = "task"  # or `conclusion`, or `data`
    task: Mapping[str, Any] = field(default_factory=dict)  # parameters that single it out
    metric: str = ""  # may hold {placeholders}, filled from `names`
    names: Mapping[str, str] = field(default_factory=dict)
    percent: bool = False  # printed as 100 times the metric
    factor: float = 1.0
    absolute: bool = False
    signed: bool = False  # can take either sign, so that the sign is worth comparing
    cause: str | None = None
    not_comparable: str | None = None


@dataclass(frozen=True)
class Cell:
    dataset: str
    setting: str
    method: str
    classifier: str
    metric: str
    printed: Decimal
    printed_sd: float | None
    source: Source


@dataclass(frozen=True)
class Table:
    number: str
    title: str
    runs: Sequence[Mapping[str, Any]]
    cells: Sequence[Cell]
    # For each scale below the thesis's: options for every run, or None to run nothing.
    reduced: Mapping[str, Mapping[str, Any] | None]
    stand_ins: Mapping[str, StandIn]  # by the name of the absent data set


def suite_files() -> dict[str, Path]:
    """The suites by table number."""
    files = Path(__file__).with_name("suites").glob("table-*.yaml")
    return dict(sorted((file.stem.removeprefix("table-"), file) for file in files))


def choose_tables(wanted: Sequence[str]) -> list[Table]:
    """Tables by number (`4.2`), by chapter (`4`), `all`, or the path of a suite."""
    known = suite_files()
    files: dict[str, Path] = {}
    for name in (part.strip() for each in wanted for part in each.split(",")):
        if name.endswith((".yaml", ".yml")):
            files[name] = Path(name)
            continue
        found = {n: file for n, file in known.items() if name in ("all", n, n.partition(".")[0])}
        if not found:
            raise unknown("table", name, [*known, "all"])
        files |= found
    return [read_table(file) for file in files.values()]


def read_table(path: Path) -> Table:
    runs = read_suite(path)
    suite = load_suite(path)
    try:
        cells = list(_cells(suite["printed"], suite["labels"]))
        stand_ins = {name: StandIn(**other) for name, other in suite.get("stand_ins", {}).items()}
        reduced = dict(suite.get("reduced", {}))
        return Table(str(suite["table"]), suite["title"], runs, cells, reduced, stand_ins)
    except KeyError as error:
        raise InputError(f"The suite {path.name} lacks {error}.") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"In the suite {path.name}: {error}") from None


def _cells(printed: str, rules: Mapping[str, Mapping[str, Any]]) -> Iterator[Cell]:
    unused = set(rules)
    for row in csv.DictReader(printed.splitlines(), restval=""):
        labels = {name: row.pop(name, "").strip() for name in LABELS}
        for metric, text in row.items():
            if not text.strip():
                continue
            if not (number := _PRINTED.fullmatch(text.strip())):
                raise ValueError(f"{text!r} is not a value such as 0.36 or 0.36 (0.02).")
            held = {"*", *labels.values(), *labels["setting"].split("; "), metric}
            matched = [key for key in rules if held.issuperset(str(key).split(" & "))]
            unused -= set(matched)
            source = _source([rules[key] for key in matched])
            sd = float(number["sd"]) if number["sd"] else None
            value = Decimal(number["value"])
            yield Cell(**labels, metric=metric, printed=value, printed_sd=sd, source=source)
    if unused:
        raise ValueError(f"no cell has the labels {min(map(str, unused))!r}.")


def _source(rules: Sequence[Mapping[str, Any]]) -> Source:
    """Later rules win, but `run`, `task` and `names` add up."""
    source = Source()
    for rule in rules:
        if strange := rule.keys() - {each.name for each in fields(Source)}:
            raise unknown("key", min(strange), [each.name for each in fields(Source)])
        merged = {key: {**getattr(source, key), **rule.get(key, {})} for key in _ADDED}
        source = replace(source, **{**rule, **merged})
    if source.source not in (sources := ("task", "conclusion", "data")):
        raise unknown("source", source.source, sources)
    if not source.metric:
        raise ValueError("a cell has no metric.")
    return replace(source, metric=source.metric.format(**source.names))
