import numpy as np
import pytest
from commands import untracked

import fairbench
from fairbench.core.data import Column, Rows, Schema, Split
from fairbench.core.draws import Draw
from fairbench.disparities.label_noise import LabelNoise

SCHEMA = Schema((Column("x"),), tuple("abcd"), (0,), ("<=25", "Black+Male", "a, b"), (0,))


def split(rows=30_000):
    rng = np.random.default_rng(0)
    x, y, group = rng.random((rows, 1)), rng.integers(4, size=rows), rng.integers(3, size=rows)
    people = Rows(x, y, group, np.arange(rows), SCHEMA)
    return Split(people, people.take(slice(100)))


def wrong_by_group(disparity):
    clean = split()
    wrong = disparity.apply(clean, Draw(0, 0)).train.y != clean.train.y
    return [wrong[clean.train.group == group].mean() for group in range(3)]


def test_a_wrong_label_is_any_other_class_and_nothing_else_changes():
    clean = split()
    labels = clean.train.y.copy()
    noisy = LabelNoise(noise=1).apply(clean, Draw(0, 0))
    shifts = np.bincount((noisy.train.y - labels) % 4) / len(labels)
    assert shifts[0] == 0
    assert shifts[1:] == pytest.approx([1 / 3] * 3, abs=0.01)
    assert noisy.test is clean.test
    assert noisy.train.x is clean.train.x
    assert (clean.train.y == labels).all()


@pytest.mark.parametrize(
    ("settings", "rates"),
    [
        ({"noise": 0}, [0, 0, 0]),
        ({"noise": 0.2}, [0.2, 0.2, 0.2]),
        ({"noise": 0.2, "noise_privileged": 0}, [0, 0.2, 0.2]),
        ({"noise_unprivileged": 0.4, "noise_by_group": "a, b: 1/2, <=25:0.3"}, [0.3, 0.4, 0.5]),
        ({"noise": 0, "noise_by_group": "Black+Male:.3"}, [0, 0.3, 0]),
    ],
)
def test_each_group_gets_its_most_specific_rate(settings, rates):
    assert wrong_by_group(LabelNoise(**settings)) == pytest.approx(rates, abs=0.015)


def test_a_higher_rate_keeps_the_mistakes_of_a_lower_one():
    clean = split(2000)
    low, high = (LabelNoise(noise=p).apply(clean, Draw(3, 1)).train.y for p in (0.1, 0.2))
    wrong = low != clean.train.y
    assert wrong.any()
    assert (high[wrong] == low[wrong]).all()


@pytest.mark.parametrize(
    ("rates", "message"),
    [("lo:0.1", "Did you mean 'low'"), ("low=0.1", "must be pairs"), ("low:20", "between 0 and 1")],
)
def test_bad_rates_by_group_are_refused_before_any_work(rates, message):
    with pytest.raises(fairbench.InputError, match=message):
        untracked("label_noise", noise_by_group=rates)
