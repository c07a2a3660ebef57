"""The cutoff on a classifier's scores."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

import fairbench
from fairbench.core.errors import InputError
from fairbench.engine.cutoff import Cutoff, matched_cutoff


def loans(n=3000):
    """About 15% are approved."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    frame["y"] = (frame.a + 1.5 * rng.normal(size=n) > 1.87).astype(int)
    return frame.assign(g=rng.choice(["p", "u"], n), w=np.where(frame.y == 1, 3.0, 1.0))


def run(frame=None, **options):
    frame = loans() if frame is None else frame
    fixed = {"target": "y", "favorable": 1, "group": "g", "privileged": "p", "repeats": 1}
    fixed |= {"test_share": 0.5, "track": False, "classifier": "logistic"}
    fixed |= {} if "weight" in options else {"ignore": "w"}
    return fairbench.run("custom", dataset=frame, **fixed | options).records


def selected(record):
    return np.mean([record.metrics[f"{s}privileged/selection_rate"] for s in ("", "un")])


def test_a_worked_example_with_ties_and_weights():
    score, favorable = np.array([0.9, 0.5, 0.5, 0.1]), np.array([False, True, False, True])
    assert matched_cutoff(score, favorable, np.ones(4)) == Cutoff(0.5, 0.5)
    assert matched_cutoff(score, favorable, np.array([4.0, 1, 1, 1])) == Cutoff(0.9, 0.5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classifier": "tree(tree_depth=1)"},  # two scores, so nearly all are tied
        {"classifier": "tree(tree_depth=0,tree_min_leaf=1)"},
        {"classifier": RandomForestClassifier(20)},
        {"classifier": ExtraTreesClassifier(20)},  # every training row scores 0 or 1
        {"handler": "smote"},
        {"per_group": True},
    ],
)
def test_base_rate_selects_as_many_new_people_as_are_favorable(options):
    *_, record = run(cutoff="base_rate", **options)
    assert selected(record) == pytest.approx(loans().y.mean(), abs=0.035)


def test_the_base_rate_is_weighted():
    frame = loans()
    (record,) = run(cutoff="base_rate", weight="w")
    assert selected(record) == pytest.approx(np.average(frame.y, weights=frame.w), abs=0.05)


def test_a_number_is_a_score_and_one_half_is_the_default():
    default, half, low = run(cutoff=[None, "0.50", 0.1])
    assert half.params["cutoff"] == "0.5"
    assert selected(default) == selected(half) < 0.05 < 0.4 < selected(low)


def test_a_fair_classifier_keeps_its_constraint():
    own, cut = run(classifier="threshold", cutoff=[None, "base_rate"])
    assert own.metrics["gap/selection_rate"] == cut.metrics["gap/selection_rate"]
    assert "threshold takes no cutoff" in " ".join(cut.notes)


@pytest.mark.parametrize("cutoff", ["50", "nan", "baserate"])
def test_a_bad_cutoff_is_refused(cutoff):
    with pytest.raises(InputError, match="base_rate or a score between 0 and 1"):
        run(cutoff=cutoff)


def test_a_budget_and_a_cutoff_exclude_each_other():
    _, both = run(budget=0.2, cutoff=[None, 0.3])
    assert both.status == "skipped" and "budget" in both.reason
