"""What a grid of the missing-values study shows about the cause of an induced gap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.naming import RATE_NAMES, task_names
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.core.wording import first_few, plus_minus, points, with_interval
from fairbench.metrics.multiplicity import standing_out, tested

_MOST_NAMED = 4


@dataclass(frozen=True)
class _Effect:
    """One induced gap."""

    record: Record
    metric: str
    task: str  # its name, which is the same against either control
    found: bool  # beyond noise, allowing for the number of comparisons

    @property
    def rate(self) -> str:
        return self.metric.rpartition("/")[2]

    @property
    def value(self) -> float:
        return self.record.metrics[self.metric]

    def at_equal_rates(self, effects: "_ByKey") -> "_Effect | None":
        """The same gap of this task's equal-rates control, against complete data."""
        return effects.get((self.record.control_key or "", self.metric))

    def __str__(self) -> str:
        mark = "*" if self.found else " "
        return plus_minus(*with_interval(self.record.metrics, self.metric)) + mark


_ByKey = Mapping[tuple[str, str], _Effect]  # a record's key, and a metric


def conclude(records: Sequence[Record], rates: Sequence[str]) -> Conclusion:
    names = task_names([replace(each, params={**each.params, "control": None}) for each in records])
    candidates = tested(records, rates)
    found = {(record.key, metric) for record, metric in standing_out(candidates)}
    effects = {
        (record.key, metric): _Effect(
            record, metric, names[record.key], (record.key, metric) in found
        )
        for record, metric in candidates
    }
    complete, equal = (
        [
            effect
            for effect in effects.values()
            if not effect.record.is_control
            and effect.record.params["disparity"] == "missing"
            and effect.record.params["control"] == control
        ]
        for control in ("complete", "equal_rates")
    )
    tables = {
        "Induced gaps against complete data, split into their two causes:": _causes(
            complete, equal, effects
        ),
        "Gaps that the closed forms predict (and the measured ones):": _predictions(
            records, rates, names
        ),
    }
    return Conclusion(
        _blame(complete, equal, effects),
        tables={title: rows for title, rows in tables.items() if rows},
    )


def _listed(effects: Sequence[_Effect]) -> str:
    """Each task's largest effect, largest first."""
    largest: dict[str, str] = {}
    for effect in sorted(effects, key=lambda effect: -abs(effect.value)):
        size = f"{points(effect.value)} points of {RATE_NAMES[effect.rate]}"
        largest.setdefault(effect.task, f"{effect.task} ({size})")
    return first_few(list(largest.values()), _MOST_NAMED)


def _blame(complete: Sequence[_Effect], equal: Sequence[_Effect], effects: _ByKey) -> list[str]:
    moved = [effect for effect in complete if effect.found]
    if not equal:
        untested = (
            "Complete data as the control cannot tell unequal rates from missing values as such; "
            "control=complete,equal_rates tests whether the disparity is to blame."
        )
        return [untested] if moved else []
    blamed = [effect for effect in equal if effect.found]
    sentences = [
        "The disparity itself moves the gap, against as many missing values spread evenly, with "
        f"{_listed(blamed)}."
        if blamed
        else "The disparity cannot be blamed on this evidence: no gap can be told from that with "
        "as many missing values spread evenly."
    ]
    unblamed = {effect.task for effect in equal} - {effect.task for effect in blamed}
    if blamed and (others := [effect for effect in moved if effect.task in unblamed]):
        sentences.append(f"It cannot be blamed for the change with {_listed(others)}.")
    surviving = [
        replace(even, task=effect.task)
        for effect in equal
        if (even := effect.at_equal_rates(effects)) and even.found
    ]
    if surviving:
        sentences.append(
            f"Missing values as such, at equal rates, move the gap with {_listed(surviving)}."
        )
    return sentences


def _causes(
    complete: Sequence[_Effect], equal: Sequence[_Effect], effects: _ByKey
) -> list[dict[str, Any]]:
    """For each gap that moved: the total, and the two parts that add up to it."""
    of_disparity = {(effect.task, effect.metric): effect for effect in equal}
    rows = []
    for total in complete:
        part = of_disparity.get((total.task, total.metric))
        if part and (total.found or part.found):
            even = part.at_equal_rates(effects)
            rows.append(
                {
                    "task": total.task,
                    "gap": total.rate,
                    "in all ": str(total),
                    "at equal rates ": even and str(even),
                    "from the disparity ": str(part),
                }
            )
    return rows


def _predictions(
    records: Sequence[Record], rates: Sequence[str], names: dict[str, str]
) -> list[dict[str, Any]]:
    rows = {}
    for record in records:
        metrics, name = record.metrics, names[record.key]
        if not record.is_control and all(f"theory/gap/{rate}" in metrics for rate in rates):
            rows[name] = {"task": name}
            for rate in rates:
                measured = plus_minus(*with_interval(metrics, f"gap/{rate}"))
                rows[name][rate] = f"{points(metrics[f'theory/gap/{rate}'])} ({measured})"
    return list(rows.values())
