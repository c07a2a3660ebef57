"""The test on sizes, against the rows themselves and against simulated truth."""

from dataclasses import replace

import numpy as np
import pytest
from calibration import Sample, simulated_proxy
from commands import untracked
from leaderboard_calibration import NORMAL_CASES, normal_split
from scipy import stats

from fairbench.core.data import Schema
from fairbench.core.results import Predictions
from fairbench.core.wording import with_interval
from fairbench.leaderboard import leaderboard
from fairbench.leaderboard.measures import Reading, Term
from fairbench.leaderboard.paired import Scores
from fairbench.metrics.multiplicity import holm
from fairbench.metrics.rates import Tally
from fairbench.metrics.sketch import Sketch, combined_errors, sketches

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
    return Term(estimate.value, estimate.interval()[1] - estimate.value, sketch)


def sizes(gaps, people=None, repeats=10):
    """From gaps by method and cell."""
    grid = [
        [Reading(*sorted([g, -g], key=lambda t: -t.value), repeats) for g in row] for row in gaps
    ]
    cells = len(grid[0])
    return Scores(grid, np.full(cells, 1 / cells), people or [0] * cells)


def beats(gaps, people=None):
    """The pairs in which the first is smaller beyond noise."""
    found = sizes(gaps, people)
    order = np.argsort(found.estimates)
    better, worse = (order[each] for each in np.triu_indices(len(gaps), 1))
    clear = holm(found.p_values(worse, better)) < 0.05
    return set(zip(better[clear], worse[clear], strict=True))


@pytest.mark.parametrize(("repeats", "widest"), [(1, 1.1), (10, 1.1), (50, 1.5)])
def test_sketches_give_the_error_that_the_rows_give(repeats, widest):
    """With no fits on halves, the buckets' noise counts once for each repeat, on the wide side."""
    rng, ratios = np.random.default_rng(repeats), []
    for _ in range(15):
        a, b = tallies(rng, [0.2, 0.1], repeats=repeats)
        exact = (a.contrast("selection_rate") - b.contrast("selection_rate")).estimate().error
        difference = gap_of(a).sketch - gap_of(b).sketch
        ratios.append(combined_errors(difference, difference.numbers)[0] / exact)
    assert 0.9 < np.mean(ratios) < widest


@pytest.mark.parametrize(
    "truth",
    [[[0, 0, 0]], [[0.2, 0.2, 0.2]], [[0.06, -0.06]], [[0.3, -0.3], [0, 0]], [[0.3, 0], [0, 0.3]]],
    ids=["no gaps", "equal", "opposite and unsure", "two cells", "crossed cells"],
)
def test_equal_sizes_are_rarely_split(truth):
    rng, split = np.random.default_rng(0), 0
    for _ in range(60):
        gaps = [gap_of(each) for each in tallies(rng, np.ravel(truth, "F"), own=0.05, repeats=6)]
        split += bool(beats(np.reshape(gaps, (-1, len(truth))).tolist()))
    assert split <= 5


def test_pairing_finds_a_difference_that_overlapping_intervals_hide():
    rng, paired, unpaired = np.random.default_rng(1), 0, 0
    for _ in range(20):
        gaps = [gap_of(each) for each in tallies(rng, [0.3, 0.39], people=1500, own=0)]
        paired += (0, 1) in beats([[gap] for gap in gaps])
        unpaired += (0, 1) in beats([[replace(gap, sketch=None)] for gap in gaps])
    assert paired >= 18
    assert unpaired <= 4


def test_many_comparisons_need_stronger_evidence():
    # Intervals that just fail to touch: enough for one comparison, and not for fifteen.
    best, worst, vague = Term(0.1, 0.02, None), Term(0.145, 0.02, None), Term(0.1, 1, None)
    assert beats([[best], [worst]]) == {(0, 1)}
    assert not beats([[best], [worst], *[[vague]] * 4])


def test_sketches_carry_the_luck_of_the_training_rows():
    """Reweighing moves a proxy's weight with the sample, which test rows do not show."""
    ratios = []
    for number in range(4):
        sample = Sample(simulated_proxy, 1500, number)
        records = untracked("custom", dataset=sample, handler="reweighing", repeats=7).records
        control, task = (Sketch.read(each.sketches["gap/selection_rate"]) for each in records)
        errors, freedom = combined_errors(task, (task - control).numbers)
        _, low, high = with_interval(records[1].metrics, "induced/selection_rate")
        ratios.append(2 * stats.t.ppf(0.975, freedom) * errors / (high - low))
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def test_one_repeat_gives_no_rank(run):
    rows = leaderboard(run(handler="mean,drop", repeats=1)).rows
    assert [(row["rank"], row["status"]) for row in rows] == [(None, "unranked")] * 2


def test_a_size_is_corrected_for_its_noise():
    error = 0.03
    reach = stats.t.ppf(0.975, 9) * error
    found = sizes([[Term(value, reach, None)] for value in (-0.05, 0.02)])
    assert found.estimates == pytest.approx([0.04, 0])


@pytest.mark.parametrize("case", NORMAL_CASES)
def test_pooled_sizes_are_split_only_where_they_differ(case):
    """Of 100 tests at 5%, more than 12 are false once in 700 tries."""
    rng = np.random.default_rng(0)
    splits = sum(normal_split(rng, *NORMAL_CASES[case]) for _ in range(100))
    assert splits > 60 if "power" in case else splits <= 12


def test_the_same_people_count_once_and_other_people_again():
    rng = np.random.default_rng(2)
    a, b = (gap_of(each) for each in tallies(rng, [0.3, 0.2], people=2000))

    def reach(times, people):
        low, high = sizes([[a] * times, [b] * times], people).intervals()
        return high[0] - low[0]

    assert reach(4, [0] * 4) == pytest.approx(reach(1, [0]), rel=0.25)
    assert reach(4, range(4)) == pytest.approx(reach(4, [0] * 4) / 2, rel=0.1)


def test_a_private_sketch_never_sums_fewer_than_fifty_people():
    rng = np.random.default_rng(0)
    (small,), (large,) = tallies(rng, [0], people=300), tallies(rng, [0], people=1000)
    assert sketches(small, {"gap": small.contrast("accuracy")}, private=True) == {}
    sketch = Sketch.read(sketches(large, {"gap": large.contrast("accuracy")}, private=True)["gap"])
    buckets = (len(sketch.numbers) - 1 - sketch.blocks) / 2
    assert len(set(large.row)) / buckets >= 50
