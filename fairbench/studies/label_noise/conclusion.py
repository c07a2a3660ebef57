"""Thresholds, peaks and effective model complexity across a sweep of model sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.core.components import Dataset
from fairbench.core.data import Data
from fairbench.core.naming import varying
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.core.wording import short
from fairbench.disparities.label_noise import GROUP_NOISES
from fairbench.studies.label_noise.curves import Curve, read_curve
from fairbench.studies.label_noise.probes import EVERYONE, group_prefixes

# Parameters that grow with a model's size. The first that varies is the axis of the sweep.
SIZES = ("width", "epochs", "tree_depth", "boosting_leaves", "boosting_rounds")
_NOISES = ("noise", *GROUP_NOISES)


@dataclass(frozen=True)
class Sweep:
    """Tasks that differ only in size, smallest first."""

    setting: str  # what else tells it from the grid's other sweeps
    noise: str
    per_group: bool
    size: str
    records: Sequence[Record]
    groups: Mapping[str, str]  # each group's name, by the prefix of its metrics

    @property
    def sizes(self) -> list[int]:
        return [record.params[self.size] for record in self.records]

    @property
    def fitted(self) -> Mapping[str, str]:
        """Whom each model is fitted to."""
        return self.groups if self.per_group else {EVERYONE: "everyone"}

    def titled(self, title: str) -> str:
        return f"{title} ({self.setting})" if self.setting else title

    def values(self, metric: str) -> list[float]:
        return [record.metrics.get(metric, np.nan) for record in self.records]

    def curve(self, prefix: str) -> Curve:
        return read_curve(
            self.values(f"train/{prefix}error"),
            self.values(f"{prefix}error"),
            self.values(f"{prefix}error_se"),
            self.records[0].params["interpolation_error"],
        )


def sweeps(records: Sequence[Record], groups: Mapping[str, Mapping[str, str]]) -> list[Sweep]:
    """`groups` holds the names of each data set's groups, by its hash."""
    differing = varying(records)
    size = next((name for name in SIZES if name in differing), "width")
    others = [name for name in differing if name not in (size, "per_group", "disparity", *_NOISES)]
    members: dict[tuple[str, bool, str], list[Record]] = {}
    for record in records:
        params = record.params
        if params.get(size):  # a depth of 0 means no limit, which has no place on an axis
            setting = ", ".join(f"{n}={short(params[n])}" for n in others if n in params)
            members.setdefault((setting, params["per_group"], _noise(params)), []).append(record)
    return [
        Sweep(
            setting, noise, per_group, size, sorted(found, key=lambda each: each.params[size]),
            groups[found[0].data_hash],
        )
        for (setting, per_group, noise), found in sorted(members.items())
    ]  # fmt: skip


def _noise(params: Mapping[str, Any]) -> str:
    rates = [
        f"{name.removeprefix('noise_').removeprefix('by_group')} {short(params[name])}".strip()
        for name in GROUP_NOISES
        if name in params
    ]
    return ", ".join([short(params.get("noise", "none")), *rates])


