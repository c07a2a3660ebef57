import sys

import numpy as np
import pandas as pd
import pytest

MY_METHODS = """
from sklearn.impute import SimpleImputer


class MyImputer(SimpleImputer):
    pass
"""


@pytest.fixture
def loans(store, tmp_path, monkeypatch):
    """The table of the manual's reader, in a folder with their files and a new store."""
    rng = np.random.default_rng(0)
    rows = 600
    table = pd.DataFrame({"age": rng.integers(18, 45, rows), "income": rng.normal(30, 8, rows)})
    table["sex"] = rng.choice(["male", "female"], rows)
    table["debt"] = rng.gamma(2, 4, rows)
    repays = table["income"] - table["debt"] + rng.normal(0, 5, rows) > 22
    table["approved"] = np.where(repays, "yes", "no")
    table.to_csv("loans.csv", index=False)
    hires = pd.DataFrame({"race": rng.choice(["A", "B"], 8000), "risk": rng.integers(1, 11, 8000)})
    hires["sex"] = rng.choice(["male", "female"], len(hires))
    hires["hired"] = np.where(hires["risk"] < 6, "yes", "no")
    hires["stayed"] = (rng.integers(1, 11, len(hires)) > hires["risk"]).astype(int)
    hires.to_csv("hires.csv", index=False)
    (tmp_path / "my_methods.py").write_text(MY_METHODS)
    monkeypatch.syspath_prepend(tmp_path)
    yield table
    sys.modules.pop("my_methods", None)
