"""How a search is run, and how its result is chosen."""

from dataclasses import dataclass
from importlib.util import find_spec

from fairbench.core.extras import MissingExtraError, needs_extra
from fairbench.core.parameters import param, parameters_of
from fairbench.metrics.rates import RATES


@dataclass(frozen=True)
class Settings:
    trials: int = param(50, "Most settings to try, the untuned default included.", low=1, high=2000)
    timeout: float | None = param(
        None,
        "Start no new batch of trials after this many seconds; the running one finishes.",
        low=0,
    )
    metric: str = param(
        "auto",
        f"Whose gap is tuned: {', '.join(RATES)}, or your own metric. auto is selection_rate for "
        "reweighting on tables, and else accuracy.",
    )
    aim: str = param(
        "gap", "Make the gap small, or what the disparity adds to it.", choices=("gap", "induced")
    )
    max_accuracy_loss: float = param(
        0.01, "Validation accuracy that the recommendation may give up; 0.01 is one point.",
        low=0, high=1,
    )  # fmt: skip
    loss_from: str = param(
        "best", "Count that loss from the most accurate trial, or from the untuned default.",
        choices=("best", "default"),
    )  # fmt: skip
    sampler: str = param(
        "tpe", "Optuna's sampler that proposes settings; gp needs the vision extra.",
        choices=("tpe", "gp", "random"),
    )  # fmt: skip
    batch_trials: int = param(
        4, "Trials proposed together, and so the most that run in parallel. It changes which "
        "settings are tried; jobs does not.", low=1, high=256,
    )  # fmt: skip

    def __post_init__(self) -> None:
        for name, parameter in parameters_of(Settings).items():
            object.__setattr__(self, name, parameter.parse(getattr(self, name)))
        if self.sampler == "gp" and not find_spec("torch"):
            raise MissingExtraError(needs_extra("The gp sampler", "vision", "torch"))
