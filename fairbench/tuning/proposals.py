"""Optuna proposes settings, and learns from their results."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.importance import FanovaImportanceEvaluator
from optuna.samplers import GPSampler, RandomSampler, TPESampler
from threadpoolctl import threadpool_limits

from fairbench.core.draws import Draw
from fairbench.tuning.results import Trial
from fairbench.tuning.space import Dimension

_SAMPLERS = {"tpe": TPESampler, "gp": GPSampler, "random": RandomSampler}
_FEWEST_FOR_IMPORTANCE = 6


@contextmanager
def _quiet() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)


class Proposals:
    """Proposals depend only on the seed and on what was told, so a replay repeats them."""

    def __init__(self, space: Mapping[str, Dimension], sampler: str, seed: int) -> None:
        self._space = space
        self._draw = Draw(seed, 0)
        self._distributions = {
            name: FloatDistribution(0, 1)
            if each.is_range
            else CategoricalDistribution(range(len(each.choices)))
            for name, each in space.items()
        }
        seed = self._draw.integer("sampler")
        with _quiet():
            self._study = optuna.create_study(
                directions=["maximize", "minimize"], sampler=_SAMPLERS[sampler](seed=seed)
            )

    def ask(self) -> tuple[optuna.Trial, dict[str, Any]]:
        with threadpool_limits(1):  # more threads round differently, and could pick another point
            proposal = self._study.ask(self._distributions)
        positions = proposal.params.items()
        return proposal, {name: self._space[name].value_at(at) for name, at in positions}

    def tell(self, proposal: optuna.Trial, trial: Trial) -> None:
        # Optuna forgets a failed trial, and would come back to it. An infeasible one is avoided.
        proposal.set_constraint("flawed", float(trial.flaw is not None))
        with _quiet():
            self._study.tell(proposal, (0.0, 1.0) if trial.flaw else (trial.accuracy, trial.gap))

    def importances(self) -> dict[str, dict[str, float]]:
        """Each parameter's own share of the variance of each objective, over feasible trials."""
        feasible = [each for each in self._study.trials if each.constraints == {"flawed": 0}]
        if len(feasible) < _FEWEST_FOR_IMPORTANCE or len(self._space) < 2:
            return {}
        with _quiet():
            study = optuna.create_study(directions=self._study.directions)
        study.add_trials(feasible)
        evaluator = FanovaImportanceEvaluator(n_trees=32, seed=self._draw.integer("importance"))
        return {
            objective: {
                name: float(share)
                for name, share in optuna.importance.get_param_importances(
                    study, evaluator=evaluator, target=lambda trial, at=at: trial.values[at]
                ).items()
            }
            for at, objective in enumerate(("accuracy", "gap"))
            if np.ptp([trial.values[at] for trial in feasible])
        }
