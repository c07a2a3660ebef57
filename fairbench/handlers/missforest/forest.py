"""A compiled random forest that predicts one column of a mixed table from the others.

It is Breiman's forest (a bootstrap sample a tree, random candidates a split, trees grown until
five rows remain) on at most 256 bins a column, so that a node is sorted in linear time. A node
takes 7 bytes however many classes there are, where scikit-learn's takes 64 and 8 more a class.
"""

import math

import numpy as np

from fairbench.core.compiled import compiled
from fairbench.core.data import Array

_BINS = 256
_SMALLEST_SPLIT = 6
_COUNTING_SORT_FROM = 32
_PRIOR_ROWS = 5
_MOST_KINDS_RANKED_BY = 50


class Forest:
    def __init__(
        self, x: Array, categorical: Array, column: int, trees: int, rng: np.random.Generator
    ) -> None:
        # A row adds `amount` to the total of its `kind`. Squared error and Gini impurity are then
        # one criterion: a number has one kind, and a class adds 1 to its own.
        target = x[:, column]
        self._classes: Array | None = None
        self._center, self._spread = target.mean(), target.std() or 1.0
        kind, amount = np.zeros(len(x), np.int32), (target - self._center) / self._spread
        if categorical[column]:
            self._classes, position = np.unique(target, return_inverse=True)
            kind = position.astype(np.int32)
            amount = np.full(len(x), 1.0 if len(self._classes) > 1 else 0.0)  # a lone class is 0
        self._others = [at for at in range(x.shape[1]) if at != column]
        self._ranks = {
            at: _rank_categories(x[:, at].astype(np.intp), kind, amount)
            for at in self._others
            if categorical[at]
        }
        self._edges = [_edges(self._ordered(x, at)) for at in self._others]
        bins = self._bins(x)
        candidates = math.ceil(max(len(bins) ** 0.5, len(bins) / 3))
        self._trees = []
        for _ in range(trees):
            copies = np.bincount(rng.integers(len(x), size=len(x)), minlength=len(x))
            rows = np.flatnonzero(copies)
            nodes = tuple(np.empty(2 * len(rows), dtype) for dtype in (np.int16, np.uint8, "f4"))
            used = _grow(
                bins.take(rows, axis=1), kind[rows], amount[rows] * copies[rows], copies[rows],
                int(kind.max()) + 1, candidates, rng.integers(2**31), *nodes,
            )  # fmt: skip
            self._trees.append([part[:used].copy() for part in nodes])

    def predict(self, x: Array) -> Array:
        """The trees' mean, or their majority class."""
        bins = np.ascontiguousarray(self._bins(x).T)
        leaves = np.empty((len(self._trees), len(x)), np.float32)
        for tree, answers in zip(self._trees, leaves, strict=True):
            _descend(bins, *tree, answers)
        if self._classes is None:
            return leaves.mean(axis=0, dtype=float) * self._spread + self._center
        winners = [np.bincount(votes).argmax() for votes in leaves.T.astype(np.intp)]
        return self._classes[winners]

    def _ordered(self, x: Array, column: int) -> Array:
        if (ranks := self._ranks.get(column)) is None:
            return x[:, column]
        return ranks[np.minimum(x[:, column].astype(np.intp), len(ranks) - 1)]

    def _bins(self, x: Array) -> Array:
        bins = np.empty((len(self._others), len(x)), np.uint8)
        for at, (column, edges) in enumerate(zip(self._others, self._edges, strict=True)):
            bins[at] = np.searchsorted(edges, self._ordered(x, column))
        return bins


