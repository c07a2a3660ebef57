import numpy as np
import pandas as pd
import pytest

from fairbench import group_metrics
from fairbench.core.errors import InputError

RNG = np.random.default_rng(0)
SCORE = RNG.random(200)
Y, ANSWER, GROUP = (RNG.random(200) < SCORE) * 1, (SCORE > 0.5) * 1, RNG.choice(["a", "b"], 200)
EXPECTED = group_metrics(Y, ANSWER, GROUP, privileged="a")


@pytest.mark.parametrize("coding", [("no", "yes"), (1, 2), (-1, 1)])
def test_labels_and_predictions_need_one_coding(coding):
    y, answer = (np.array(coding)[each] for each in (Y, ANSWER))
    options = {"privileged": "a", "favorable": coding[1]}
    assert group_metrics(y, answer, GROUP, **options) == EXPECTED
    with pytest.raises(InputError, match=f"as {coding[0]}, {coding[1]}, but y_pred as 0, 1"):
        group_metrics(y, ANSWER, GROUP, **options)


def test_decisions_are_not_cut_at_the_labels_threshold():
    options = {"privileged": "a", "favorable": ">50"}
    assert group_metrics(30 + 40 * Y, 40 + 20 * ANSWER, GROUP, **options) == EXPECTED
    with pytest.raises(InputError, match="one coding"):
        group_metrics(30 + 40 * Y, ANSWER, GROUP, **options)


def test_indexes_must_not_contradict_positions():
    y, answer = pd.Series(Y), pd.Series(ANSWER)
    with pytest.raises(InputError, match="y_true and y_pred have different indexes"):
        group_metrics(y, answer.sort_values(), GROUP, privileged="a")
    some_of_a_table = y.set_axis(RNG.permutation(1000)[:200])
    assert group_metrics(some_of_a_table, answer, GROUP, privileged="a") == EXPECTED


def test_a_score_must_be_for_the_favorable_label():
    with pytest.raises(InputError, match="1 - score"):
        group_metrics(Y, ANSWER, GROUP, privileged="a", favorable=0, score=SCORE)
    with pytest.raises(InputError, match="from 0 to 1"):
        group_metrics(Y, ANSWER, GROUP, privileged="a", score=100 * SCORE)
