"""Predictive power by group, against scikit-learn and closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import fairbench
from fairbench.classifiers.standard import Boosting
from fairbench.core.data import Column, Rows, Schema
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.datasets.sfbd import Sfbd
from fairbench.studies.feature_disparity.diagnosis import feature_powers

DRAW = Draw(0, 0)


def people(rng, sizes, base_rates):
    group = np.repeat([0, 1], sizes)
    return (rng.random(len(group)) < np.take(base_rates, group)).astype(int), group


def table(y, group, *columns):
    """Each column is its values, and its number of categories or 0."""
    named = tuple(
        Column(f"c{at}", tuple(map(str, range(levels))) or None)
        for at, (_, levels) in enumerate(columns)
    )
    x = np.column_stack([values for values, _ in columns]).astype(float)
    return Rows(x, y, group, np.arange(len(y)), Schema(named, ("n", "y"), (1,), ("u", "p"), (1,)))


def diagnose(rows, **options):
    frame = pd.DataFrame(rows.x).add_prefix("x").assign(y=rows.y, g=rows.privileged.astype(int))
    return fairbench.run(
        "feature_disparity", dataset=frame, target="y", favorable=1, group="g", privileged=1,
        disparity="none", handler="none", own_models=False, repeats=1, jobs=1, progress=False,
        **{"classifier": "nb", "track": False} | options,
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_accuracies_are_those_of_scikit_learns_cross_validation(seed):
    rng = np.random.default_rng(seed)
    y, group = people(rng, (333, 517), (0.4, 0.65))
    number = 1e6 + rng.normal(y, 1 + y)
    category = rng.binomial(4, 0.3 + 0.2 * y)
    powers = feature_powers(table(y, group, (number, 0), (category, 5)), DRAW, shuffle=False)
    models = (GaussianNB(), CategoricalNB(min_categories=5))
    for power, values, model in zip(powers, (number, category), models, strict=True):
        for code, side in enumerate(("unprivileged", "privileged")):
            for scoring in ("accuracy", "balanced_accuracy"):
                own = group == code
                expected = cross_val_score(
                    model, values[own, None], y[own], cv=StratifiedKFold(10), scoring=scoring
                )
                assert getattr(getattr(power, scoring), side) == pytest.approx(expected.mean())


def test_auc_and_the_best_models_meet_their_closed_forms():
    rows = Sfbd(3, 1, 4.0, 8.0, alpha=0.5).sample(10_000, np.random.default_rng(0))
    strong, weak = (norm.cdf(10 / sigma / np.sqrt(2)) for sigma in (4, 8))
    found = [(p.auc.privileged, p.auc.unprivileged) for p in feature_powers(rows, DRAW)]
    assert np.ravel(found) == pytest.approx([strong, 0.5, 0.5, weak, 0.5, 0.5], abs=0.02)
    best = diagnose(rows).conclusion.metrics
    for side, sigma in (("privileged", 4), ("unprivileged", 8)):
        accuracy = best[f"diagnosis/best_model/{side}/accuracy"]
        assert accuracy == pytest.approx(norm.cdf(5 / sigma), abs=0.015)
    gap, high = (best[f"diagnosis/best_model/gap/matched_auc{end}"] for end in ("", "_high"))
    reach = (high - gap) * norm.ppf(0.9995) / norm.ppf(0.975)
    assert 0 < gap - reach < strong - weak < gap + reach


def test_the_best_models_are_stored_tasks_that_are_fitted_once(store, tmp_path, monkeypatch):
    rows = Sfbd().sample(600, np.random.default_rng(0))
    first = diagnose(rows, track=True)
    assert {record.params["study"] for record in first.records} == {"feature_disparity"}
    assert not list(tmp_path.rglob("*.parquet"))
    monkeypatch.delattr(Boosting, "learn")
    second = diagnose(rows, track=True, classifier="tree")
    assert second.run_id != first.run_id
    assert "diagnosis/best_model/gap/auc_low" in second.conclusion.metrics
    assert second.conclusion.metrics == first.conclusion.metrics

    broken = diagnose(rows)
    assert broken.failed
    assert "one of their tasks failed" in broken.conclusion.sentences[0]
    assert "diagnosis/feature/x0/gap/auc" in broken.conclusion.metrics


def test_base_rates_and_sizes_raise_no_false_alarms_in_auc():
    rng, by_auc, by_accuracy = np.random.default_rng(0), [], []
    for repeat in range(25):
        y, group = people(rng, (300, 3000), (0.4, 0.15))
        hidden = [rng.normal(shift * y) for shift in (0, 0.2, 0.6, 1.5)]
        numbers = [(np.exp(each), 0) for each in hidden]
        categories = [(np.floor(norm.cdf(each) * 39.9), 40) for each in hidden]
        powers = feature_powers(table(y, group, *numbers, *categories), Draw(repeat, 0))
        by_auc += [power.auc.p < 0.05 for power in powers]
        by_accuracy += [power.accuracy.p < 0.05 for power in powers]
    assert np.mean(by_auc) < 0.1
    assert np.mean(by_accuracy) > 0.7


def test_the_accuracy_interval_allows_for_folds_that_share_training_rows():
    rng = np.random.default_rng(0)
    y, group = np.arange(600) % 2, np.repeat([0, 1], 300)
    useless = [(rng.integers(20, size=600), 20) for _ in range(300)]
    gaps = [power.accuracy for power in feature_powers(table(y, group, *useless), DRAW)]
    assert np.std([gap.value / gap.error for gap in gaps]) == pytest.approx(1, abs=0.15)


def test_auc_sees_through_skew_a_u_shape_and_missing_values():
    rng = np.random.default_rng(0)
    y, group = people(rng, (8000, 8000), (0.5, 0.1))
    skewed = np.exp(4 * rng.normal(y))
    u_shaped = rng.normal(0, 1 + 2 * y)
    absent = np.where(rng.random(len(y)) < 0.2 + 0.5 * y, np.nan, 0)
    rows = table(
        y, group, (skewed, 0), (u_shaped, 0), (absent + rng.normal(size=len(y)), 0), (absent, 1)
    )
    expected = [norm.cdf(1 / np.sqrt(2)), 2 / np.pi * np.arctan(3), 0.75, 0.75]
    for power, area in zip(feature_powers(rows, DRAW), expected, strict=True):
        assert (power.auc.privileged, power.auc.unprivileged) == pytest.approx([area] * 2, abs=0.03)


@pytest.mark.filterwarnings("error")
def test_useless_columns_have_no_power():
    rng = np.random.default_rng(0)
    y, group = people(rng, (700, 700), (0.3, 0.6))
    count = len(y)
    lone = np.r_[1.0, np.full(count - 1, np.nan)]
    columns = [(np.full(count, 7), 0), (np.full(count, np.nan), 0), (lone, 0), (group, 2)]
    for power in feature_powers(table(y, group, *columns, (np.arange(count), count)), DRAW):
        assert (power.auc.privileged, power.auc.unprivileged) == pytest.approx([0.5] * 2, abs=0.04)
        assert power.auc.p > 0.05
        assert power.balanced_accuracy.value == pytest.approx(0, abs=0.01)


def test_many_classes_count_as_favorable_or_not():
    rows = Sfbd().sample(200, np.random.default_rng(0))
    schema = replace(rows.schema, classes=("low", "high", "middle"))
    three = replace(rows, y=np.where(rows.y, 1, 2 * (rows.row % 2)), schema=schema)
    assert feature_powers(three, DRAW) == feature_powers(rows, DRAW)


def test_too_few_rows_of_a_label_are_refused():
    y, group = (
        np.r_[np.ones(9), np.zeros(91), np.arange(100) % 2].astype(int),
        np.repeat([0, 1], 100),
    )
    with pytest.raises(InputError, match="unprivileged group has 9 favorable rows"):
        feature_powers(table(y, group, (np.arange(200), 0)), DRAW)
