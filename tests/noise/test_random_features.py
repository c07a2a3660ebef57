from dataclasses import replace

import numpy as np
import pytest
from commands import untracked
from sklearn.linear_model import Ridge

from fairbench.classifiers.random_features import RandomFeatures
from fairbench.core.components import FitContext
from fairbench.core.data import Column, Rows, Schema
from fairbench.core.draws import Draw


def random_rows(rows, seed=0):
    rng = np.random.default_rng(seed)
    schema = Schema(tuple(Column(f"x{i}") for i in range(20)), tuple("abc"), (0,), ("u", "p"), (1,))
    x, y = rng.normal(size=(rows, 20)), rng.integers(3, size=rows)
    return Rows(x, y, np.arange(rows) % 2, np.arange(rows), schema)


def fit(train, **settings):
    return RandomFeatures(**settings).fit(train, FitContext(Draw(0, 0)))


@pytest.mark.parametrize("width", [10, 50, 70, 300])
def test_it_is_the_least_squares_fit_of_least_norm(width):
    train, test = random_rows(60), random_rows(40, seed=1)
    model = fit(train, width=width)
    targets = np.eye(3)[train.y]
    weights = np.linalg.pinv(model.features(train.x)) @ (targets - targets.mean(axis=0))
    expected = model.features(test.x) @ weights + targets.mean(axis=0)
    assert model.outputs(test.x) == pytest.approx(expected, abs=1e-3)
    assert (model.predict(test).label == expected.argmax(axis=1)).all()


@pytest.mark.parametrize("width", [20, 200])
def test_weights_and_ridge_match_scikit_learn(width):
    weight = np.random.default_rng(2).uniform(0.1, 3, 60)
    train = replace(random_rows(60), weight=weight / weight.mean())
    model = fit(train, width=width, ridge=0.5)
    targets, features = np.eye(3)[train.y], model.features(train.x)
    base = np.average(targets, axis=0, weights=weight)
    reference = Ridge(0.5, fit_intercept=False).fit(features, targets - base, train.weight)
    assert model.outputs(train.x) == pytest.approx(reference.predict(features) + base)


def test_a_wider_model_has_a_narrower_ones_features():
    train = random_rows(30)
    narrow, wide = (fit(train, width=width).features(train.x) for width in (4, 16))
    assert wide[:, :4] * 2 == pytest.approx(narrow)


def test_a_matrix_past_the_limit_is_skipped_with_its_reason():
    results = untracked("custom", dataset="adult", classifier="random_features", width=50_000)
    assert "lower width or train_rows" in results.records[0].reason
