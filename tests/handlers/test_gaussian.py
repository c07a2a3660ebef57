"""Imputers that model the table, against the known conditional distribution of a Gaussian."""

import numpy as np
import pytest
from tables import fit_handler as fit
from tables import rows_of, with_cells

from fairbench.core.draws import Draw
from fairbench.handlers import HANDLERS

COVARIANCE = np.array([[1, 0.7, 0.5], [0.7, 1, 0.3], [0.5, 0.3, 1]])
CENTER, SCALE = np.array([50, 0, -3]), np.array([10, 1, 0.1])
MIWAE = {"miwae_steps": 1000, "miwae_samples": 10, "miwae_width": 32}


def gaussian(n, seed):
    z = np.random.default_rng(seed).multivariate_normal(np.zeros(3), COVARIANCE, n)
    return rows_of(CENTER + SCALE * z, first_row=seed * 10**6)


def conditional(rows, column, given):
    """Its mean for each row, and its standard deviation."""
    slope = np.linalg.solve(COVARIANCE[np.ix_(given, given)], COVARIANCE[given, column])
    mean = ((rows.x - CENTER) / SCALE)[:, given] @ slope
    spread = np.sqrt(1 - slope @ COVARIANCE[given, column])
    return CENTER[column] + SCALE[column] * mean, SCALE[column] * spread


def cases(name, **settings):
    """The values of each table, and the conditional: for training rows and for unseen ones."""
    train, test = gaussian(3000, 0), gaussian(600, 1)
    # Missing at random, but not completely: the observed values are too low on average.
    hit = np.random.default_rng(0).random(3000) < np.where(train.x[:, 1] > 0, 0.5, 0.1)
    handled = fit(name, with_cells(train, (hit, 0), np.nan), **settings)
    tables = (handled, *handled.others)
    yield np.array([t.train.x[hit, 0] for t in tables]), *conditional(train.take(hit), 0, [1, 2])
    for hidden, given in (([0], [1, 2]), ([1], [0, 2]), ([0, 2], [1])):  # 1 and 2 were complete
        rows = with_cells(test, (slice(None), hidden), np.nan)
        values = np.array([t.transform(rows).x[:, hidden[0]] for t in tables])
        yield values, *conditional(test, hidden[0], given)


@pytest.mark.parametrize(("name", "settings"), [("multiple_imputation", {}), ("miwae", MIWAE)])
def test_draws_have_the_conditional_mean_and_spread(name, settings):
    for values, mean, spread in cases(name, imputations=20, **settings):
        errors = (values - mean) / spread
        assert abs(errors.mean()) < 0.1
        assert errors.std(axis=0, ddof=1).mean() == pytest.approx(1, abs=0.1)
        # The mean of 20 exact draws misses by 0.22. Ignoring the other columns would give 1.
        assert np.sqrt((errors.mean(axis=0) ** 2).mean()) < 0.35


def test_one_table_of_miwae_holds_the_conditional_mean():
    for values, mean, spread in cases("miwae", **MIWAE):
        assert np.sqrt(np.mean((values - mean) ** 2)) < 0.2 * spread


@pytest.mark.parametrize(("name", "settings"), [("multiple_imputation", {}), ("miwae", MIWAE)])
def test_categories_are_drawn_with_their_conditional_chances(name, settings):
    rng = np.random.default_rng(0)
    shares, centers = np.array([0.5, 0.3, 0.2]), np.array([0, 1.5, 3])
    kind = rng.choice(3, 3000, p=shares)
    rows = rows_of(np.c_[rng.normal(centers[kind]), kind], levels={1: 3})
    handled = fit(name, with_cells(rows, (slice(600), 1), np.nan), imputations=10, **settings)
    for value in (0, 1.5, 3):
        asked = rows_of([[value, np.nan]] * 200, levels={1: 3}, first_row=3000)
        drawn = np.array([t.transform(asked).x[:, 1] for t in (handled, *handled.others)], int)
        chances = shares * np.exp(-((value - centers) ** 2) / 2)
        found = np.bincount(drawn.ravel(), minlength=3) / drawn.size
        np.testing.assert_allclose(found, chances / chances.sum(), atol=0.07)


def test_multiple_imputation_is_proper():
    """Rubin's rules give the true variance of a mean only if the models are drawn too."""
    rows, imputer, estimates, variances = 200, HANDLERS.get("multiple_imputation"), [], []
    for seed in range(300):
        sample = with_cells(gaussian(rows, seed), (slice(140), 2), np.nan)
        handled = imputer.fit(sample, Draw(seed, 0))
        values = np.array([each.train.x[:, 2] for each in (handled, *handled.others)])
        within, between = values.var(axis=1, ddof=1).mean() / rows, values.mean(axis=1).var(ddof=1)
        estimates.append(values.mean())
        variances.append(within + (1 + 1 / len(values)) * between)
    error = np.sqrt(np.mean((np.array(estimates) - CENTER[2]) ** 2))
    # The ratio has a standard error of 0.04. Draws from one fitted model give about 0.65.
    assert np.sqrt(np.mean(variances)) / error == pytest.approx(1, abs=0.13)
