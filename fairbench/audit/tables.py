"""The audited rates and the trials on the two sides of one attribute, as plain values."""

from collections.abc import Sequence
from typing import Any

from fairbench.audit.attributes import Attribute
from fairbench.audit.examination import Examination
from fairbench.audit.groups import EVERYONE
from fairbench.audit.study import RATES
from fairbench.audit.trying import Tried
from fairbench.audit.values import as_json, number
from fairbench.metrics.multiplicity import ALPHA
from fairbench.metrics.rates import SIDES

_OVERALL = ("accuracy", "balanced_accuracy", "auc", "selection_rate", "base_rate")


def pipeline_tables(
    seen: Examination, tried: Sequence[Tried], attribute: Attribute
) -> dict[str, Any]:
    groups, rates = seen.groups, seen.rates
    lower, upper = sides = groups.sides[attribute]
    tests = len(RATES) * sum(bool(each.induced) for each in tried)
    trials = [_trial(seen, each, sides, tests) for each in tried]
    others = groups.values[attribute][list(groups[lower].members)]
    return {
        **{rate: number(seen.rate(rate)) for rate in _OVERALL},
        "rates": {
            rate: {
                **{
                    side: number(seen.rate(rate, at)) for side, at in zip(SIDES, sides, strict=True)
                },
                "gap": as_json(rates[rate].gap(lower, upper)),
            }
            for rate in RATES
        },
        "gaps_by_group": {
            groups[at].names["group"]: {
                r: gap for r in RATES if (gap := as_json(rates[r].gap(at, upper)))
            }
            for at in (others if len(others) > 1 else ())
        },
        "choices": [each for each in trials if each["kind"] in ("repair", "training")],
        "stress_tests": [each for each in trials if each["kind"] not in ("repair", "training")],
    }


def _trial(seen: Examination, tried: Tried, sides: tuple[int, int], tests: int) -> dict[str, Any]:
    induced, accuracy = {}, None
    if tried.induced and tried.change:
        change = tried.change["balanced_accuracy"].value[EVERYONE]
        accuracy = number(seen.rate("balanced_accuracy") + change)
        for rate in RATES:
            _, low, high = tried.induced[rate].gap(*sides, ALPHA / tests)
            if gap := as_json(
                tried.induced[rate].gap(*sides), stands_out=bool(low > 0 or high < 0)
            ):
                induced[rate] = gap
    return {
        "kind": tried.trial.kind,
        "title": tried.trial.title,
        "remedy": tried.trial.remedy,
        "uses_group": tried.uses_group,
        "problem": tried.problem,
        "balanced_accuracy": accuracy,
        "induced": induced,
    }
