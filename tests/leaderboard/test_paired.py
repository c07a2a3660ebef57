"""The test on sizes, against the rows themselves and against simulated truth."""

from dataclasses import replace

import numpy as np
import pytest
from calibration import Sample, simulated_proxy
from commands import untracked
from scipy import stats

from fairbench.core.data import Schema
from fairbench.core.results import Predictions
from fairbench.core.wording import with_interval
from fairbench.leaderboard import leaderboard
from fairbench.leaderboard.paired import Gap, beats, ranks
from fairbench.metrics.rates import Tally
from fairbench.metrics.sketch import Sketch, paired_errors, sketches

SCHEMA = Schema((), ("no", "yes"), (1,), ("a", "b"), (1,))


def tallies(rng, gaps, *, people=600, repeats=10, own=0.3):
    """Methods whose true selection gaps are `gaps`, on repeated splits of the same people.

    A person's luck is shared by all methods, but for a share `own` that stays with one method.
    """
    group = np.arange(people) % 2
    tested = [np.sort(rng.permutation(people)[: people // 5]) for _ in range(repeats)]
    shared = rng.random(people)
    for gap in gaps:
        luck = np.where(rng.random(people) < own, rng.random(people), shared)
        outcomes = []
        for rows in tested:
            answer = (luck[rows] < 0.5 + (group[rows] - 0.5) * gap) ^ (rng.random(len(rows)) < 0.02)
            label = answer.astype(int)
            outcomes.append(
                Predictions(SCHEMA, rows, group[rows], rows // 2 % 2, label, luck[rows])
            )
        yield Tally(outcomes)


def gap_of(tally):
    estimate = tally.contrast("selection_rate").estimate()
    sketch = Sketch.read(sketches(tally, {"gap": tally.contrast("selection_rate")})["gap"])
    return Gap(estimate.value, estimate.interval()[1] - estimate.value, tally.repeats, sketch)


@pytest.mark.parametrize("repeats", [1, 10, 50])
def test_sketches_give_the_error_that_the_rows_give(repeats):
    rng, ratios = np.random.default_rng(repeats), []
    for _ in range(15):
        a, b = tallies(rng, [0.2, 0.1], repeats=repeats)
        exact = (a.contrast("selection_rate") - b.contrast("selection_rate")).estimate().error
        errors, _ = paired_errors([[gap_of(a).sketch], [gap_of(b).sketch]], [0], [1])
        ratios.append(errors[0].item() / exact)
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "truth",
    [[[0, 0, 0]], [[0.2, 0.2, 0.2]], [[0.06, -0.06]], [[0.3, -0.3], [0, 0]], [[0.3, 0], [0, 0.3]]],
    ids=["no gaps", "equal", "opposite and unsure", "two cells", "crossed cells"],
)
def test_equal_sizes_are_rarely_split(truth):
    rng, split = np.random.default_rng(0), 0
    for _ in range(60):
        gaps = [gap_of(each) for each in tallies(rng, np.ravel(truth, "F"), own=0.05, repeats=6)]
        split += beats(np.reshape(gaps, (-1, len(truth))).tolist()).any()
    assert split <= 5


def test_pairing_finds_a_difference_that_overlapping_intervals_hide():
    rng, paired, unpaired = np.random.default_rng(1), 0, 0
    for _ in range(20):
        gaps = [gap_of(each) for each in tallies(rng, [0.3, 0.39], people=1500, own=0)]
        paired += beats([[gap] for gap in gaps])[0, 1]
        unpaired += beats([[replace(gap, sketch=None)] for gap in gaps])[0, 1]
    assert paired >= 18
    assert unpaired <= 4


def test_many_comparisons_need_stronger_evidence():
    # Intervals that just fail to touch: enough for one comparison, and not for fifteen.
    best, worst, vague = Gap(0.1, 0.02, 10, None), Gap(0.145, 0.02, 10, None), Gap(0.1, 1, 10, None)
    assert beats([[best], [worst]])[0, 1]
    assert not beats([[best], [worst], *[[vague]] * 4]).any()


def test_sketches_carry_the_luck_of_the_training_rows():
    """Reweighing moves a proxy's weight with the sample, which test rows do not show."""
    ratios = []
    for number in range(4):
        sample = Sample(simulated_proxy, 1500, number)
        records = untracked("custom", dataset=sample, handler="reweighing", repeats=7).records
        control, task = ([Sketch.read(each.sketches["gap/selection_rate"])] for each in records)
        errors, freedom = (each[0].item() for each in paired_errors([task, control], [0], [1]))
        _, low, high = with_interval(records[1].metrics, "induced/selection_rate")
        ratios.append(2 * stats.t.ppf(0.975, freedom) * errors / (high - low))
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def test_one_repeat_gives_no_rank(run):
    rows = leaderboard(run(handler="mean,drop", repeats=1)).rows
    assert [(row["rank"], row["status"]) for row in rows] == [(None, "unranked")] * 2


def test_ranks_are_layers_of_the_unbeaten():
    beating = np.zeros((5, 5), bool)
    beating[0, 2] = beating[0, 3] = beating[1, 3] = beating[2, 4] = True
    assert ranks(beating) == [1, 1, 3, 3, 5]


def test_a_private_sketch_never_sums_fewer_than_fifty_people():
    rng = np.random.default_rng(0)
    (small,), (large,) = tallies(rng, [0], people=300), tallies(rng, [0], people=1000)
    assert sketches(small, {"gap": small.contrast("accuracy")}, private=True) == {}
    sketch = Sketch.read(sketches(large, {"gap": large.contrast("accuracy")}, private=True)["gap"])
    buckets = (len(sketch.numbers) - 1 - sketch.blocks) / 2
    assert len(set(large.row)) / buckets >= 50
