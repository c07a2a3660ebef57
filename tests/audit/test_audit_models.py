import joblib
import numpy as np
import pandas as pd
import pytest
from commands import invoke
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

from fairbench import InputError

NUMBERS = ["debt", "score"]


def rates(result):
    return [each["selection_rate"] for each in result.groups]


def expected(frame, selected):
    return pytest.approx(list(pd.Series(selected).groupby(frame.sex).mean()))


@pytest.fixture
def biased(table):
    """Fitted on other rows, in which women were refused; it reads their sex."""
    old = table(seed=1)
    old.loc[(old.sex == "f") & (old.score < 2), "approved"] = "no"
    columns = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    return make_pipeline(columns, LogisticRegression()).fit(old[["score", "sex"]], old.approved)


def test_a_fitted_model_is_audited_as_it_is_and_its_clone_is_tried(table, audited, biased):
    frame = table(1000)
    result = audited(frame, classifier=biased, alternatives=True)
    assert rates(result) == expected(frame, biased.predict(frame) == "yes")
    assert result.subject["features"] == ["score", "sex"]
    assert repr(result).startswith("Audit of your fitted Pipeline, as it is")
    first = result.findings[0]
    assert (first.harmed, first.columns) == ("sex = f", ("sex",)) and first.size > 0.2
    assert "reads sex itself" in first.evidence

    (again,) = (each for each in result.alternatives if each.options == {"refit": True})
    assert again.helps and abs(again.gap_after) < 0.08
    refitted = audited(frame, classifier=biased, refit=True)
    assert rates(refitted) == pytest.approx([each["selection_rate"] for each in again.groups])
    assert "trained anew" in refitted.subject["model"]


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("kind", [LogisticRegression, LinearSVC])
def test_a_favorable_zero_does_not_reverse_the_harm(unfair, audited, frozen, kind):
    frame = unfair().assign(approved=lambda each: (each.approved == "no").astype(int))
    model = kind().fit(frame[NUMBERS], frame.approved)
    result = audited(frame, classifier=FrozenEstimator(model) if frozen else model, favorable=0)
    assert rates(result) == expected(frame, model.predict(frame[NUMBERS]) == 0)
    assert result.findings[0].harmed == "sex = f"
    area = roc_auc_score(frame.approved, model.decision_function(frame[NUMBERS]))
    assert result.pipeline["auc"] == pytest.approx(area)


def test_answers_in_other_words_must_be_named(unfair, audited):
    frame = unfair()
    model = LogisticRegression().fit(frame[NUMBERS], (frame.approved == "no").astype(int))
    with pytest.raises(InputError, match="Say with selected"):
        audited(frame, classifier=model)
    for labels in ({}, {"target": None, "favorable": None}):
        result = audited(frame, classifier=model, selected=0, alternatives=not labels, **labels)
        assert rates(result) == expected(frame, model.predict(frame[NUMBERS]) == 0)


def test_a_regressor_and_a_bare_object(unfair, audited):
    class Rules:
        def predict(self, frame):
            return np.where((frame.score > 1) & (frame.town == "Bern"), "yes", "no")

    frame = unfair()
    result = audited(frame, classifier=Rules(), alternatives=True)
    assert rates(result) == expected(frame, Rules().predict(frame) == "yes")
    assert "cannot be trained again" in result.notes[-1]
    model = LinearRegression().fit(frame[NUMBERS], frame.approved == "yes")
    result = audited(frame, classifier=model, selected=">0.5")
    assert rates(result) == expected(frame, model.predict(frame[NUMBERS]) > 0.5)
    assert result.pipeline["auc"] > 0.8


def test_a_model_fitted_on_an_array_needs_its_columns_in_order(unfair, audited):
    frame = unfair()
    model = LogisticRegression().fit(frame[NUMBERS].to_numpy(), frame.approved)
    with pytest.raises(InputError, match="2 columns without names"):
        audited(frame, classifier=model)
    result = audited(frame, classifier=model, features=NUMBERS)
    assert rates(result) == expected(frame, model.predict(frame[NUMBERS].to_numpy()) == "yes")


def test_a_model_that_asks_for_the_group_gets_it(unfair, audited):
    frame = unfair().assign(approved=lambda each: (each.approved == "yes").astype(int))
    model = ThresholdOptimizer(estimator=LogisticRegression())
    model.fit(frame[NUMBERS], frame.approved, sensitive_features=frame.sex)
    women, men = rates(audited(frame, classifier=model, favorable=1))
    assert women == pytest.approx(men, abs=0.02)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_saved_boosting_model_with_categories(unfair, tmp_path, library):
    module = pytest.importorskip(library)
    frame = unfair(400).rename(columns={"score": "credit score"})
    frame["approved"] = (frame.approved == "yes").astype(int)
    x = frame[["town", "credit score"]].astype({"town": "category"})
    if library == "lightgbm":
        model = module.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)
    else:
        model = module.XGBClassifier(n_estimators=20, enable_categorical=True, n_jobs=1)
    joblib.dump(model.fit(x, frame.approved), tmp_path / "model.joblib")
    frame.to_csv(tmp_path / "t.csv", index=False)
    shown = invoke(
        "audit", tmp_path / "t.csv", "--group=sex", "--target=approved", "--favorable=1",
        "--classifier", tmp_path / "model.joblib", "--track=false", "--alternatives=false",
    ).stdout  # fmt: skip
    assert f"{model.predict(x)[frame.sex == 'f'].mean():.1%} of them are selected" in " ".join(
        shown.split()
    )


def test_what_cannot_be_audited_as_it_is_says_so(table, audited, biased):
    frame = table(200)
    with pytest.raises(InputError, match="the table lacks: score"):
        audited(frame.drop(columns="score"), classifier=biased)
    with pytest.raises(InputError, match="cannot change them"):
        audited(frame, classifier=biased, ignore="score")
    with pytest.raises(InputError, match=r"cannot answer for this table.*NaN"):
        audited(frame.assign(score=frame.score.mask(frame.index < 5)), classifier=biased)
    assert "a clone was audited" in audited(frame, classifier=biased, handler="median").warnings[0]


def test_a_stand_in_says_so_and_selects_as_many_as_the_base_rate(table, audited):
    frame = table(4000).drop(columns="score")
    frame = frame[(frame.approved == "yes") | (frame.index % 10 == 0)]
    frame = frame.assign(approved=frame.approved.mask(frame.index % 4 == 1, "later"))
    result = audited(frame, favorable="yes,later")
    assert "stand-in" in repr(result).splitlines()[0]
    overall = result.pipeline
    assert overall["selection_rate"] == pytest.approx(overall["base_rate"], abs=0.01)
    assert f"Accuracy {overall['accuracy']:.1%}" in " ".join(repr(result).split())
    assert not audited(frame, favorable="yes,later", cutoff=0.5).conclusive
