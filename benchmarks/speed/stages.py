"""Three hot stages against the libraries that a researcher would otherwise call."""

import logging
import os
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from timing import cpu_seconds

from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import FitContext
from fairbench.core.data import Array, Column, Rows, Schema
from fairbench.core.draws import Draw
from fairbench.handlers import HANDLERS

DRAW = Draw(0, 0)
COLUMNS = 8


def _people(n: int) -> Rows:
    """Standardized columns with linear and curved relations. None has ties to end a search."""
    rng = np.random.default_rng(0)
    group = (rng.random(n) < 0.5).astype(int)
    traits = rng.normal(size=(n, 3)) + 0.5 * group[:, None]
    x = traits @ rng.normal(size=(3, COLUMNS))
    x[:, ::2] = np.abs(x[:, ::2])
    x += 0.5 * rng.normal(size=x.shape)
    y = (traits.sum(axis=1) + rng.normal(size=n) > 0.75).astype(int)
    columns = tuple(Column(f"x{at}") for at in range(COLUMNS))
    schema = Schema(columns, ("no", "yes"), (1,), ("unprivileged", "privileged"), (1,))
    return Rows((x - x.mean(axis=0)) / x.std(axis=0), y, group, np.arange(n), schema)


def _with_blanks(rows: Rows) -> Rows:
    """The default job's mask: 10% and 40% of the groups lose each value with chance one half."""
    rng = np.random.default_rng(1)
    hit = rng.random(len(rows)) < np.where(rows.privileged, 0.1, 0.4)
    hidden = hit[:, None] & (rng.random(rows.x.shape) < 0.5)
    return replace(rows, x=np.where(hidden, np.nan, rows.x))


def _time_handler(name: str, rows: Rows, **settings: Any) -> tuple[Array, float]:
    handler = replace(HANDLERS.get(name), **settings)
    handler.fit(rows.take(slice(1600)), DRAW)  # imports, like the baseline's, are not timed
    return cpu_seconds(lambda: handler.fit(rows, DRAW).train.x)


def knn(quick: bool = False) -> dict[str, Any]:
    from sklearn.impute import KNNImputer

    rows = _with_blanks(_people(3000 if quick else 30_000))
    theirs, baseline_seconds = cpu_seconds(lambda: KNNImputer(n_neighbors=1).fit_transform(rows.x))
    ours, seconds = _time_handler("knn", rows, standardize=False, knn_neighbors=1)
    same = np.isclose(ours, theirs, rtol=0, atol=1e-9)[np.isnan(rows.x)]
    return {
        "work": f"knn, 1 neighbor, {len(rows):,} rows",
        "baseline": "KNNImputer",
        "baseline_seconds": baseline_seconds,
        "seconds": seconds,
        "target": 30,
        "agreement": f"{same.sum():,} of {len(same):,} filled values are the same.",
        # KNNImputer expands the square, so rounding can swap two donors that all but tie.
        "agrees": bool(same.mean() >= 0.9999),
    }


def prejudice_remover(quick: bool = False) -> dict[str, Any]:
    import pickle

    import pandas as pd

    logging.disable(logging.WARNING)  # aif360 lists its optional libraries on import
    from aif360.algorithms.inprocessing import prejudice_remover as library
    from aif360.datasets import BinaryLabelDataset

    logging.disable(logging.NOTSET)
    from fairbench.classifiers.prejudice_remover.objective import Prejudice
    from fairbench.classifiers.prejudice_remover.solver import with_constant

    rows = _people(100 if quick else 600)
    frame = pd.DataFrame(rows.x).add_prefix("x").assign(group=rows.group, y=rows.y)
    data = BinaryLabelDataset(df=frame, label_names=["y"], protected_attribute_names=["group"])
    reference = library.PrejudiceRemover(eta=1.0)
    # aif360 starts whichever `python` comes first on the path.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with patch.dict(os.environ, PATH=path, PYTHONWARNINGS="ignore"):
        _, baseline_seconds = cpu_seconds(lambda: reference.fit(data).predict(data))
    saved = Path(reference.model_name)
    with patch.object(sys, "path", [str(Path(library.__file__).parent / "kamfadm-2012ecmlpkdd")]):
        theirs = pickle.loads(saved.read_bytes())
    saved.unlink()

    classifier, fits = CLASSIFIERS.get("prejudice_remover"), 20
    classifier.fit(rows, FitContext(DRAW))
    _, seconds = cpu_seconds(
        lambda: [classifier.fit(rows, FitContext(DRAW)).predict(rows) for _ in range(fits)]
    )
    x = with_constant(rows.x)
    weights = Prejudice(x, rows.y, rows.group, np.ones(len(rows)), 1.0).solve(1.0)
    ours = theirs.loss(weights, x, rows.y, rows.group)
    return {
        "work": f"prejudice_remover, {len(rows):,} rows",
        "baseline": "aif360",
        "baseline_seconds": baseline_seconds,
        "seconds": seconds / fits,
        "target": 100,
        "agreement": f"aif360's objective is {ours:.3f} for us and {theirs.f_loss_:.3f} for it.",
        "agrees": bool(ours <= theirs.f_loss_),
    }


def missforest(quick: bool = False) -> dict[str, Any]:
    """Both sides grow equally many trees. Time is linear in them, so fewer than usual will do."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    trees, rounds = 20, 2
    complete = _people(2000 if quick else 50_000)
    rows = _with_blanks(complete)
    reference = IterativeImputer(RandomForestRegressor(trees, random_state=0), max_iter=rounds)
    with warnings.catch_warnings(action="ignore"):  # that it used all its rounds
        theirs, baseline_seconds = cpu_seconds(lambda: reference.fit_transform(rows.x))
    ours, seconds = _time_handler(
        "missforest", rows, missforest_trees=trees, missforest_rounds=rounds
    )
    our_error, their_error = (
        np.sqrt(np.mean((x - complete.x)[np.isnan(rows.x)] ** 2)) for x in (ours, theirs)
    )
    return {
        "work": f"missforest, {len(rows):,} rows, {trees} trees, {rounds} rounds",
        "baseline": "IterativeImputer with random forests",
        "baseline_seconds": baseline_seconds,
        "seconds": seconds,
        "target": 5,
        "agreement": f"The imputation error (RMSE) is {our_error:.3f} against {their_error:.3f}.",
        "agrees": bool(our_error <= 1.05 * their_error),
    }
