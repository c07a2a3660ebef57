"""The fair classifiers against aif360 and fairlearn."""

import runpy
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, EqualizedOdds, ExponentiatedGradient
from scipy.optimize import check_grad
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from tables import fit_classifier as fit
from tables import fitted, people

from fairbench.classifiers import CLASSIFIERS
from fairbench.classifiers.prejudice_remover.objective import Prejudice
from fairbench.classifiers.prejudice_remover.solver import with_constant
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
MOMENTS = {"demographic_parity": DemographicParity, "equalized_odds": EqualizedOdds}


def scaled(n=300, **more):
    rows = people(n, mixed=False, **more)
    return replace(rows, x=scale(rows.x))


def gap(values, rows):
    return values[rows.privileged].mean() - values[~rows.privileged].mean()


def kamishimas_model(eta):
    folder = Path(find_spec("aif360").origin).parent / "algorithms/inprocessing"
    return runpy.run_path(folder / "kamfadm-2012ecmlpkdd/fadm/lr/pr.py")["LRwPRType4"](eta=eta)


@pytest.mark.parametrize(("eta", "standardized"), [(1, True), (1, False), (25, True)])
def test_prejudice_remover_gets_at_least_as_low_on_aif360s_objective(eta, standardized):
    rows = scaled(100) if standardized else people(100, mixed=False)
    theirs = kamishimas_model(eta)
    theirs.fit(np.c_[rows.x, rows.group], rows.y, itype=3)
    x = with_constant(rows.x)
    problem = Prejudice(x, rows.y, rows.group, np.ones(100), 1.0)
    ours = problem.solve(eta)
    assert theirs.loss(ours, x, rows.y, rows.group) <= theirs.f_loss_
    assert theirs.loss(ours, x, rows.y, rows.group) == pytest.approx(
        problem.objective(ours, eta)[0]
    )
    np.testing.assert_allclose(
        problem.objective(ours, eta, exact=False)[1],
        theirs.grad_loss(ours, x, rows.y, rows.group),
        atol=1e-6,
    )
    theirs.coef_ = ours
    model = fit("prejudice_remover", rows, prejudice_eta=eta, standardize=False)
    expected = theirs.predict_proba(np.c_[rows.x, rows.group])[:, 1]
    np.testing.assert_allclose(model.predict(rows).score, expected, atol=1e-8)


def test_the_exact_gradient_with_weights_and_three_groups():
    rows, rng = scaled(groups=3), np.random.default_rng(0)
    problem = Prejudice(rows.x, rows.y, rows.group, rng.random(300), 2.0)
    value, gradient = (lambda w, at=at: problem.objective(w, 5)[at] for at in (0, 1))
    assert check_grad(value, gradient, rng.normal(size=15)) < 1e-3


def test_a_stronger_prejudice_penalty_closes_the_gap():
    rows = scaled()
    models = [fit("prejudice_remover", rows, prejudice_eta=eta) for eta in (0, 1, 100)]
    gaps = [gap(model.predict(rows).score, rows) for model in models]
    assert gaps[0] > gaps[1] > 0.1 > 0.02 > abs(gaps[2])


@pytest.mark.parametrize("constraint", MOMENTS)
def test_reduction_equals_fairlearn_with_its_own_constraints(constraint):
    rows = scaled(200, groups=3)
    rows = rows.take(np.r_[:200, :60])  # with duplicates, which are merged
    learner = LogisticRegression(solver="newton-cholesky", tol=1e-8)
    reference = ExponentiatedGradient(learner, MOMENTS[constraint]())
    reference.fit(rows.x, rows.y, sensitive_features=rows.group)
    expected = reference._pmf_predict(rows.x)[:, 1]
    chance, _ = fit("reduction", rows, constraint=constraint, standardize=False).chance_and_score(
        rows
    )
    np.testing.assert_allclose(chance, expected, atol=1e-6)


@pytest.mark.parametrize("slack", [0.01, 0.1])
def test_reduction_keeps_weighted_rates_within_its_slack(slack):
    rows = replace(scaled(), weight=np.random.default_rng(0).random(300) * 2)
    chance, _ = fit("reduction", rows, reduction_slack=slack).chance_and_score(rows)
    rates = np.bincount(rows.group, chance * rows.weight) / np.bincount(rows.group, rows.weight)
    assert np.abs(rates - np.average(chance, weights=rows.weight)).max() == pytest.approx(slack)


def test_the_authors_reduction_is_balanced_logistic_regression_and_says_so():
    rows = people(mixed=False)
    settings = {"reduction_constrained": False, "logistic_solver": "liblinear"}
    model = fit("reduction", rows, standardize=False, **settings)
    reference = LogisticRegression(solver="liblinear", class_weight="balanced").fit(rows.x, rows.y)
    np.testing.assert_allclose(model.predict(rows).score, reference.predict_proba(rows.x)[:, 1])
    assert "no fairness constraint" in model.notes[0]


@pytest.mark.parametrize("constraint", MOMENTS)
@pytest.mark.oldest
def test_threshold_equals_fairlearn(constraint):
    rows = scaled()
    learner = LogisticRegression(solver="newton-cholesky", tol=1e-8)
    reference = ThresholdOptimizer(estimator=learner, constraints=constraint)
    reference.fit(rows.x, rows.y, sensitive_features=rows.group)
    expected = reference._pmf_predict(rows.x, sensitive_features=rows.group)[:, 1]
    chance, _ = fit("threshold", rows, constraint=constraint).chance_and_score(rows)
    np.testing.assert_allclose(chance, expected)


def test_thresholds_scores_keep_its_parity():
    rows = scaled(2000)
    assert abs(gap(fit("threshold", rows).predict(rows).score > 0.5, rows)) < 0.01


def test_lots_follow_the_chances_and_the_seed():
    train, test = scaled(), scaled(20_000, seed=1)
    models = [fitted(CLASSIFIERS.get("reduction"), train, Draw(seed, 0)) for seed in (0, 1)]
    chance, _ = models[0].chance_and_score(test)
    first, second = (model.predict(test).label for model in models)
    for value in np.unique(chance):
        assert abs(first[chance == value].mean() - value) < 2 / np.sqrt((chance == value).sum())
    assert (first != second).any()


@pytest.mark.parametrize("name", ["prejudice_remover", "reduction", "threshold"])
def test_a_group_that_training_lacked_still_gets_answers(name):
    rows = scaled(600, groups=3)
    others = rows.take(rows.group == 2)
    answers = fit(name, rows.take(rows.group < 2)).predict(others)
    assert answers.score[others.y == 1].mean() > answers.score[others.y == 0].mean()


def test_threshold_names_a_group_with_one_label():
    rows = scaled()
    with pytest.raises(InputError, match="'g0' has only one"):
        fit("threshold", replace(rows, y=rows.y * rows.group))
