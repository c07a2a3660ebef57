"""What a grid of the missing-values study shows about the cause of an induced gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.naming import RATE_NAMES, task_names
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.metrics.multiplicity import ALPHA, holm

_MOST_NAMED = 4


@dataclass(frozen=True)
class _Effect:
    """One induced gap."""

    record: Record
    rate: str
    task: str  # its name, which is the same against either control
    found: bool  # beyond noise, allowing for the number of comparisons

    @property
    def points(self) -> float:
        return 100 * self.record.metrics[f"induced/{self.rate}"]

    def __str__(self) -> str:
        return _with_reach(self.record, f"induced/{self.rate}") + ("*" if self.found else " ")


def _with_reach(record: Record, name: str) -> str:
    value, low, high = (100 * record.metrics[name + end] for end in ("", "_low", "_high"))
    return f"{round(value, 1) + 0.0:+.1f} ±{max(high - value, value - low):.1f}"


def conclude(records: Sequence[Record], rates: Sequence[str]) -> Conclusion:
    names = task_names([replace(each, params={**each.params, "control": None}) for each in records])
    effects = _effects(records, rates, names)
    complete, equal = (
        [
            effect
            for effect in effects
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
        _blame(complete, equal), tables={title: rows for title, rows in tables.items() if rows}
    )


def _effects(
    records: Sequence[Record], rates: Sequence[str], names: dict[str, str]
) -> list[_Effect]:
    """Every comparison between two working models, corrected as one family."""
    tested = [
        (record, rate)
        for record in records
        for rate in rates
        if f"induced/{rate}_p" in record.metrics
        and not record.flags.keys() & {"collapsed", "control_collapsed"}
    ]
    adjusted = holm([record.metrics[f"induced/{rate}_p"] for record, rate in tested])
    return [
        _Effect(record, rate, names[record.key], bool(p < ALPHA))
        for (record, rate), p in zip(tested, adjusted, strict=True)
    ]


def _listed(effects: Sequence[_Effect]) -> str:
    """Each task's largest effect, largest first."""
    largest: dict[str, str] = {}
    for effect in sorted(effects, key=lambda effect: -abs(effect.points)):
        size = f"{effect.points:+.1f} points of {RATE_NAMES[effect.rate]}"
        largest.setdefault(effect.task, f"{effect.task} ({size})")
    more = len(largest) - _MOST_NAMED
    return ", ".join(list(largest.values())[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


def _blame(complete: Sequence[_Effect], equal: Sequence[_Effect]) -> list[str]:
    moved = [effect for effect in complete if effect.found]
    if not equal:
        untested = (
            "Complete data as the control cannot tell unequal rates from missing values as such; "
            "control=complete,equal_rates tests whether the disparity is to blame."
        )
        return [untested] if moved else []
    # With one repeat, the luck of one mask could be the whole of the difference.
    equal = [effect for effect in equal if effect.record.params["repeats"] > 1]
    if not equal:
        return ["One repeat is one mask, so it cannot show whether the disparity is to blame."]
    blamed = [effect for effect in equal if effect.found]
    if not blamed:
        return [
            "The disparity cannot be blamed on this evidence: no gap can be told from that with "
            "as many missing values spread evenly."
        ]
    sentences = [
        "The disparity itself moves the gap, against as many missing values spread evenly, with "
        f"{_listed(blamed)}."
    ]
    unblamed = {effect.task for effect in equal} - {effect.task for effect in blamed}
    if others := [effect for effect in moved if effect.task in unblamed]:
        sentences.append(
            f"The gap also moves from complete data with {_listed(others)}, but there the "
            "disparity cannot be blamed: equal rates give the same gaps, within noise."
        )
    return sentences


def _causes(
    complete: Sequence[_Effect], equal: Sequence[_Effect], effects: Sequence[_Effect]
) -> list[dict[str, Any]]:
    """For each gap that moved: the total, and the two parts that add up to it."""
    of_disparity = {(effect.task, effect.rate): effect for effect in equal}
    by_key = {(effect.record.key, effect.rate): effect for effect in effects}
    rows = []
    for total in complete:
        part = of_disparity.get((total.task, total.rate))
        if part and (total.found or part.found):
            even = by_key.get((part.record.control_key or "", total.rate))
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
                predicted = round(100 * metrics[f"theory/gap/{rate}"], 1) + 0.0
                rows[name][rate] = f"{predicted:+.1f} ({_with_reach(record, f'gap/{rate}')})"
    return list(rows.values())
