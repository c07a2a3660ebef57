"""Simulated tables of any shape, with correlated, skewed columns and uneven categories."""

import numpy as np
import pandas as pd

ROLES = {"target": "outcome", "favorable": "good", "group": "group", "privileged": "a"}
_TRAITS = 5
_LEVELS = (3, 8, 2, 20, 5, 50)


def table(rows: int, numbers: int, categories: int, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    privileged = rng.random(rows) < 0.65
    traits = rng.normal(size=(rows, _TRAITS)) + 0.3 * privileged[:, None]
    width = numbers + categories
    x = traits @ rng.normal(size=(_TRAITS, width)) / np.sqrt(_TRAITS)
    x += 0.7 * rng.normal(size=(rows, width))
    x[:, :numbers:3] = np.exp(x[:, :numbers:3] / 2)
    frame = pd.DataFrame(x.round(3)).add_prefix("x")
    for at, name in enumerate(frame.columns[numbers:]):
        levels = _LEVELS[at % len(_LEVELS)]
        codes = (frame[name].rank(pct=True) ** 2 * levels).astype(int).clip(upper=levels - 1)
        frame[name] = "kind " + codes.astype(str)
    merit = traits[:, :3].sum(axis=1) + traits[:, 3] * traits[:, 4] / 2 + rng.normal(size=rows)
    roles = {"group": np.where(privileged, "a", "b"), "outcome": np.where(merit > 1, "good", "bad")}
    return pd.concat([frame, pd.DataFrame(roles)], axis=1)
