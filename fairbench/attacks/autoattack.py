"""The ensemble of RobustBench."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fairbench.attacks.evasion import Evasion, eps_param
from fairbench.core.components import Answers, Model
from fairbench.core.data import Data, Rows
from fairbench.core.draws import Draw
from fairbench.core.parameters import param
from fairbench.networks import require_extra

if TYPE_CHECKING:
    from torch import Tensor

    from fairbench.core.task import Task
    from fairbench.networks.victim import Victim

BLACK_BOX_SHARE = "attack/black_box_only"


def members(classes: int) -> tuple[str, ...]:
    """The standard ensemble's targeted loss needs four classes, and its untargeted form three."""
    if classes >= 4:
        return ("apgd-ce", "apgd-t", "fab-t", "square")
    return ("apgd-ce", *(["apgd-dlr"] if classes == 3 else []), "fab", "square")


@dataclass(frozen=True)
class AutoAttack(Evasion):
    """The standard L∞ ensemble; with two classes, apgd-ce, fab and square."""

    name = "autoattack"
    libraries = ("torch", "pyautoattack")

    eps: float = eps_param()
    square_queries: int = param(5000, "Queries for each row in AutoAttack's Square.", low=1)

    def skip_reason(self, task: Task, data: Data) -> str | None:
        require_extra("The attack autoattack", "pyautoattack")
        return super().skip_reason(task, data)

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        return self._stages(victim, x, y)[0]

    def _stages(self, victim: Victim, x: Tensor, y: Tensor) -> tuple[Tensor, dict[str, int]]:
        require_extra("The attack autoattack", "pyautoattack")
        from fairbench.networks.ensemble import run_ensemble

        return run_ensemble(victim, x, y, self.eps, members(victim.classes), self.square_queries)

    def run(self, model: Model, rows: Rows, draw: Draw) -> Answers:
        from fairbench.networks.attacking import attack_rows

        only_square = []

        def perturb(victim: Victim, x: Tensor, y: Tensor) -> Tensor:
            found, flipped = self._stages(victim, x, y)
            only_square.append(flipped["square"])
            return found

        answers = attack_rows(perturb, model, rows, draw, self.eps)
        classes = len(rows.schema.classes)
        note = f"autoattack ran {', '.join(members(classes))}" + (
            "." if classes >= 4 else f": the standard ensemble cannot run on {classes} classes."
        )
        metrics = {**answers.metrics, BLACK_BOX_SHARE: sum(only_square) / len(rows)}
        return replace(answers, metrics=metrics, notes=(*answers.notes, note))
