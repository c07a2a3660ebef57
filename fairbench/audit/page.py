"""The report: one page that needs no script and no network."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairbench import __version__
from fairbench.audit import text, verdict, words
from fairbench.audit.alternatives import MOST_ACCURACY_LOST
from fairbench.audit.finding import HEADINGS
from fairbench.audit.group_table import FOUR_FIFTHS
from fairbench.audit.groups import FEWEST_IN_REFERENCE, LEAST_SHARE_IN_REFERENCE
from fairbench.audit.study import RATES
from fairbench.core.wording import points, printable

_COLUMNS = {
    "base_rate": "Favorable outcome",
    "fnr": "Wrongly refused",
    "fpr": "Wrongly favored",
    "precision": "Precision",
    "auc": "AUC",
    "calibration": "Calibration",
}
_CHART_ENDS_AT = 1.5


def page(audit: Mapping[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader("fairbench.audit", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    templates.filters |= {
        "points": points, "percent": words.percent, "capital": words.capital,
        "size": words.size_of, "ratio": text.ratio_text, "on_chart": _on_chart,
    }  # fmt: skip
    by_attribute: dict[str, list[Mapping[str, Any]]] = {}
    for group in audit["groups"]:
        by_attribute.setdefault(group["attribute"], []).append(group)
    return templates.get_template("page.html.j2").render(
        audit=audit,
        by_attribute=by_attribute,
        columns={name: title for name, title in _COLUMNS.items() if name in audit["groups"][0]},
        people=text.people_and_rows(audit["subject"]),
        performance=text.performance(audit),
        gate_lines=verdict.gate_lines(audit["gate"]) if audit["gate"] else [],
        headings=HEADINGS,
        rates=RATES,
        rate_words=words.RATE_WORDS,
        as_spoken=words.as_spoken,
        four_fifths=FOUR_FIFTHS,
        fewest=f"{FEWEST_IN_REFERENCE} people and {LEAST_SHARE_IN_REFERENCE:.0%} of all",
        most_lost=MOST_ACCURACY_LOST,
        version=__version__,
    )


def _on_chart(ratio: float | None) -> str:
    """An open end runs to the edge."""
    return f"{min(_CHART_ENDS_AT if ratio is None else ratio, _CHART_ENDS_AT) / _CHART_ENDS_AT:.1%}"
