"""A sampler that picks the setting expected to add most area to the front.

Optuna's own Gaussian-process sampler needs torch, which work on tables never imports.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState
from scipy.special import ndtr
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from fairbench.core.data import Array
from fairbench.tuning.front import added_area, pareto
from fairbench.tuning.space import Dimension

_FEWEST = 4  # feasible trials that a model needs
_MOST = 150  # trials that a model is fitted on, since its cost is cubic in them
_CANDIDATES = 1000
_FUTURES = 128
_MARGIN = 0.1  # of each objective's range, beyond the worst trial


class FrontSampler(optuna.samplers.RandomSampler):
    """Models accuracy and the signed gap, which is smooth where the absolute one has a crease.

    It samples at random while it knows too little, or finds nothing new among its candidates.
    """

    def __init__(self, space: Mapping[str, Dimension], seed: int) -> None:
        super().__init__(seed)
        self._space = space
        self._generator = np.random.default_rng(seed)
        self._kernels: dict[str, tuple[int, Any]] = {}

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Any:
        return next((each.distributions for each in study.get_trials(deepcopy=False)), {})

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: Any
    ) -> dict[str, Any]:
        asked = [each for each in study.get_trials(deepcopy=False) if each.number < trial.number]
        told = [each for each in asked if each.state == TrialState.COMPLETE]
        feasible = [each for each in told if each.constraints["flawed"] == 0]
        if len(feasible) < _FEWEST:
            return {}
        accuracy, gap = np.array([each.values for each in feasible]).T
        front = pareto(accuracy, gap)
        candidates = self._candidates(self._positions(feasible)[front], self._positions(asked))
        if not len(candidates):
            return {}
        pending = self._positions([each for each in asked if each.state == TrialState.RUNNING])
        known = sorted({*front, *range(max(len(feasible) - _MOST, 0), len(feasible))})
        seen = self._positions(feasible)[known]
        signed = np.array([each.user_attrs["signed_gap"] for each in feasible])
        (hoped_accuracy, accuracies), (hoped_gap, gaps) = (
            self._futures(name, seen, values[known], pending, candidates)
            for name, values in (("accuracy", accuracy), ("gap", signed))
        )
        gain = added_area(
            np.r_[accuracy, hoped_accuracy],
            np.r_[gap, np.abs(hoped_gap)],
            accuracy.min() - _MARGIN * np.ptp(accuracy) - 1e-9,
            gap.max() + _MARGIN * np.ptp(gap) + 1e-9,
            accuracies,
            np.abs(gaps),
        ).mean(axis=0)
        if len(feasible) < len(told):
            gain *= self._chance_of_feasible(told[-_MOST:], candidates)
        best = candidates[gain.argmax()]
        return {
            name: float(at) if each.is_range else int(at)
            for (name, each), at in zip(self._space.items(), best, strict=True)
        }

    def _positions(self, trials: Sequence[FrozenTrial]) -> Array:
        rows = [[each.params[name] for name in self._space] for each in trials]
        return self._centered(np.array(rows, float).reshape(-1, len(self._space)))

    def _centered(self, positions: Array) -> Array:
        columns = zip(self._space.values(), positions.T, strict=True)
        return np.column_stack([each.centered(column) for each, column in columns])

    def _candidates(self, front: Array, tried: Array) -> Array:
        """Half from anywhere and half from near the front, without those tried already."""
        rng, shape = self._generator, (_CANDIDATES, len(self._space))
        anywhere = rng.random(shape)
        near = front[rng.integers(len(front), size=_CANDIDATES)]
        steps = rng.normal(size=shape) * rng.choice([0.03, 0.1, 0.3], (_CANDIDATES, 1))
        for at, each in enumerate(self._space.values()):
            if each.is_range:
                near[:, at] = (near[:, at] + steps[:, at]).clip(0, 1)
            else:
                anywhere[:, at] = rng.integers(len(each.choices), size=_CANDIDATES)
                near[::3, at] = anywhere[::3, at]
        drawn = self._centered(np.where(rng.random((_CANDIDATES, 1)) < 0.5, near, anywhere))
        new = {tuple(row) for row in drawn.tolist()} - {tuple(row) for row in tried.tolist()}
        return np.array(sorted(new))

    def _encoded(self, positions: Array) -> Array:
        return np.hstack(
            [
                column[:, None] if each.is_range else column[:, None] == range(len(each.choices))
                for each, column in zip(self._space.values(), positions.T, strict=True)
            ]
        ).astype(float)

    def _model(self, name: str, positions: Array, values: Array) -> GaussianProcessRegressor:
        """The kernel is learned again only when there are new results."""
        x, stamp = self._encoded(positions), hash(values.tobytes())
        if name not in self._kernels or self._kernels[name][0] != stamp:
            smooth = ConstantKernel(1, (0.05, 20)) * Matern([0.5] * x.shape[1], (0.1, 5), nu=2.5)
            learner = GaussianProcessRegressor(
                smooth + WhiteKernel(0.05, (1e-5, 1)), normalize_y=True
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self._kernels[name] = stamp, learner.fit(x, values).kernel_
        model = GaussianProcessRegressor(self._kernels[name][1], optimizer=None, normalize_y=True)
        return model.fit(x, values)

    def _futures(
        self, name: str, seen: Array, values: Array, pending: Array, candidates: Array
    ) -> tuple[Array, Array]:
        """What running trials should score, and draws of what each candidate then might."""
        model, hoped = self._model(name, seen, values), np.empty(0)
        if len(pending):
            hoped = model.predict(self._encoded(pending))
            model.fit(self._encoded(np.vstack([seen, pending])), np.r_[values, hoped])
        mean, deviation = model.predict(self._encoded(candidates), return_std=True)
        return hoped, mean + deviation * self._generator.normal(size=(_FUTURES, 1))

    def _chance_of_feasible(self, told: Sequence[FrozenTrial], candidates: Array) -> Array:
        sides = np.array([1 - 2 * each.constraints["flawed"] for each in told])
        model = self._model("feasible", self._positions(told), sides)
        mean, deviation = model.predict(self._encoded(candidates), return_std=True)
        return np.asarray(ndtr(mean / deviation))
