"""Users' own scikit-learn classifiers."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from tables import fitted, people

import fairbench
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError


def answers(spec, train=None, **more):
    return fitted(CLASSIFIERS.get(spec), train or people(), **more).predict(people(seed=1))


@pytest.mark.parametrize(
    "categories",
    [
        ["x3", "x4"],
        make_column_selector(dtype_include=str),
        make_column_selector(dtype_include="category"),
    ],
)
def test_a_pipeline_gets_raw_columns_by_name_and_weights(categories):
    columns = make_column_transformer(
        (StandardScaler(), ["x0", "x1", "x2"]), (OneHotEncoder(), categories)
    )
    pipeline = make_pipeline(columns, LogisticRegression(tol=1e-8))
    train = replace(people(), weight=1.0 + people().y)
    np.testing.assert_allclose(
        answers(pipeline, train).score, answers("logistic", train).score, atol=1e-4
    )
    assert not hasattr(pipeline[-1], "coef_")


def test_any_step_may_pick_columns_by_name():
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["x1"]]), GaussianNB())
    expected = GaussianNB().fit(people().x[:, [1]], people().y).predict(people(seed=1).x[:, [1]])
    np.testing.assert_array_equal(answers(pipeline).label, expected)


def test_labels_are_the_estimators_own_and_scores_come_from_what_it_has():
    strict = answers(FixedThresholdClassifier(GaussianNB(), threshold=0.99))
    np.testing.assert_array_equal(strict.label, strict.score >= 0.99)
    margins = answers(RidgeClassifier)
    np.testing.assert_array_equal(margins.label, margins.score > 0.5)

    class Rule:
        def fit(self, X, y):
            pass

        def predict(self, X):
            return X[:, 0] > 0

    plain = answers(Rule)
    np.testing.assert_array_equal(plain.score, people(seed=1).x[:, 0] > 0)
    assert "gives no scores" in plain.notes[0]


def test_an_open_seed_is_drawn_and_a_fixed_one_is_kept():
    def scores(random_state, seed):
        forest = make_pipeline(RandomForestClassifier(3, random_state=random_state))
        return answers(forest, draw=Draw(seed, 0)).score.tolist()

    assert scores(None, 0) == scores(None, 0) != scores(None, 1)
    assert scores(5, 0) == scores(5, 1)


def test_what_an_estimator_cannot_take_is_skipped_with_the_reason():
    classifiers = [KNeighborsClassifier(), make_pipeline(SimpleImputer(), GaussianNB())]
    records = fairbench.run(
        "missing_values", dataset="pima", handler=["native", "mean+reweighing"],
        classifier=classifiers, repeats=1, jobs=1, track=False,
    ).records  # fmt: skip
    statuses = {
        (record.params["classifier"].partition("(")[0], record.status)
        for record in records
        if not record.is_control
    }
    assert statuses == {("KNeighborsClassifier", "skipped"), ("Pipeline", "finished")}


@pytest.mark.parametrize(
    ("spec", "message"),
    [(LinearRegression(), "is a regressor"), ("sklearn.impute:KNNImputer", "is no classifier")],
)
def test_what_is_no_classifier_gets_a_clear_error(spec, message):
    with pytest.raises(InputError, match=message):
        CLASSIFIERS.get(spec)
