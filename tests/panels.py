"""Tables in which people have several rows, and the short way to load and run one."""

from dataclasses import replace

import numpy as np
import pandas as pd

import fairbench
from fairbench.datasets import DATASETS

ROLES = {"target": "y", "favorable": 1, "group": "g", "privileged": "a"}
QUIET = {"track": False, "jobs": 1, "progress": False}


def panel(people=200, visits=5, seed=0):
    """A fair table. Features and label follow the person, and the group is a coin toss."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), visits)
    traits = rng.normal(size=(people, 4))
    risk = 0.6 * traits[:, 0] + rng.normal(size=people)
    frame = pd.DataFrame(traits[who] + 0.1 * rng.normal(size=(len(who), 4)), columns=list("pqrs"))
    return frame.assign(
        ref=rng.choice(900_000, people, replace=False)[who] + 100_000,
        g=rng.choice(["a", "b"], people)[who],
        y=(risk[who] + 0.3 * rng.normal(size=len(who)) > 0).astype(int),
    )


def load(table, **options):
    return replace(DATASETS.get(table), **ROLES | options).load()


def run(table, classifier="logistic", **options):
    """The record of the table as it is."""
    options = ROLES | QUIET | {"repeats": 3} | options
    (record,) = fairbench.run("custom", dataset=table, classifier=classifier, **options).records
    return record
