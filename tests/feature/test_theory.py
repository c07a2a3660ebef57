"""The closed forms, against the thesis's own notation and against naive Bayes itself."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import FitContext
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.datasets.sfbd import Sfbd
from fairbench.theory.feature_disparity import feature_disparity_rates, own_model_rates

SIDES = ("privileged", "unprivileged")


@pytest.mark.parametrize("alpha", [0.2, 0.5, 0.7])
@pytest.mark.parametrize("c_res", [1, 3, 0.4])
def test_equations_3_19_and_3_20_with_the_errata(alpha, c_res):
    delta, sigmas = 10, (2, 5)
    v1, v2 = (sigma**2 + delta**2 / 16 for sigma in sigmas)
    c_denom = 2 * math.sqrt(2) * delta * math.hypot(v1 * sigmas[1], v2 * sigmas[0])
    t = 4 * v1 * v2 / c_denom * (math.log(alpha / (1 - alpha)) - math.log(c_res))
    rates = feature_disparity_rates(*sigmas, alpha, c_res=c_res)
    for side, k in zip(SIDES, (delta**2 * v2 / c_denom, delta**2 * v1 / c_denom), strict=True):
        assert rates[f"{side}/tpr"] == pytest.approx((1 + math.erf(k + t)) / 2)
        assert rates[f"{side}/fpr"] == pytest.approx((1 - math.erf(k - t)) / 2)


@pytest.mark.parametrize("alpha", [0.2, 0.5, 0.7])
@pytest.mark.parametrize("shape", [(2, 1, 2, 5), (2, 1, 6, 3), (2, 1, 3, 3), (10, 3, 4, 7)])
def test_naive_bayes_on_200_000_rows_lands_within_half_a_point(shape, alpha):
    dataset, rng = Sfbd(*shape, alpha), np.random.default_rng(0)
    model = CLASSIFIERS.get("nb").fit(dataset.sample(100_000, rng), FitContext(Draw(0, 0)))
    # Each group and label has 150,000 test rows, so half a point is nearly four standard errors.
    test = replace(dataset, alpha=0.5).sample(300_000, rng)
    answers, cell = model.predict(test), 2 * ~test.privileged + test.y
    weight = np.where(test.y, alpha, 1 - alpha)
    cuts = np.quantile(answers.score, [0.9, 0.1], weights=weight, method="inverted_cdf")
    decisions = {None: answers.label, 0.1: answers.score > cuts[0], 0.9: answers.score > cuts[1]}
    for budget, selected in decisions.items():
        theory = feature_disparity_rates(*shape[2:], alpha, n_predictive=shape[1], budget=budget)
        rates = (np.bincount(cell, selected) / np.bincount(cell)).reshape(2, 2)
        for side, (fpr, tpr) in zip(SIDES, rates, strict=True):
            expected = [theory[f"{side}/{rate}"] for rate in ("fpr", "tpr", "selection_rate")]
            assert [fpr, tpr, alpha * tpr + (1 - alpha) * fpr] == pytest.approx(expected, abs=0.005)


def test_a_groups_own_model_has_the_bayes_accuracy():
    rates = own_model_rates(2, 5, 0.5, n_predictive=4)
    assert rates["unprivileged/accuracy"] == pytest.approx(norm.cdf(2))
    assert rates["privileged/accuracy"] == pytest.approx(norm.cdf(5))


@pytest.mark.parametrize("budget", [0, 0.001, 0.1, 0.9, 1])
def test_a_budget_is_met_over_both_groups(budget):
    rates = feature_disparity_rates(1, 7, 0.3, budget=budget, n_predictive=5)
    assert sum(rates[f"{side}/selection_rate"] for side in SIDES) / 2 == pytest.approx(budget)


def test_the_selection_gap_changes_sign_at_a_base_rate_of_one_half():
    low, even, high = (
        feature_disparity_rates(alpha=a)["gap/selection_rate"] for a in (0.3, 0.5, 0.7)
    )
    assert low > 0.01
    assert even == pytest.approx(0)
    assert high == pytest.approx(-low)


@pytest.mark.parametrize(
    "bad",
    [
        {"alpha": 1},
        {"sigma_privileged": 0},
        {"budget": 2},
        {"c_res": 0},
        {"budget": 0.1, "c_res": 2},
    ],
)
def test_impossible_settings_are_refused(bad):
    with pytest.raises(InputError, match=r"alpha|sigma|budget"):
        feature_disparity_rates(**bad)
