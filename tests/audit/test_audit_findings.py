import json

import numpy as np
import pytest
from audit_tables import ROLES, shifted, simulate
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fairbench import InputError
from fairbench.audit import trials


def every_other(frame, sex):
    return (frame.sex == sex) & (frame.index % 2 == 0)


def causes(result):
    return [finding.cause for finding in result.findings]


def test_fair_data_seldom_gives_a_finding(table, audited):
    results = [audited(table(400, seed), classifier="nb") for seed in range(20)]
    quiet = [result for result in results if not result.observed]
    assert len(quiet) >= 17  # fails for 2% of seeds if the true share of alarms is 5%
    assert quiet[0].summary.startswith("Nothing detectable")


def test_the_smallest_visible_gap_follows_the_closed_form(table, audited):
    # Two shares of 1/2 among 1,000 people each, at 2.3% two-sided and 80% power.
    expected = (2.273 + 0.842) * np.sqrt(2 * 0.25 / 1000)
    assert audited(table()).detectable["base_rate"] == pytest.approx(expected, rel=0.02)


def test_the_luck_of_training_widens_a_proxys_gap(audited):
    def width(frame):
        gap = audited(frame, **ROLES).pipeline["rates"]["selection_rate"]["gap"]
        return gap["high"] - gap["low"]

    frames = [simulate(seed, 1000, proxy=True) for seed in range(4)]
    assert sum(map(width, frames)) > 1.15 * sum(width(f.drop(columns="proxy")) for f in frames)


@pytest.mark.parametrize(("sex", "side"), [("f", "unprivileged"), ("m", "privileged")])
def test_unequal_blanks_are_named_first_with_their_cost(table, audited, sex, side):
    frame = table(4000)
    frame.loc[every_other(frame, sex), "score"] = np.nan
    result = audited(frame)
    first = result.findings[0]
    assert (first.cause, first.columns) == ("missing", ("score",))
    assert (first.harmed, first.harmed_side) == (f"sex = {sex}", side)
    # Half the group falls from Φ(√4.36 / 2) = 85.2% to Φ(0.3) = 61.8%, and 10 points in AUC.
    assert first.size == pytest.approx(0.11, abs=0.03)
    (group,) = (each for each in result.groups if each["group"] == sex)
    gap = group[f"{first.rate.replace('tpr', 'fnr')}_gap"]
    assert sex == "m" or first.size <= abs(gap) + 1e-12
    assert "feature" not in causes(result)
    assert result.data["missing"][0][side] == frame.score[frame.sex == sex].isna().mean()


def test_blank_noise_is_listed_but_never_blamed(unfair, audited):
    for seed in range(3):
        frame = unfair(seed=seed).assign(noise=np.random.default_rng(9).random(1000))
        frame.loc[every_other(frame, "f"), "noise"] = np.nan
        result = audited(frame)
        assert result.data["missing"][0]["gap"]["stands_out"]
        assert set(causes(result)) == {"model"}
        assert result.findings[0].columns == ("score",)


def test_a_column_that_one_group_lacks_entirely(table, audited):
    frame = table()
    frame.loc[frame.sex == "f", "score"] = np.nan
    first = audited(frame).findings[0]
    assert (first.cause, first.columns, first.harmed) == ("missing", ("score",), "sex = f")


def test_a_weak_column_is_named_in_spite_of_a_few_blanks(table, audited):
    frame = table().assign(sex=lambda each: np.where(each.index % 5 == 0, "f", "m"))
    frame["score"] += (frame.sex == "f") * np.where(frame.approved == "yes", -0.8, 0.8)
    frame.loc[(frame.sex == "f") & (frame.index % 7 == 0), "score"] = np.nan
    result = audited(frame)
    first = result.findings[0]
    assert (first.cause, first.columns, first.harmed) == ("feature", ("score",), "sex = f")
    women, men = (each["auc"] for each in result.groups)
    assert (first.rate, first.size) == ("auc", pytest.approx(men - women))
    assert 0 < first.explained <= first.size


