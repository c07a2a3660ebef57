"""How often the audit reports something in fair data, and names a planted cause first.

    python benchmarks/audit_calibration.py [--audits 100] [--only fair|planted]

Stress tests are off: they never change an observed finding's presence or place.
"""

import argparse
from itertools import count
from typing import Any

import pandas as pd
from audit_tables import ROLES, simulate
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from fairbench.audit import Finding, audit

WORTH = 0.05
FAIR = [
    {"rows": 500, "minority": 0.15},
    {"rows": 5000, "minority": 0.5},
    {"rows": 5000, "minority": 0.15},
    {"rows": 1000, "minority": 0.3, "blanks": 0.1},
    {"rows": 2000, "minority": 0.5, "proxy": True},
]
PLANTED = [
    {"cause": "missing", "minority": 0.5},
    {"cause": "feature", "minority": 0.5},
    {"cause": "feature", "minority": 0.3},
    {"cause": "base_rate", "minority": 0.5},
]


def true_gap(frame: pd.DataFrame) -> float:
    """The gap in balanced accuracy of mean imputation and logistic regression, in plain code."""
    x = pd.get_dummies(frame.drop(columns=["group", "outcome"]), dtype=float)
    x, good = x.fillna(x.mean()), frame["outcome"] == "good"
    answers = LogisticRegression().fit(x[:50_000], good[:50_000]).predict(x)
    a, b = (frame["group"] == name for name in "ab")
    return balanced_accuracy_score(good[a], answers[a]) - balanced_accuracy_score(
        good[b], answers[b]
    )


def strength_of(setting: dict[str, Any]) -> float:
    """The strength at which the cause opens a gap of `WORTH`, found on 500,000 rows."""
    if setting["cause"] == "base_rate":
        return WORTH
    return brentq(
        lambda s: true_gap(simulate(0, 500_000, strength=s, **setting)) - WORTH, 0.1, 0.7, xtol=2e-3
    )


def observed(frame: pd.DataFrame) -> list[Finding]:
    return audit(frame, **ROLES, stress=False, track=False, jobs=1, progress=False).observed


def names_it(finding: Finding, cause: str) -> bool:
    column = () if cause == "base_rate" else ("key",)
    return (finding.cause, finding.columns[:1], finding.harmed) == (cause, column, "group = b")


def show(title: object, hits: list[bool]) -> None:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    share = sum(hits) / len(hits)
    print(f"{title}: {sum(hits)} of {len(hits)}, {share:.1%} ({low:.1%} to {high:.1%})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=100, help="for each setting")
    parser.add_argument("--only", choices=["fair", "planted"])
    arguments = parser.parse_args()
    audits = range(arguments.audits)
    if arguments.only != "planted":
        seeds, alarms = count(1), []
        for setting in FAIR:
            alarms += [bool(observed(simulate(next(seeds), **setting))) for _ in audits]
            show(f"any observed finding, {setting}", alarms[-len(audits) :])
        show("any observed finding, all fair data", alarms)
    if arguments.only != "fair":
        seeds = count(1_000_000)
        for setting in PLANTED:
            strength = strength_of(setting)
            tables = (simulate(next(seeds), 5000, strength=strength, **setting) for _ in audits)
            firsts = [next(iter(observed(table)), None) for table in tables]
            named = [each for each in firsts if each and names_it(each, setting["cause"])]
            show(f"named first, {setting}, strength {strength:.3f}", [f in named for f in firsts])
            show("  of those, the interval holds 5 points", [f.low < WORTH < f.high for f in named])


if __name__ == "__main__":
    main()
