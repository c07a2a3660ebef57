"""The generators, and the noise that puts the same disparity on real rows."""

from dataclasses import replace

import numpy as np
import pytest
from commands import untracked

from fairbench.core.data import Column, Rows, Schema, Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.datasets.compas_balanced import CompasBalanced
from fairbench.datasets.sfbd import Sfbd
from fairbench.disparities.feature import Feature

DRAW = Draw(5, 0)


def split_of(dataset, draw=DRAW):
    return dataset.split(dataset.load(), 1 / 3, draw)


@pytest.mark.parametrize("stream", ["default", "thesis"])
def test_each_column_predicts_one_group_with_one_deviation_for_everyone(stream):
    dataset = Sfbd(7, 2, 3.0, 6.0, alpha=0.25, n_rows=20_000, row_stream=stream)
    split = split_of(dataset)
    for rows, size in ((split.train, 20_000), (split.test, 10_000)):
        counts = np.bincount(2 * rows.privileged + rows.y)
        assert counts.tolist() == [0.75 * size, 0.25 * size] * 2
    train = split.train
    for side, apart in ((True, [10, 10, 0, 0, 0, 0, 0]), (False, [0, 0, 10, 10, 0, 0, 0])):
        low, high = (train.x[(train.privileged == side) & (train.y == y)] for y in (0, 1))
        assert high.mean(axis=0) - low.mean(axis=0) == pytest.approx(apart, abs=0.5)
        assert low.std(axis=0) == pytest.approx([3, 3, 6, 6, 9, 4, 1], rel=0.03)


def test_the_control_has_the_same_people_and_draws():
    unequal, equal = (split_of(Sfbd(sigma_unprivileged=s, n_rows=100)).test for s in (5.0, 2.0))
    assert np.array_equal(unequal.row, equal.row)
    assert np.array_equal(unequal.x[:, 0], equal.x[:, 0])
    means = Sfbd().means[equal.group, equal.y, 1]
    assert (unequal.x[:, 1] - means) / 5 == pytest.approx((equal.x[:, 1] - means) / 2)


def test_fresh_rows_are_new_people_and_a_fixed_test_set_is_the_same_people():
    fresh = [split_of(Sfbd(n_rows=50), Draw(5, repeat)) for repeat in range(3)]
    people = np.concatenate([rows.row for each in fresh for rows in (each.train, each.test)])
    assert len(np.unique(people)) == len(people)
    first, second = (split_of(Sfbd(n_rows=50, test_seed=1), Draw(5, repeat)) for repeat in (0, 1))
    assert np.array_equal(first.test.x, second.test.x)
    assert np.array_equal(first.test.row, second.test.row)
    assert not np.intersect1d(first.train.row, [*first.test.row, *second.train.row]).size


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_predictive": 2}, "n_features of at least 4"),
        ({"alpha": 0}, "one label"),
        ({"alpha": 0.04, "n_rows": 20}, "one label"),
        ({"n_rows": 10_000_000, "n_features": 100}, "limit"),
        ({"sigma_privileged": 0}, "sigma_privileged"),
        ({"dataset": "german", "noisy_features": "mnth"}, "Did you mean 'month'"),
    ],
)
def test_bad_settings_are_refused_before_any_work(options, cause):
    with pytest.raises(InputError, match=cause):
        untracked("feature_disparity", **options)


@pytest.fixture
def mixed():
    rng, count = np.random.default_rng(0), 40_000
    group = rng.integers(2, size=count)
    x = np.column_stack([rng.normal(50, 7, count), rng.random(count) < 0.2 + 0.4 * group])
    x[:100] = np.nan
    columns = (Column("amount"), Column("kind", ("a", "b")))
    schema = Schema(columns, ("no", "yes"), (1,), ("u", "p"), (1,))
    rows = Rows(x, rng.integers(2, size=count), group, np.arange(count), schema)
    return Split(rows.take(slice(0, None, 2)), rows.take(slice(1, None, 2)))


@pytest.mark.parametrize("part", ["train", "test"])
def test_noise_weakens_numbers_and_categories_alike_in_one_group(mixed, part):
    before, after = (getattr(each, part) for each in (mixed, Feature(2.0).apply(mixed, DRAW)))
    assert np.array_equal(before.x[before.privileged], after.x[after.privileged], equal_nan=True)
    assert np.array_equal(np.isnan(before.x), np.isnan(after.x))
    assert np.array_equal(before.y, after.y)
    hit = ~before.privileged & ~np.isnan(before.x[:, 0])
    for old, new in zip(before.x[hit].T, after.x[hit].T, strict=True):
        assert np.corrcoef(old, new)[0, 1] == pytest.approx(1 / np.sqrt(5), abs=0.04)
    assert after.x[hit, 1].mean() == pytest.approx(0.2, abs=0.02)


def test_noise_can_be_aimed_and_test_rows_do_not_set_its_size(mixed):
    aimed = Feature(noisy_group="privileged", noisy_features="amount")
    changed = np.nan_to_num(aimed.apply(mixed, DRAW).test.x - mixed.test.x)
    assert not changed[:, 1].any()
    assert not changed[~mixed.test.privileged].any()
    assert changed[mixed.test.privileged, 0].std() == pytest.approx(7, rel=0.05)
    wider = replace(mixed, test=replace(mixed.test, x=mixed.test.x * [100, 1]))
    assert np.nan_to_num(aimed.apply(wider, DRAW).test.x - wider.test.x) == pytest.approx(changed)


@pytest.mark.parametrize("inflate", ["none", "favorable", "unfavorable"])
def test_balanced_compas_has_equal_groups_and_base_rates(shared_data, inflate):
    split = split_of(CompasBalanced(alpha=0.75, inflate=inflate))
    parts = (split.train, split.test)
    counts = sum(np.bincount(2 * rows.privileged + rows.y) for rows in parts)
    assert counts[:2].tolist() == counts[2:].tolist()
    assert counts[1] / counts[:2].sum() == pytest.approx(0.75, abs=0.001)
    assert any((rows.row < 0).any() for rows in parts) == (inflate != "none") == bool(split.notes)
