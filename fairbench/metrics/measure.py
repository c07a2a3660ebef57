"""From predictions to the named metrics of a run."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairbench.core.components import Model
from fairbench.core.data import Array, Rows
from fairbench.core.naming import metric_names
from fairbench.core.results import Measures, Predictions
from fairbench.metrics import groups, scores
from fairbench.metrics.collapse import collapse_reason, one_answer
from fairbench.metrics.intervals import Contrast, Estimate
from fairbench.metrics.rates import GROUP_RATES, NEEDS, RATES, SIDES, Tally, mean_defined, ratio
from fairbench.metrics.sketch import sketches


def measure(
    repeats: Sequence[Predictions],
    control: Sequence[Predictions] | None = None,
    *,
    private: bool = False,
) -> Measures:
    """Every metric of a task, against its control if it has one."""
    tally = Tally(repeats)
    control_tally = Tally(control) if control else None
    clean = [each.unattacked for each in repeats if each.clean]
    found = _describe(tally, control_tally, attacked=bool(clean), private=private)
    if clean:
        clean_control = [each.unattacked for each in control] if control else None
        unattacked = _describe(
            Tally(clean),
            Tally(clean_control) if clean_control else None,
            attacked=False,
            private=private,
        )
        unattacked.metrics |= _means([each.metrics for each in clean])
        found.update(unattacked, "clean/")
        if "collapsed" in unattacked.flags:
            found.flags.setdefault("collapsed", unattacked.flags["collapsed"])
    found.update(_labels_alone(tally))
    found.metrics |= _means([each.metrics for each in repeats])
    found.notes += dict.fromkeys(note for each in repeats for note in each.notes)
    epochs = zip(*(each.history for each in repeats), strict=False)
    if history := [_means(epoch) for epoch in epochs]:
        found.details["history"] = history
    return found


def without_intervals(metrics: Mapping[str, float]) -> dict[str, float]:
    """For one repeat, which shows nothing of how its model would vary."""
    tested = [name.removesuffix("_p") for name in metrics if name.endswith("_p")]
    ends = {name + end for name in tested for end in ("_low", "_high", "_p") if name in metrics}
    return {name: value for name, value in metrics.items() if name not in ends}


def _means(repeats: Sequence[Mapping[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for metrics in repeats:
        for name, value in metrics.items():
            if np.isfinite(value):
                values.setdefault(name, []).append(float(value))
    return {name: sum(each) / len(each) for name, each in values.items()}


def _describe(tally: Tally, control: Tally | None, *, attacked: bool, private: bool) -> Measures:
    found = rates_by_group(tally)
    for rate in RATES:
        _put_gap(found, rate, tally.contrast(rate))
        if control:
            own, other = tally.contrast(rate), control.contrast(rate)
            put_estimate(found, f"induced/{rate}", own - other, _why(rate), limit=2)
            paired = ~np.isnan(own.values - other.values)
            gaps = [abs(each.values[paired].mean()) for each in (own, other) if paired.any()]
            found.put(f"amplification/{rate}", gaps[0] - gaps[1] if gaps else np.nan, _why(rate))
    _put_criteria(found, tally)
    found.update(groups.subgroup_fairness(tally))
    if not np.isnan(tally.score).any():
        _put_scores(found, tally)
    if reason := collapse_reason(tally, attacked=attacked):
        found.flags["collapsed"] = reason
    elif one_answer(tally):
        found.notes.append("In some repeats the model gave nearly everyone one answer.")
    if control and (reason := collapse_reason(control, attacked=attacked)):
        found.flags["control_collapsed"] = reason
    found.sketches = sketches(tally, private=private)
    found.details["counts"] = tally.counts()
    return found


def rates_by_group(tally: Tally) -> Measures:
    """The rates alone, with no intervals."""
    found = Measures()
    found.metrics["accuracy"] = float(tally.rate("accuracy").mean())
    found.metrics["selection_rate"] = float(tally.rate("selection_rate").mean())
    recalls = tally.rate("accuracy", tally.y_true, len(tally.schema.classes))
    balanced = np.where(np.isfinite(recalls).sum(axis=1) > 1, mean_defined(recalls.T), np.nan)
    found.put("balanced_accuracy", float(mean_defined(balanced)), "the test rows have one class")
    for rate in RATES:
        for side, value in zip(SIDES, mean_defined(tally.side_rates(rate)), strict=True):
            found.put(f"{side}/{rate}", value, f"the {side} group has no test {NEEDS[rate]}")
    for side, size in zip(SIDES, tally.size(tally.side, 2).mean(axis=0), strict=True):
        found.metrics[f"{side}/size"] = float(size)
    if len(tally.schema.groups) > 2:
        found.update(groups.each_group(tally))
    return found


def _why(rate: str) -> str:
    return f"a group has no test {NEEDS[rate]}"


def put_estimate(
    found: Measures, name: str, contrast: Contrast, reason: str, limit: float = np.inf
) -> Estimate | None:
    """A contrast's metrics, or else the `reason` why it is undefined."""
    if estimate := contrast.estimate():
        found.metrics |= estimate.metrics(name, limit)
    else:
        found.undefined[name] = reason
    return estimate


