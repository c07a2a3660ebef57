"""What a grid of the missing-values study shows about the cause of an induced gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.metrics.multiplicity import ALPHA, holm

_MOST_NAMED = 4


@dataclass(frozen=True)
class _Effect:
    record: Record
    rate: str
    found: bool  # after the correction for the number of comparisons

    @property
    def points(self) -> float:
        return 100 * self.record.metrics[f"induced/{self.rate}"]

    def __str__(self) -> str:
        low, high = (100 * self.record.metrics[f"induced/{self.rate}_{e}"] for e in ("low", "high"))
        return f"{self.points:+.1f} [{low:+.1f}, {high:+.1f}]" + "*" * self.found


def conclude(records: Sequence[Record], rates: Sequence[str]) -> Conclusion:
    tasks = [record for record in records if not record.is_control]
    names = _names(tasks)
    conclusion = Conclusion()
    effects = _effects(tasks, rates)
    hidden = [effect for effect in effects if effect.record.params["disparity"] == "missing"]
    by_control = {
        control: [effect for effect in hidden if effect.record.params["control"] == control]
        for control in ("complete", "equal_rates")
    }
    conclusion.sentences += _blame(by_control["complete"], by_control["equal_rates"], names)
    if rows := _side_by_side(by_control["complete"], by_control["equal_rates"], names):
        title = "Induced gaps against both controls (points; * holds after Holm's correction)"
        conclusion.tables[title] = rows
    if rows := _predictions(tasks, rates, names):
        conclusion.tables["Gaps predicted by the closed forms, and measured (points)"] = rows
    return conclusion


def _effects(tasks: Sequence[Record], rates: Sequence[str]) -> list[_Effect]:
    """Every comparison between two working models, corrected as one family."""
    tested = [
        (record, rate)
        for record in tasks
        for rate in rates
        if f"induced/{rate}_p" in record.metrics
        and not record.flags.keys() & {"collapsed", "control_collapsed"}
    ]
    adjusted = holm([record.metrics[f"induced/{rate}_p"] for record, rate in tested])
    return [
        # One repeat is one mask, which may be the whole of the difference.
        _Effect(record, rate, bool(p <= ALPHA) and record.params["repeats"] > 1)
        for (record, rate), p in zip(tested, adjusted, strict=True)
    ]


def _names(tasks: Sequence[Record]) -> dict[str, str]:
    """By key: handler and classifier, and whatever else varies but the control."""
    values: dict[str, set[Any]] = {}
    for record in tasks:
        for name, value in record.params.items():
            values.setdefault(name, set()).add(value)
    varying = {name for name, seen in values.items() if len(seen) > 1}
    varying -= {"handler", "classifier", "control"}
    return {
        record.key: " ".join(
            [
                f"{record.params['handler']}/{record.params['classifier']}",
                *(f"{name}={value}" for name, value in record.params.items() if name in varying),
            ]
        )
        for record in tasks
    }


def _listed(effects: Sequence[_Effect], names: dict[str, str]) -> str:
    """Each task's largest effect, largest first."""
    largest: dict[str, str] = {}
    for effect in sorted(effects, key=lambda effect: -abs(effect.points)):
        name = names[effect.record.key]
        largest.setdefault(name, f"{name} ({effect.rate} {effect.points:+.1f})")
    more = len(largest) - _MOST_NAMED
    return ", ".join(list(largest.values())[:_MOST_NAMED]) + (f" and {more} more" * (more > 0))


def _blame(
    complete: Sequence[_Effect], equal: Sequence[_Effect], names: dict[str, str]
) -> list[str]:
    moved = [effect for effect in complete if effect.found]
    if not equal:
        untested = (
            "Against complete data, unequal rates cannot be told from missing values as such; "
            "control=complete,equal_rates tests whether the disparity is to blame."
        )
        return [untested] if moved else []
    if all(effect.record.params["repeats"] == 1 for effect in equal):
        return ["One repeat is one mask, so it cannot show whether the disparity is to blame."]
    blamed = [effect for effect in equal if effect.found]
    if not blamed:
        return [
            "The disparity cannot be blamed on this evidence: no gap differs beyond noise from "
            "that with as many missing values spread evenly."
        ]
    sentences = [
        "The disparity itself moves gaps: against as many missing values spread evenly, they "
        f"differ for {_listed(blamed, names)}."
    ]
    unblamed = {names[e.record.key] for e in equal} - {names[e.record.key] for e in blamed}
    if others := [effect for effect in moved if names[effect.record.key] in unblamed]:
        sentences.append(
            f"Gaps also move from complete data for {_listed(others, names)}, but there the "
            "disparity cannot be blamed: equal rates give the same gaps, within noise."
        )
    return sentences


def _side_by_side(
    complete: Sequence[_Effect], equal: Sequence[_Effect], names: dict[str, str]
) -> list[dict[str, Any]]:
    """The gaps that moved against either control."""
    against_equal = {(names[effect.record.key], effect.rate): effect for effect in equal}
    rows = []
    for total in complete:
        name = names[total.record.key]
        part = against_equal.get((name, total.rate))
        if part and (total.found or part.found):
            rows.append(
                {
                    "task": name,
                    "gap": total.rate,
                    "against complete": str(total),
                    "against equal rates": str(part),
                    "disparity to blame": "yes" if part.found else "not shown",
                }
            )
    return rows


def _predictions(
    tasks: Sequence[Record], rates: Sequence[str], names: dict[str, str]
) -> list[dict[str, Any]]:
    rows = {}
    for record in tasks:
        metrics, name = record.metrics, names[record.key]
        if all(f"theory/gap/{rate}" in metrics for rate in rates):
            rows[name] = {"task": name} | {
                f"{rate}: predicted, measured": (
                    f"{100 * metrics[f'theory/gap/{rate}']:+.2f}, "
                    f"{100 * metrics[f'gap/{rate}']:+.2f}"
                )
                for rate in rates
            }
    return list(rows.values())
