"""What every registered repair promises."""

from dataclasses import replace

import numpy as np
import pytest
from tables import DRAW, hide, people, rows_of, with_cells

from fairbench.core.components import Stage
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.handlers import HANDLERS

QUICK = {
    "missforest": {"missforest_trees": 10},
    "miceforest": {"miceforest_rounds": 1},
    "miwae": {"miwae_steps": 100, "miwae_samples": 5, "miwae_width": 32},
}
REPAIRS = [name for name in HANDLERS if HANDLERS.get(name).stage is Stage.REPAIR]
FILLERS = [name for name in REPAIRS if name != "native"]
IMPUTERS = [name for name in FILLERS if name != "drop"]
MODELLED = ["knn", "mice", "missforest", "miceforest", "softimpute", "iterative_svd"]
MODELLED += ["multiple_imputation", "miwae"]


def handler(name):
    return replace(HANDLERS.get(name), **QUICK.get(name, {}))


def assert_repaired(before, after):
    before = before.take(np.isin(before.row, after.row))
    x = after.x[:, : before.x.shape[1]]
    seen = ~np.isnan(before.x)
    np.testing.assert_array_equal(x[seen], before.x[seen])
    np.testing.assert_array_equal(after.y, before.y)
    assert np.isfinite(after.x).all()
    assert after.schema.columns[: x.shape[1]] == before.schema.columns
    for values, column in zip(after.x.T, after.schema.columns, strict=True):
        assert not column.categorical or set(values) <= set(range(len(column.categories)))


@pytest.mark.parametrize("name", REPAIRS)
@pytest.mark.oldest
def test_repairs_keep_observed_cells_and_their_input_and_depend_on_the_seed_alone(name):
    train = with_cells(hide(people(200)), 0, np.nan)  # with an entirely missing row
    test = with_cells(hide(people(60, seed=1)), 0, np.nan)
    test = with_cells(test, (slice(1, 9), 3), 3)  # a category that training lacks
    train.x.flags.writeable = test.x.flags.writeable = False
    handled = handler(name).fit(train, DRAW)
    repaired = handled.transform(test)
    np.testing.assert_array_equal(repaired.row, test.row)
    if name == "native":
        np.testing.assert_array_equal(handled.train.x, train.x)
        np.testing.assert_array_equal(repaired.x, test.x)
        return
    assert_repaired(train, handled.train)
    assert_repaired(test, repaired)
    assert len(handled.train) == len(train) or name == "drop"

    # Neither the labels, nor an undeclared group, nor the other test rows play a part.
    group = train.group if handler(name).uses_group else train.group[::-1]
    again = handler(name).fit(replace(train, y=train.y[::-1], group=group), DRAW)
    np.testing.assert_array_equal(again.train.x, handled.train.x)
    some = np.arange(40)[::-3]
    np.testing.assert_allclose(again.transform(test.take(some)).x, repaired.x[some], atol=1e-9)


@pytest.mark.parametrize("name", FILLERS)
def test_complete_rows_pass_through_and_later_blanks_are_repaired(name):
    train, test = people(100), people(40, seed=1)
    handled = handler(name).fit(train, DRAW)
    assert handled.train is train
    assert handled.transform(test) is test
    repaired = handled.transform(hide(test))
    assert_repaired(hide(test), repaired)
    assert repaired.schema == train.schema


@pytest.mark.parametrize("name", FILLERS)
def test_an_empty_column_keeps_its_place_and_is_noted(name):
    train = with_cells(hide(people(100), 0.1), (slice(None), [1, 3]), np.nan)
    test = hide(people(40, seed=1))
    handled = handler(name).fit(train, DRAW)
    assert_repaired(train, handled.train)
    assert_repaired(test, handled.transform(test))
    assert [("'x1'" in note, "'x3'" in note) for note in handled.notes] == [(1, 0), (0, 1)]


