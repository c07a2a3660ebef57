"""Individual fairness: do people who look alike get the same answer?"""

import numpy as np

from fairbench.core.data import Array, Rows
from fairbench.core.encoding import Encoder

# Beyond this many people a sample stands for all, which keeps the cost linear in rows.
MOST_ANCHORS = 1000


def comparable(rows: Rows) -> Array:
    """Features on one scale; a missing value counts as an average one."""
    if rows.is_images:
        return rows.x.reshape(len(rows), -1).astype(np.float32)
    return np.nan_to_num(Encoder(rows.x, rows.schema.columns).encode(rows.x), copy=False)


class Neighborhoods:
    """Each person's nearest neighbours, the person included."""

    def __init__(self, features: Array, size: int, rng: np.random.Generator) -> None:
        from sklearn.neighbors import NearestNeighbors

        self.anchors = np.sort(rng.permutation(len(features))[:MOST_ANCHORS])
        search = NearestNeighbors(n_neighbors=min(size, len(features)), algorithm="brute")
        self.members = search.fit(features).kneighbors(
            features[self.anchors], return_distance=False
        )

    def consistency(self, selected: Array, weight: Array | None = None) -> float:
        around = selected[self.members].mean(axis=1)
        weight = None if weight is None else weight[self.anchors]
        return float(1 - np.average(np.abs(selected[self.anchors] - around), weights=weight))
