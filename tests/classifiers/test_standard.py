from dataclasses import replace

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from sklearn.svm import SVC
from tables import fit_classifier as fit
from tables import people, rows_of

import fairbench
from fairbench.core.errors import InputError


def rings(n, seed):
    x = np.random.default_rng(seed).normal(size=(n, 2))
    return rows_of(x, (x**2).sum(axis=1) > 1.4)


def test_naive_bayes_is_scikit_learns_for_each_type_of_column():
    train, test = people(), people(seed=1)
    numbers = GaussianNB(var_smoothing=0).fit(train.x[:, :3], train.y)
    categories = CategoricalNB(fit_prior=False).fit(train.x[:, 3:], train.y)
    joint = numbers.predict_proba(test.x[:, :3]) * categories.predict_proba(test.x[:, 3:])
    expected = joint[:, 1] / joint.sum(axis=1)
    np.testing.assert_allclose(fit("nb", train).predict(test).score, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "reference"), [("gaussian", GaussianNB), ("bernoulli", BernoulliNB)]
)
def test_the_authors_kinds_of_naive_bayes(kind, reference):
    rows = people(mixed=False)
    expected = reference().fit(rows.x, rows.y).predict_proba(rows.x)[:, 1]
    np.testing.assert_allclose(fit("nb", rows, nb_kind=kind).predict(rows).score, expected)


def test_one_rare_category_does_not_overrule_naive_bayes():
    y = np.arange(200) % 2
    x = np.c_[6 * y + np.random.default_rng(0).normal(size=200), np.arange(200) == 0]
    train, clear_case = rows_of(x, y, levels={1: 2}), rows_of([[6, 1]], levels={1: 2})
    assert fit("nb", train, nb_kind="gaussian").predict(clear_case).label == 0
    assert fit("nb", train).predict(clear_case).label == 1


def test_naive_bayes_ranks_people_about_whom_it_is_certain():
    train = rows_of([[-1], [9], [1], [11]])
    assert (np.diff(fit("nb", train).predict(rows_of([[20], [21], [30]])).score) > 0).all()


def test_naive_bayes_with_a_column_that_is_constant_in_one_class():
    train = rows_of([[0], [1], [0], [3]])
    assert fit("nb", train).predict(train).label.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("name", "rows", "settings"),
    [
        ("nn", 600, {}),
        ("nn", 6000, {}),
        ("svm", 600, {"svm_kernel": "rbf"}),
        ("svm", 600, {"svm_kernel": "nystroem"}),
    ],
)
@pytest.mark.oldest
def test_curved_boundaries_are_learned_to_convergence(name, rows, settings):
    model, test = fit(name, rings(rows, 0), **settings), rings(500, 1)
    assert np.mean(model.predict(test).label == test.y) > 0.9
    assert model.notes == ()


@pytest.mark.oldest
def test_adam_finds_the_weighted_optimum_that_lbfgs_finds():
    rows = people(2000)
    rows = replace(rows, weight=np.where(rows.y == 1, 1.6, 0.4))
    adam, lbfgs = (
        fit("nn", rows, nn_solver=solver, nn_activation="tanh").predict(rows).score
        for solver in ("adam", "lbfgs")
    )
    assert np.abs(adam - lbfgs).mean() < 0.02


@pytest.mark.oldest
def test_a_model_that_is_stopped_early_says_so():
    rows = people(mixed=False)
    model = fit("svm", rows, svm_kernel="rbf", svm_max_iter=10, standardize=False)
    with pytest.warns(ConvergenceWarning):
        expected = SVC(max_iter=10).fit(rows.x, rows.y).predict(rows.x)
    np.testing.assert_array_equal(model.predict(rows).label, expected)
    assert model.notes == ("svm stopped before it had converged.",)
    for solver in ("lbfgs", "adam"):
        notes = fit("nn", rows, nn_max_iter=3, nn_solver=solver).notes
        assert notes == ("nn stopped before it had converged.",)


def test_bad_layers_are_refused_before_any_work():
    with pytest.raises(InputError, match="nn_layers"):
        fairbench.run("missing_values", classifier="nn", nn_layers="5-0", jobs=1, track=False)
