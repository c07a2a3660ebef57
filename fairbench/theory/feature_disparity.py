"""Naive Bayes on `sfbd` with endless rows: equations 3.9, 3.10, 3.19 and 3.20, corrected.

Pooling the groups halves the distance between a predictive column's class means and adds Δ²/16 to
its variance. The log odds are then linear in the features, and so normal in each group and class.
"""

import math

from fairbench.core.errors import InputError

_SIDES = ("privileged", "unprivileged")
_HALVINGS = 100


def feature_disparity_rates(
    sigma_privileged: float = 2.0,
    sigma_unprivileged: float = 5.0,
    alpha: float = 0.5,
    *,
    n_predictive: int = 1,
    budget: float | None = None,
    c_res: float = 1.0,
    delta: float = 10.0,
) -> dict[str, float]:
    """The joint model's rates and gaps, under the names of a run's metrics.

    A person is selected if the odds pass `c_res` or, with a `budget`, if in that top share of
    everyone. Noise columns change nothing, so only the `n_predictive` of each group count.
    """
    sigmas = (sigma_privileged, sigma_unprivileged)
    _check(sigmas, alpha, n_predictive, budget, delta)
    if not c_res > 0 or (budget is not None and c_res != 1):
        raise InputError("Give either a budget or a c_res above 0.")
    weights = [delta / 2 / (sigma**2 + delta**2 / 16) for sigma in sigmas]
    spread = math.sqrt(n_predictive) * math.hypot(weights[0] * sigmas[0], weights[1] * sigmas[1])
    shifts = [n_predictive * weight * delta / 2 / spread for weight in weights]
    cut = (math.log(c_res) - _log_odds(alpha)) / spread
    if budget is not None:
        cut = _budget_cut(shifts, alpha, budget)
    return _named([_rates(shift, cut, alpha) for shift in shifts])


def own_model_rates(
    sigma_privileged: float = 2.0,
    sigma_unprivileged: float = 5.0,
    alpha: float = 0.5,
    *,
    n_predictive: int = 1,
    budget: float | None = None,
    delta: float = 10.0,
) -> dict[str, float]:
    """Each group's rates under its own best model (definition 3.1.1).

    With a `budget`, each model ranks both groups, as in the thesis's Table 3.4.
    """
    sigmas = (sigma_privileged, sigma_unprivileged)
    _check(sigmas, alpha, n_predictive, budget, delta)
    found = []
    for sigma in sigmas:
        shift = math.sqrt(n_predictive) * delta / 2 / sigma
        cut = -_log_odds(alpha) / (2 * shift)
        if budget is not None:
            cut = _budget_cut([shift, 0.0], alpha, budget)
        found.append(_rates(shift, cut, alpha))
    return _named(found)


def _check(
    sigmas: tuple[float, float], alpha: float, n_predictive: int, budget: float | None, delta: float
) -> None:
    if not all(0 < value < math.inf for value in (*sigmas, n_predictive, delta)):
        raise InputError("The sigmas, n_predictive and delta must be above 0.")
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie strictly between 0 and 1, not {alpha}.")
    if budget is not None and not 0 <= budget <= 1:
        raise InputError(f"budget must be between 0 and 1, not {budget}.")


def _log_odds(share: float) -> float:
    return math.log(share / (1 - share))


def _rates(shift: float, cut: float, alpha: float) -> dict[str, float]:
    """For scores of deviation 1 around `shift` and `-shift`, selected above `cut`."""
    tpr, fpr = (math.erfc((cut - mean) / math.sqrt(2)) / 2 for mean in (shift, -shift))
    return {
        "accuracy": alpha * tpr + (1 - alpha) * (1 - fpr),
        "balanced_accuracy": (tpr + 1 - fpr) / 2,
        "selection_rate": alpha * tpr + (1 - alpha) * fpr,
        "tpr": tpr,
        "fpr": fpr,
        "fnr": 1 - tpr,
    }


def _budget_cut(shifts: list[float], alpha: float, budget: float) -> float:
    if budget in (0, 1):
        return -math.inf if budget else math.inf
    high = max(shifts) + 10
    low = -high
    for _ in range(_HALVINGS):
        cut = (low + high) / 2
        selected = sum(_rates(shift, cut, alpha)["selection_rate"] for shift in shifts) / 2
        low, high = (cut, high) if selected > budget else (low, cut)
    return cut


def _named(sides: list[dict[str, float]]) -> dict[str, float]:
    privileged, unprivileged = sides
    found = {"accuracy": (privileged["accuracy"] + unprivileged["accuracy"]) / 2}
    for side, rates in zip(_SIDES, sides, strict=True):
        found |= {f"{side}/{rate}": value for rate, value in rates.items()}
    return found | {f"gap/{rate}": privileged[rate] - unprivileged[rate] for rate in privileged}
