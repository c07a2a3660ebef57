import numpy as np
import pytest
from commands import untracked
from scipy import integrate, stats
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB

import fairbench
from fairbench import theory

RATES = {"rate_privileged": 0.1, "rate_unprivileged": 0.4}


def means(delta_s, features=1):
    return np.repeat(np.array([[0, 10], [delta_s, 10 + delta_s]])[:, :, None], features, axis=2)


@pytest.mark.parametrize("handler", ["none", "drop", "mean"])
def test_naive_bayes_learns_the_closed_forms(handler):
    rng = np.random.default_rng(0)
    count, population = 400_000, means(3, features=2)
    group, y = (rng.random(count) < 0.7).astype(int), (rng.random(count) < 0.3).astype(int)
    x = rng.normal(population[group, y], [5, 2])
    hit = rng.random(count) < np.where(group, 0.1, 0.6)
    rates = {"rate_privileged": 0.1, "rate_unprivileged": 0.6}
    if handler == "drop":
        x, y = x[~hit], y[~hit]
    elif handler == "mean":
        x[hit, 1] = np.nan
        x = SimpleImputer().fit_transform(x)
        rates = {name: [0, rate] for name, rate in rates.items()}
    model = GaussianNB().fit(x, y)
    learned = theory.learned_moments(
        population, [5, 2], handler, privileged_share=0.7, base_rate=0.3, **rates
    )
    assert learned.mean == pytest.approx(model.theta_, abs=0.05)
    assert learned.variance == pytest.approx(model.var_, rel=0.015)


def test_kl_is_the_integral():
    first, other = stats.norm(1, 2), stats.norm(-2, 3)
    integral, _ = integrate.quad(
        lambda x: first.pdf(x) * (first.logpdf(x) - other.logpdf(x)), -30, 30
    )
    assert theory.gaussian_kl(1, 4, -2, 9) == pytest.approx(integral)
    assert theory.gaussian_kl([1, 1], [4, 4], [-2, -2], [9, 9]) == pytest.approx(2 * integral)


def gap(delta_s, handler, **settings):
    learned = theory.learned_moments(means(delta_s), 5, handler, **settings)
    return theory.kl_gap(means(delta_s), 5, learned)


def test_the_model_is_closer_to_the_group_with_more_rows_left():
    assert gap(3, "none") == pytest.approx([0, 0])
    # Equations 4.5 and 4.8: δs² (βu² − βp²) / 2σθ², with the shares after dropping.
    assert gap(3, "none", privileged_share=0.7) == pytest.approx(9 * -0.4 / (2 * (25 + 0.21 * 9)))
    assert gap(3, "drop", **RATES) == pytest.approx(9 * -0.2 / (2 * (25 + 0.24 * 9)))


def test_the_errata_of_section_4_2():
    # For δs < 0 the model is closer to privileged positives: the prose after 4.18 is reversed.
    negative, positive = gap(-3, "mean", **RATES)
    assert positive < 0 < negative
    # Equations 4.15–4.18 need no disparity.
    equal = gap(3, "mean", rate_privileged=0.25, rate_unprivileged=0.25)
    assert equal == pytest.approx([-0.149, 0.149], abs=0.001)
    # γp βp = 0.54 > 0.5 does not flip the sign.
    assert gap(3, "mean", privileged_share=0.6, **RATES)[1] == pytest.approx(0.063, abs=0.001)


def test_gaps_of_a_linear_boundary_are_normal_tails():
    population = means(-3, features=2)
    gaps = theory.learned_model_gaps(population, 5, theory.learned_moments(population, 5))
    # The boundary is x1 + x2 = 7, and that sum has a deviation of 5√2.
    fpr, tpr = (np.diff(stats.norm(population.sum(2), 5 * 2**0.5).sf(7), axis=0))[0]
    expected = {"fpr": fpr, "tpr": tpr, "selection_rate": (tpr + fpr) / 2}
    assert gaps == pytest.approx(expected | {"accuracy": (tpr - fpr) / 2}, abs=2e-4)


@pytest.mark.parametrize("strategy", ["top_feature", "any_feature"])
def test_runs_log_predictions_that_the_measurements_meet(strategy):
    results = untracked(
        "missing_values", dataset="synthetic_correlated", handler="drop,mean", classifier="nb",
        strategy=strategy, privileged_share=0.6, base_rate=0.4, rate_unprivileged=0.7,
        n_rows=200_000, test_share=0.5, repeats=2, consistency_neighbors=0,
    )  # fmt: skip
    for record in results.records:
        predicted = {k[7:]: v for k, v in record.metrics.items() if k.startswith("theory/")}
        assert len(predicted) == 14
        for name, value in predicted.items():
            if name.startswith("gap/"):
                assert record.metrics[name] == pytest.approx(value, abs=0.006)
            else:
                close = {"mean": 0.1, "variance": 0.6, "kl_gap": 0.02}[name.split("/")[0]]
                assert record.metrics[f"measured/{name}"] == pytest.approx(value, abs=close)


def test_nothing_is_predicted_where_the_closed_forms_do_not_apply():
    results = untracked(
        "missing_values", dataset="synthetic_correlated", handler="mean,median", classifier="nb",
        mechanism="mcar,mnar", n_rows=200, repeats=1,
    )  # fmt: skip
    predicted = results.frame.dropna(subset="theory/gap/fpr").query("not is_control")
    assert predicted[["handler", "mechanism"]].values.tolist() == [["mean", "mcar"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"handler": "knn"}, "closed form"),
        ({"handler": "mean", "rate_privileged": 40}, "between 0 and 1"),
        ({"handler": "mean", "rate_privileged": 1, "rate_unprivileged": 1}, "never observed"),
        ({"handler": "drop", "rate_privileged": [0, 0.1]}, "whole rows"),
    ],
)
def test_bad_input(settings, message):
    with pytest.raises(fairbench.InputError, match=message):
        theory.learned_moments(means(3, features=2), 5, **settings)
