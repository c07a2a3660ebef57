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
def unfair(table):
    """Women's scores are one lower, whatever their outcome."""

    def make(rows=1000, seed=0):
        frame = table(rows, seed)
        frame.loc[frame.sex == "f", "score"] -= 1
        return frame

    return make


@pytest.fixture
def audited():
    usual = {"target": "approved", "favorable": "yes", "group": "sex", "privileged": "m"}
    usual |= {"alternatives": False, "stress": False, "track": False, "jobs": 1, "progress": False}
    return lambda source, **options: audit(source, **usual | options)


@pytest.fixture
def hires():
    """A table from each group's numbers of hired and of all."""

    def make(**counts):
        rows = [(name, at < hired) for name, (hired, size) in counts.items() for at in range(size)]
        frame = pd.DataFrame(rows, columns=["race", "hired"])
        return frame.assign(hired=np.where(frame.hired, "yes", "no"))

    return make


@pytest.fixture
def decided():
    usual = {"group": "race", "decision": "hired", "selected": "yes", "track": False}
    return lambda source, **options: audit(source, **usual | options)