def _edges(values: Array) -> Array:
    distinct = np.unique(values)
    if len(distinct) <= _BINS:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.unique(np.sort(values)[np.arange(1, _BINS) * len(values) // _BINS])


def _rank_categories(codes: Array, kind: Array, amount: Array) -> Array:
    """A number for each category, so that those with like targets lie together.

    It is the first principal component of their shrunken mean targets. The last entry, which is
    the overall mean's, serves for unseen categories.
    """
    by_frequency = np.argsort(np.argsort(-np.bincount(kind), kind="stable"))
    kind = np.minimum(by_frequency[kind], _MOST_KINDS_RANKED_BY)  # rare classes count as one
    kinds, levels = kind.max() + 1, codes.max() + 2
    totals = np.bincount(codes * kinds + kind, amount, levels * kinds).reshape(levels, kinds)
    counts = np.bincount(codes, minlength=levels)[:, None]
    effects = (totals - counts * totals.sum(axis=0) / len(codes)) / (counts + _PRIOR_ROWS)
    return effects @ np.linalg.svd(effects * np.sqrt(counts), full_matrices=False)[2][0]


@compiled(error_model="numpy")
def _grow(
    bins: Array, kind: Array, amount: Array, copies: Array, kinds: int, candidates: int, seed: int,
    feature: Array, cut: Array, link: Array,
) -> int:  # fmt: skip
    """Fill the node arrays. `link` is the first of two children, or a leaf's answer."""
    np.random.seed(seed)  # numba's own generator
    width, size = bins.shape
    rows, features = np.arange(size), np.arange(width)
    trial, best_order = np.empty(size, np.intp), np.empty(size, np.intp)
    keys, starts = np.empty(size, np.intp), np.empty(_BINS + 1, np.intp)
    total, left = np.zeros(kinds), np.zeros(kinds)
    stack = np.empty((size + 1, 3), np.intp)
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, size
    depth = used = 1
    while depth:
        depth -= 1
        node, first, n = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        count, squares, own_squares, top = 0, 0.0, 0.0, kind[rows[first]]
        for at in range(n):
            row = rows[first + at]
            count += copies[row]
            own_squares += amount[row] ** 2 / copies[row]
            squares += amount[row] * (2 * total[kind[row]] + amount[row])
            total[kind[row]] += amount[row]
            if total[kind[row]] > total[top]:
                top = kind[row]
        best, n_left, tried = -1.0, 0, 0
        mixed = own_squares - squares / count > 1e-9
        for drawn in range(width):
            if tried == candidates or not mixed or count < _SMALLEST_SPLIT:
                break
            pick = drawn + int(np.random.random() * (width - drawn))
            column = features[pick]
            features[pick], features[drawn] = features[drawn], column
            low, high = _BINS, 0
            for at in range(n):
                keys[at] = key = bins[column, rows[first + at]]
                low, high = min(low, key), max(high, key)
            if low == high:
                continue
            tried += 1

            if n >= _COUNTING_SORT_FROM:
                for key in range(low, high + 2):
                    starts[key] = 0
                for at in range(n):
                    starts[keys[at] + 1] += 1
                for key in range(low, high):
                    starts[key + 1] += starts[key]
                for at in range(n):
                    trial[starts[keys[at]]] = rows[first + at]
                    starts[keys[at]] += 1
            else:
                for at in range(n):
                    keys[at] = keys[at] * _COUNTING_SORT_FROM + at  # so that no two are equal
                for at in range(n):
                    place = 0
                    for other in range(n):
                        place += keys[other] < keys[at]
                    trial[place] = rows[first + at]

            left_count, left_squares, right_squares, improved = 0, 0.0, squares, False
            for at in range(n - 1):
                row = trial[at]
                added, so_far = amount[row], left[kind[row]]
                left_squares += added * (2 * so_far + added)
                right_squares -= added * (2 * (total[kind[row]] - so_far) - added)
                left[kind[row]] = so_far + added
                left_count += copies[row]
                below, above = bins[column, row], bins[column, trial[at + 1]]
                if below != above:
                    gain = left_squares / left_count + right_squares / (count - left_count)
                    if gain > best:
                        best, n_left, improved = gain, at + 1, True
                        feature[node], cut[node] = column, (np.intp(below) + above) // 2
            for at in range(min(n, kinds)):
                left[at if kinds < n else kind[trial[at]]] = 0
            if improved:
                for at in range(n):
                    best_order[at] = trial[at]

        if n_left:
            link[node] = used
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = used, first, n_left
            depth += 1
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = used + 1, first + n_left, n - n_left
            depth += 1
            used += 2
            for at in range(n):
                rows[first + at] = best_order[at]
        else:
            feature[node] = -1
            link[node] = top if kinds > 1 else total[0] / count
        for at in range(min(n, kinds)):
            total[at if kinds < n else kind[rows[first + at]]] = 0
    return used


@compiled()
def _descend(bins: Array, feature: Array, cut: Array, link: Array, answers: Array) -> None:
    for row in range(len(bins)):
        node = 0
        while feature[node] >= 0:
            node = int(link[node]) + (bins[row, feature[node]] > cut[node])
        answers[row] = link[node]
