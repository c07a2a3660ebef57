"""L∞ attacks that follow the sign of the gradient (thesis 5.3 and 5.4)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from fairbench.attacks.evasion import Evasion, eps_param, steps_param
from fairbench.core.parameters import param
from fairbench.networks.recipes import step_size

if TYPE_CHECKING:
    from torch import Tensor

    from fairbench.networks.victim import Victim


@dataclass(frozen=True)
class Fgsm(Evasion):
    """One step of size ε along the sign of the gradient."""

    name = "fgsm"

    eps: float = eps_param()

    @property
    def stops_at_boundary(self) -> bool:
        return False

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        from fairbench.networks.sign_steps import fgsm

        return fgsm(victim, x, y, self.eps)


@dataclass(frozen=True)
class Bim(Evasion):
    """Small signed steps from the input, kept within ε."""

    name = "bim"
    random_start: ClassVar[bool] = False

    eps: float = eps_param()
    steps: int = steps_param()
    step_size: float | None = param(None, "Size of one step; 2.5 ε / steps if not given.", low=0)
    stop_early: bool = param(
        True, "Leave each row as soon as the model gets it wrong.", thesis=False
    )

    @property
    def stops_at_boundary(self) -> bool:
        return self.stop_early

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        from fairbench.networks.sign_steps import pgd, pgd_early_stop

        size = step_size(self.eps, self.steps) if self.step_size is None else self.step_size
        start = victim.random_start(x, self.eps) if self.random_start else x
        search = pgd_early_stop if self.stop_early else pgd
        return search(victim, x, y, start, self.eps, self.steps, size)


@dataclass(frozen=True)
class Pgd(Bim):
    """Small signed steps from a random point within ε."""

    name = "pgd"
    random_start = True
