"""Small tables for the tests of handlers and classifiers."""

from dataclasses import replace

import numpy as np

from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import FitContext
from fairbench.core.data import Column, Rows, Schema
from fairbench.core.draws import Draw
from fairbench.handlers import HANDLERS

DRAW = Draw(0, 0)


def rows_of(x, y=None, group=None, levels=None, first_row=0):
    """Rows from arrays. `levels` maps a column's position to its number of categories."""
    x = np.array(x, float)
    y = np.arange(len(x)) % 2 if y is None else np.asarray(y, int)
    group = np.arange(len(x)) // 2 % 2 if group is None else np.asarray(group, int)
    levels = levels or {}
    columns = tuple(
        Column(f"x{at}", tuple(f"c{i}" for i in range(levels[at])) if at in levels else None)
        for at in range(x.shape[1])
    )
    classes = tuple(f"y{i}" for i in range(max(y.max() + 1, 2)))
    groups = tuple(f"g{i}" for i in range(max(group.max() + 1, 2)))
    schema = Schema(columns, classes, (1,), groups, (1,))
    return Rows(x, y, group, first_row + np.arange(len(x)), schema)


def people(n=300, seed=0, mixed=True, classes=2, groups=2):
    """Five related columns on unlike scales, the last two categorical if `mixed`.

    Group 1 has higher values, and so the higher base rate.
    """
    rng = np.random.default_rng(seed)
    group = rng.integers(groups, size=n)
    trait = rng.normal(size=n) + (group == 1) - 0.5
    x = trait[:, None] + 0.5 * rng.normal(size=(n, 5))
    y = np.digitize(trait + 0.4 * rng.normal(size=n), [0] if classes == 2 else [-0.5, 0.5])
    x[:, :3] = x[:, :3] * [1, 10, 100] + [0, 50, -20]
    if mixed:
        x[:, 3] = np.array([2, 0, 1])[np.digitize(x[:, 3], [-0.5, 0.5])]
        x[:, 4] = x[:, 4] > 0
    return rows_of(x, y, group, {3: 4, 4: 2} if mixed else None, first_row=seed * n)


def hide(rows, share=0.2, seed=0):
    hidden = np.random.default_rng([seed, 1]).random(rows.x.shape) < share
    return replace(rows, x=np.where(hidden, np.nan, rows.x))


def with_cells(rows, where, value):
    x = rows.x.copy()
    x[where] = value
    return replace(rows, x=x)


def fitted(classifier, train, draw=DRAW):
    return classifier.fit(
        train if classifier.uses_group else train.without_groups(), FitContext(draw)
    )


def fit_classifier(name, train, **settings):
    return fitted(replace(CLASSIFIERS.get(name), **settings), train)


def fit_handler(name, train, **settings):
    return replace(HANDLERS.get(name), **settings).fit(train, DRAW)
