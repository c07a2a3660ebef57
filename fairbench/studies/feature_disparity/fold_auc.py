"""Cross-validated AUC from counts, with a variance that allows for the training rows too.

A table holds counts by fold, label and level, so the cost does not grow with the rows.
"""

from collections.abc import Callable

import numpy as np

from fairbench.core.data import Array

# From training counts (…, label, level) to a score for each level (…, level).
Scorer = Callable[[Array], Array]


def count_table(
    fold: Array, label: Array, level: Array, levels: int, weight: Array | None = None
) -> Array:
    folds = int(fold.max()) + 1
    cells = (fold * 2 + label) * levels + level
    return np.bincount(cells, weight, folds * 2 * levels).reshape(folds, 2, levels)


def effective_weights(label: Array, person: Array | None, weight: Array | None) -> Array | None:
    """Case weights, scaled so that no label's sum exceeds Kish's effective number of its people.

    Counts made of them can stand in a variance as if they were independent rows.
    """
    if person is None and weight is None:
        return None
    person = np.arange(len(label)) if person is None else person
    weight = np.ones(len(label)) if weight is None else weight
    totals = [np.bincount(person[label == each], weight[label == each]) for each in set(label)]
    return weight * min(total.sum() / (total**2).sum() for total in totals)


def placements(table: Array) -> tuple[Array, Array]:
    """Each fold's AUC if a higher level is a higher score, and each label's sum of squares.

    A row's placement is the share of the other label's rows that it is rightly ordered with.
    """
    shares = table / table.sum(axis=-1, keepdims=True)
    below = shares.cumsum(axis=-1) - shares / 2
    right = np.stack([1 - below[..., 1, :], below[..., 0, :]], axis=-2)
    areas = (shares * right)[..., 1, :].sum(axis=-1)
    return areas, (table * (right - areas[..., None, None]) ** 2).sum(axis=-1)


def delong_variance(areas: Array, squares: Array, sizes: Array) -> float:
    """The variance of the folds' mean AUC. `squares` and `sizes` are by fold and label."""
    squares = (squares + sizes * (areas[:, None] - areas.mean()) ** 2).sum(axis=0)
    people = sizes.sum(axis=0)
    # One more misplaced row of each label, or a small perfect sample would seem certain.
    return float(((squares + 0.25) / (people * np.maximum(people - 1, 1))).sum())


def cross_validated_auc(
    table: Array,
    scorer: Scorer,
    kept: Array,
    rng: np.random.Generator,
    thinned: Array | None = None,
) -> tuple[float, float]:
    """The AUC and its variance, when each model trains on the share `kept` of each label.

    Where counts are not rows, `thinned` holds that share of the table.
    """
    folds = len(table)
    others = 1 - np.eye(folds, dtype=np.intp)
    # By test fold, then by training fold.
    parts = others[:, :, None, None] * (table if thinned is None else thinned)
    if thinned is None and (kept < 1).any():
        parts = rng.binomial(parts, kept[:, None])
    train = parts.sum(axis=1)

    def ordered(test: Array, counts: Array) -> Array:
        order = np.argsort(scorer(counts), axis=-1, kind="stable")
        return np.take_along_axis(test, order[..., None, :], axis=-1)

    areas, squares = placements(ordered(table, train))
    from_test_rows = delong_variance(areas, squares, table.sum(axis=-1))
    # A jackknife over training folds. With a weak feature it is about as large as the first part,
    # but it shoots far past that where one fold flips the model's direction, so it is bounded.
    without, _ = placements(ordered(table[:, None], train[:, None] - parts))
    from_training_rows = min(float(folds * without.mean(axis=0).var()), 2 * from_test_rows)
    return float(areas.mean()), from_test_rows + from_training_rows
