import json
import pickle
import shlex

import numpy as np
import pandas as pd
import pytest
from commands import invoke
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from fairbench.audit import trying

ROLES = ["--target=approved", "--favorable=yes", "--group=town,sex", "--track=false", "--jobs=1"]
SCORES = {"decision": "score", "selected": ">0.5", "alternatives": True}


def selection(groups):
    return [each["selection_rate"] for each in groups]


def gap(frame, selected):
    women, men = pd.Series(selected, frame.index).groupby(frame.sex).mean()
    return men - women


def test_every_alternative_is_confirmed_by_its_command(unfair, tmp_path):
    frame = unfair(500)
    frame.loc[::9, "debt"], frame.loc[:1, "sex"], frame.loc[2, "sex"] = np.nan, None, "x"
    frame.to_csv(tmp_path / "my loans.csv", index=False)
    usual = ["audit", tmp_path / "my loans.csv", *ROLES, "--logistic-c=0.5", "--format=json"]
    alternatives = json.loads(invoke(*usual).stdout)["alternatives"]
    named = {str(value) for each in alternatives for value in each["options"].values()}
    assert {"threshold", "reduction", "reweighing", "knn", "fnr", "True"} <= named
    for each in alternatives:
        program, *command = shlex.split(each["command"])
        again = json.loads(invoke(*command, "--track=false", "--format=json").stdout)
        assert program == "fairbench"
        assert selection(again["groups"]) == pytest.approx(selection(each["groups"])), each["name"]


@pytest.mark.parametrize("handler", ["mice", "knn+reweighing", "indicator"])
def test_a_pipeline_with_a_repair_survives_pickling(table, audited, handler):
    old, new = table(200), table(50, seed=1)
    old.loc[::9, "debt"], new.loc[::4, "score"] = np.nan, np.nan
    model = audited(old, handler=handler).estimator()
    assert pickle.loads(pickle.dumps(model)).predict_proba(new) == pytest.approx(
        model.predict_proba(new)
    )


def test_thresholds_close_the_gap_of_existing_scores_and_can_be_taken_away(unfair, audited):
    result = audited(unfair(4000), **SCORES)
    best = result.findings[0].alternative
    assert best.helps and not best.levelling_down and best.uses_group
    model = pickle.loads(pickle.dumps(result.estimator(best)))
    new = unfair(4000, seed=1)
    assert gap(new, new.score > 0.5) > 0.2 and abs(gap(new, model.predict(new))) < 0.05
    assert model.predict(new).mean() == pytest.approx((new.score > 0.5).mean(), abs=0.03)


def test_a_gap_that_widens_is_named(table, audited):
    frame = table(8000)
    frame = frame[(frame.sex == "m") | (frame.approved == "no") | (frame.index % 3 == 0)]
    equal_selection, _ = audited(frame, **SCORES).alternatives
    widened = {each["rate"]: each for each in equal_selection.widens}
    assert widened["fpr"]["before"] < 0.03 and widened["fpr"]["after"] > 0.15
    assert "widens other gaps" in equal_selection.outcome


def test_levelling_down_is_marked(table, audited):
    frame = table(4000)
    frame.loc[frame.sex == "f", "score"] = frame.score - 1.5
    frame = frame[(frame.sex == "f") | (frame.index % 20 == 0)]  # so the common rate is the women's
    result = audited(frame, **SCORES)
    best = result.alternatives[0]
    women, men = best.compared
    assert men["after"] < men["before"] - 0.2 and women["after"] < women["before"] + 0.03
    assert best.helps and best.levelling_down and "levelling down" in result.html().casefold()


@pytest.mark.parametrize("options", [{"classifier": "threshold"}, {"per_group": True}])
def test_a_trained_pipeline_answers_for_new_rows(unfair, audited, options):
    frame = unfair().assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(range(1000), "D"))
    model = audited(frame, **options).estimator()
    check_is_fitted(model)
    new = unfair(3000, seed=1).assign(day="2021-05-01", town="Basel")[frame.columns[::-1]]
    new.loc[::10, "debt"] = np.nan
    answers = clone(model).predict(new)
    assert list(model.classes_) == ["no", "yes"] and (answers == new.approved).mean() > 0.8
    assert abs(gap(new, answers == "yes")) < 0.07
    assert model.predict_proba(new)[answers == "yes", 1].mean() > 0.7


def test_a_users_pipeline_gets_new_rows_as_they_are(table, audited):
    def with_notes(frame):
        word = np.where(frame.approved == "yes", "fine", "poor")
        return frame.assign(note=word + " case" + frame.score.astype(str))

    words = make_column_transformer((CountVectorizer(), "note"))
    model = make_pipeline(words, LogisticRegression())
    result = audited(with_notes(table(200)), classifier=model, handler="reweighing")
    new = with_notes(table(200, seed=1))
    assert list(result.estimator().predict(new)) == list(new.approved)


def test_a_written_model_is_audited_as_a_fitted_one(unfair, tmp_path):
    for seed, name in enumerate(("old.csv", "new.csv")):
        unfair(seed=seed).to_csv(tmp_path / name, index=False)
    usual = [*ROLES, "--group=sex", "--alternatives=false"]
    fix = ["--thresholds=selection_rate", "--out-model", tmp_path / "fix.pkl"]
    invoke("audit", tmp_path / "old.csv", *usual, *fix)
    gate = ["audit", tmp_path / "new.csv", *usual, "--require=selection_rate_gap<=0.15"]
    invoke(*gate, code=1)
    invoke(*gate, "--classifier", tmp_path / "fix.pkl")


def test_trials_sample_a_huge_table_and_observed_rates_do_not(unfair, audited, monkeypatch):
    monkeypatch.setattr(trying, "MOST_ROWS", 500)
    frame = unfair(2000)
    result = audited(frame, alternatives=True)
    assert result.groups == audited(frame).groups and "a sample of" in result.notes[-1]
    (own_models,) = (each for each in result.alternatives if "per_group" in each.options)
    assert own_models.gap_before > 0.2 and abs(own_models.gap_after) < 0.12


def test_a_failed_trial_does_not_end_the_audit(unfair, audited, store):
    class Unweighted(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            assert sample_weight is None
            return super().fit(X, y)

    from mlflow import MlflowClient

    frame = unfair(400).drop(columns="town")
    result = audited(frame, classifier=Unweighted(), alternatives=True, track=True)
    assert result.failed and "1 side trial failed" in result.warnings[0]
    assert result.findings[0].alternative.helps
    assert MlflowClient().get_run(result.run_id).info.status == "FINISHED"
