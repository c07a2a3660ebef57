"""From predictions to the named metrics of a run."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairbench.core.components import Model
from fairbench.core.data import Array, Rows
from fairbench.core.naming import metric_names
from fairbench.core.results import Measures, Predictions
from fairbench.core.study import Metric
from fairbench.metrics import groups, quality, scores
from fairbench.metrics.collapse import collapse_reason, one_answer
from fairbench.metrics.estimates import (
    FRACTION,
    UNBOUNDED,
    Control,
    put_estimate,
    put_gap,
    put_level,
    put_statistic,
    put_with_interval,
)
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.own import Jackknife
from fairbench.metrics.rates import GROUP_RATES, NEEDS, RATES, SIDES, Tally, mean_defined, ratio
from fairbench.metrics.sizes import largest_gap, largest_size
from fairbench.metrics.sketch import sketches
from fairbench.metrics.statistics import over_everyone, rate_of_side

_ONE_LABEL = "a group has test rows of one label only"
_NO_F1 = "no test row of a group is favorable or selected"
_TESTED_ONCE = "no row of a group is tested in two repeats"
_OWN_UNDEFINED = "it is undefined on a group's test rows, or without one of them"


def measure(
    repeats: Sequence[Predictions],
    control: Sequence[Predictions] | None = None,
    *,
    own: Sequence[Metric] = (),
    private: bool = False,
) -> Measures:
    """Every metric of a task, against its control if it has one."""
    tally = Tally(repeats)
    clean = [each.unattacked for each in repeats if each.clean]
    against = Control(control) if control else None
    found = _describe(tally, against, own, attacked=bool(clean), private=private)
    if clean:
        against = Control(control, clean=True) if control else None
        unattacked = _describe(Tally(clean), against, own, attacked=False, private=private)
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


def _means(repeats: Sequence[Mapping[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for metrics in repeats:
        for name, value in metrics.items():
            if np.isfinite(value):
                values.setdefault(name, []).append(float(value))
    return {name: sum(each) / len(each) for name, each in values.items()}


def _describe(
    tally: Tally, control: Control | None, own: Sequence[Metric], *, attacked: bool, private: bool
) -> Measures:
    found = rates_by_group(tally)
    sketched = _put_rates(found, tally, control)
    _put_criteria(found, tally)
    _put_equalized_odds(found, tally, control)
    found.update(groups.subgroup_fairness(tally))
    sketched |= put_statistic(found, "f1", quality.f1, tally, control, _NO_F1)
    if tally.repeats > 1:
        stability = quality.label_stability
        sketched |= put_statistic(found, "label_stability", stability, tally, control, _TESTED_ONCE)
        for kind in ("gap", "induced"):  # the spread of pseudo-values is not that of repeats
            found.metrics.pop(f"{kind}/label_stability_sd", None)
    if not np.isnan(tally.score).any():
        sketched |= put_statistic(found, "auc", scores.areas, tally, control, _ONE_LABEL)
        _put_calibration(found, tally)
    for metric in own:
        name, statistic = metric.key, Jackknife(metric)
        sketched |= put_statistic(found, name, statistic, tally, control, _OWN_UNDEFINED, UNBOUNDED)
        _note_repeats(found, f"gap/{name}", sketched[f"gap/{name}"], _OWN_UNDEFINED, least=0)
    if reason := collapse_reason(tally, attacked=attacked):
        found.flags["collapsed"] = reason
    elif one_answer(tally):
        found.notes.append("In some repeats the model gave nearly everyone one answer.")
    if control and (reason := collapse_reason(control.tally, attacked=attacked)):
        found.flags["control_collapsed"] = reason
    found.sketches = sketches(tally, sketched, private=private)
    found.details["counts"] = tally.counts()
    return found


def rates_by_group(tally: Tally) -> Measures:
    """The rates alone, with no intervals."""
    found = Measures()
    found.metrics["accuracy"] = float(tally.rate("accuracy").mean())
    found.metrics["selection_rate"] = float(tally.rate("selection_rate").mean())
    balanced, _ = quality.balanced_accuracy(tally, tally.repeat, tally.repeats)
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


def _put_rates(found: Measures, tally: Tally, control: Control | None) -> dict[str, Contrast]:
    """The rates' gaps and intervals. Returns what there is to sketch."""
    sketched: dict[str, Contrast] = {}
    for rate in RATES:
        gap, other = tally.contrast(rate), control.gap(rate) if control else None
        of_rate = put_gap(found, rate, gap, other, _why(rate), limit=1)
        if rate in GROUP_RATES:
            _note_repeats(found, f"gap/{rate}", gap, _why(rate), least=1)
        for at, side in enumerate(SIDES):
            of_rate |= put_level(found, f"{side}/{rate}", rate_of_side(tally, rate, at), FRACTION)
        if rate != "fnr":  # its sketches would mirror those of tpr
            sketched |= of_rate
    for name, statistic in (
        ("accuracy", quality.accuracy),
        ("balanced_accuracy", quality.balanced_accuracy),
    ):
        sketched |= put_level(found, name, over_everyone(tally, statistic)[0], FRACTION)
    return sketched


def _note_repeats(found: Measures, name: str, gap: Contrast, reason: str, *, least: int) -> None:
    defined, repeats = np.isfinite(gap.values).sum(), len(gap.values)
    if least <= defined < repeats:
        found.notes.append(
            f"{name} rests on {defined} of {repeats} repeats: in the others {reason}."
        )


def _put_equalized_odds(found: Measures, tally: Tally, control: Control | None) -> None:
    name, rates = "equalized_odds", ("tpr", "fpr")
    gaps = [tally.contrast(rate) for rate in rates]
    estimates = [estimate for gap in gaps if (estimate := gap.estimate())]
    if len(estimates) < len(gaps):
        found.undefined[name] = _ONE_LABEL
        return
    put_with_interval(found, name, largest_size(estimates), FRACTION)
    if control:
        other = largest_gap([control.gap(rate) for rate in rates])
        put_estimate(found, f"induced/{name}", largest_gap(gaps) - other, _ONE_LABEL, limit=1)


def _impact(rates: Array) -> float:
    unprivileged, privileged = mean_defined(rates)
    return float(ratio(unprivileged, privileged))


def _put_criteria(found: Measures, tally: Tally) -> None:
    """The fairness criteria under their usual names."""
    gap = {rate: found.metrics.get(f"gap/{rate}", np.nan) for rate in GROUP_RATES}
    found.put("statistical_parity", gap["selection_rate"], _why("selection_rate"))
    found.put("equal_opportunity", gap["tpr"], _why("tpr"))
    found.put("equalized_accuracy", gap["accuracy"], _why("accuracy"))
    impact = _impact(tally.side_rates("selection_rate"))
    found.put("disparate_impact", impact, "no one in the privileged group is selected")


def _put_calibration(found: Measures, tally: Tally) -> None:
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
