"""fairlearn, AIF360 and fancyimpute as they are, and multiple imputation."""

import fancyimpute
import numpy as np
import pandas as pd
import pytest
from aif360.sklearn.inprocessing import ExponentiatedGradientReduction, GridSearchReduction
from aif360.sklearn.postprocessing import (
    CalibratedEqualizedOdds,
    PostProcessingMeta,
    RejectOptionClassifier,
)
from aif360.sklearn.preprocessing import LearnedFairRepresentations, Reweighing, ReweighingMeta
from catboost import CatBoostClassifier
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.preprocessing import CorrelationRemover
from fairlearn.reductions import DemographicParity, ExponentiatedGradient, GridSearch
from outside import applicants, rows_of, run
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import DRAW, hide, people

import fairbench
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.draws import global_seed
from fairbench.core.errors import InputError
from fairbench.handlers import HANDLERS

pytestmark = pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning:fairlearn")
FEATURES = ["income", "owner", "age"]
NUMBERS = applicants(400).drop(columns="job")
LOGISTIC = LogisticRegression(solver="liblinear", random_state=0)


def both_sides(frame=NUMBERS, **options):
    record = run(frame, **options).records[-1]
    assert record.uses_group
    train, test = (frame.iloc[rows].reset_index(drop=True) for rows in rows_of(record))
    return record.predictions().query("repeat == 0"), train, test


@pytest.mark.parametrize(
    "model",
    [
        ExponentiatedGradient(LOGISTIC, DemographicParity(), max_iter=5),
        GridSearch(LOGISTIC, DemographicParity(), grid_size=4),
        ThresholdOptimizer(estimator=LOGISTIC),
    ],
)
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_fairlearns_classifiers_equal_their_fits_outside(model, in_pipeline):
    scaler = StandardScaler(with_mean=in_pipeline, with_std=in_pipeline)
    inside, train, test = both_sides(
        classifier=make_pipeline(scaler, model) if in_pipeline else model
    )
    x = scaler.fit_transform(train[FEATURES])
    fitted = clone(model).fit(x, train["y"], sensitive_features=train["sex"])
    groups = {"sensitive_features": test["sex"]} if isinstance(model, ThresholdOptimizer) else {}
    chances = getattr(fitted, "predict_proba", None) or fitted._pmf_predict
    expected = np.asarray(chances(scaler.transform(test[FEATURES]), **groups))[:, 1]
    np.testing.assert_allclose(inside["score"], expected, atol=1e-6)


@pytest.mark.parametrize("ids", [["sex"], [0], ()])
@pytest.mark.parametrize("as_handler", [False, True])
def test_the_correlation_remover_equals_its_fit_outside(ids, as_handler):
    remover = CorrelationRemover(sensitive_feature_ids=ids, alpha=0.8)
    axes = {"handler": remover, "classifier": GaussianNB()}
    axes = axes if as_handler else {"classifier": make_pipeline(*axes.values())}
    inside, train, test = both_sides(**axes)
    x, new = (rows[FEATURES].assign(sex=1.0 * (rows["sex"] == "m")) for rows in (train, test))
    outside = make_pipeline(clone(remover).set_params(sensitive_feature_ids=["sex"]), GaussianNB())
    expected = outside.fit(x, train["y"]).predict_proba(new)[:, 1]
    np.testing.assert_allclose(inside["score"], expected)


def with_index(rows):
    indexed = rows.assign(sex=(rows["sex"] == "m").astype(int)).set_index("sex")
    return indexed[FEATURES], indexed["y"]


