"""One task's errors on training and test rows, and its effective model complexity."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairbench.classifiers.per_group import GroupModels
from fairbench.classifiers.random_features import RandomFeatures
from fairbench.core.data import Array, Rows, Schema
from fairbench.core.naming import metric_names
from fairbench.core.results import Measures, Predictions
from fairbench.core.study import Fitted
from fairbench.core.task import Task
from fairbench.metrics.measure import rates_of
from fairbench.metrics.rates import SIDES

EVERYONE = ""
_SMALLEST_SHARE = 1 / 16
_LOGGED = ("accuracy", "selection_rate", "fpr", "fnr", "size")


def group_prefixes(schema: Schema) -> list[str]:
    """What each group's metrics start with."""
    if len(schema.groups) > 2:
        return [f"group/{name}/" for name in metric_names(schema.groups)]
    return [f"{SIDES[group in schema.privileged]}/" for group in range(2)]


def _with_errors(rates: Mapping[str, float]) -> dict[str, float]:
    errors = {
        name.removesuffix("accuracy") + "error": 1 - value
        for name, value in rates.items()
        if name.rpartition("/")[2] == "accuracy"
    }
    return {**rates, **errors}


def probe_training(fitted: Fitted, emc_sizes: int) -> dict[str, float]:
    """Rates against the labels as they were trained on, and errors of fits to fewer rows."""
    rows, by_model = _rows_learned_from(fitted)
    rates = {
        f"train/{name}": value
        for name, value in rates_of(fitted.model, rows).items()
        if name.rpartition("/")[2] in _LOGGED and not name.startswith("worst_gap")
    }
    found = _with_errors(rates) | {"train/size": float(len(rows))}
    if not emc_sizes:
        return found
    most = min(map(len, by_model.values()))
    for step, share in enumerate(np.geomspace(1, _SMALLEST_SHARE, emc_sizes + 1)):
        size = min(max(round(share * most), 2), most)
        fewer = rows.take(np.concatenate([index[:size] for index in by_model.values()]))
        model = fitted.refit(fewer, f"{size} rows") if step else fitted.model
        wrong = (model.predict(fewer).label != fewer.y).reshape(len(by_model), size)
        found[f"refit/{step}/size"] = size
        for prefix, error in zip(by_model, wrong.mean(axis=1), strict=True):
            found[f"refit/{step}/{prefix}error"] = float(error)
    return found


def _rows_learned_from(fitted: Fitted) -> tuple[Rows, dict[str, Array]]:
    """Those rows, and each model's positions among them in random order."""
    model, classifier = fitted.model, fitted.task.classifier
    rows, members = fitted.handled.train, {EVERYONE: np.arange(len(fitted.handled.train))}
    if isinstance(model, GroupModels):
        rows, prefixes = model.train, group_prefixes(rows.schema)
        members = {prefixes[group]: np.flatnonzero(rows.group == group) for group in model.models}
    if isinstance(classifier, RandomFeatures):
        members = {
            prefix: index[classifier.rows_used(len(index), fitted.draw)]
            for prefix, index in members.items()
        }
    rng = fitted.draw.rng("fewer rows")
    used = np.concatenate([rng.permutation(index) for index in members.values()])
    positions = np.split(np.arange(len(used)), len(members))
    return rows.take(used), dict(zip(members, positions, strict=True))


def _effective_size(each: Predictions) -> float:
    """Kish's effective number of people."""
    person = np.arange(len(each.row)) if each.person is None else each.person
    totals = np.bincount(person, each.case_weight)
    return float(totals.sum() ** 2 / (totals**2).sum())


def errors(repeats: Sequence[Predictions]) -> Measures:
    """Test errors with their standard errors, and errors in the learning curves."""
    found = Measures()
    schema = repeats[0].schema
    parts = {EVERYONE: list(range(len(schema.groups))), "privileged/": list(schema.privileged)}
    parts["unprivileged/"] = [each for each in parts[EVERYONE] if each not in schema.privileged]
    parts |= {prefix: [group] for group, prefix in enumerate(group_prefixes(schema))}
    for prefix, groups in parts.items():
        own = [each.take(np.isin(each.group, groups)) for each in repeats]
        if not (own := [each for each in own if len(each.row)]):
            found.undefined[f"{prefix}error"] = "the group has no test rows"
            continue
        rates = np.array([np.average(e.y_pred != e.y_true, weights=e.case_weight) for e in own])
        size = np.mean([_effective_size(each) for each in own])
        # Repeats reuse people, so they earn no credit against one test set's sampling error.
        smoothed = (rates.mean() * size + 2) / (size + 4)
        between = rates.var(ddof=1) / len(rates) if len(rates) > 1 else 0
        found.metrics[f"{prefix}error"] = float(rates.mean())
        found.metrics[f"{prefix}error_se"] = float(
            max(smoothed * (1 - smoothed) / size, between) ** 0.5
        )
    if repeats[0].history:
        epochs = pd.concat(pd.DataFrame(list(each.history)) for each in repeats).groupby(level=0)
        found.details["history"] = [
            _with_errors(epoch.dropna().to_dict()) for _, epoch in epochs.mean().iterrows()
        ]
    return found


def effective_complexity(task: Task, repeats: Sequence[Predictions], tolerance: float) -> Measures:
    """5.19 and 5.20: the most rows tried whose mean training error is under `tolerance`.

    The true value is at least `emc_low` and under `emc_high`. `emc` needs both ends.
    """
    found = Measures()
    means = pd.DataFrame([dict(each.metrics) for each in repeats]).mean()
    steps = [name.removesuffix("size") for name in means.index if _is_refit_size(name)]
    sizes = [float(means[f"{step}size"]) for step in steps]  # largest first
    for prefix in group_prefixes(repeats[0].schema) if task.design.per_group else [EVERYONE]:
        if f"{steps[0]}{prefix}error" not in means:
            found.undefined[f"{prefix}emc"] = "the group has no training rows"
            continue
        fits = [means[f"{step}{prefix}error"] < tolerance for step in steps]
        if not any(fits):
            found.metrics[f"{prefix}emc_high"] = sizes[-1]
            found.undefined[f"{prefix}emc"] = (
                f"not reached: even {sizes[-1]:.0f} rows are not fitted"
            )
            continue
        most = fits.index(True)
        found.metrics[f"{prefix}emc_low"] = sizes[most]
        if most:
            found.metrics |= {f"{prefix}emc": sizes[most], f"{prefix}emc_high": sizes[most - 1]}
        else:
            found.undefined[f"{prefix}emc"] = f"all {sizes[0]:.0f} rows are fitted, so it is more"
    return found


def _is_refit_size(name: str) -> bool:
    return name.startswith("refit/") and name.endswith("/size")
