"""The unbounded L2 attack (thesis 5.5 and 5.6)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairbench.attacks.evasion import Evasion, steps_param
from fairbench.core.parameters import param

if TYPE_CHECKING:
    from torch import Tensor

    from fairbench.networks.victim import Victim


@dataclass(frozen=True)
class CarliniWagner(Evasion):
    """Carlini and Wagner's search for the smallest perturbation in L2. It has no bound."""

    name = "cw"

    steps: int = steps_param()
    cw_rounds: int = param(
        6, "Rounds of `steps` steps; each adjusts the constant for every row.",
        low=1, high=100, thesis=1,
    )  # fmt: skip
    cw_constant: float = param(1.0, "First weight c of the mistake against the distance.", low=0)
    cw_rate: float = param(0.01, "First learning rate of the search.", low=0)
    cw_box: str = param(
        "clip", "Keep pixels in range by clipping, or by tanh, which hardly moves black or white.",
        choices=("clip", "tanh"), thesis="tanh",
    )  # fmt: skip

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        from fairbench.networks.carlini_wagner import bisect_to_boundary, carlini_wagner

        found = carlini_wagner(
            victim, x, y, self.steps, self.cw_rounds, self.cw_constant, self.cw_rate,
            tanh=self.cw_box == "tanh",
        )  # fmt: skip
        return bisect_to_boundary(victim, x, y, found)
