import re

import numpy as np
import pytest
from calibration import (
    NETWORK,
    RATES,
    REPAIRED,
    REWEIGHED,
    Sample,
    adult,
    calibrate,
    simulated_proxy,
)
from scipy import stats
from sklearn.linear_model import LogisticRegression

import fairbench
from fairbench.engine.pipeline import _Stages
from fairbench.engine.plan import make_plan
from fairbench.metrics.halves import Halves
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.multiplicity import holm

QUICK = {"classifier": "nb", "handler": "drop", "jobs": 1, "track": False}


@pytest.mark.parametrize(
    "setting",
    [
        (simulated_proxy, 1000, REWEIGHED | {"repeats": 7}),
        (adult, 1000, REPAIRED | {"classifier": "tree", "repeats": 3}),
    ],
    ids=["proxy", "repair"],
)
def test_intervals_hold_the_truth_and_are_not_too_wide(setting):
    """With 40 samples, widths show a fault sooner than misses. At 0.8, 12% would miss.

    Without the fits on halves, the proxy's induced gaps have a width of 0.68.
    """
    found = calibrate(*setting, samples=40, seed=1).groupby("kind").mean()
    assert found["missed"].max() <= 12
    assert found["width"].between(0.8, 1.6).all()


def test_the_halves_give_the_variance_of_a_mean_of_the_training_rows():
    """A model whose gap is the mean of its training rows has their variance over their number."""
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        rows = rng.normal(0, 3, 100)
        side = np.array([rng.permutation(np.repeat([1, -1], 50)) for _ in range(7)])
        first, second = ((side == s) @ rows / 50 + rng.normal(0, 0.1, 7) for s in (1, -1))
        halves = Halves((first - second) / 2, (first + second) / 2, 0 * side, side, 0 * rows)
        found.append(sum(halves.variances()))
    assert np.mean(found) == pytest.approx(3**2 / 100, rel=0.1)


def test_a_model_that_cancels_the_luck_of_its_sample_leaves_no_variance():
    rng = np.random.default_rng(0)
    tested = rng.normal(size=100) / 100
    side = np.array([rng.permutation(np.repeat([1, -1], 50)) for _ in range(7)])
    halves = Halves(-side @ tested, np.zeros(7), 0 * side, side, tested)
    assert sum(halves.variances()) == pytest.approx(-(tested**2).sum())


@pytest.mark.parametrize("pairs", [3, 7])
def test_halves_that_ignore_the_test_rows_narrow_one_interval_in_forty(pairs):
    rng, narrowed = np.random.default_rng(0), 0
    for _ in range(2000):
        side, tested = rng.choice([1, -1], (pairs, 100)), rng.normal(size=100)
        halves = Halves(rng.normal(size=pairs), np.zeros(pairs), 0 * side, side, tested)
        narrowed += halves.variances()[0] < 0
    assert stats.binomtest(narrowed, 2000, 0.025).pvalue > 0.001


def test_one_repeat_has_no_intervals():
    results = fairbench.run("missing_values", repeats=1, **QUICK)
    assert "induced/accuracy" in results.frame
    assert not [name for name in results.frame if name.endswith(("_low", "_high", "_p"))]
    assert "±" not in repr(results)


def test_a_task_stands_if_no_model_fits_on_half_of_its_rows():
    class Demanding(LogisticRegression):
        def fit(self, x, y):
            assert len(y) > 200
            return super().fit(x, y)

    options = QUICK | {"dataset": Sample(simulated_proxy, 300, 0), "classifier": Demanding()}
    record = fairbench.run("missing_values", repeats=3, **options | {"handler": "mean"}).records[1]
    assert record.metrics["gap/accuracy_low"] < record.metrics["gap/accuracy"]
    assert any("half of the training rows" in note for note in record.notes)


@pytest.mark.parametrize(("rows", "repeats"), [(2000, 20), (2001, 10), (100_001, 5)])
def test_the_default_repeats_follow_the_size_of_the_table(rows, repeats):
    plan = make_plan("custom", {"dataset": Sample(simulated_proxy, rows, 0)})
    assert [run.record("finished").params["repeats"] for run in plan.runs.values()] == [repeats]


def test_a_networks_repeats_vary_fixed_training_rows_and_add_no_fits():
    options = {"dataset": "digits", "scale": "smoke", "split_seed": 0}
    (run,) = (plan := make_plan("custom", options)).runs.values()
    task, data = run.task, plan.data[run.task.dataset]
    first, second, _ = (_Stages(data, "", draw)._split(task) for draw in task.design.draws())
    assert first.test.row.tolist() == second.test.row.tolist()
    assert np.isin(first.train.row, second.train.row).mean() == pytest.approx(0.8, abs=0.06)
    assert task.pairs == 0


def test_a_network_on_a_table_is_fitted_on_halves():
    (run,) = make_plan("custom", {"dataset": "german", **NETWORK}).runs.values()
    assert run.task.pairs == 3 and not run.task.varies_training


def test_a_summary_that_finds_nothing_gives_a_size_and_a_command_that_finds_something():
    results = fairbench.run("missing_values", repeats=3, **QUICK)
    said, metrics = " ".join(repr(results).split()), results.records[1].metrics
    reach = np.median(
        [metrics[f"induced/{rate}_high"] - metrics[f"induced/{rate}"] for rate in RATES]
    )
    size = 100 * reach / 1.96 * (stats.norm.isf(0.025 / 3) + stats.norm.ppf(0.8))
    assert f"would find a true one of about {size:.1f} points four times in five" in said
    study, *words = said.rpartition("fairbench run ")[2].split()
    options = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    shown = repr(fairbench.run(study, **options, jobs=1, track=False))
    assert re.search(r"^[1-3] of the 3 induced gaps can be told from noise", shown, re.MULTILINE)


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
