"""What every attack has in common."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fairbench.core.components import Answers, Attack, Model
from fairbench.core.data import Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import param
from fairbench.networks import require_extra

if TYPE_CHECKING:
    from torch import Tensor

    from fairbench.core.task import Task
    from fairbench.networks.victim import Victim


def eps_param() -> Any:
    return param(
        8 / 255,
        "L∞ bound of the attack: in pixels scaled to [0, 1], or for tables in standard deviations.",
        low=0,
    )


def steps_param() -> Any:
    return param(10, "Steps of an iterative attack.", low=1, high=100_000)


@dataclass(frozen=True)
class Evasion(Attack):
    libraries: ClassVar[tuple[str, ...]] = ("torch",)

    @property
    def bound(self) -> float | None:
        """How far any one value may move. None for a minimum-norm attack."""
        return getattr(self, "eps", None)

    @property
    def stops_at_boundary(self) -> bool:
        return True

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        """Adversarial examples for one batch. Random draws come from torch's own generator."""
        raise NotImplementedError

    def skip_reason(self, task: Task, data: Data) -> str | None:
        require_extra(f"The attack {self.label}")
        if not getattr(task.classifier, "differentiable", False):
            return (
                f"{self.label} needs a model with gradients (logistic, nn, resnet18 or a torch "
                f"module), and {task.classifier.label} has none."
            )
        columns = data.rows.schema.columns
        if columns and all(column.categorical for column in columns):
            return f"{self.label} moves numeric features, and {task.dataset.label} has none."
        if task.design.budget is not None and self.stops_at_boundary:
            return (
                f"{self.label} stops at the model's own boundary, which a budget moves. "
                "Use fgsm, or bim or pgd with stop_early=false."
            )
        return None

    def run(self, model: Model, rows: Rows, draw: Draw) -> Answers:
        from fairbench.networks.attacking import attack_rows

        return attack_rows(self.perturb, model, rows, draw, self.bound)
