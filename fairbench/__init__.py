"""Benchmarks of induced bias: unfairness that a pipeline adds even when its labels are fair."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from fairbench.core.errors import InputError

if TYPE_CHECKING:
    from fairbench import audit as audit
    from fairbench import benchmark as benchmark
    from fairbench import leaderboard as leaderboard
    from fairbench import theory
    from fairbench import tuning as tuning
    from fairbench.adapters.dataset import dataset
    from fairbench.api import Results, run
    from fairbench.attacks.api import attack
    from fairbench.metrics.api import group_metrics
    from fairbench.tuning import tune

__version__ = "0.2.0"
__all__ = [
    "InputError", "Results", "attack", "audit", "benchmark", "dataset", "group_metrics",
    "leaderboard", "run", "theory", "tune", "tuning",
]  # fmt: skip

# MLflow reads this when it is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")

_SUBPACKAGES = ("audit", "benchmark", "leaderboard", "theory", "tuning")
_HOMES = {
    "run": "api",
    "Results": "api",
    "attack": "attacks.api",
    "dataset": "adapters.dataset",
    "group_metrics": "metrics.api",
    "tune": "tuning",
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"fairbench.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"fairbench.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'fairbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
