"""Which of the choices tried leaves the smallest gap."""

from collections.abc import Sequence

from scipy.special import ndtri

from fairbench.audit.finding import Alternative
from fairbench.audit.trials import Outcome
from fairbench.metrics.multiplicity import ALPHA

MOST_ACCURACY_LOST = 0.02
_LEAST_GAIN = 0.005
_ACCURACY = "balanced_accuracy"


def keeps_accuracy(outcome: Outcome, now: Outcome) -> bool:
    """A gap that is closed by failing everyone is no remedy."""
    return outcome.usable and outcome.rate(_ACCURACY) >= now.rate(_ACCURACY) - MOST_ACCURACY_LOST


def best_alternative(
    now: Outcome, others: Sequence[Outcome], rate: str, group: str | None = None, error: float = 0
) -> Alternative | None:
    """For one `group`, the `error` of its gap stands in for that of a change in it."""
    others = [
        each
        for each in others
        if each is not now and keeps_accuracy(each, now) and f"gap/{rate}" in each.estimates
    ]
    if not others or not now.usable:
        return None
    best = min(others, key=lambda each: abs(each.gap(rate, group)))
    # Each change is paired with the audited pipeline; their sum bounds the error between two.
    changes = (each.estimates.get(f"induced/{rate}") for each in (now, best))
    error = error or sum(each.error for each in changes if each)
    noise = error * ndtri(1 - ALPHA / 2 / len(others))
    gained = abs(now.gap(rate, group)) - abs(best.gap(rate, group))
    name = best.trial.remedy or best.trial.title
    return Alternative(
        name + (" (uses the group)" if best.record.uses_group else ""),
        rate, now.gap(rate, group), best.gap(rate, group),
        now.rate(_ACCURACY), best.rate(_ACCURACY),
        helps=bool(gained > max(noise, _LEAST_GAIN)),
    )  # fmt: skip
