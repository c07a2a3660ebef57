"""What is in the data before any model, on the two sides of one attribute."""

from dataclasses import replace
from typing import Any

import numpy as np

from fairbench.audit.attributes import Attribute
from fairbench.audit.counting import UNKNOWN, Decisions, Partition, means, measure
from fairbench.audit.examination import Examination
from fairbench.audit.values import as_json, number
from fairbench.core.data import Array, Rows, Schema
from fairbench.core.draws import Draw
from fairbench.datasets.reading.association import tells_apart
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.studies.feature_disparity.diagnosis import FeaturePower, feature_powers, obstacle

_MOST_CODES = 25
_LEAST_PROXY = 0.6
_MOST_ROWS = 100_000  # for the columns' AUCs and the proxies


def data_tables(seen: Examination, attribute: Attribute) -> dict[str, Any]:
    table, groups = seen.table, seen.groups
    blank = np.isnan(table.features.x) if table.features else np.zeros((len(table), 0), bool)
    lacks_any = blank.sum(axis=1) > 0
    incomplete = means(table.cases, Partition(attribute.codes, len(attribute)), lacks_any)
    side = np.where(attribute.codes < 0, -1, groups[groups.sides[attribute][1]].rows)
    rows = _rows(seen, side)
    return {
        "groups": [
            {
                "name": groups[place].names["group"],
                "privileged": at in attribute.privileged,
                "size": int(groups.sizes[place]),
                "base_rate": number(seen.rate("base_rate", place)),
                "incomplete": float(incomplete[at]),
            }
            for at, place in enumerate(groups.values[attribute])
        ],
        "missing": _missing(seen, Partition(side, 2), blank),
        "predictive_power": _predictive_power(rows.take(rows.y != UNKNOWN)) if rows else [],
        "proxies": _proxies(rows.take(rows.people()[0])) if rows else [],
    }


def maybe_codes(seen: Examination) -> list[str]:
    """Columns read as amounts that hold only a few whole numbers."""
    features = seen.table.features
    if not features or seen.subject.kind != "stand_in":
        return []
    return [
        column.name
        for column, values in zip(features.columns, features.x[:_MOST_ROWS].T, strict=True)
        if not column.categorical
        and not np.nansum(values % 1)
        and len(np.unique(values)) <= _MOST_CODES
    ]


def _rows(seen: Examination, side: Array) -> Rows | None:
    features, cases = seen.table.features, seen.table.cases
    if not features:
        return None
    lot = Draw(0, 0).rng("profile").random(len(side))
    # Each side is thinned alone, so that a small one stays whole.
    row = np.flatnonzero((side >= 0) & (lot * np.bincount(side + 1)[side + 1] < _MOST_ROWS / 2))
    schema = Schema(features.columns, ("0", "1"), (1,), ("0", "1"), (1,))
    cases = cases.take(row)
    weight = cases.weight if np.ptp(cases.weight) else None
    return Rows(
        features.x[row],
        cases.label.astype(np.intp),
        side[row],
        row,
        schema,
        weight,
        cases.person,
        weight,
    )


def _comparison(name: str, rates: Any, gap: dict[str, Any] | None) -> dict[str, Any]:
    return {
        "column": name,
        "privileged": number(rates[1]),
        "unprivileged": number(rates[0]),
        "gap": gap,
    }


def _ranked(comparisons: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(comparisons, key=lambda c: (not c["gap"]["stands_out"], -abs(c["gap"]["value"])))


def _missing(seen: Examination, sides: Partition, blank: Array) -> list[dict[str, Any]]:
    found, names = [], seen.table.with_blanks
    for name, values in zip(names, blank.T[blank.any(axis=0)], strict=True):
        shares = measure(seen.table.cases, [sides], Decisions(values))["selection_rate"]
        _, low, high = shares.gap(0, 1, ALPHA / len(names))
        gap = as_json(shares.gap(0, 1), stands_out=bool(low > 0 or high < 0))
        found.append(_comparison(name, shares.value, gap))
    return _ranked(found)


def _predictive_power(rows: Rows) -> list[dict[str, Any]]:
    """Each column's AUC on each side among those who have it, unless they are too few."""
    known = ~np.isnan(rows.x)
    is_complete = known.all(axis=0)
    together = [np.flatnonzero(is_complete), *np.flatnonzero(~is_complete)[:, None]]
    powers: list[FeaturePower] = []
    for places in together:
        schema = replace(rows.schema, columns=tuple(rows.schema.columns[at] for at in places))
        having = np.flatnonzero(known[:, places].all(axis=1))
        part = replace(rows, x=rows.x[:, places], schema=schema).take(having)
        powers += feature_powers(part, Draw(0, 0)) if len(part) and not obstacle(part) else []
    found = []
    for power, p in zip(powers, holm([each.auc.p for each in powers]), strict=True):
        low, high = power.auc.estimate.interval()
        gap = {"value": power.auc.value, "low": low, "high": high, "stands_out": bool(p < ALPHA)}
        found.append(
            _comparison(power.feature, (power.auc.unprivileged, power.auc.privileged), gap)
        )
    return _ranked(found)


def _proxies(rows: Rows) -> list[dict[str, Any]]:
    """From one row of each person, whose other rows would give their group away."""
    privileged = rows.privileged
    if privileged.all() or not privileged.any():
        return []
    columns = zip(rows.schema.columns, rows.x.T, strict=True)
    reveals = {column.name: tells_apart(values, column, privileged) for column, values in columns}
    # One standard error above the bar keeps chance out of the list in small tables.
    bar = _LEAST_PROXY + np.sqrt(1 / privileged.sum() + 1 / (~privileged).sum()) / 2
    names = sorted((name for name in reveals if reveals[name] >= bar), key=lambda n: -reveals[n])
    return [{"column": name, "accuracy": reveals[name]} for name in names]
