"""What every classifier that torch trains has in common."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairbench.core.components import Classifier, FitContext, Model
from fairbench.core.data import Data, Rows
from fairbench.core.parameters import Range, param
from fairbench.networks import require_extra
from fairbench.networks.recipes import Schedule

if TYPE_CHECKING:
    from torch import nn

    from fairbench.core.task import Task


@dataclass(frozen=True)
class TorchTrained(Classifier):
    libraries = ("torch",)
    accepts_images = True
    accepts_training = True
    logs_by_group = True
    can_use_gpu = True
    differentiable = True

    epochs: int = param(
        10, "Passes over the training rows.",
        low=1, high=100_000, search={"complexity": Range(2, 40, log=True)},
    )  # fmt: skip
    learning_rate: float = param(1e-3, "Adam's learning rate.", low=0)
    weight_decay: float = param(
        0.0, "Decoupled weight decay.", low=0, search={"complexity": Range(1e-3, 3, log=True)}
    )
    batch_size: int = param(64, "Most rows in one training step.", low=2)
    schedule: str = param(
        "cosine", "Let the learning rate fall to zero along a cosine, or hold it.",
        choices=("cosine", "constant"), thesis="constant",
    )  # fmt: skip
    curve_every: int = param(0, "Score the model every this many epochs; 0 never does.", low=0)
    device: str = param(
        "auto", "Where torch runs; auto takes a GPU if there is one.",
        choices=("auto", "cpu", "cuda", "mps"),
    )  # fmt: skip

    def skip_reason(self, task: Task, data: Data) -> str | None:
        require_extra(self.label)
        return None

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        """A fresh network for inputs of `shape`. torch's generator is seeded for this repeat."""
        raise NotImplementedError

    def schedule_of_training(self) -> Schedule:
        return Schedule(
            self.epochs, self.learning_rate, self.weight_decay, self.batch_size,
            self.schedule == "cosine", self.curve_every,
        )  # fmt: skip

    def fit(self, train: Rows, context: FitContext) -> Model:
        from fairbench.networks.training import train_model

        recipe = context.training.recipe() if context.training else None  # type: ignore[attr-defined]
        schedule = self.schedule_of_training()
        return train_model(self.build, train, schedule, recipe, context, self.device)
