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
    blank_noise: float = 0.0,
    visits: int = 1,
    base_rate: float = 0.45,
    cause: str | None = None,
    strength: float = 0.0,
) -> pd.DataFrame:
    """Groups a and b are alike, but for a `cause` that acts on b and on the column `key`.

    Every fifth column is categorical. The first three are each blank with chance `blanks`.
    A `proxy` is a useless column that matches the group nine times in ten, and `blank_noise` is
    the share of b that lacks a column of pure noise. With `visits`, each of the `rows` people has
    that many rows, which differ by a little noise.
    """
    rng = np.random.default_rng(seed)
    in_b = rng.random(rows) < minority
    good = rng.random(rows) < base_rate - strength * in_b * (cause == "base_rate")
    separation = np.tile([1.5, *(0.7 / np.sqrt(np.arange(1, columns)))], (rows, 1))
    separation[:, 0] *= 1 - strength * in_b * (cause == "feature")
    x = rng.normal(size=(rows, columns)) + separation * (good[:, None] - 0.5)
    if visits > 1:
        x, in_b, good = (np.repeat(each, visits, axis=0) for each in (x, in_b, good))
        x, rows = x + 0.2 * rng.normal(size=x.shape), rows * visits
    x[:, :3][rng.random((rows, 3)) < blanks] = np.nan
    x[in_b & (rng.random(rows) < strength * (cause == "missing")), 0] = np.nan
    frame = pd.DataFrame(x.round(4), columns=["key", *(f"x{i}" for i in range(1, columns))])
    for name in frame.columns[4::5]:
        frame[name] = pd.cut(frame[name], [-99, -1, 0, 1, 99], labels=list("pqrs"))
    if proxy:
        frame["proxy"] = in_b ^ (rng.random(rows) < 0.1)
    if blank_noise:
        frame["noise"] = np.where(in_b & (rng.random(rows) < blank_noise), np.nan, rng.random(rows))
    if visits > 1:
        frame["ref"] = np.arange(rows) // visits
    return _labelled(frame, in_b, good)


def _labelled(frame: pd.DataFrame, in_b: np.ndarray, good: np.ndarray) -> pd.DataFrame:
    return frame.assign(group=np.where(in_b, "b", "a"), outcome=np.where(good, "good", "bad"))


def shifted(seed: int, rows: int, *, shift: float, spread: float) -> pd.DataFrame:
    """Each value means the same in both groups, but those of b in `key` are lower or closer."""
    rng = np.random.default_rng(seed)
    in_b, x = rng.random(rows) < 0.3, rng.normal(size=(rows, 3))
    x[in_b, 0] = spread * x[in_b, 0] - shift
    good = rng.logistic(size=rows) < 1.5 + x @ [1.5, 0.5, 0.3]
    return _labelled(pd.DataFrame(x.round(4), columns=["key", "x1", "x2"]), in_b, good)


def with_many_groups(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Eight values of `race`, each half as common as the last, and `sex`; both by lot."""
    rng, shares = np.random.default_rng([seed, 1]), 0.5 ** np.arange(8)
    race = rng.choice(list("ABCDEFGH"), len(frame), p=shares / shares.sum())
    return frame.drop(columns="group").assign(race=race, sex=rng.choice(["f", "m"], len(frame)))
