"""A tuner's Pareto front and parameter importances, drawn from its JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fairbench.reports.style import (
    COLORS,
    legend_below,
    literal,
    panels,
)
from fairbench.tuning.text import aim_of

Json = Mapping[str, Any]


def _points(trials: Sequence[Json | None], prefix: str = "") -> Any:
    """Gaps and accuracies in percent; NaN where there is none."""
    pairs = [(each.get(f"{prefix}gap"), each.get(f"{prefix}accuracy")) for each in trials if each]
    return 100 * np.array(pairs, float).reshape(-1, 2).T


def front_figure(tuning: Json) -> Figure:
    task, trials = tuning["task"], tuning["trials"]
    figure, ((chosen, tested),) = panels(1, 2, (4.4, 4.0), sharex=True, sharey=True)
    feasible = [each for each in trials if each["feasible"]]
    chosen.plot(*_points(feasible), ".", color=COLORS[7], alpha=0.6, label="trial")
    flawed = [each for each in trials if not each["feasible"] and each["gap"] is not None]
    if flawed:
        chosen.plot(*_points(flawed), "x", color=COLORS[7], label="collapsed")
    gap, accuracy = _points(tuning["front"][::-1])
    chosen.plot(gap, accuracy, "o-", drawstyle="steps-post", color=COLORS[0], label="front")
    if tuning["least_accuracy"] is not None and tuning["settings"]["max_accuracy_loss"] < 0.1:
        least = 100 * tuning["least_accuracy"]
        chosen.axhline(least, color=COLORS[2], linestyle=":", label="accuracy needed")
    tested.plot(*_points(tuning["front"], "test_"), "o", color=COLORS[0])
    marks = {"default": ("s", COLORS[1], 9), "recommended": ("*", COLORS[2], 16)}
    for name, (marker, color, size) in marks.items():
        style = {"marker": marker, "color": color, "markersize": size, "linestyle": ""}
        label = "untuned default" if name == "default" else name
        chosen.plot(*_points([tuning[name]]), **style, label=label)
        tested.plot(*_points([tuning[name]], "test_"), **style)
        if (trial := tuning[name]) and trial["test_signed_gap_low"] is not None:
            low, high = trial["test_signed_gap_low"], trial["test_signed_gap_high"]
            ends = (100 * max(low, -high, 0), 100 * max(-low, high))
            tested.hlines(100 * trial["test_accuracy"], *ends, color=color, linewidth=1.2)
    for axes, title in ((chosen, "validation rows"), (tested, "test rows, with 95% intervals")):
        axes.set_xlabel(literal(f"absolute {aim_of(tuning)} (points)"))
        axes.set_title(title, fontsize=10)
    chosen.set_ylabel("accuracy (%)" if task["attack"] == "none" else "robust accuracy (%)")
    method = " + ".join(task[axis] for axis in ("handler", "classifier") if task[axis] != "none")
    figure.suptitle(literal(f"Tuning {tuning['tuner']}: {method} on {task['dataset']}"))
    legend_below(figure, fontsize=9)
    return figure


def importance_figure(tuning: Json) -> Figure:
    found, names = tuning["importances"], list(tuning["space"])
    figure, grid = panels(1, len(found), (3.8, 1.2 + 0.35 * len(names)), sharex=True, sharey=True)
    for axes, (objective, shares) in zip(grid[0], found.items(), strict=True):
        axes.barh(names, [100 * shares[name] for name in names], color=COLORS[0])
        axes.set_xlabel(f"importance for {objective} (%)")
    grid[0, 0].invert_yaxis()
    return figure