@pytest.mark.parametrize(
    "model",
    [
        ReweighingMeta(LOGISTIC, Reweighing("sex")),
        LearnedFairRepresentations("sex", max_iter=3, random_state=0),
        PostProcessingMeta(LOGISTIC, CalibratedEqualizedOdds("sex", random_state=0), shuffle=False),
        PostProcessingMeta(LOGISTIC, RejectOptionClassifier(), shuffle=False),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_aif360_finds_the_group_in_the_index(model):
    frame = applicants(400, labels=(2, 3)).drop(columns="job")
    inside, train, test = both_sides(frame, classifier=model, favorable=3)
    favorable = {"pos_label": 3} if isinstance(model, PostProcessingMeta) else {}
    expected = model.fit(*with_index(train), **favorable).predict_proba(with_index(test)[0])
    np.testing.assert_allclose(inside["score"], expected[:, 1])


@pytest.mark.parametrize(
    "model",
    [
        ExponentiatedGradientReduction("sex", LOGISTIC, "DemographicParity", max_iter=5),
        GridSearchReduction("sex", LOGISTIC, "DemographicParity", grid_size=4),
    ],
)
def test_aif360s_reductions_find_the_group_in_a_column(model):
    inside, train, test = both_sides(classifier=model)
    x, new = (with_index(rows)[0].reset_index() for rows in (train, test))
    expected = np.asarray(clone(model).fit(x, train["y"]).predict_proba(new))
    np.testing.assert_allclose(inside["score"], expected[:, 1])


def test_aif360s_reweighing_is_a_handler_and_equals_ours():
    handlers = ["reweighing", "aif360.sklearn.preprocessing:Reweighing", Reweighing("sex")]
    _, ours, *theirs = run(applicants(), handler=handlers).records
    for each in theirs:
        np.testing.assert_allclose(each.predictions()["score"], ours.predictions()["score"])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RejectOptionClassifier(), "PostProcessingMeta"),
        (ThresholdOptimizer(estimator=LOGISTIC, prefit=True), "Leave prefit out"),
    ],
)
def test_what_cannot_be_fitted_on_the_training_rows_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        CLASSIFIERS.get(model)


class GroupMeans(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None, sensitive_features=None):
        assert set(sensitive_features) == {"f", "m"}
        self.means_ = X.groupby(sensitive_features).mean()
        return self

    def transform(self, X, sensitive_features=None):
        return X.fillna(self.means_.loc[sensitive_features].set_axis(X.index))


class Centered(GroupMeans):
    def transform(self, X, sensitive_features=None):
        return X - self.means_.loc[sensitive_features].to_numpy()


@pytest.mark.parametrize("imputer", [GroupMeans(), make_pipeline(GroupMeans(), StandardScaler())])
def test_an_imputer_that_takes_the_group_gets_it(imputer):
    results = run(
        NUMBERS, "missing_values", handler=["group_mean", imputer], classifier="nb",
        test_missing=True,
    )  # fmt: skip
    _, ours, theirs = results.records
    np.testing.assert_allclose(theirs.predictions()["score"], ours.predictions()["score"])
    assert f"{theirs.params['handler']}†" in repr(results)


def test_a_transformer_with_nothing_to_fill_is_a_preprocessor():
    inside, train, test = both_sides(handler=Centered(), classifier=GaussianNB())
    centered = Centered().fit(train[FEATURES], None, train["sex"])
    x, new = (centered.transform(rows[FEATURES], rows["sex"]) for rows in (train, test))
    expected = GaussianNB().fit(x, train["y"]).predict_proba(new)[:, 1]
    np.testing.assert_allclose(inside["score"], expected)

    chain = [["mean", Centered()]]
    control, _ = run(NUMBERS, "missing_values", handler=chain, classifier=GaussianNB()).records
    np.testing.assert_allclose(control.predictions().query("repeat == 0")["score"], expected)


