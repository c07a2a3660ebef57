"""The report as a notebook shows it."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from fairbench.audit import text
from fairbench.audit.group_table import FOUR_FIFTHS
from fairbench.audit.words import percent, size_of
from fairbench.reports.notebook import Block, as_html
from fairbench.reports.style import COLORS, literal, panels

_MOST_IN_CHART = 30
_CHART_ENDS_AT = 1.5


def for_notebook(audit: Mapping[str, Any]) -> str:
    subject, groups = audit["subject"], audit["groups"]
    blocks: list[Block] = [
        f"Audit of {subject['model']}: {text.people_and_rows(subject)}. {text.performance(audit)}",
        *(f"Warning: {warning}" for warning in audit["warnings"]),
        audit["verdict"],
        list(map(_row, groups)),
        _chart(groups),
        audit["summary"],
    ]
    for number, each in enumerate(audit["findings"], 1):
        size = f"{size_of(each.size)} {each.unit} ({each.interval})"
        blocks.append(f"{number}. {each.title}: {size}. {each.evidence}")
        blocks.append(f"Best alternative tried: {each.advice}" if each.alternative else "")
    return as_html([*blocks, *(f"Note: {note}" for note in audit["notes"])])


def _row(group: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "attribute": group["attribute"],
        "group": group["label"],
        "people": group["size"],
        **{title: percent(group[rate]) for rate, title in text.COLUMNS.items() if rate in group},
        "impact ratio": text.ratio_text(group["impact_ratio"]),
        "four fifths": group["four_fifths"],
    }


def _chart(groups: Sequence[Mapping[str, Any]]) -> Figure:
    known = [each for each in groups if each["impact_ratio"] is not None]
    shown = sorted(known, key=lambda each: each["impact_ratio"])[:_MOST_IN_CHART]
    figure, ((axes,),) = panels(1, 1, (6, 1 + 0.25 * len(shown)))
    for at, each in enumerate(shown):
        color = COLORS[0] if each["four_fifths"] == "met" else COLORS[1]
        high = _CHART_ENDS_AT if each["impact_ratio_high"] is None else each["impact_ratio_high"]
        axes.plot([each["impact_ratio_low"], high], [-at, -at], color=color)
        axes.plot(min(each["impact_ratio"], _CHART_ENDS_AT), -at, "o", color=color, clip_on=False)
    axes.axvline(FOUR_FIFTHS, color=COLORS[1], linestyle="--", linewidth=1)
    axes.set_yticks(range(0, -len(shown), -1), [literal(each["label"]) for each in shown])
    axes.set_xlim(0, _CHART_ENDS_AT)
    figure.suptitle("The lowest impact ratios, with 95% intervals")
    return figure
