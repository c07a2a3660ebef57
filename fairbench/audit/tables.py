"""The report's tables, as plain values that JSON and the page share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairbench.audit.profile import Comparison, Profile
from fairbench.audit.study import RATES
from fairbench.audit.trials import Outcome
from fairbench.core.data import Rows
from fairbench.metrics.intervals import Estimate
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.metrics.rates import SIDES


def data_tables(rows: Rows, profile: Profile) -> dict[str, Any]:
    sizes = np.bincount(rows.group[rows.people()[0]], minlength=len(rows.schema.groups))
    weight = np.ones(len(rows)) if rows.case_weight is None else rows.case_weight
    totals = np.bincount(rows.group, weight)
    shares = {"base_rate": rows.favorable, "incomplete": np.isnan(rows.x).any(axis=1)}
    by_group = {name: np.bincount(rows.group, weight * of) / totals for name, of in shares.items()}
    return {
        "groups": [
            {
                "name": name,
                "privileged": index in rows.schema.privileged,
                "size": int(sizes[index]),
                **{share: float(values[index]) for share, values in by_group.items()},
            }
            for index, name in enumerate(rows.schema.groups)
        ],
        "missing": list(map(_comparison, profile.missing)),
        "predictive_power": list(map(_comparison, profile.power)),
        "proxies": [{"column": name, "accuracy": value} for name, value in profile.proxies.items()],
    }


def pipeline_tables(audited: Outcome, tried: Sequence[Outcome], rows: Rows) -> dict[str, Any]:
    changes = {
        (index, rate): change
        for index, outcome in enumerate(tried)
        for rate in RATES
        if outcome.usable
        and audited.usable
        and (change := outcome.estimates.get(f"induced/{rate}"))
    }
    passes = dict(zip(changes, holm([each.p for each in changes.values()]) < ALPHA, strict=True))
    trials = [
        {
            "kind": outcome.trial.kind,
            "title": outcome.trial.title,
            "remedy": outcome.trial.remedy,
            "uses_group": outcome.record.uses_group,
            "problem": outcome.record.reason or outcome.record.flags.get("collapsed"),
            "balanced_accuracy": _number(outcome.rate("balanced_accuracy")),
            "induced": {
                rate: _estimate(changes[index, rate], passes[index, rate])
                for rate in RATES
                if (index, rate) in changes
            },
        }
        for index, outcome in enumerate(tried)
    ]
    found = audited.estimates
    return {
        "balanced_accuracy": _number(audited.rate("balanced_accuracy")),
        "rates": {
            rate: {
                **{side: _number(audited.rate(f"{side}/{rate}")) for side in SIDES},
                "gap": _estimate(gap) if (gap := found.get(f"gap/{rate}")) else None,
            }
            for rate in RATES
        },
        "gaps_by_group": {
            name: gaps
            for index, name in enumerate(rows.schema.groups)
            if (gaps := {r: _estimate(g) for r in RATES if (g := found.get(f"group/{index}/{r}"))})
        },
        "choices": [each for each in trials if each["kind"] in ("repair", "training")],
        "stress_tests": [each for each in trials if each["kind"] not in ("repair", "training")],
    }


def _number(value: float) -> float | None:
    return value if np.isfinite(value) else None


def _estimate(gap: Estimate, stands_out: bool | None = None) -> dict[str, Any]:
    low, high = gap.interval()
    marked = {} if stands_out is None else {"stands_out": bool(stands_out)}
    return {"value": gap.value, "low": low, "high": high, **marked}


def _comparison(each: Comparison) -> dict[str, Any]:
    rates = {"privileged": each.privileged, "unprivileged": each.unprivileged}
    return {"column": each.column, **rates, "gap": _estimate(each.gap, each.stands_out)}
