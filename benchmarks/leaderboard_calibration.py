"""How often does a leaderboard give different ranks to methods that are equally good?

    python benchmarks/leaderboard_calibration.py --data-sets 200

Each simulated data set has two groups that are alike, and goes through `fairbench.run`. Symmetry
then fixes the truth: with equal missing rates every gap is 0; two hot decks that differ only in
their random draws have the same gap; and swapping the groups' rates only changes a gap's sign.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

import fairbench
from fairbench.core.components import Dataset
from fairbench.core.data import Data
from fairbench.datasets.synthetic import SyntheticCorrelated
from fairbench.handlers.simple import HotDeck
from fairbench.leaderboard import leaderboard

RATES = ("accuracy", "selection_rate", "fpr")


@dataclass(frozen=True)
class Sample(Dataset):
    name = "sample"
    number: int = 0
    rows: int = 1000

    def load(self):
        rng = np.random.default_rng(self.number)
        people = SyntheticCorrelated(delta_s=0.0).sample(20 * self.rows, rng)
        return Data(people.take(rng.choice(len(people), self.rows, replace=False)))


@dataclass(frozen=True)
class OtherDeck(HotDeck):
    name = "other_deck"

    def learn(self, train, draw):
        return super().learn(train, replace(draw, seed=draw.seed + 1))


def contests(number, rows):
    """Records to rank, by the name of the case."""

    def run(handler, privileged, unprivileged):
        return fairbench.run(
            "custom", dataset=Sample(number, rows), seed=number, disparity="missing",
            test_missing=True, rate_privileged=privileged, rate_unprivileged=unprivileged,
            handler=handler, classifier=["nb", "logistic"], consistency_neighbors=0,
            track=False, jobs=1, progress=False,
        ).records  # fmt: skip

    even = run(["drop", "mean", "hot_deck"], 0.4, 0.4)
    uneven = run(["hot_deck", OtherDeck()], 0.1, 0.6)
    swapped = run(["hot_deck"], 0.6, 0.1)
    return {
        "no gaps": even,
        "equal gaps": uneven,
        "opposite gaps": [*uneven, *swapped],
        "unequal gaps (power)": [
            *(each for each in uneven if each.params["handler"] != OtherDeck.name),
            *run(["hot_deck"], 0.1, 0.4),
        ],
    }


def splits(number, rows):
    """For each case and kind of table, whether it has more than one rank."""
    for case, paired in contests(number, rows).items():
        unpaired = [replace(record, sketches={}) for record in paired]
        for test, records in {"paired": paired, "unpaired": unpaired}.items():
            for classifiers in ("nb", "nb,logistic"):
                for rank in ("induced", "gap"):
                    for rate in RATES[:1] if "power" in case else RATES:
                        (table,) = leaderboard(
                            records, by="handler,rate_unprivileged", classifier=classifiers,
                            rank=rank, metric=rate,
                        ).tables  # fmt: skip
                        yield (case, rank, test, classifiers), table.told_apart > 0


def main():
    import pandas as pd

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-sets", type=int, default=200)
    parser.add_argument("--rows", type=int, default=1000)
    options = parser.parse_args()
    found = defaultdict(list)
    for number in range(options.data_sets):
        for key, is_split in splits(number, options.rows):
            found[key].append(is_split)
    print("Share of tables with more than one rank, in %:")
    shares = pd.Series({key: 100 * np.mean(each) for key, each in found.items()})
    print(shares.unstack([2, 3], sort=False).round(1).to_string())


if __name__ == "__main__":
    main()
