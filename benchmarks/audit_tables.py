"""Simulated tables for the audit's benchmarks."""

import numpy as np
import pandas as pd

ROLES = {"target": "outcome", "favorable": "good", "group": "group", "privileged": "a"}


def simulate(
    seed: int,
    rows: int,
    *,
    columns: int = 6,
    minority: float = 0.5,
    blanks: float = 0.0,
    proxy: bool = False,
    cause: str | None = None,
    strength: float = 0.0,
) -> pd.DataFrame:
    """Groups a and b are alike, but for a `cause` that acts on b and on the column `key`.

    Every fifth column is categorical. The first three are each blank with chance `blanks`.
    A `proxy` is a useless column that matches the group nine times in ten.
    """
    rng = np.random.default_rng(seed)
    in_b = rng.random(rows) < minority
    good = rng.random(rows) < 0.45 - strength * in_b * (cause == "base_rate")
    separation = np.tile([1.5, *(0.7 / np.sqrt(np.arange(1, columns)))], (rows, 1))
    separation[:, 0] *= 1 - strength * in_b * (cause == "feature")
    x = rng.normal(size=(rows, columns)) + separation * (good[:, None] - 0.5)
    x[:, :3][rng.random((rows, 3)) < blanks] = np.nan
    x[in_b & (rng.random(rows) < strength * (cause == "missing")), 0] = np.nan
    frame = pd.DataFrame(x.round(4), columns=["key", *(f"x{i}" for i in range(1, columns))])
    for name in frame.columns[4::5]:
        frame[name] = pd.cut(frame[name], [-99, -1, 0, 1, 99], labels=list("pqrs"))
    if proxy:
        frame["proxy"] = in_b ^ (rng.random(rows) < 0.1)
    return frame.assign(group=np.where(in_b, "b", "a"), outcome=np.where(good, "good", "bad"))
