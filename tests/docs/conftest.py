import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

MY_METHODS = """
from sklearn.impute import SimpleImputer


class MyImputer(SimpleImputer):
    pass
"""


def write_scans(folder, rng):
    folder.mkdir()
    labels = pd.DataFrame({"file": [f"{number}.png" for number in range(60)]})
    labels["finding"] = rng.choice(["clear", "shadow"], len(labels))
    labels["site"] = rng.choice(["A", "B"], len(labels))
    labels.to_csv(folder / "labels.csv", index=False)
    for name in labels["file"]:
        Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(folder / name)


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
    table["customer"] = table.groupby("sex").cumcount().floordiv(2).astype(str) + table["sex"]
    table.to_csv("loans.csv", index=False)
    hires = pd.DataFrame({"race": rng.choice(["A", "B"], 8000), "risk": rng.integers(1, 11, 8000)})
    hires["sex"] = rng.choice(["male", "female"], len(hires))
    hires["hired"] = np.where(hires["risk"] < 6, "yes", "no")
    hires["stayed"] = (rng.integers(1, 11, len(hires)) > hires["risk"]).astype(int)
    hires.to_csv("hires.csv", index=False)
    write_scans(tmp_path / "scans", rng)
    (tmp_path / "my_methods.py").write_text(MY_METHODS)
    monkeypatch.syspath_prepend(tmp_path)
    yield table
    sys.modules.pop("my_methods", None)
