import json

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fairbench import InputError


def every_other(frame, sex):
    return (frame.sex == sex) & (frame.index % 2 == 0)


def test_fair_data_seldom_gives_a_finding(table, audited):
    results = [audited(table(400, seed), classifier="nb") for seed in range(20)]
    quiet = [result for result in results if not result.observed]
    assert len(quiet) >= 17  # fails for 2% of seeds if the true share of alarms is 5%
    assert quiet[0].summary.startswith("Nothing detectable")


def test_the_smallest_visible_gap_follows_the_closed_form(table, audited):
    # Two shares of 1/2 among 1,000 people each, at 2.1% two-sided and 80% power.
    expected = (2.308 + 0.842) * np.sqrt(2 * 0.25 / 1000)
    assert audited(table()).detectable["base_rate"] == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize(("sex", "side"), [("f", "unprivileged"), ("m", "privileged")])
def test_unequal_blanks_are_named_first_with_their_cost(table, audited, sex, side):
    frame = table()
    frame.loc[every_other(frame, sex), "score"] = np.nan
    result = audited(frame)
    first = result.findings[0]
    assert (first.cause, first.columns) == ("missing", ("score",))
    assert (first.harmed, first.harmed_side) == (f"sex = {sex}", side)
    # Half the group falls from Φ(√4.36 / 2) = 85.2% to Φ(0.3) = 61.8%.
    assert first.low < 0.117 < first.high
    assert "feature" not in [finding.cause for finding in result.findings]
    assert result.data["missing"][0][side] == frame.score[frame.sex == sex].isna().mean()


def with_a_small_group(frame):
    return frame.assign(sex=np.where(frame.index % 6 == 0, "f", "m"))


def test_a_column_that_is_weak_only_through_its_blanks_is_not_blamed(table, audited):
    firsts = []
    for seed in range(6):
        frame = with_a_small_group(table(900, seed))
        frame.loc[(frame.sex == "f") & (frame.index % 5 < 3), "score"] = np.nan
        result = audited(frame)
        firsts += [finding for finding in result.observed if finding.rate == "balanced_accuracy"]
        assert not any(each["gap"]["stands_out"] for each in result.data["predictive_power"])
    assert {(first.cause, first.columns) for first in firsts} == {("missing", ("score",))}
    assert any("Where it is filled in" in first.evidence for first in firsts)


def test_a_weak_column_is_named_in_spite_of_a_few_blanks(table, audited):
    frame = with_a_small_group(table(1500))
    frame["score"] += (frame.sex == "f") * np.where(frame.approved == "yes", -0.8, 0.8)
    frame.loc[(frame.sex == "f") & (frame.index % 7 == 0), "score"] = np.nan
    first = audited(frame).findings[0]
    assert (first.cause, first.columns) == ("feature", ("score",))
    assert "where it is filled in" in first.evidence


def test_harmless_blanks_are_listed_but_are_no_finding(table, audited):
    frame = table()
    frame.loc[every_other(frame, "f"), "town"] = None
    result = audited(frame)
    assert result.data["missing"][0]["gap"]["stands_out"]
    assert "missing" not in [finding.cause for finding in result.findings]


def test_a_column_that_one_group_lacks_entirely(table, audited):
    frame = table()
    frame.loc[frame.sex == "f", "score"] = np.nan
    first = audited(frame).findings[0]
    assert (first.cause, first.columns, first.harmed) == ("missing", ("score",), "sex = f")


def test_a_weak_feature_is_named_first(table, audited):
    frame = table()
    frame["score"] += (frame.sex == "f") * np.where(frame.approved == "yes", -0.5, 0.5)
    first = audited(frame).findings[0]
    assert (first.cause, first.columns, first.harmed) == ("feature", ("score",), "sex = f")