@pytest.mark.parametrize("spread", [1, 0.4])
def test_other_distributions_are_said_and_are_no_weak_column(audited, spread):
    result = audited(shifted(0, 5000, shift=1, spread=spread), **ROLES)
    first = result.findings[0]
    assert (first.cause, first.harmed, first.columns) == ("model", "group = b", ("key",))
    assert set(causes(result)) == {"model", "base_rate"}
    assert "distribution" in " ".join(each.evidence for each in result.findings)


def test_unequal_labels_and_a_proxy(table, audited):
    frame = table(4000)
    frame = frame[~(every_other(frame, "f") & (frame.approved == "yes"))]
    frame = frame.assign(height=(frame.sex == "m") * 3 + np.sin(frame.index))
    result = audited(frame)
    rates = (frame.approved == "yes").groupby(frame.sex).mean()
    (labels,) = (finding for finding in result.findings if finding.cause == "base_rate")
    assert labels.size == pytest.approx(rates["m"] - rates["f"])
    assert [proxy["column"] for proxy in result.data["proxies"]] == ["height"]
    assert "feature" not in causes(result)


def test_a_leak_through_two_columns_together(table, audited):
    frame = table().drop(columns="score")
    assert not audited(frame).warnings
    start = np.random.default_rng(9).uniform(0, 3, len(frame))
    frame = frame.assign(start=start, end=start + 1.5 * (frame.approved == "yes"))
    frame["appeal"] = np.where((frame.approved == "no") & (frame.index % 4 == 0), "filed", None)
    (warning,) = audited(frame).warnings
    assert "--ignore 'appeal, end'" in warning


def test_stress_tests_stay_apart_from_what_was_observed(table, audited):
    result = audited(table(4000), alternatives=True, stress=True)
    assert not result.observed
    assert {(f.kind, f.cause) for f in result.findings} == {("what_if", "more_missing")}
    tests = result.pipeline["stress_tests"]
    blanks = next(row for row in tests if row["kind"] == "more_missing")
    assert blanks["induced"]["balanced_accuracy"]["low"] > 0
    assert {row["kind"] for row in tests} == {"more_missing", "label_noise", "budget", "model_size"}
    assert not any(row["problem"] for row in tests)


def test_the_users_pipeline_gets_its_blanks_and_its_repair_is_blamed(table, audited, monkeypatch):
    monkeypatch.setattr(trials, "REPAIRS", ["hot_deck"])  # the others would only take time
    frame = table(800)
    frame.loc[every_other(frame, "f"), "score"] = np.nan
    columns = make_column_transformer(
        (SimpleImputer(strategy="constant", fill_value=-3), ["score"]), (OneHotEncoder(), ["town"])
    )
    model = make_pipeline(columns, LogisticRegression())
    result = audited(frame, classifier=model, alternatives=True)
    assert "leaving blanks to the model" in result.subject["model"]
    assert causes(result)[0] == "missing"
    (repair,) = (finding for finding in result.findings if finding.cause == "repair")
    assert repair.alternative.helps


def test_a_group_with_one_outcome_a_group_of_one_and_many_classes(table, audited):
    frame = table(300)
    frame.loc[frame.sex == "f", "approved"] = "no"
    frame.loc[frame.debt > 1, "approved"] = "later"
    frame.loc[0, "sex"] = "x"
    result = audited(frame, alternatives=True)
    assert [each["size"] for each in result.groups][2] == 1
    assert json.loads(result.json())["groups"][0]["tpr"] is None
    assert "base_rate" in causes(result) and result.html()


def test_saved_forms_give_the_same_findings(unfair, audited, tmp_path):
    frame = unfair(600).round(3)
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    frame.rename(columns=" {} ".format).to_csv(
        tmp_path / "b.csv", sep=";", decimal=",", encoding="cp1252"
    )
    expected = audited(frame).findings
    assert expected
    assert audited(tmp_path / "a.xlsx").findings == audited(tmp_path / "b.csv").findings == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifier": "nb,tree"}, "one value for each option"),
        ({"handler": "native"}, "logistic cannot take"),
        ({"handler": "reweighing+mean"}, "comes first"),
        ({"repeats": 3}, "sets repeats itself"),
        ({"selected": "yes"}, "selected needs decision"),
    ],
)
def test_bad_input(table, audited, options, message):
    with pytest.raises(InputError, match=message):
        audited(table(300), **options)
