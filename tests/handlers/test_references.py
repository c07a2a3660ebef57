"""Imputers against the libraries whose methods they are."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import StandardScaler
from speed.old_libraries import fancyimpute
from tables import fit_handler as fit
from tables import hide, people, rows_of, with_cells

from fairbench.datasets import DATASETS
from fairbench.engine.grid import expand
from fairbench.handlers.knn import neighbors

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(params=["all pairs", "index"])
def search(request, monkeypatch):
    most = 10**9 if request.param == "all pairs" else 0
    monkeypatch.setattr(neighbors, "_MOST_ROWS_COMPARED", most)
    monkeypatch.setattr(neighbors, "_MOST_CELLS_COMPARED", most)


@pytest.mark.parametrize(("k", "share"), [(1, 0.1), (1, 0.5), (4, 0.25)])
def test_knn_equals_knn_imputer(search, k, share):
    train = hide(people(2500, mixed=False), share)
    test = hide(people(200, seed=1, mixed=False), 0.5)
    scaler = StandardScaler().fit(train.x)
    reference = KNNImputer(n_neighbors=k).fit(scaler.transform(train.x))
    handled = fit("knn", train, knn_neighbors=k)
    for rows, ours in [(train.take(slice(200)), handled.train), (test, handled.transform(test))]:
        expected = scaler.inverse_transform(reference.transform(scaler.transform(rows.x)))
        np.testing.assert_allclose(ours.x[:200], expected, atol=1e-8)


def test_knn_with_fewer_donors_than_neighbors(search):
    x = [[1, np.nan, np.nan], [2, 10, np.nan], [4, 20, np.nan], [np.nan, 90, 5]]
    ours = fit("knn", rows_of(x), knn_neighbors=5, standardize=False).train.x
    np.testing.assert_allclose(ours, KNNImputer(n_neighbors=5).fit_transform(x))


@pytest.mark.parametrize("seed", range(4))
def test_knn_takes_a_nearest_donor_among_ties_and_categories(search, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(2 + 4 * seed, size=(2400, 4)).astype(float)
    x[rng.random(x.shape) < 0.1] = np.nan
    categorical = np.array([False, True, False, True])
    asked = x[np.isnan(x).any(axis=1)][:150]
    found = neighbors.Donors(x, categorical).nearest(asked, 3, rng.random(len(asked)))
    for (row, column), donors in zip(np.argwhere(np.isnan(asked)), found, strict=True):
        differences = x - asked[row]
        squares = np.where(categorical, 2 * np.abs(np.sign(differences)), differences**2)
        distances = np.ma.masked_invalid(squares).mean(axis=1).filled(np.inf)
        distances[np.isnan(x[:, column])] = np.inf
        assert distances[donors].tolist() == np.sort(distances)[:3].tolist()
        assert len(set(donors)) == 3 or np.isnan(asked[row]).all()


def test_knn_breaks_ties_at_random_whatever_the_order_of_rows(search):
    second = np.r_[np.zeros(900), np.ones(300), np.full(1000, np.nan)]
    filled = fit("knn", rows_of(np.c_[np.ones(2200), second]), knn_neighbors=1).train.x[1200:, 1]
    assert filled.mean() == pytest.approx(0.25, abs=0.05)


def test_knn_votes_on_categories():
    rows = rows_of([[0, np.nan], [1, 0], [2, 2], [3, 2], [9, 1]], levels={1: 3})
    assert [fit("knn", rows, knn_neighbors=k).train.x[0, 1] for k in (1, 2, 3)] == [0, 0, 2]


@pytest.mark.oldest
def test_mice_equals_iterative_imputer():
    train, test = hide(people(mixed=False)), hide(people(seed=1, mixed=False))
    scaler = StandardScaler().fit(train.x)
    reference = IterativeImputer(Ridge(1.0))
    expected = [reference.fit_transform(scaler.transform(train.x))]
    expected.append(reference.transform(scaler.transform(test.x)))
    handled = fit("mice", train)
    for ours, theirs in zip([handled.train, handled.transform(test)], expected, strict=True):
        np.testing.assert_allclose(ours.x, scaler.inverse_transform(theirs), atol=1e-7)


def test_mice_with_the_authors_settings():
    train = hide(people(mixed=False))
    reference = IterativeImputer(LinearRegression(), max_iter=5, imputation_order="descending")
    settings = {"mice_rounds": 5, "mice_order": "descending", "mice_penalty": 0}
    ours = fit("mice", train, standardize=False, **settings).train.x
    np.testing.assert_allclose(ours, reference.fit_transform(train.x), atol=1e-4)


def test_mice_fills_categories_as_discriminant_analysis_does():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    x = people(500).x[:, :4]
    reference = LinearDiscriminantAnalysis(solver="lsqr").fit(x[100:, :3], x[100:, 3])
    rows = with_cells(rows_of(x, levels={3: 3}), (slice(100), 3), np.nan)
    ours = fit("mice", rows, mice_penalty=0).train.x[:100, 3]
    np.testing.assert_array_equal(ours, reference.predict(x[:100, :3]))


@pytest.mark.parametrize("standardize", [False, True])
def test_softimpute_equals_fancyimpute(standardize):
    train = hide(people(mixed=False))
    scaler = StandardScaler(with_mean=standardize, with_std=standardize).fit(train.x)
    expected = fancyimpute().SoftImpute(verbose=False).fit_transform(scaler.transform(train.x))
    ours = fit("softimpute", train, standardize=standardize).train.x
    np.testing.assert_allclose(ours, scaler.inverse_transform(expected), atol=1e-6)


def test_softimpute_fills_new_rows_as_if_they_had_been_in_the_matrix():
    train, test = hide(people(3000, mixed=False)), hide(people(40, seed=1, mixed=False))
    scaler = StandardScaler().fit(train.x)
    both = scaler.transform(np.vstack([test.x, train.x]))
    expected = fancyimpute().SoftImpute(verbose=False).fit_transform(both)[:40]
    ours = scaler.transform(fit("softimpute", train).transform(test).x)
    np.testing.assert_allclose(ours, expected, atol=0.1)  # in standard deviations


@pytest.mark.parametrize(("columns", "rank"), [(3, 2), (14, 5)])
def test_iterative_svd_equals_fancyimpute(columns, rank):
    rng = np.random.default_rng(rank)
    x = rng.normal(size=(300, rank)) @ rng.normal(size=(rank, columns))
    train = hide(rows_of(x + 0.3 * rng.normal(size=x.shape)))
    expected = fancyimpute().IterativeSVD(rank, verbose=False).fit_transform(train.x)
    ours = fit(
        "iterative_svd", train, standardize=False, svd_rank=rank, svd_regularized=False
    ).train.x
    np.testing.assert_allclose(ours, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["mice", "softimpute", "iterative_svd"])
def test_linear_models_beat_the_mean_on_a_real_table_whose_rows_lose_half_their_cells(name):
    rows = DATASETS.get("german").load().rows
    rng = np.random.default_rng(0)
    hidden = (rng.random(rows.x.shape) < 0.5) & (rng.random((len(rows), 1)) < 0.4)
    numbers = hidden & [not column.categorical for column in rows.schema.columns]

    def error(name):
        filled = fit(name, with_cells(rows, hidden, np.nan)).train.x
        return np.mean(((filled - rows.x) / np.nanstd(rows.x, axis=0))[numbers] ** 2)

    assert error(name) < error("mean")


@pytest.mark.parametrize("name", ["softimpute", "iterative_svd"])
def test_a_matrix_in_parts_is_completed_as_a_whole_one(name, monkeypatch):
    train, test = hide(people(), 0.05), hide(people(seed=1))
    whole = fit(name, train)
    expected = whole.transform(test).x
    monkeypatch.setattr("fairbench.handlers.low_rank._CELLS_AT_ONCE", 30)
    in_parts = fit(name, train)
    np.testing.assert_allclose(in_parts.train.x, whole.train.x, atol=1e-6)
    np.testing.assert_allclose(in_parts.transform(test).x, expected, atol=1e-6)


def test_missforest_is_as_exact_as_scikit_learns_forests_on_a_curved_relation():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 4))
    number = np.sin(2 * x[:, 0]) + x[:, 1] ** 2 + 0.3 * rng.normal(size=1500)
    category = (x[:, 0] > 0) + 2.0 * (np.abs(x[:, 1] + 0.3 * rng.normal(size=1500)) > 0.7)
    for target, levels, forest, error in [
        (number, {}, RandomForestRegressor, lambda a, b: np.std(a - b)),
        (category, {4: 4}, RandomForestClassifier, lambda a, b: np.mean(a != b)),
    ]:
        rows = with_cells(rows_of(np.c_[x, target], levels=levels), (slice(700), 4), np.nan)
        ours = fit("missforest", rows, missforest_trees=40).train.x[:700, 4]
        reference = forest(40, max_features=2, random_state=0).fit(x[700:], target[700:])
        assert error(ours, target[:700]) < 1.1 * error(reference.predict(x[:700]), target[:700])


def test_missforest_reads_a_category_with_many_levels():
    rng = np.random.default_rng(0)
    codes = rng.integers(300, size=6000)
    truth = rng.integers(2, size=300)[codes] * 10.0
    rows = with_cells(rows_of(np.c_[codes, truth], levels={0: 300}), (slice(500), 1), np.nan)
    filled = fit("missforest", rows, missforest_trees=10).train.x[:500, 1]
    assert np.abs(filled - truth[:500]).mean() < 0.1


@pytest.mark.parametrize(("protocol", "neighbors"), [("default", 5), ("thesis", 1)])
def test_knn_has_five_neighbors_but_one_in_the_thesis(protocol, neighbors):
    (task,) = expand("missing_values", {"handler": "knn", "classifier": "nb", "protocol": protocol})
    assert task.handlers[0].knn_neighbors == neighbors
