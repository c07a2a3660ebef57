"""Audit a fitted model: whom does it harm, why, and what would help?"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fairbench.audit import audit


def applicants(rows=6000):
    """Men and women repay equally often, but half of the women's incomes were never recorded."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sex": rng.choice(["female", "male"], rows)})
    table["income"] = rng.normal(30, 8, rows)
    table["debt"] = rng.gamma(2, 4, rows)
    table["repaid"] = table["income"] - table["debt"] + rng.normal(0, 5, rows) > 26
    table.loc[(table["sex"] == "female") & (rng.random(rows) < 0.5), "income"] = np.nan
    return table


if __name__ == "__main__":
    table = applicants()
    old, new = table[:2000], table[2000:]
    model = make_pipeline(SimpleImputer(), LogisticRegression())
    model.fit(old[["income", "debt"]], old["repaid"])

    result = audit(new, classifier=model, group="sex", target="repaid", favorable=True)
    print(result)
    Path("report.html").write_text(result.html(), encoding="utf-8")
