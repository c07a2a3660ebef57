"""Optuna proposes settings, and learns from their results."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.importance import FanovaImportanceEvaluator
from scipy.stats.qmc import Sobol
from threadpoolctl import threadpool_limits

from fairbench.core.draws import Draw
from fairbench.tuning.results import Trial
from fairbench.tuning.space import Dimension

_FIRST = 8  # settings spread evenly over the space before any is chosen by results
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
        with _quiet():
            self._study = optuna.create_study(
                directions=["maximize", "minimize"], sampler=self._sampler(sampler)
            )
        if sampler != "random":
            for point in Sobol(len(space), rng=self._draw.rng("first trials")).random(_FIRST):
                self._study.enqueue_trial(
                    {
                        name: float(u) if each.is_range else int(u * len(each.choices))
                        for (name, each), u in zip(space.items(), point, strict=True)
                    }
                )

    def _sampler(self, name: str) -> optuna.samplers.BaseSampler:
        seed = self._draw.integer("sampler")
        if name == "random":
            return optuna.samplers.RandomSampler(seed)
        if name == "gp":
            from fairbench.tuning.gaussian_process import FrontSampler

            return FrontSampler(self._space, seed)
        return optuna.samplers.TPESampler(seed=seed, n_startup_trials=_FIRST)

    def ask(self) -> tuple[optuna.Trial, dict[str, Any]]:
        with threadpool_limits(1):  # more threads round differently, and could pick another point
            ticket = self._study.ask(self._distributions)
        return ticket, {name: self._space[name].value_at(at) for name, at in ticket.params.items()}

    def tell(self, ticket: optuna.Trial, trial: Trial) -> None:
        # Optuna forgets a failed trial, and would come back to it. An infeasible one is avoided.
        ticket.set_constraint("flawed", float(trial.flaw is not None))
        ticket.set_user_attr("signed_gap", trial.signed_gap)
        with _quiet():
            self._study.tell(ticket, (0.0, 1.0) if trial.flaw else (trial.accuracy, trial.gap))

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
