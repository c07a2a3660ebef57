"""The adversarial study's figures, after the thesis's Figures 5.1 to 5.4."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fairbench.core.naming import distinguishing
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.core.wording import short
from fairbench.reports.style import (
    SIDES,
    dodge,
    legend_below,
    literal,
    look,
    panels,
)

_MOST_MODELS = 24
_MOST_PANELS = 8
_PANELS_IN_A_ROW = 4


def draw(records: Sequence[Record], conclusion: Conclusion) -> dict[str, Figure]:
    by_key = {record.key: record for record in records}
    models: dict[str, list[Record]] = {}
    for key, name in conclusion.details["models"].items():
        models.setdefault(name, []).append(by_key[key])
    figures = {"robust_gaps": _gaps(dict(list(models.items())[:_MOST_MODELS]))}
    few = list(models.items())[:_MOST_PANELS]
    curves = {
        name: (record.details()["robustness_curves"], record.metrics.get("robustness_bias"))
        for name, own in few
        for record in own
        if "attack/never_flipped" in record.metrics
    }
    if curves:
        figures["robustness_bias"] = _robustness_curves(curves)
    histories = {name: own[0].details().get("history", []) for name, own in few}
    histories = {k: v for k, v in histories.items() if v and "privileged/loss" in v[0]}
    if histories:
        figures["learning_curves"] = _learning_curves(histories)
    if images := conclusion.details.get("images"):
        figures["images"] = _images(images)
    return figures


def _attack_name(record: Record, records: Sequence[Record]) -> str:
    same = [each.params for each in records if each.params["attack"] == record.params["attack"]]
    varied = distinguishing(same, [None] * len(same), ("eps", "steps"))
    return " ".join([record.params["attack"], *(f"{n}={short(record.params[n])}" for n in varied)])


def _gaps(models: Mapping[str, Sequence[Record]]) -> Figure:
    points: dict[str, list[tuple[int, Record, str]]] = {"clean": []}
    for row, own in enumerate(models.values()):
        points["clean"].append(
            (row, own[0], ("clean/" if "clean/accuracy" in own[0].metrics else ""))
        )
        for record in own:
            if record.params["attack"] != "none":
                points.setdefault(_attack_name(record, own), []).append((row, record, ""))
    height = 1.5 + len(models) * (0.12 + 0.08 * len(points))
    figure, grid = panels(1, 3, (3.3, height), sharey=True)
    titles = {
        "accuracy": "accuracy (%)",
        "gap/accuracy": "accuracy gap (points)",
        "gap/balanced_accuracy": "class-balanced gap (points)",
    }
    for axes, (metric, title) in zip(grid[0], titles.items(), strict=True):
        for series, (attack, members) in enumerate(points.items()):
            rows = np.array([row for row, _, _ in members]) + dodge(series, len(points))
            value, low, high = (
                [100 * r.metrics.get(prefix + metric + end, np.nan) for _, r, prefix in members]
                for end in ("", "_low", "_high")
            )
            style = look(series) | {"linestyle": "none"}
            axes.hlines(rows, low, high, color=style["color"], linewidth=1)
            axes.plot(value, rows, **style, label=literal(attack))
        majority = [own[0].metrics.get(f"majority/{metric}", 0) for own in models.values()]
        rows = np.arange(len(models))
        axes.vlines(
            100 * np.array(majority), rows - 0.5, rows + 0.5,
            color="black", linestyle=":", linewidth=1.2, label="always the majority class",
        )  # fmt: skip
        axes.set_xlabel(title)
    grid[0, 0].set_yticks(range(len(models)), map(literal, models))
    grid[0, 0].set_ylim(len(models) - 0.5, -0.5)
    legend_below(figure, *grid[0, 0].get_legend_handles_labels())
    figure.suptitle("Under each attack. Gaps are privileged minus unprivileged, with 95% intervals")
    return figure


def _robustness_curves(curves: Mapping[str, tuple[Mapping[str, Any], float | None]]) -> Figure:
    rows = -(-len(curves) // _PANELS_IN_A_ROW)
    figure, grid = panels(rows, -(-len(curves) // rows), (2.9, 2.5), sharey=True)
    for axes, (name, (curve, sigma)) in zip(grid.flat, curves.items(), strict=False):
        for series, side in enumerate(SIDES):
            if side in curve:
                shares = 100 * np.array(curve[side])
                axes.plot(curve["tau"], shares, **look(series), markevery=10, label=side)
        axes.set_title(literal(name) + ("" if sigma is None else f"\nσ = {sigma:+.3f}"), size=10)
        axes.set_xlabel("L2 distance τ")
    for axes in grid.flat[len(curves) :]:
        axes.set_visible(False)
    grid[0, 0].legend(frameon=False, fontsize=8)
    figure.supylabel("right, and further than τ (%)", size=10)
    figure.suptitle("Distance from a mistake")
    return figure


def _learning_curves(histories: Mapping[str, Sequence[Mapping[str, float]]]) -> Figure:
    figure, grid = panels(2, len(histories), (max(1.9, 4 / len(histories)), 2.4), sharey="row")
    for column, (name, history) in enumerate(histories.items()):
        epochs = range(1, len(history) + 1)
        for axes, metric, factor in zip(
            grid[:, column], ("loss", "accuracy"), (1, 100), strict=True
        ):
            for series, side in enumerate(SIDES):
                values = [factor * epoch.get(f"{side}/{metric}", np.nan) for epoch in history]
                every = max(1, len(history) // 6)
                axes.plot(epochs, values, **look(series), markevery=every, label=side)
            axes.xaxis.get_major_locator().set_params(integer=True)
        grid[0, column].set_title(literal(name).replace(", ", "\n"), size=10)
        grid[1, column].set_xlabel("epoch")
    grid[0, 0].set_ylabel("loss")
    grid[1, 0].set_ylabel("accuracy (%)")
    grid[0, 0].legend(frameon=False, fontsize=8)
    figure.suptitle("On the training examples, as each model saw them")
    return figure


def _images(groups: Mapping[str, Sequence[Any]]) -> Figure:
    figure, grid = panels(len(groups), max(map(len, groups.values())), (1.2, 1.4))
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for row, (group, images) in zip(grid, groups.items(), strict=True):
        row[0].set_ylabel(literal(group), size=8)
        for axes, (label, pixels) in zip(row, images, strict=False):
            picture = np.array(pixels, np.uint8)
            axes.imshow(np.broadcast_to(picture, (*picture.shape[:2], 3)))
            axes.set_title(literal(label), size=8)
    return figure
