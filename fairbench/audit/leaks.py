"""Columns that give the outcome away, alone or together, as facts recorded after it do."""

import shlex

import numpy as np

from fairbench.audit.table import AuditedTable
from fairbench.audit.training_data import folds_of, labelled_sample
from fairbench.audit.words import joined
from fairbench.core.data import Array, Column
from fairbench.datasets.reading.association import GIVES_AWAY, tells_apart

_MOST_ROWS = 10_000
_FEWEST_OF_EACH_LABEL = 30
_TOO_GOOD = 0.9  # balanced accuracy; few outcomes of people can be foreseen so well
_STILL_TOO_GOOD = 0.8  # once a leak is found, others are likely
_MOST_ROUNDS = 25
_LEAST_EXPECTED = 30


def leak_warnings(table: AuditedTable) -> list[str]:
    if not (table.features and table.outcome):
        return []
    rows = labelled_sample(table.cases, _MOST_ROWS)
    if table.cases.person is not None:  # or a person's other rows would give their label away
        rows = rows[np.unique(table.cases.person[rows], return_index=True)[1]]
    columns, x, good = table.features.columns, table.features.x[rows], table.cases.label[rows] == 1
    if good.all() or not good.any():
        return []
    alone = [at for at, c in enumerate(columns) if tells_apart(x[:, at], c, good) >= GIVES_AWAY]
    alone += [at for at in range(len(columns)) if at not in alone and _blank_tells(x[:, at], good)]
    together, accuracy = _jointly(x, columns, good, alone)
    if not (alone or together):
        return []
    first, second = (
        joined([columns[at].name for at in each], most=4) for each in (alone, together)
    )
    said = [f"{first} {'each ' if alone[1:] else ''}gives it away."] if alone else []
    if together:
        lead = "Without those, a few rules still get" if alone else "a few rules get"
        said.append(f"{lead} {accuracy:.0%} of each outcome right, through {second}.")
    ignore = shlex.quote(", ".join(columns[at].name for at in (*alone, *together)))
    return [
        f"The table may leak {table.outcome.column}: {' '.join(said)} Leave out all that is not "
        f"known when the decision is made, starting with --ignore {ignore}, or name the features."
    ]


def _blank_tells(values: Array, good: Array) -> bool:
    """Whether a column is filled in for one outcome only, or all but."""
    filled = good[~np.isnan(values)]
    for share, seen in ((good.mean(), filled.sum()), (1 - good.mean(), (~filled).sum())):
        expected = share * len(filled)
        if expected >= _LEAST_EXPECTED and seen <= expected / 5:
            return True
    return False


def _jointly(
    x: Array, columns: tuple[Column, ...], good: Array, known: list[int]
) -> tuple[list[int], float]:
    """The columns that a small tree must lose to stop being too good, and how good it was."""
    from sklearn.tree import DecisionTreeClassifier

    held = folds_of(None, len(good), 0) < 2
    if np.bincount(2 * held + good, minlength=4).min() < _FEWEST_OF_EACH_LABEL:
        return [], 0
    x = x.copy()
    for at in np.flatnonzero([column.categorical for column in columns]):
        cell = np.nan_to_num(x[:, at] + 1).astype(np.intp)  # categories go in the order of rates
        hits, rows = (np.bincount(cell, w) for w in (good & ~held, ~held))
        x[:, at] = ((hits + good.mean()) / (rows + 1))[cell]
    x = x.clip(-1e30, 1e30)  # the tree takes single precision
    left = [at for at in range(len(columns)) if at not in known]
    found: list[int] = []
    first = 0.0
    while left and len(found) < _MOST_ROUNDS:
        tree = DecisionTreeClassifier(max_depth=4, class_weight="balanced", random_state=0)
        right = tree.fit(x[~held][:, left], good[~held]).predict(x[held][:, left]) == good[held]
        accuracy = (right[good[held]].mean() + right[~good[held]].mean()) / 2
        if accuracy < (_STILL_TOO_GOOD if found else _TOO_GOOD):
            break
        first = first or accuracy
        found.append(left.pop(int(tree.feature_importances_.argmax())))
    return found, first