def conclude(records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
    groups = {
        each.fingerprint: dict(
            zip(group_prefixes(each.rows.schema), each.rows.schema.groups, strict=True)
        )
        for each in data.values()
    }
    found = Conclusion(details={"groups": groups, "curves": []})
    every = sweeps(records, groups)
    long = [sweep for sweep in every if len(sweep.records) > 1]
    for sweep in long:
        title = (
            f"Along {sweep.size}: where training error first falls under ε, and test error peaks"
        )
        for prefix, group in {**sweep.fitted, **sweep.groups}.items():
            landmarks = _landmarks(sweep, prefix, group)
            found.details["curves"].append(landmarks)
            found.tables.setdefault(title, []).append(_curve_row(sweep, prefix, landmarks))
            found.metrics |= _metrics(sweep, prefix, landmarks, every)
    for sweep in every:
        title = "Effective model complexity: the most rows that a model fits"
        _add_complexity(found.tables.setdefault(sweep.titled(title), []), sweep)
    if long:
        found.sentences += [_descents(found.details["curves"]), *_thresholds(long)]
    return found


def _landmarks(sweep: Sweep, prefix: str, group: str) -> dict[str, Any]:
    curve, sizes = sweep.curve(prefix), sweep.sizes
    return {
        "setting": sweep.setting,
        "per_group": sweep.per_group,
        "noise": sweep.noise,
        "group": None if prefix == EVERYONE else group,
        "rows": round(sweep.records[0].metrics.get(f"train/{prefix}size", 0)),
        "threshold": None if curve.threshold is None else sizes[curve.threshold],
        "peak": None if curve.peak is None else sizes[curve.peak],
        "critical": curve.critical and [sizes[end] for end in curve.critical],
        "double_descent": curve.double_descent,
    }


def _curve_row(sweep: Sweep, prefix: str, landmarks: Mapping[str, Any]) -> dict[str, Any]:
    at, sizes = sweep.curve(prefix).threshold, sweep.sizes
    threshold = "not reached"
    if at is not None:
        threshold = f"{sizes[at]} (not at {sizes[at - 1]})" if at else f"{sizes[0]} or less"
    return {
        **({"setting": sweep.setting} if sweep.setting else {}),
        "model": "own" if sweep.per_group else "joint",
        "noise": sweep.noise,
        "group": landmarks["group"] or "everyone",
        "rows": landmarks["rows"],
        "threshold": threshold,
        "peak": landmarks["peak"] or "none",
        "double descent": "yes" if landmarks["double_descent"] else "not shown",
    }


def _metrics(
    sweep: Sweep, prefix: str, landmarks: Mapping[str, Any], every: Sequence[Sweep]
) -> dict[str, float]:
    """Only for sweeps that a rate and a kind of model name fully; the details have all."""
    if len({each.setting for each in every}) > 1 or "," in sweep.noise:
        return {}
    start = f"{'per_group' if sweep.per_group else 'joint'}/noise_{sweep.noise}/{prefix}"
    names = ("threshold", "peak", "double_descent")
    return {start + name: float(landmarks[name]) for name in names if landmarks[name] is not None}


def _add_complexity(table: list[dict[str, Any]], sweep: Sweep) -> None:
    """One row for each noise and size; one column for each model."""
    for record in sweep.records:
        cells = {
            group if prefix == EVERYONE else f"{group} alone": text
            for prefix, group in sweep.fitted.items()
            if (text := _complexity(record.metrics, prefix))
        }
        where = {"noise": sweep.noise, sweep.size: record.params[sweep.size]}
        if cells and (row := next((row for row in table if where.items() <= row.items()), None)):
            row.update(cells)
        elif cells:
            table.append(where | cells)


def _complexity(metrics: Mapping[str, float], prefix: str) -> str:
    low, high = (metrics.get(f"{prefix}emc_{end}") for end in ("low", "high"))
    if low is None:
        return "" if high is None else f"not reached (<{high:.0f})"
    return f"{low:.0f} or more" if high is None else f"{low:.0f} to <{high:.0f}"


def _descents(curves: Sequence[Mapping[str, Any]]) -> str:
    of_groups = [curve for curve in curves if curve["group"] is not None]
    shown = sum(curve["double_descent"] for curve in of_groups)
    return (
        f"{shown} of the {len(of_groups)} groups' curves show double descent: test error falls, "
        "rises and falls again, each time beyond noise."
    )


def _thresholds(long: Sequence[Sweep]) -> list[str]:
    """Neighboring sizes can be a hair apart, so a difference needs a whole step between them."""
    own = [sweep for sweep in long if sweep.per_group]
    said = []
    for sweep in own:
        at = {group: sweep.curve(prefix).threshold for prefix, group in sweep.groups.items()}
        reached = {group: place for group, place in at.items() if place is not None}
        where = sweep.titled(f"At noise {sweep.noise}")
        if missing := [group for group in at if group not in reached]:
            said.append(f"{where} the threshold is not reached for {', '.join(missing)}.")
        elif max(reached.values()) - min(reached.values()) > 1:
            first, last = (pick(reached, key=reached.__getitem__) for pick in (min, max))
            said.append(
                f"{where}, on equally many rows, {first} is fitted from {sweep.size} "
                f"{sweep.sizes[reached[first]]} and {last} only from {sweep.sizes[reached[last]]}."
            )
        elif min(reached.values()) == 0:
            said.append(f"{where} the sweep starts too late to compare the groups' thresholds.")
    if own and not said:
        said.append(
            "On equally many rows, the groups' thresholds lie within one step of the sweep."
        )
    return said
