"""A user's own metric gets the gap and the interval that a built-in rate gets."""

import numpy as np
import pytest
from outside import QUICK, ROLES, applicants, run
from sklearn.metrics import (
    accuracy_score,
    brier_score_loss,
    log_loss,
    precision_score,
    recall_score,
    roc_auc_score,
)

import fairbench
from fairbench.adapters.metric import metrics_named
from fairbench.core.data import Schema
from fairbench.core.errors import InputError
from fairbench.core.results import Predictions
from fairbench.metrics.measure import measure

GRID = {"handler": "mean", "classifier": "nb", "repeats": 4}


def accuracy(y_true, y_pred, sample_weight):
    return np.average(y_true == y_pred, weights=sample_weight)


@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"person": "who"}, {"budget": 0.3}])
def test_a_function_that_is_one_of_our_rates_gets_its_numbers(design):
    frame = applicants(600).sort_values(["sex", "y"])
    frame = frame.assign(w=np.tile([0.5, 1, 3], 200), who=np.arange(600) // 4)
    frame = frame.drop(columns=list({"w", "who"} - set(design.values())))
    results = run(frame, "missing_values", metric=[accuracy, recall_score], **GRID, **design)
    found = results.records[-1].metrics
    for theirs, ours in (("own_accuracy", "accuracy"), ("recall_score", "tpr")):
        for kind in ("privileged", "unprivileged", "gap", "induced", "amplification"):
            assert found[f"{kind}/{theirs}"] == pytest.approx(found[f"{kind}/{ours}"])
        for kind in ("gap", "induced"):
            reach = [found[f"{kind}/{n}_high"] - found[f"{kind}/{n}"] for n in (theirs, ours)]
            assert reach[0] == pytest.approx(reach[1], rel=1e-6 if ours == "accuracy" else 0.1)
    assert "recall_score, in its own units" in repr(results)


def test_the_interval_of_an_auc_gap_agrees_with_delongs():
    rng, n = np.random.default_rng(0), 600
    y, group = rng.integers(2, size=(2, n))
    score = 1 / (1 + np.exp(-rng.normal(y * (1 + group) - 1)))
    schema = Schema((), ("no", "yes"), (1,), ("a", "b"), (1,))
    tested = Predictions(schema, np.arange(n), group, y, (score > 0.5).astype(int), score)
    found = measure([tested], own=metrics_named("roc_auc_score")).metrics

    def variance(side):
        wins = score[(y == 1) & (group == side), None] > score[(y == 0) & (group == side)]
        return sum(wins.mean(axis=at).var(ddof=1) / wins.shape[1 - at] for at in (0, 1))

    areas = [roc_auc_score(y[group == side], score[group == side]) for side in (0, 1)]
    assert found["gap/roc_auc_score"] == pytest.approx(areas[1] - areas[0])
    reach = found["gap/roc_auc_score_high"] - found["gap/roc_auc_score"]
    assert 1 < reach / (1.96 * np.sqrt(variance(0) + variance(1))) < 1.25


@pytest.mark.parametrize("function", [log_loss, brier_score_loss, roc_auc_score])
def test_a_second_argument_named_for_scores_gets_them(function):
    (record,) = run(applicants(), metric=function).records
    rows = record.predictions()
    assert record.metrics[function.__name__] == function(rows["y_true"], rows["score"])


def test_an_undefined_value_is_absent_and_never_zero():
    (record,) = run(applicants(), metric=precision_score, budget=0).records
    assert "gap/precision_score" in record.undefined and "precision_score" not in record.metrics


def test_under_an_attack_it_has_a_clean_value_too():
    (record,) = run(applicants(), attack="fgsm", eps=0.5, metric=accuracy_score).records
    for name in ("accuracy", "clean/accuracy", "clean/gap/accuracy"):
        assert record.metrics[f"{name}_score"] == pytest.approx(record.metrics[name])


def test_a_store_keeps_it_ranks_by_it_and_notices_other_code(store):
    def at(power):
        def loss(y_true, score):
            return np.mean(np.abs(y_true - score) ** power)

        return loss

    def statuses(metric):
        grid = GRID | {"handler": "mean,drop", "repeats": 2, "track": True}
        return set(run(applicants(), "missing_values", metric=metric, **grid).frame["status"])

    specs = ["fbeta_score(beta=2)", "fbeta_score(beta=2)", at(1), at(2), None]
    assert [statuses(spec) for spec in specs] == [{"finished"}, {"cached"}, *[{"finished"}] * 3]
    board = fairbench.leaderboard.leaderboard(metric="induced/fbeta_score_beta_2")
    assert {row["handler"] for row in board.rows if row["rank"]} == {"mean", "drop"}
    assert all(0 <= row["size"] <= abs(row["induced/fbeta_score_beta_2"]) for row in board.rows)
    assert len(fairbench.leaderboard.leaderboard().rows) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": lambda y_true: 0}, r"must take \(y_true, y_pred\)"),
        ({"metric": "fbeta_score"}, "needs beta"),
        ({"metric": "tpr"}, "always measured"),
        ({"metric": "precison_score"}, "Unknown metric"),
        ({"metric": lambda y_true, y_pred: 0, "weight": "age"}, "must take sample_weight"),
    ],
)
def test_what_is_no_metric_is_refused_before_the_run(options, message):
    with pytest.raises(InputError, match=message):
        run(applicants(), **options)


def test_a_wrong_return_value_says_what_was_expected():
    options = {"dataset": applicants(), "favorable": 1, "metric": "confusion_matrix"}
    (record,) = fairbench.run("custom", **options, **ROLES, **QUICK).records
    assert "must return one number, not ndarray of shape (2, 2)" in record.reason
