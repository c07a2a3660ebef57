"""How often the audit reports what is not there, names a planted cause first, and gates wrongly.

    python benchmarks/audit_calibration.py [--audits 200] [--only fair|causes|planted|gate]

No alternative is tried. Trials add only a `repair` finding, behind a gap that is already reported.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from audit_tables import ROLES, shifted, simulate, with_many_groups
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from fairbench.audit import Audit, Finding, audit

WORTH = 0.05
MANY = {"group": "race,sex", "privileged": None}
SCORES = {"decision": "key", "selected": ">0"}


def many_groups(seed: int) -> pd.DataFrame:
    return with_many_groups(simulate(seed, 2000), seed)


def weighted(seed: int) -> pd.DataFrame:
    weight = np.random.default_rng([seed, 1]).lognormal(size=1000)
    return simulate(seed, 1000, minority=0.3).assign(w=weight)


Setting = tuple[Callable[[int], pd.DataFrame], dict[str, Any]]
FAIR: dict[str, Setting] = {
    "500 rows, 15% minority": (partial(simulate, rows=500, minority=0.15), {}),
    "5,000 rows": (partial(simulate, rows=5000), {}),
    "10% blanks": (partial(simulate, rows=1000, minority=0.3, blanks=0.1), {}),
    "a proxy": (partial(simulate, rows=2000, proxy=True), {}),
    "noise, blank for 40% of a group": (partial(simulate, rows=2000, blank_noise=0.4), {}),
    "200 people with five rows each": (partial(simulate, rows=200, visits=5), {}),
    "many groups": (many_groups, MANY),
    "many groups, existing scores": (many_groups, MANY | SCORES),
    "weights, existing scores": (weighted, SCORES | {"weight": "w"}),
}
# These have true gaps, which neither a weak column nor a blank causes.
UNEQUAL = {"cause": "base_rate", "base_rate": 0.9, "strength": 0.25, "minority": 0.3}
NO_CAUSE = {
    "unequal base rates": partial(simulate, rows=5000, **UNEQUAL),
    "the same, and blank noise": partial(simulate, rows=5000, blank_noise=0.4, **UNEQUAL),
    "lower values": partial(shifted, rows=5000, shift=1, spread=1),
    "lower and closer values": partial(shifted, rows=5000, shift=1, spread=0.5),
}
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


def audited(frame: pd.DataFrame, **options: Any) -> Audit:
    return audit(frame, **ROLES | options, alternatives=False, track=False)


def names_it(findings: list[Finding], cause: str) -> bool:
    column = () if cause == "base_rate" else ("key",)
    firsts = [(each.cause, each.columns[:1], each.harmed) for each in findings[:1]]
    return firsts == [(cause, column, "group = b")]


def gate(seed: int, sizes: list[int], ratio: float) -> str:
    """The first group is selected at 60%, and all the others at `ratio` times that."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    hired = np.random.default_rng(seed).random(len(group)) < np.where(group, 0.6 * ratio, 0.6)
    result = audit(
        pd.DataFrame({"group": group, "hired": hired}), group="group", decision="hired",
        selected=True, require="impact_ratio>=0.8", track=False,
    )  # fmt: skip
    return result.gate["verdict"]


def show(title: object, hits: list[bool]) -> list[bool]:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    share = sum(hits) / len(hits)
    print(f"{title}: {sum(hits)} of {len(hits)}, {share:.1%} ({low:.1%} to {high:.1%})", flush=True)
    return hits


def fair(audits: range, seeds: count) -> None:
    hits = []
    for title, (make, options) in FAIR.items():
        results = (audited(make(next(seeds)), **options) for _ in audits)
        hits += show(f"any finding, {title}", [bool(each.observed) for each in results])
    show("any finding, all fair tables", hits)


def causes(audits: range, seeds: count) -> None:
    hits = []
    for title, make in NO_CAUSE.items():
        named = ({each.cause for each in audited(make(next(seeds))).observed} for _ in audits)
        hits += show(f"a false cause, {title}", [bool(n - {"model", "base_rate"}) for n in named])
    show("a false cause, all", hits)


def planted(audits: range, seeds: count) -> None:
    hits = []
    for setting in PLANTED:
        strength = strength_of(setting)
        tables = (simulate(next(seeds), 5000, strength=strength, **setting) for _ in audits)
        named = [names_it(audited(table).observed, setting["cause"]) for table in tables]
        hits += show(f"named first, {setting}, strength {strength:.3f}", named)
    show("named first, all", hits)


def gates(audits: range, seeds: count) -> None:
    for sizes in ([300, 300], [2000, *[3, 10, 30, 100, 300] * 4]):
        verdicts = [gate(next(seeds), sizes, 0.8) for _ in audits]
        show(f"fails at a true 0.8, {len(sizes)} groups", [each == "fails" for each in verdicts])
    for sizes in ([20, 20], [1000, 1000]):
        verdicts = [gate(next(seeds), sizes, 0.799) for _ in audits]
        show(f"holds at a true 0.799, {sizes}", [each == "holds" for each in verdicts])


PARTS = {"fair": fair, "causes": causes, "planted": planted, "gate": gates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200, help="for each setting")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--seed", type=int, default=0, help="each seed draws other tables")
    arguments = parser.parse_args()
    for at, (name, part) in enumerate(PARTS.items()):
        if arguments.only in (None, name):
            part(range(arguments.audits), count(10**7 * arguments.seed + 10**6 * at + 1))


if __name__ == "__main__":
    main()
