"""What is in the data, before any pipeline."""

from dataclasses import dataclass, replace

import numpy as np

from fairbench.core.data import Array, Rows
from fairbench.core.draws import Draw
from fairbench.core.results import Predictions
from fairbench.datasets.reading.association import tells_apart
from fairbench.metrics.intervals import Estimate
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.metrics.rates import Tally
from fairbench.studies.feature_disparity.diagnosis import feature_powers, obstacle

_MOST_CODES = 25
_LEAST_PROXY = 0.6
_MOST_COLUMNS_TRACED = 8


@dataclass(frozen=True)
class Comparison:
    """A column's rate on each side. It `stands_out` if the gap passes Holm's test over columns."""

    column: str
    privileged: float
    unprivileged: float
    gap: Estimate
    stands_out: bool = False


@dataclass(frozen=True)
class Profile:
    base_rate: Comparison
    missing: list[Comparison]  # largest gap first, as is `power`
    # How well each column alone predicts the label: among those who have it, and among everyone.
    power: list[Comparison]
    power_with_blanks: list[Comparison]
    proxies: dict[str, float]  # how well a column tells the two sides apart, best first

    def traced(self) -> list[tuple[str, ...]]:
        """The sets of columns whose blanks may explain a gap: all together, and each alone."""
        names = tuple(each.column for each in self.missing if each.stands_out)
        alone: list[tuple[str, ...]] = [(name,) for name in names[:_MOST_COLUMNS_TRACED]]
        return [names, *alone] if len(names) > 1 else alone


def profile_of(rows: Rows) -> Profile:
    columns = list(zip(rows.schema.columns, rows.x.T, strict=True))
    missing = [
        _compare(column.name, rows, blank)
        for column, values in columns
        if (blank := np.isnan(values)).any()
    ]
    first = rows.people()[0]  # a person's other rows would give their group away
    privileged = rows.privileged[first]
    reveals = {c.name: tells_apart(values[first], c, privileged) for c, values in columns}
    # One standard error above the bar keeps chance out of the list in small tables.
    bar = _LEAST_PROXY + np.sqrt(1 / privileged.sum() + 1 / (~privileged).sum()) / 2
    proxies = sorted((name for name in reveals if reveals[name] >= bar), key=lambda n: -reveals[n])
    with_blanks = _power(rows)
    return Profile(
        _compare("", rows, rows.favorable),
        _ranked(missing),
        _ranked(_without_blanks(rows, with_blanks)),
        _ranked(with_blanks),
        {name: reveals[name] for name in proxies},
    )


def maybe_codes(rows: Rows) -> list[str]:
    """Columns read as amounts that hold only a few whole numbers."""
    return [
        column.name
        for column, values in zip(rows.schema.columns, rows.x.T, strict=True)
        if not column.categorical
        and not np.nansum(values % 1)
        and len(np.unique(values)) <= _MOST_CODES
    ]


def lacking(rows: Rows, names: tuple[str, ...]) -> Array:
    """By row number, whether a person lacks any of these columns."""
    lacks = np.zeros(rows.row.max() + 1, bool)
    chosen = [column.name in names for column in rows.schema.columns]
    lacks[rows.row] = np.isnan(rows.x[:, chosen]).any(axis=1)
    return lacks


def _compare(name: str, rows: Rows, marked: Array) -> Comparison:
    """The share of each side that is `marked`, measured as a selection rate would be."""
    schema = rows.schema
    other = min(set(range(len(schema.classes))) - set(schema.favorable))
    answers = np.where(marked, schema.favorable[0], other)
    score = marked.astype(float)
    tally = Tally([Predictions.of(rows, answers, score)])
    unprivileged, privileged = tally.side_rates("selection_rate")[0]
    gap = tally.contrast("selection_rate").estimate()
    assert gap, "both sides have rows"
    return Comparison(name, float(privileged), float(unprivileged), gap)


def _power(rows: Rows) -> list[Comparison]:
    """Each column's AUC on each side, which base rates and group sizes do not affect."""
    if obstacle(rows):
        return []
    return [
        Comparison(each.feature, each.auc.privileged, each.auc.unprivileged, each.auc.estimate)
        for each in feature_powers(rows, Draw(0, 0))
    ]


def _without_blanks(rows: Rows, power: list[Comparison]) -> list[Comparison]:
    """Each column's `power` again among those who have it, unless they are too few."""
    found = []
    for index, with_blanks in enumerate(power):
        known = ~np.isnan(rows.x[:, index])
        if known.all():
            found.append(with_blanks)
        else:
            schema = replace(rows.schema, columns=(rows.schema.columns[index],))
            found += _power(replace(rows, x=rows.x[:, [index]], schema=schema).take(known))
    return found


def _ranked(comparisons: list[Comparison]) -> list[Comparison]:
    adjusted = holm([each.gap.p for each in comparisons])
    marked = [
        replace(c, stands_out=bool(p < ALPHA)) for c, p in zip(comparisons, adjusted, strict=True)
    ]
    return sorted(marked, key=lambda each: (not each.stands_out, -abs(each.gap.value)))