def _put_gap(found: Measures, rate: str, contrast: Contrast) -> None:
    name = f"gap/{rate}"
    estimate = put_estimate(found, name, contrast, _why(rate), limit=1)
    if estimate and rate in GROUP_RATES and estimate.repeats < len(contrast.values):
        found.notes.append(
            f"{name} rests on {estimate.repeats} of {len(contrast.values)} repeats: "
            f"in the others {_why(rate)}."
        )


def _impact(rates: Array) -> float:
    unprivileged, privileged = mean_defined(rates)
    return float(ratio(unprivileged, privileged))


def _put_criteria(found: Measures, tally: Tally) -> None:
    """The fairness criteria under their usual names."""
    gap = {rate: found.metrics.get(f"gap/{rate}", np.nan) for rate in GROUP_RATES}
    found.put("statistical_parity", gap["selection_rate"], _why("selection_rate"))
    found.put("equal_opportunity", gap["tpr"], _why("tpr"))
    found.put("equalized_accuracy", gap["accuracy"], _why("accuracy"))
    odds = np.abs([gap["tpr"], gap["fpr"]]).max()
    found.put("equalized_odds", odds, "a group has test rows of one label only")
    impact = _impact(tally.side_rates("selection_rate"))
    found.put("disparate_impact", impact, "no one in the privileged group is selected")


def _put_scores(found: Measures, tally: Tally) -> None:
    starts = np.flatnonzero(np.diff(tally.repeat)) + 1
    columns = [each for each in (tally.positive, tally.score, tally.weight) if each is not None]
    areas = map(scores.auc, *(np.split(each, starts) for each in columns))
    area = float(mean_defined(np.fromiter(areas, float)))
    found.put("auc", area, "the test rows have one class")
    partitions = [(tally.side, list(SIDES))]
    if len(tally.schema.groups) > 2:
        names = metric_names(tally.schema.groups)
        partitions.append((tally.group, [f"group/{name}" for name in names]))
    for part, names in partitions:
        for metric, table in scores.calibration(tally, part, len(names)).items():
            for name, value in zip(names, mean_defined(table), strict=True):
                found.put(f"{name}/{metric}", value, "the group has no test rows")


def _labels_alone(tally: Tally) -> Measures:
    """What the test labels show with no model: their impact, and the majority answer's score."""
    found = Measures()
    impact = _impact(tally.side_rates("base_rate"))
    found.put("data/disparate_impact", impact, "no privileged row has a favorable label")
    majority = tally.y_true == np.bincount(tally.y_true, tally.weight).argmax()
    found.metrics["majority/accuracy"] = float(np.average(majority, weights=tally.weight))
    by_side = mean_defined(ratio(tally.count(tally.side, 2, majority), tally.count(tally.side, 2)))
    found.put("majority/gap/accuracy", by_side[1] - by_side[0], _why("accuracy"))
    return found


def rates_of(model: Model, rows: Rows) -> dict[str, float]:
    """A model's rates on any rows, overall and by group."""
    answers = model.predict(rows)
    predictions = Predictions.of(rows, answers.label.astype(np.intp), answers.score)
    return rates_by_group(Tally([predictions])).metrics
