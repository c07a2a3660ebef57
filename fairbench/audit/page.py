"""The report: one page that needs no script and no network."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairbench import __version__
from fairbench.audit import alternatives, evidence, words
from fairbench.audit.finding import HEADINGS, Finding
from fairbench.audit.study import FOLDS, RATES
from fairbench.core.wording import points


def page(audit: Mapping[str, Any], findings: Sequence[Finding]) -> str:
    templates = Environment(
        loader=PackageLoader("fairbench.audit", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"points": points, "percent": _percent, "capital": words.capital}
    return templates.get_template("page.html.j2").render(
        audit=audit,
        headings=HEADINGS,
        rates=RATES,
        rate_words=words.RATE_WORDS,
        rate_meanings=words.RATE_MEANINGS,
        reach=max((each.high for each in findings), default=1),
        folds=FOLDS,
        least_size=evidence.LEAST_SIZE,
        most_lost=alternatives.MOST_ACCURACY_LOST,
        version=__version__,
    )


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"
