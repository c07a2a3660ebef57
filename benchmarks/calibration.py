"""Do the 95% intervals hold the truth 95% of the time?

    python benchmarks/calibration.py --data-sets 400

Each simulated data set is a random sample of one population, and goes through the real pipeline
with naive Bayes. With `shift=0` the groups are alike, so every true gap is 0. Otherwise the true
value is the mean over many fresh training sets, each scored on fresh rows.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from fairbench.core.components import Dataset
from fairbench.core.data import Data
from fairbench.core.draws import Draw
from fairbench.datasets.synthetic import SyntheticCorrelated
from fairbench.engine.backends import work
from fairbench.engine.grid import expand
from fairbench.metrics.rates import Tally
from fairbench.studies.custom import Custom

RATES = ("accuracy", "selection_rate", "fpr")
HANDLERS = ("mean", "drop")
REPEATS = (10, 50)
POPULATION = 2_000_000
FRESH_TEST_ROWS = 10_000


@dataclass(frozen=True)
class Sample(Dataset):
    name = "sample"


@dataclass(frozen=True)
class World:
    rows: int
    minority: float
    shift: float

    def sample(self, count, rng):
        people = _population(self.minority, self.shift)
        return people.take(rng.choice(POPULATION, count, replace=False))


@cache
def _population(minority, shift):
    source = SyntheticCorrelated(delta_s=shift, privileged_share=1 - minority)
    return source.sample(POPULATION, np.random.default_rng(0))


@cache
def _tasks():
    """The control, then a task for each handler."""
    options = {"dataset": Sample(), "disparity": "missing", "handler": HANDLERS, "classifier": "nb"}
    tasks = expand(Custom(), options | {"consistency_neighbors": 0})
    return [tasks[0].study.control_for(tasks[0]), *tasks]


def contrasts(repeats):
    """Each handler's gaps and induced gaps, from the outcomes of some repeats."""
    control, *tallies = (Tally(task) for task in zip(*repeats, strict=True))
    for handler, tally in zip(HANDLERS, tallies, strict=True):
        for rate in RATES:
            yield (handler, "gap", rate), tally.contrast(rate)
            yield (handler, "induced", rate), tally.contrast(rate) - control.contrast(rate)


def truth(world, draws):
    if not world.shift:
        return defaultdict(float)
    rng = np.random.default_rng(1)
    training = round(0.8 * world.rows)
    is_test = np.arange(training + FRESH_TEST_ROWS) >= training
    values = defaultdict(list)
    for repeat in range(draws):
        data = Data(world.sample(len(is_test), rng), is_test=is_test)
        for name, contrast in contrasts([work(_tasks(), data, "", Draw(1, repeat))]):
            values[name].append(contrast.values[0])
    return {name: float(np.mean(each)) for name, each in values.items()}


def outcomes(world, seed, repeats):
    rng = np.random.default_rng([seed, world.rows, round(100 * world.minority)])
    data = Data(world.sample(world.rows, rng))
    design = replace(_tasks()[0].design, seed=seed, repeats=repeats)
    return [work(_tasks(), data, "", draw) for draw in design.draws()]


def intervals(world, seed, repeats=REPEATS):
    done = outcomes(world, seed, max(repeats))
    return {
        (count, *name): contrast.estimate().interval()
        for count in repeats
        for name, contrast in contrasts(done[:count])
    }


def calibrate(world, data_sets, *, repeats=REPEATS, truth_draws=2000, jobs=1):
    """For each number of repeats, handler, kind and rate: how often the interval misses."""
    true = truth(world, truth_draws)
    runs = Parallel(jobs)(delayed(intervals)(world, seed, repeats) for seed in range(data_sets))
    rows = []
    for key in runs[0]:
        low, high = np.array([run[key] for run in runs]).T
        value = true[key[1:]]
        rows.append(
            vars(world)
            | dict(zip(("repeats", "handler", "kind", "rate"), key, strict=True))
            | {
                "truth": value,
                "missed": float(((low > value) | (high < value)).mean()),
                "found": float((low > 0 if value > 0 else high < 0).mean()),
                "half_width": float((high - low).mean() / 2),
            }
        )
    return rows


def report(rows, power):
    import pandas as pd

    table = pd.DataFrame(rows).assign(effect=lambda each: each["shift"] != 0)
    setting = ["effect", "kind", "rows", "minority", "repeats", "handler"]
    by_setting = table.groupby(setting)["missed"].mean().groupby(setting[:2])
    missed = by_setting.agg(overall="mean", worst_setting="max")
    missed["worst_single_rate"] = table.groupby(setting[:2])["missed"].max()
    print("Share of intervals that miss the truth:")
    print(missed.round(4).to_string(), end="\n\n")
    print(table.nlargest(5, "missed").round(4).to_string(index=False), end="\n\n")
    print("Power, on 768 rows with 50 repeats:")
    print(pd.DataFrame(power).query("kind == 'induced'").round(4).to_string(index=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-sets", type=int, default=400)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--out", help="Write every setting's figures to this JSON file.")
    options = parser.parse_args()
    worlds = [World(*each) for each in product((500, 5000), (0.5, 0.15), (0.0, -3.0))]
    rows = [row for each in worlds for row in calibrate(each, options.data_sets, jobs=options.jobs)]
    power = calibrate(World(768, 0.5, -5.0), options.data_sets, repeats=(50,), jobs=options.jobs)
    if options.out:
        with open(options.out, "w") as out:
            json.dump({"coverage": rows, "power": power}, out)
    report(rows, power)


if __name__ == "__main__":
    main()
