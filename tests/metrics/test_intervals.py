import numpy as np
import pytest
from calibration import World, calibrate
from scipy import stats

import fairbench
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.multiplicity import holm

QUICK = {"classifier": "nb", "handler": "drop", "jobs": 1, "track": False}


def test_intervals_hold_the_truth_on_simulated_data_sets():
    rows = [
        row
        for world in (World(500, 0.5, -3.0), World(500, 0.15, 0.0))
        for row in calibrate(world, 60, repeats=(10,), truth_draws=200)
    ]
    for kind in ("gap", "induced"):
        assert np.mean([row["missed"] for row in rows if row["kind"] == kind]) <= 0.07
    # Coverage is easy with wide intervals: a gap on 500 people has an error near 4 points.
    balanced = [row for row in rows if row["minority"] == 0.5 and row["rate"] == "accuracy"]
    assert all(row["half_width"] < (0.08 if row["kind"] == "gap" else 0.03) for row in balanced)


def test_more_repeats_of_the_same_people_do_not_shrink_the_interval_to_nothing():
    metrics = fairbench.run("missing_values", repeats=100, **QUICK).records[0].metrics
    reach = metrics["gap/accuracy_high"] - metrics["gap/accuracy"]
    rates = [
        (metrics[f"{s}/accuracy"], 5 * metrics[f"{s}/size"]) for s in ("privileged", "unprivileged")
    ]
    of_all_people = 1.96 * np.sqrt(sum(p * (1 - p) / n for p, n in rates))
    assert reach == pytest.approx(of_all_people, rel=0.15)


def test_fresh_rows_get_the_t_interval():
    results = fairbench.run("missing_values", dataset="synthetic_correlated", n_rows=5000, **QUICK)
    metrics = results.records[1].metrics
    expected = stats.t.ppf(0.975, 9) * metrics["gap/fpr_sd"] / np.sqrt(10)
    assert metrics["gap/fpr_high"] - metrics["gap/fpr"] == pytest.approx(expected, rel=0.01)


def test_holm_in_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("repeats", [2, 3, 5])
@pytest.mark.parametrize("training", [0, 3])
def test_few_repeats_on_one_test_set_hold_the_truth(repeats, training):
    """Each gap is the mean of 100 people's errors, shared by all repeats, plus its own error."""
    rng = np.random.default_rng(0)
    repeat, person = np.divmod(np.arange(100 * repeats), 100)
    missed = 0
    for _ in range(1000):
        errors = rng.normal(size=100)
        values = errors.mean() + rng.normal(0, training / 10, repeats)
        influence = np.tile(errors - errors.mean(), repeats) / 99
        missed += (
            Contrast(values, repeat, person, np.arange(len(person)), influence, influence, 0, 0)
            .estimate()
            .p
            < 0.05
        )
    assert missed < 65
