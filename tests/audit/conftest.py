import numpy as np
import pandas as pd
import pytest

from fairbench.audit import audit


@pytest.fixture
def table():
    """Two alike groups. `score` is the strongest column."""

    def make(rows=2000, seed=0):
        rng = np.random.default_rng(seed)
        good = rng.random(rows) < 0.5
        return pd.DataFrame(
            {
                "score": (rng.normal(size=rows) + 2 * good).round(3),
                "debt": (rng.normal(size=rows) - 0.6 * good).round(3),
                "town": rng.choice(["Bern", "Zürich"], rows),
                "sex": rng.choice(["m", "f"], rows),
                "approved": np.where(good, "yes", "no"),
            }
        )

    return make


@pytest.fixture
def audited():
    usual = {"target": "approved", "favorable": "yes", "group": "sex", "privileged": "m"}
    usual |= {"stress": False, "track": False, "jobs": 1, "progress": False}
    return lambda source, **options: audit(source, **usual | options)
