"""The summary's table for each of the user's own metrics."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from fairbench.core.naming import task_names
from fairbench.core.results import Record
from fairbench.core.study import Metric
from fairbench.core.wording import decimal, plus_minus, with_interval


def metric_tables(
    metrics: Sequence[Metric], records: Sequence[Record]
) -> dict[str, list[dict[str, Any]]]:
    measured = sorted((each for each in records if each.measured), key=lambda r: not r.is_control)
    names = task_names(measured) if metrics and measured else {}

    def rows(key: str) -> Iterator[dict[str, Any]]:
        sizes = [abs(record.metrics.get(key, 0)) for record in measured]
        digits = max(2 - math.floor(math.log10(max(sizes, default=0) or 1)), 0)
        for record in measured:
            found = record.metrics
            row = {"task": names[record.key] + ("†" if record.uses_group else "")}
            for side in ("privileged", "unprivileged"):
                value = found.get(f"{side}/{key}")
                row[side] = "–" if value is None else decimal(value, digits, signed=False)
            for kind in ("gap", "induced"):
                row[kind] = "–"
                if (name := f"{kind}/{key}") in found:
                    row[kind] = plus_minus(*with_interval(found, name), factor=1, digits=digits)
            yield row

    title = "{}, in its own units, ± its 95% interval:"
    return {title.format(metric.key): list(rows(metric.key)) for metric in metrics}
