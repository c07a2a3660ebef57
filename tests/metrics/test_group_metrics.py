import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn import metrics as sk

import fairbench

REFERENCE = {
    "accuracy": sk.accuracy_score,
    "balanced_accuracy": sk.balanced_accuracy_score,
    "selection_rate": fair.selection_rate,
    "tpr": fair.true_positive_rate,
    "fpr": fair.false_positive_rate,
    "fnr": fair.false_negative_rate,
}


def people(seed, groups="ab", count=400):
    rng = np.random.default_rng(seed)
    truth = (rng.random(count) < rng.uniform(0.3, 0.7)).astype(int)
    score = np.clip(0.25 * truth + 0.75 * rng.random(count), 0, 1).round(2)
    return truth, (score > 0.5).astype(int), rng.choice(list(groups), count), score


@pytest.mark.parametrize("seed", range(5))
def test_rates_and_criteria_equal_fairlearns(seed):
    truth, answer, group, score = people(seed)
    ours = fairbench.group_metrics(truth, answer, group, privileged="a", score=score)
    frame = fair.MetricFrame(
        metrics=REFERENCE, y_true=truth, y_pred=answer, sensitive_features=group
    )
    for rate, (a, b) in frame.by_group.items():
        assert ours[f"privileged/{rate}"] == pytest.approx(a)
        assert ours[f"unprivileged/{rate}"] == pytest.approx(b)
        assert ours[f"gap/{rate}"] == pytest.approx(a - b)
    assert ours["balanced_accuracy"] == pytest.approx(frame.overall["balanced_accuracy"])
    assert ours["auc"] == pytest.approx(sk.roc_auc_score(truth, score))
    odds = fair.equalized_odds_difference(truth, answer, sensitive_features=group)
    assert ours["equalized_odds"] == pytest.approx(odds)


def test_criteria_equal_aif360s_with_the_opposite_sign():
    from aif360.sklearn import metrics as aif

    truth, answer, group, _ = people(7)
    features = np.random.default_rng(0).normal(size=(len(truth), 3))
    ours = fairbench.group_metrics(truth, answer, group, privileged="a", features=features)
    truth, by = pd.Series(truth), {"prot_attr": group, "priv_group": "a"}
    assert ours["statistical_parity"] == pytest.approx(
        -aif.statistical_parity_difference(truth, answer, **by)
    )
    assert ours["equal_opportunity"] == pytest.approx(
        -aif.equal_opportunity_difference(truth, answer, **by)
    )
    assert ours["disparate_impact"] == pytest.approx(
        aif.disparate_impact_ratio(truth, answer, **by)
    )
    assert ours["data/disparate_impact"] == pytest.approx(aif.disparate_impact_ratio(truth, **by))
    assert ours["consistency"] == pytest.approx(aif.consistency_score(features, answer))


def test_many_groups_give_each_group_and_the_worst_gap():
    truth, answer, group, _ = people(1, "abcd")
    ours = fairbench.group_metrics(truth, answer, group, privileged="a")
    frame = fair.MetricFrame(
        metrics=REFERENCE, y_true=truth, y_pred=answer, sensitive_features=group
    )
    for rate in ("accuracy", "selection_rate", "tpr", "fpr", "fnr"):
        assert ours[f"worst_gap/{rate}"] == pytest.approx(frame.difference()[rate])
        for name, value in frame.by_group[rate].items():
            assert ours[f"group/{name}/{rate}"] == pytest.approx(value)
    assert ours["group/c/size"] == (group == "c").sum()


def test_gamma_finds_the_subgroup_that_each_attribute_alone_hides():
    # Half of each race and of each sex is selected, but all or none of each intersection.
    groups = pd.DataFrame({"race": list("wwwwbbbb"), "sex": list("mmffmmff")})
    ours = fairbench.group_metrics([0, 1] * 4, [1, 1, 0, 0, 0, 0, 1, 1], groups, privileged="w+m")
    assert ours["gamma/selection_rate"] == pytest.approx(1 / 4 * 1 / 2)
    assert ours.labels["worst_subgroup/selection_rate"] == "b+f"
    by_race = fairbench.group_metrics([0, 1] * 4, [1] * 4 + [0] * 4, groups, privileged="w+m")
    assert by_race["gamma/selection_rate"] == pytest.approx(1 / 2 * 1 / 2)
    assert by_race.labels["worst_subgroup/selection_rate"] == "b+any"


