"""The compiled search behind `Donors`, for large tables.

Donors lie in blocks, column by column, so that distances are computed with vector instructions.
A search goes through three kinds of block, and ends as soon as nothing nearer can exist:

1. A random stretch of all donors. In discrete data it holds exact matches, and so picks one of
   the many tied donors at random.
2. Donors whose pattern of missing values is rare, one after another.
3. A k-d tree for each common pattern. Within one, all donors share the same columns with the
   row, so a box gives a lower bound on their distances.
"""

from typing import NamedTuple

import numpy as np

from fairbench.core.compiled import compiled
from fairbench.core.data import Array

_BLOCK = 64
_RANDOM_BLOCKS = 32
_FEWEST_IN_TREE = 2 * _BLOCK


class _Layout(NamedTuple):
    values: Array  # (blocks, columns, _BLOCK): all donors, then the rare patterns, then leaves
    donors: Array  # (blocks, _BLOCK); -1 pads a block
    rare_start: int
    rare_end: int
    roots: Array
    low: Array  # (nodes, columns); NaN in the columns that the tree's pattern lacks
    high: Array
    links: Array  # (nodes, 2): two children, or -1 and a block


class NeighborIndex:
    def __init__(self, x: Array, caps: Array) -> None:
        self._x, self._caps = x, caps
        packed = np.ascontiguousarray(np.packbits(np.isnan(x), axis=1))
        _, pattern, counts = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True, return_counts=True
        )
        rare = counts[pattern] < _FEWEST_IN_TREE
        self._blocks = [*_in_blocks(np.arange(len(x)))]
        rare_start = len(self._blocks)
        self._blocks.extend(_in_blocks(np.flatnonzero(rare)))
        rare_end = len(self._blocks)
        self._nodes: list[tuple[Array, Array, tuple[int, int]]] = []
        common = np.flatnonzero(~rare)
        common = common[np.argsort(pattern[common], kind="stable")]
        patterns = np.split(common, np.flatnonzero(np.diff(pattern[common])) + 1)
        roots = [self._grow(rows) for rows in sorted(patterns, key=len, reverse=True) if len(rows)]
        donors = np.array(self._blocks)
        values = np.vstack([x, np.full(x.shape[1], np.nan)])[donors]
        self._layout = _Layout(
            np.ascontiguousarray(values.transpose(0, 2, 1)),
            donors,
            rare_start,
            rare_end,
            np.array(roots, np.intp),
            np.array([node[0] for node in self._nodes]).reshape(-1, x.shape[1]),
            np.array([node[1] for node in self._nodes]).reshape(-1, x.shape[1]),
            np.array([node[2] for node in self._nodes], np.intp).reshape(-1, 2),
        )

    def _grow(self, rows: Array) -> int:
        if len(rows) <= _BLOCK:
            self._blocks.extend(_in_blocks(rows))
            x = self._x[rows]
            self._nodes.append((x.min(axis=0), x.max(axis=0), (-1, len(self._blocks) - 1)))
        else:
            sample = self._x[rows[:: len(rows) // 32]]
            spread = np.minimum((sample - sample[::-1]) ** 2, self._caps).sum(axis=0)
            column = np.fmax(spread, -1).argmax()
            half = -(-len(rows) // (2 * _BLOCK)) * _BLOCK  # whole blocks, so that leaves are full
            rows = rows[np.argpartition(self._x[rows, column], half)]
            links = self._grow(rows[:half]), self._grow(rows[half:])
            first, second = (self._nodes[link] for link in links)
            box = np.minimum(first[0], second[0]), np.maximum(first[1], second[1])
            self._nodes.append((*box, links))
        return len(self._nodes) - 1

    def nearest(self, x: Array, k: int, luck: Array) -> Array:
        found = np.full((np.isnan(x).sum(), k), -1)
        distances = np.full(found.shape, np.inf)
        _search(np.ascontiguousarray(x), luck, self._caps, self._layout, found, distances)
        return found


def _in_blocks(rows: Array) -> Array:
    return np.concatenate([rows, np.full(-len(rows) % _BLOCK, -1)]).reshape(-1, _BLOCK)


@compiled(error_model="numpy")
def _search(
    x: Array, luck: Array, caps: Array, layout: _Layout, found: Array, distances: Array
) -> None:
    values, donors, rare_start, rare_end, roots, low, high, links = layout
    width, last = x.shape[1], found.shape[1] - 1
    slots = values.shape[2]  # a constant would be unrolled, and then not vectorized
    sums, shared = np.empty(_BLOCK), np.empty(_BLOCK)
    has, lacks = np.empty(width, np.intp), np.empty(width, np.intp)
    stack, bounds = np.empty(128, np.intp), np.empty(128)
    n_random, n_rare = min(_RANDOM_BLOCKS, rare_start), rare_end - rare_start
    first_cell = 0
    for row in range(len(x)):
        n_has = n_lacks = 0
        for column in range(width):
            if np.isnan(x[row, column]):
                lacks[n_lacks] = column
                n_lacks += 1
            else:
                has[n_has] = column
                n_has += 1
        start = int(luck[row] * rare_start * _BLOCK)
        step, tree, depth, n_shared = 0, -1, 0, 0
        limit = np.inf  # a donor that is no nearer than this is of no use
        changed = False
        while n_has:
            if changed:
                changed, limit = False, 0.0
                for at in range(n_lacks):
                    if tree < 0 or not np.isnan(low[roots[tree], lacks[at]]):
                        limit = max(limit, distances[first_cell + at, last])

            # Choose the next block.
            if step < n_random + n_rare:
                if limit == 0:
                    break
                if step < n_random:
                    block = (start // _BLOCK + step) % rare_start
                else:
                    block = rare_start + (start + step) % n_rare
                step += 1
            elif depth == 0:
                tree += 1
                if tree == len(roots):
                    break
                n_shared = 0
                for at in range(n_has):
                    n_shared += not np.isnan(low[roots[tree], has[at]])
                stack[0], bounds[0], depth, changed = roots[tree], 0.0, min(n_shared, 1), True
                continue
            else:
                depth -= 1
                node = stack[depth]
                if bounds[depth] >= limit:
                    continue
                if links[node, 0] >= 0:
                    for side in range(2):
                        child, bound = links[node, side], 0.0
                        for at in range(n_has):
                            column = has[at]
                            below = low[child, column] - x[row, column]
                            above = x[row, column] - high[child, column]
                            gap = (below if below > 0 else 0.0) + (above if above > 0 else 0.0)
                            bound += min(gap * gap, caps[column])
                        stack[depth], bounds[depth] = child, bound / n_shared
                        depth += 1
                    if bounds[depth - 1] > bounds[depth - 2]:  # the nearer child goes first
                        stack[depth - 1], stack[depth - 2] = stack[depth - 2], stack[depth - 1]
                        bounds[depth - 1], bounds[depth - 2] = bounds[depth - 2], bounds[depth - 1]
                    continue
                block = links[node, 1]

            # Measure its donors.
            for slot in range(slots):
                sums[slot] = shared[slot] = 0.0
            for at in range(n_has):
                column = has[at]
                ours, cap = x[row, column], caps[column]
                for slot in range(slots):
                    square = (values[block, column, slot] - ours) ** 2
                    square = cap if square > cap else square
                    sums[slot] += square if square >= 0 else 0.0
                    shared[slot] += 1.0 if square >= 0 else 0.0
            nearer = 0
            for slot in range(slots):
                nearer += sums[slot] < limit * shared[slot]
            if not nearer:
                continue

            # Keep those that are among the nearest for some missing column.
            for turn in range(_BLOCK):
                slot = (start + turn) % _BLOCK
                if not sums[slot] < limit * shared[slot]:
                    continue
                distance, donor = sums[slot] / shared[slot], donors[block, slot]
                for at in range(n_lacks):
                    cell = first_cell + at
                    if distance >= distances[cell, last] or np.isnan(
                        values[block, lacks[at], slot]
                    ):
                        continue
                    known = False  # the random stretch's donors come up again
                    for rank in range(last):
                        known |= found[cell, rank] == donor
                    if known:
                        continue
                    rank = last
                    while rank and distances[cell, rank - 1] > distance:
                        distances[cell, rank] = distances[cell, rank - 1]
                        found[cell, rank] = found[cell, rank - 1]
                        rank -= 1
                    distances[cell, rank], found[cell, rank] = distance, donor
                    changed = True
        first_cell += n_lacks