@pytest.mark.parametrize(
    "solver",
    [
        fancyimpute.KNN(3),
        fancyimpute.SoftImpute(max_iters=5),
        fancyimpute.SimpleFill("median"),
        fancyimpute.IterativeSVD(2, max_iters=5),
        fancyimpute.MatrixFactorization(2, learning_rate=1e-5, max_iters=2),
        fancyimpute.SimilarityWeightedAveraging(),
    ],
)
def test_a_solver_completes_training_rows_alone_and_test_rows_below_them(solver, capsys):
    train, test = (hide(people(40, seed, mixed=False), seed=seed) for seed in (0, 1))
    test = test.take(np.isnan(test.x).any(axis=1))
    handler = HANDLERS.get(solver)
    handled = handler.fit(train, DRAW)
    completed = handled.transform(test)
    assert not capsys.readouterr().out
    for rows, found, x in (
        (train, handled.train, train.x),
        (test, completed, np.vstack([train.x, test.x])),
    ):
        with global_seed(DRAW.integer("imputer")):
            expected = solver.fit_transform(x.copy())[-len(rows) :]
        np.testing.assert_allclose(found.x[np.isnan(rows.x)], expected[np.isnan(rows.x)])
    assert HANDLERS.get(handler.label) == handler


class Tables:
    def __init__(self, values):
        self.values = values

    def fit(self, X):
        pass

    def transform(self, X):
        return [X.fillna(value) for value in self.values]


@pytest.mark.parametrize(
    "classifier", ["nb", FixedThresholdClassifier(GaussianNB(), threshold=0.9)]
)
def test_each_imputed_table_gets_a_model_and_their_scores_are_averaged(classifier):
    imputers = [Tables([0]), Tables([1]), Tables([30]), Tables([0, 1, 30])]
    chains = [[each, "reweighing" if classifier == "nb" else "none"] for each in imputers]
    records = run(
        NUMBERS, "missing_values", handler=chains, classifier=classifier, test_missing=True
    ).records
    *single, several = (each.predictions() for each in records if not each.is_control)
    mean = pd.concat(single).groupby(level=0)[["score", "y_pred"]].mean()
    np.testing.assert_allclose(several["score"], mean["score"])
    decides = mean["score" if classifier == "nb" else "y_pred"]
    np.testing.assert_array_equal(several["y_pred"], decides > 0.5)


@pytest.mark.parametrize(
    "spec", ["miceforest(miceforest_rounds=1", "IterativeImputer(sample_posterior=True, max_iter=1"]
)
def test_imputations_draws_that_many_tables(spec):
    rows = hide(people(60, mixed=False))
    one, three = (HANDLERS.get(f"{spec}, imputations={n})").fit(rows, DRAW) for n in (1, 3))
    tables = [each.train.x.tobytes() for each in (three, *three.others)]
    assert len(set(tables)) == 3 and tables[0] == one.train.x.tobytes() and not one.others


def test_an_imputer_gets_blanks_for_marks_and_may_fill_in_text():
    class Nurses:
        def fit(self, X):
            assert X["age"].min() > 0

        def transform(self, X):
            return X.fillna({"job": "nurse", "age": 40})

    frame = applicants()
    frame.loc[:30, ["job", "age"]] = ["?", -999]
    filled = frame.replace({"?": "nurse", -999: 40})
    ours = run(frame, handler=Nurses(), missing_marks="-999").records[-1]
    assert ours.predictions()["score"].equals(run(filled).records[0].predictions()["score"])


def test_one_grid_ranks_the_fields_own_objects_beside_the_built_in_ones():
    handlers = ["mean", fancyimpute.SoftImpute(max_iters=5), ["mean", Reweighing()]]
    models = [
        "logistic",
        CatBoostClassifier(5),
        GridSearch(LOGISTIC, DemographicParity(), grid_size=3),
    ]
    results = fairbench.run(
        "missing_values", dataset="german", handler=handlers, classifier=models, repeats=3, jobs=1,
        track=False,
    )  # fmt: skip
    assert not results.failed
    ranked = {
        row[by]: row["uses_group"]
        for by in ("handler", "classifier")
        for row in results.leaderboard(by=by).rows
        if row["rank"]
    }
    assert ranked == {
        "mean": False,
        "fancyimpute:SoftImpute(max_iters=5)": False,
        "mean+aif360.sklearn.preprocessing:Reweighing": True,
        "logistic": False,
        "CatBoostClassifier(iterations=5)": False,
        CLASSIFIERS.get(models[-1]).label: True,
    }