def test_unequal_labels_a_proxy_and_a_remedy(table, audited):
    frame = table(4000)
    frame = frame[~(every_other(frame, "f") & (frame.approved == "yes"))]
    frame = frame.assign(height=(frame.sex == "m") * 3 + np.sin(frame.index))
    result = audited(frame, stress=True)
    rates = (frame.approved == "yes").groupby(frame.sex).mean()
    (labels,) = (finding for finding in result.findings if finding.cause == "base_rate")
    assert labels.size == pytest.approx(rates["m"] - rates["f"])
    constrained = result.pipeline["choices"][-1]
    assert constrained["induced"]["selection_rate"]["value"] < -0.8 * labels.alternative.gap_before
    assert constrained["balanced_accuracy"] < labels.alternative.accuracy_before - 0.02
    assert labels.alternative.name.startswith("reweighing")  # the best that keeps its accuracy
    assert labels.alternative.helps
    assert [proxy["column"] for proxy in result.data["proxies"]] == ["height"]


def test_a_small_group_is_not_hidden_in_the_average(table, audited):
    frame = table(4000)
    frame.loc[:299, "sex"] = "x"
    frame.loc[:299, "score"] -= 1.5
    gaps = [finding for finding in audited(frame).findings if finding.cause == "model"]
    assert [gap.harmed for gap in gaps] == ["sex = x"] * 2
    assert gaps[0].alternative.gap_before == pytest.approx(gaps[0].size)


def test_stress_tests_stay_apart_from_what_was_observed(table, audited):
    result = audited(table(), stress=True)
    assert not result.observed
    assert {(f.kind, f.cause) for f in result.findings} == {("what_if", "more_missing")}
    tests = result.pipeline["stress_tests"]
    blanks = next(row for row in tests if row["kind"] == "more_missing")
    assert blanks["induced"]["balanced_accuracy"]["low"] > 0
    assert {row["kind"] for row in tests} == {"more_missing", "label_noise", "budget", "model_size"}
    assert not any(row["problem"] for row in tests)


def test_the_users_pipeline_gets_named_columns_with_their_blanks(table, audited):
    frame = table()
    frame.loc[every_other(frame, "f"), "score"] = np.nan
    columns = make_column_transformer(
        (SimpleImputer(strategy="constant", fill_value=-3), ["score"]), (OneHotEncoder(), ["town"])
    )
    frame.loc[every_other(frame, "m") & (frame.index < 100), "score"] = np.nan
    result = audited(frame, classifier=make_pipeline(columns, LogisticRegression()))
    assert "leaving blanks to the model" in result.subject["model"]
    assert [finding.cause for finding in result.findings[:2]] == ["missing", "repair"]
    assert result.findings[1].alternative.helps


def test_a_useless_model_never_passes_as_fair(table, audited):
    result = audited(table(), classifier=DummyClassifier())
    assert not result.conclusive
    assert "Nothing detectable" not in result.html()
    assert "one answer" in result.warnings[0]


def test_a_group_with_one_outcome_and_many_classes(table, audited):
    frame = table(300)
    frame.loc[frame.sex == "f", "approved"] = "no"
    frame.loc[frame.debt > 1, "approved"] = "later"
    result = audited(frame, stress=True)
    assert json.loads(result.json())["pipeline"]["rates"]["tpr"]["gap"] is None
    assert "base_rate" in [finding.cause for finding in result.findings]
    assert "too few people" in result.html()


def test_saved_forms_give_the_same_findings(table, audited, tmp_path):
    frame = table(600)
    frame.loc[frame.sex == "f", "score"] -= 1
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    frame.rename(columns=" {} ".format).to_csv(
        tmp_path / "b.csv", index=False, sep=";", decimal=",", encoding="cp1252"
    )
    expected = audited(frame).findings
    assert expected
    assert audited(tmp_path / "a.xlsx").findings == audited(tmp_path / "b.csv").findings == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"privileged": "<-1.9", "group": "score"}, "at least 10 on each side"),
        ({"classifier": "nb,tree"}, "one value for each option"),
        ({"handler": "native"}, "logistic cannot take"),
        ({"handler": "smote"}, "must repair missing values"),
        ({"repeats": 3}, "sets repeats itself"),
    ],
)
def test_bad_input(table, audited, options, message):
    with pytest.raises(InputError, match=message):
        audited(table(300), **options)