def test_calibration_by_group_in_a_worked_example():
    score = [0.25] * 4 + [0.85, 0.85, 0.15, 0.15]
    truth = [1, 0, 0, 0, 0, 1, 1, 1]
    ours = fairbench.group_metrics(truth, truth, list("aaaabbbb"), privileged="a", score=score)
    assert ours["privileged/calibration_error"] == pytest.approx(0)
    assert ours["unprivileged/calibration_error"] == pytest.approx((0.35 + 0.85) / 2)
    assert ours["unprivileged/calibration_bias"] == pytest.approx(0.5 - 0.75)


def test_many_classes_count_accuracy_over_classes_and_rates_over_favorable():
    truth, answer = list("xyzxyz"), list("yyzxzx")
    ours = fairbench.group_metrics(truth, answer, list("aaabbb"), privileged="a", favorable="x,y")
    assert ours["privileged/accuracy"] == pytest.approx(2 / 3)
    assert (ours["privileged/tpr"], ours["unprivileged/tpr"]) == (1, 0.5)
    assert ours["gap/fpr"] == -1
    assert ours["gap/balanced_accuracy"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(("no", "yes"), [("no", "yes"), (1, 2), (2, 1), (-1, 1), (False, True)])
def test_any_spelling_of_the_labels_gives_the_same_numbers(no, yes):
    truth, answer, group, _ = people(2)
    spelt = [np.where(each, yes, no) for each in (truth, answer)]
    expected = fairbench.group_metrics(truth, answer, group, privileged="a")
    assert fairbench.group_metrics(*spelt, group, privileged="a", favorable=yes) == expected


def test_a_blank_group_is_reported_and_is_no_group():
    ours = fairbench.group_metrics([1, 0, 1, 0, 1, 1], [1] * 6, [*"aaabb", None], privileged="a")
    assert (ours["privileged/size"], ours["unprivileged/size"]) == (3, 2)
    assert "1 row has no group" in ours.notes[0]


def test_an_undefined_rate_is_absent_with_its_reason():
    ours = fairbench.group_metrics([0, 1], [0, 1], ["a", "b"], privileged="a")
    assert (ours["privileged/fpr"], ours["unprivileged/tpr"], ours["gap/accuracy"]) == (0, 1, 0)
    for name in ("gap/fpr", "gap/tpr", "privileged/tpr", "equalized_odds"):
        assert name not in ours
        assert "label" in ours.undefined[name]
    assert ours["gap/accuracy_low"] == -1


def test_refusing_everyone_looks_fair_and_is_flagged():
    truth, _, group, _ = people(3)
    ours = fairbench.group_metrics(truth, 0 * truth, group, privileged="a")
    assert ours["gap/selection_rate"] == ours["gap/fpr"] == 0
    assert "disparate_impact" in ours.undefined
    assert "collapsed" in ours.flags


def test_a_sound_model_of_a_rare_label_is_not_flagged():
    truth = np.arange(1000) < 15
    assert not fairbench.group_metrics(
        truth, truth, ["a", "b"] * 500, privileged="a", favorable=True
    ).flags


def test_one_sample_gets_the_textbook_interval():
    truth, answer, group, _ = people(4, count=5000)
    ours = fairbench.group_metrics(truth, answer, group, privileged="a")
    error = np.sqrt(sum(answer[group == g].var() / (group == g).sum() for g in "ab"))
    reach = ours["gap/selection_rate_high"] - ours["gap/selection_rate"]
    assert reach == pytest.approx(1.96 * error, rel=0.005)
    assert any("test rows only" in note for note in ours.notes)


def test_group_names_become_distinct_keys_that_mlflow_accepts():
    from mlflow.utils.validation import _validate_metric_name

    names = ["<=25", ">=25", "../x", "a%'b", "é"]
    ours = fairbench.group_metrics([0, 1] * 5, [1] * 10, np.repeat(names, 2), privileged="é")
    assert sum(key.startswith("group/") and key.endswith("/size") for key in ours) == 5
    for key in ours:
        _validate_metric_name(key)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_pred": [1, 0]}, "y_pred has 2"),
        ({"y_pred": [1, 0, None, 1]}, "y_pred is missing"),
        ({"y_pred": [0.3, 0.1, 0.8, 0.6]}, "y_pred.*score"),
        ({"privileged": "z"}, "'z'"),
        ({"score": [0, 1, 2, 3]}, "probability"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    good = {"y_true": [1, 0, 1, 0], "y_pred": [1, 1, 0, 0], "groups": [*"aabb"], "privileged": "a"}
    with pytest.raises(fairbench.InputError, match=message):
        fairbench.group_metrics(**good | change)
