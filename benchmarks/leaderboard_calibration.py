"""How often does a leaderboard tell apart methods that are equally good?

    FAIRBENCH_DATA=data python benchmarks/leaderboard_calibration.py [--samples 100]

Symmetry fixes the truth. On samples of real tables, which go through `fairbench.run`: two hot decks
that differ in their random draws; models on the even and on the odd rows, which differ by the luck
of their training rows alone; and, with groups by coin toss, a steady and a noisy method whose gaps
are all zero. Normal draws then cover the cases that are hardest for a test on sizes.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from calibration import Sample, adult, heart, proxy
from scipy import stats

import fairbench
from fairbench.core.components import Handled, Handler, Stage
from fairbench.handlers.simple import HotDeck
from fairbench.leaderboard import leaderboard
from fairbench.leaderboard.measures import Reading, Term
from fairbench.leaderboard.paired import Scores
from fairbench.metrics.sketch import Sketch

METRICS = ("accuracy", "selection_rate", "fpr")
PEOPLE = 1500
REPEATS = 5


@dataclass(frozen=True)
class OtherDeck(HotDeck):
    name = "other_deck"

    def learn(self, train, draw):
        return super().learn(train, replace(draw, seed=draw.seed + 1))


@dataclass(frozen=True)
class EvenRows(Handler):
    name = "even_rows"
    stage = Stage.PREPARE
    remainder = 0

    def fit(self, train, draw):
        return Handled(train.take(train.row % 2 == self.remainder))


@dataclass(frozen=True)
class OddRows(EvenRows):
    name = "odd_rows"
    remainder = 1


@cache
def coin_toss():
    """Heart, with groups that are alike in every way. The proxy is the last column."""
    rows = proxy()
    return replace(
        rows, x=rows.x[:, :-1], schema=replace(rows.schema, columns=rows.schema.columns[:-1])
    )


def run(population, number, **options):
    records = fairbench.run(
        "custom", dataset=Sample(population, PEOPLE, number), seed=number, repeats=REPEATS,
        classifier="logistic", consistency_neighbors=0, track=False, jobs=1, progress=False,
        **options,
    ).records  # fmt: skip
    named = {"dataset": population.__name__}
    return [replace(record, params={**record.params, **named}) for record in records]


def contests(number):
    """For each case, the records and what they may be ranked by."""
    hidden = {"disparity": "missing", "test_missing": True, "mechanism": ["mcar", "mnar"]}
    decks = [HotDeck(), OtherDeck()]
    halves = [f"{__name__}:{each.__name__}" for each in (EvenRows, OddRows)]
    return {
        "other draws": (
            [
                record
                for table in (heart, adult)
                for record in run(table, number, handler=decks, rate_unprivileged=0.6, **hidden)
            ],
            ("induced", "gap"),
        ),
        "other training rows": (
            [record for table in (heart, adult) for record in run(table, number, handler=halves)],
            ("gap",),
        ),
        "no gaps": (
            run(
                coin_toss, number, handler=["mean", "hot_deck"], rate_privileged=0.6,
                rate_unprivileged=0.6, **hidden,
            ),
            ("induced", "gap"),
        ),
    }  # fmt: skip


def splits(cases):
    """For each case and table, whether its two methods were told apart, or one was barred."""
    for case, (records, kinds) in cases.items():
        asked = [(kind, metric) for kind in kinds for metric in METRICS]
        for kind, metric in [*asked, ("gap", "equalized_odds"), ("highest", "auc")]:
            if case == "no gaps" and metric == "auc":  # there the methods differ in accuracy
                continue
            rivals = [r for r in records if kind == "induced" or not r.is_control]
            board = leaderboard(rivals, rank=kind, metric=metric)
            for scope, tables in {"one table": board.tables, "pooled": board.summaries}.items():
                for table in tables:
                    assert len(table.entries) == 2, table.apart
                    key = case, "auc" if metric == "auc" else kind, scope
                    yield (*key, "split"), table.told_apart > 0
                    if case != "no gaps":
                        yield (*key, "barred"), any(entry.barred for entry in table.entries)


# Two methods' true gaps in each cell, their standard errors, and the correlation of their errors.
NORMAL_CASES = {
    "zero, one method noisy": ([0] * 20, [0] * 20, (1, 0.05), 0),
    "small and equal, one method noisy": ([1] * 20, [1] * 20, (1, 0.05), 0),
    "large and equal": ([8] * 20, [8] * 20, (1, 1), 0.5),
    "large in a few cells, or small in all": ([10] * 2 + [0] * 18, [1] * 20, (1, 1), 0.5),
    "opposite signs, shared noise": ([1] * 20, [-1] * 20, (1, 1), 0.99),
    "the same, one cell": ([1], [-1], (1, 1), 0.99),
    "the same, four cells": ([1, 0.5, 2, 1], [-1, -0.5, -2, -1], (1, 1), 0.99),
    "unequal, 4 against 3 (power)": ([4] * 20, [3] * 20, (1, 1), 0.5),
}


def normal_split(rng, first, second, errors, correlation, repeats=10):
    """Four cells make a table, and share half of their noise. Each repeat has fresh rows."""
    tables = np.arange(len(first)) // 4
    both = [[1, correlation], [correlation, 1]]
    own, shared = rng.multivariate_normal([0, 0], both, (2, len(first), repeats))
    noise = (own + shared[tables]).transpose(2, 0, 1) * np.sqrt(repeats / 2)
    values = np.array([first, second])[:, :, None] + noise * np.reshape(errors, (2, 1, 1))

    def reading(each):
        blocks = (each - each.mean()) / np.sqrt(repeats * (repeats - 1))
        sketch = Sketch("rows", repeats, 0, 0, np.concatenate([[0], blocks, np.zeros(16)]))
        term = Term(each.mean(), stats.t.ppf(0.975, repeats - 1) * np.hypot.reduce(blocks), sketch)
        return Reading(*sorted([term, -term], key=lambda term: -term.value), repeats)

    weights = np.full(len(first), 1 / len(first))
    scores = Scores([list(map(reading, method)) for method in values], weights, tables)
    better, worse = np.argsort(scores.estimates)[:, None]
    return scores.p_values(worse, better)[0] < 0.05


def report(samples):
    found = defaultdict(list)
    for cases in samples:
        for key, happened in splits(cases):
            found[key].append(happened)
    print("Tables in which equal methods were told apart, or one was barred from the lead, in %:")
    shares = pd.Series({key: 100 * np.mean(each) for key, each in found.items()})
    print(shares.unstack([3, 2], sort=False).round(1).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--samples", type=int, default=100, help="of each real table")
    parser.add_argument("--draws", type=int, default=2000, help="for each normal case")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    for name, case in NORMAL_CASES.items():
        share = np.mean([normal_split(rng, *case) for _ in range(options.draws)])
        print(f"{100 * share:5.1f}%  {name}", flush=True)
    if options.samples:
        report(map(contests, range(options.samples)))


if __name__ == "__main__":
    main()
