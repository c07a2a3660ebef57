"""Every metric that can rank has the libraries' value, an interval, and a sketch to pair it."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from fairlearn.metrics import equalized_odds_difference
from scipy.special import expit, ndtr
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score, roc_auc_score

import fairbench
from fairbench.core.data import Schema
from fairbench.core.results import Predictions
from fairbench.metrics.measure import measure
from fairbench.metrics.sketch import Sketch, combined_errors

SCHEMA = Schema((), ("no", "yes"), (1,), ("a", "b"), (1,))
REFERENCES = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "f1": f1_score,
    "auc": roc_auc_score,
}


def sample(rng, n, distance=(1, 2), **more):
    """Labels are coin tosses, and each side's scores are normals that lie `distance` apart."""
    y, group = rng.integers(2, size=(2, n))
    margin = rng.normal((y - 0.5) * np.take(distance, group))
    return Predictions(SCHEMA, np.arange(n), group, y, (margin > 0) * 1, expit(margin), **more)


def reference(name, rows):
    answers = rows.score if name == "auc" else rows.y_pred
    return REFERENCES[name](rows.y_true, answers, sample_weight=rows.case_weight)


def reach(metrics, name):
    return (metrics[f"{name}_high"] - metrics[f"{name}_low"]) / 2


@pytest.mark.parametrize("name", REFERENCES)
def test_weighted_values_are_scikit_learns_and_intervals_the_jackknifes_over_people(name):
    rng, people = np.random.default_rng(0), 150
    twice = np.arange(people).repeat(2)
    rows = sample(rng, people, case_weight=rng.uniform(0.5, 2, people)).take(twice)
    rows = replace(rows, row=np.arange(2 * people), person=twice)
    found = measure([rows]).metrics

    def gap(rows):
        return np.diff([reference(name, rows.take(rows.group == side)) for side in (0, 1)])[0]

    for metric, value in ((name, lambda rows: reference(name, rows)), (f"gap/{name}", gap)):
        assert found[metric] == pytest.approx(value(rows))
        without = [value(rows.take(twice != person)) for person in range(people)]
        assert 0.98 < reach(found, metric) / (1.96 * np.sqrt(np.var(without) * (people - 1))) < 1.15


def test_a_sides_rate_has_the_binomial_interval():
    rows = sample(np.random.default_rng(0), 4000)
    found = measure([rows]).metrics
    for side, name in enumerate(("unprivileged/tpr", "privileged/tpr")):
        hits = rows.y_pred[(rows.group == side) & (rows.y_true == 1)]
        assert reach(found, name) == pytest.approx(1.96 * hits.std() / len(hits) ** 0.5, rel=0.02)


def test_equalized_odds_is_fairlearns():
    rng = np.random.default_rng(0)
    rows, control = sample(rng, 900, (2, 0)), sample(rng, 900)
    control = replace(rows, y_pred=control.y_pred, score=control.score)
    own, other = (
        equalized_odds_difference(each.y_true, each.y_pred, sensitive_features=each.group)
        for each in (rows, control)
    )
    found = measure([rows], [control]).metrics
    assert found["equalized_odds"] == pytest.approx(own)
    assert found["induced/equalized_odds"] == pytest.approx(own - other)


@pytest.mark.parametrize("distances", [(1, 1), (1, 2), (2, 1.7)])
def test_intervals_of_sizes_cover_the_truth_even_where_a_sign_is_in_doubt(distances):
    # Both rates of a side are Φ(distance / 2) or its complement, and the control has no gap.
    truth = abs(np.diff(ndtr(np.array(distances) / 2))[0])
    rng, missed = np.random.default_rng(0), []
    for _ in range(100):
        rows = sample(rng, 600, distances)
        margin = rng.normal(rows.y_true - 0.5)
        control = replace(rows, y_pred=(margin > 0) * 1, score=expit(margin))
        found = measure([rows], [control]).metrics
        names = ("equalized_odds", "amplification/accuracy")
        missed.append([not found[f"{n}_low"] <= truth <= found[f"{n}_high"] for n in names])
        assert all(reach(found, name) < 0.2 for name in names)
    assert (np.sum(missed, axis=0) <= 10).all()  # 5 are due, and 11 has a chance of 1%


def test_label_stability_is_the_agreement_between_repeats():
    rng = np.random.default_rng(0)
    rows = sample(rng, 500)
    repeats = [replace(rows, y_pred=rows.y_pred ^ (rng.random(500) < 0.1)) for _ in range(6)]
    pairs = [accuracy_score(a.y_pred, b.y_pred) for a, b in combinations(repeats, 2)]
    assert measure(repeats).metrics["label_stability"] == pytest.approx(np.mean(pairs))

    # Rows that are tested only twice give the same answer as rows that are tested often.
    rows, flips = sample(rng, 20_000), np.array([0.2, 0.05])
    parts = [rows.take(rng.permutation(20_000)[:4000]) for _ in range(6)]
    repeats = [replace(p, y_pred=p.y_pred ^ (rng.random(4000) < flips[p.group])) for p in parts]
    found, agreement = measure(repeats).metrics, flips**2 + (1 - flips) ** 2
    assert found["label_stability"] == pytest.approx(agreement.mean(), abs=0.015)
    assert found["gap/label_stability"] == pytest.approx(np.diff(agreement)[0], abs=0.03)

    fresh = [replace(part, row=np.arange(4000) + 4000 * at) for at, part in enumerate(parts)]
    assert "label_stability" in measure(fresh).undefined


def test_stored_runs_can_be_paired_on_every_metric(store):
    grid = {"dataset": "german", "classifier": "nb", "repeats": 4, "test_missing": True}
    first, again = (
        fairbench.run("missing_values", handler="mean,median", **grid).records for _ in range(2)
    )
    assert [each.status for each in again] == ["cached"] * 3
    assert [each.sketches for each in again] == [each.sketches for each in first]
    _, mean, median = again
    names = [
        *REFERENCES, "label_stability", "gap/auc", "gap/f1", "privileged/tpr",
        "unprivileged/accuracy", "imputation/rmse", "imputation/test/gap/wrong_category",
    ]  # fmt: skip
    for name in names:
        a, b = (Sketch.read(each.sketches[name]) for each in (mean, median))
        both = np.array([a.numbers - b.numbers, a.numbers + b.numbers])
        (difference, total), _ = combined_errors(a, both)
        # Two like methods err alike, so their sum has about twice the error of each.
        assert difference < total / 2, name
        assert 0.4 < total / reach(mean.metrics, name) < 1.6, name
