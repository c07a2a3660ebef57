import numpy as np
import pytest
from optuna._hypervolume import compute_hypervolume

from fairbench.tuning.front import added_area, hypervolume, pareto


@pytest.mark.parametrize("seed", range(10))
def test_the_front_holds_exactly_the_undominated_points(seed):
    accuracy, gap = np.random.default_rng(seed).integers(8, size=(2, 25)) / 8
    points = list(zip(accuracy, gap, strict=True))
    undominated = {
        (a, g) for a, g in points if not any(b >= a and h <= g for b, h in set(points) - {(a, g)})
    }
    assert pareto(accuracy, gap) == [points.index(p) for p in sorted(undominated, reverse=True)]


@pytest.mark.parametrize("seed", range(10))
def test_areas_agree_with_optuna(seed):
    accuracy, gap, new_accuracy, new_gap = np.random.default_rng(seed).random((4, 12))

    def reference(accuracy, gap):
        inside = (accuracy > 0.2) & (gap < 0.7)
        return compute_hypervolume(np.c_[-accuracy, gap][inside], np.array([-0.2, 0.7]))

    area = reference(accuracy, gap)
    assert hypervolume(accuracy, gap, 0.2, 0.7) == pytest.approx(area)
    added = [
        reference(np.r_[accuracy, a], np.r_[gap, g]) - area
        for a, g in zip(new_accuracy, new_gap, strict=True)
    ]
    assert added_area(accuracy, gap, 0.2, 0.7, new_accuracy, new_gap) == pytest.approx(added)
