"""Every group's counts and rates, as plain values that JSON, the text and the page share."""

from typing import Any

import numpy as np

from fairbench.audit.attributes import Attribute
from fairbench.audit.counting import UNKNOWN, Partition, confusion, means
from fairbench.audit.estimates import Interval
from fairbench.audit.examination import Examination
from fairbench.audit.values import number
from fairbench.core.data import Array, Column
from fairbench.datasets.reading.association import cells
from fairbench.metrics.multiplicity import ALPHA

FOUR_FIFTHS = 0.8
_FEWEST_FOR_CALIBRATION = 10  # with fewer, a mean score would all but give one person's away
_WHY_UNDEFINED = {
    "impact_ratio": "nobody in the reference group is selected",
    "base_rate": "nobody in the group has a label",
    "accuracy": "nobody in the group has a label",
    "tpr": "nobody in the group has a favorable label",
    "fnr": "nobody in the group has a favorable label",
    "fpr": "nobody in the group has an unfavorable label",
    "precision": "nobody with a label is selected in the group",
    "auc": "the group has one label only",
    "calibration": f"fewer than {_FEWEST_FOR_CALIBRATION} people in the group have a label",
}
_WHY_UNDEFINED["calibration_bias"] = _WHY_UNDEFINED["calibration"]
_WITH_LABELS = ("base_rate", "tpr", "fnr", "fpr", "precision", "accuracy", "auc")
_WITH_GAPS = ("selection_rate", "fnr", "fpr", "precision", "auc")


def group_table(seen: Examination) -> list[dict[str, Any]]:
    scores = _scores(seen)
    return [row for each in seen.groups.attributes for row in _rows(seen, each, scores)]


def _scores(seen: Examination) -> dict[str, Array]:
    """For each row with a label, what its score promises: by everyone's outcomes, and itself."""
    cases, score = seen.table.cases, seen.subject.decisions.score
    if score is None or not seen.table.outcome:
        return {}
    score = np.where(cases.label == UNKNOWN, np.nan, score)
    cell = cells(score, Column("score"), bins=int(np.clip(len(score) // 100, 5, 50)))
    label = np.where(cases.label == UNKNOWN, np.nan, cases.label)
    usual = means(cases, Partition(cell, cell.max() + 1), label)[cell]
    return {"calibration": usual} | (
        {"calibration_bias": score} if seen.subject.is_probability else {}
    )


def _rows(
    seen: Examination, attribute: Attribute, scores: dict[str, Array]
) -> list[dict[str, Any]]:
    groups, rates, cases = seen.groups, seen.rates, seen.table.cases
    places, partition = groups.values[attribute], Partition(attribute.codes, len(attribute))
    reference = groups.reference(attribute, rates["selection_rate"].value)
    against = np.full(len(places), reference)
    names = ["selection_rate", *(n for n in _WITH_LABELS if n in rates and seen.table.outcome)]
    measures = {name: rates[name].of(places) for name in names}
    measures["impact_ratio"] = rates["selection_rate"].ratio(places, against)
    measures |= {f"{n}_gap": rates[n].gap(places, against) for n in _WITH_GAPS if n in names}
    for name, promised in scores.items():
        value, low, high = (
            each - means(cases, partition, promised) for each in measures["base_rate"]
        )
        value = np.where(
            rates["base_rate"].count[places].round(6) >= _FEWEST_FOR_CALIBRATION, value, np.nan
        )
        # As in the studies, the bias is the mean score minus the base rate.
        is_bias = name == "calibration_bias"
        measures[name] = Interval(-value, -high, -low) if is_bias else Interval(value, low, high)
    comparisons = len(groups.attributes) * groups.comparisons(attribute).shape[1]
    most = rates["selection_rate"].ratio(places, against, ALPHA / comparisons).high
    counts = confusion(cases, partition, seen.subject.decisions.selected).astype(int).tolist()

    found = []
    for at, place in enumerate(places):
        refused, selected = counts[at]
        row: dict[str, Any] = groups[place].names | {
            "size": int(groups.sizes[place]),
            "rows": sum(refused + selected),
            "selected": sum(selected),
            "privileged": at in attribute.privileged,
            "reference": groups[reference].label,
            "is_reference": bool(place == reference),
        }
        if seen.table.outcome:
            row |= {"tp": selected[1], "fp": selected[0], "fn": refused[1], "tn": refused[0]}
        for name, (value, low, high) in measures.items():
            is_exact = place == reference and name.endswith(("_gap", "_ratio"))
            ends = (value, value) if is_exact or np.isnan(value[at]) else (low, high)
            row |= {name: number(value[at]), f"{name}_low": number(ends[0][at])}
            row[f"{name}_high"] = number(ends[1][at])
        row["four_fifths"] = _four_fifths(row["impact_ratio"], most[at])
        harmed = [rate for rate in names if seen.harms.of(rate, int(place))]
        row["stands_out"] = harmed + (["fnr"] if "tpr" in harmed else [])
        row["undefined"] = {n: why for n, why in _WHY_UNDEFINED.items() if row.get(n, 0) is None}
        found.append(row)
    return found


def _four_fifths(impact: float | None, most: float) -> str | None:
    if impact is None:
        return None
    if round(impact, 12) >= FOUR_FIFTHS:
        return "met"
    return "surely below" if most < FOUR_FIFTHS else "below"
