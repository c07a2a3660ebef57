import numpy as np
import pytest

from fairbench.metrics.pareto import pareto_front


@pytest.mark.parametrize("seed", range(10))
def test_the_front_holds_exactly_the_undominated_points(seed):
    accuracy, gap = np.random.default_rng(seed).integers(8, size=(2, 25)) / 8
    points = list(zip(accuracy, gap, strict=True))
    undominated = {
        (a, g) for a, g in points if not any(b >= a and h <= g for b, h in set(points) - {(a, g)})
    }
    assert pareto_front(accuracy, gap) == [
        points.index(p) for p in sorted(undominated, reverse=True)
    ]