@pytest.mark.parametrize("name", IMPUTERS)
@pytest.mark.parametrize(
    ("x", "levels"),
    [
        ([[1], [np.nan], [3], [5]], {}),
        ([[np.nan, np.nan]] * 4, {}),
        ([[1, np.nan], [np.nan, 0], [1, np.nan], [np.nan, 0]], {1: 2}),
        ([[0, 0], [0, np.nan], [np.nan, 0], [0, 0]], {}),
        ([[1, 2, 3, 4, 5, 1], [np.nan, 3, 1, np.nan, 0, np.nan]], {5: 2}),
    ],
    ids=["one column", "no values", "nothing in common", "all zero", "wider than long"],
)
def test_degenerate_tables(name, x, levels):
    rows = rows_of(x, levels=levels)
    handled = handler(name).fit(rows, DRAW)
    assert_repaired(rows, handled.train)
    assert_repaired(rows, handled.transform(rows))


@pytest.mark.parametrize("name", MODELLED)
def test_models_beat_the_mean_on_training_rows_and_on_new_ones(name):
    def errors(name):
        train, test = people(400), people(300, seed=1)
        handled = handler(name).fit(with_cells(train, (slice(80), [0, 3]), np.nan), DRAW)
        repaired = handled.transform(with_cells(test, (slice(None), [0, 3]), np.nan))
        pairs = [(handled.train.x[:80], train.x[:80]), (repaired.x, test.x)]
        return np.array(
            [[np.std(a[:, 0] - b[:, 0]), np.mean(a[:, 3] != b[:, 3])] for a, b in pairs]
        )

    assert (errors(name) < 0.85 * errors("mean")).all()


@pytest.mark.parametrize(
    "name", ["hot_deck", "missforest", "miceforest", "multiple_imputation", "miwae"]
)
def test_random_repairs_follow_the_seed(name):
    train = hide(people(100))
    first, second = (handler(name).fit(train, Draw(seed, 0)).train.x for seed in (0, 1))
    assert (first != second).any()


@pytest.mark.parametrize(
    "name", ["mice", "softimpute", "miceforest", "multiple_imputation", "miwae"]
)
def test_rare_categories_stay_and_are_noted(name):
    train = hide(people(100))
    handled = replace(handler(name), max_levels=2).fit(train, DRAW)
    assert_repaired(train, handled.train)
    assert "2 most frequent categories of 'x3'" in handled.notes[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mean", [4, 2]),
        ("median", [2.5, 2]),
        ("mode", [1, 2]),
        ("group_mean", [7, 0]),
        ("indicator", [4, 2, 1, 1]),
    ],
)
def test_worked_example(name, expected):
    x = [[1, 2], [1, 2], [4, 0], [10, 1], [np.nan, np.nan]]
    rows = rows_of(x, group=[0, 0, 1, 1, 1], levels={1: 3})
    assert handler(name).fit(rows, DRAW).train.x[-1].tolist() == expected


def test_hot_deck_keeps_the_distribution():
    x = np.r_[np.zeros(300), np.ones(100), np.full(4000, np.nan)][:, None]
    filled = handler("hot_deck").fit(rows_of(x), DRAW).train.x[400:]
    assert filled.mean() == pytest.approx(0.25, abs=0.02)


def test_drop_fills_test_rows_from_the_rows_that_remain():
    handled = handler("drop").fit(rows_of([[1, 1], [3, 3], [100, np.nan]]), DRAW)
    assert handled.train.row.tolist() == [0, 1]
    assert handled.transform(rows_of([[np.nan, 7]])).x.tolist() == [[2, 7]]
    assert handled.notes == ("drop left no training rows of group 'g1'.",)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[1, np.nan], [np.nan, 1]], "no training rows, since"),
        ([[1, 1], [np.nan, 1]], "class 'y1'"),
    ],
)
def test_drop_says_when_too_little_remains(x, message):
    with pytest.raises(InputError, match=message):
        handler("drop").fit(rows_of(x), DRAW)
