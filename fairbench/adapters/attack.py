"""A user's function that returns adversarial examples, as an attack."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairbench.adapters.estimators import Wrapper
from fairbench.adapters.functions import (
    call_with,
    check_arguments,
    described,
    is_function,
    open_arguments,
    wrap_function,
)
from fairbench.adapters.lookup import Found
from fairbench.attacks import art
from fairbench.attacks.evasion import Evasion, eps_param, steps_param
from fairbench.core.components import Attack
from fairbench.core.errors import InputError
from fairbench.core.parameters import parameters_of

if TYPE_CHECKING:
    from torch import Tensor

    from fairbench.networks.victim import Victim


def adapt(found: Found) -> Attack | None:
    if not is_function(found.value):
        return art.adapt(found)
    attack = OwnAttack(*wrap_function(found, leave=parameters_of(OwnAttack)))
    check_arguments(attack.code.value, attack.label, ("a model", "x", "y"), ("eps", "steps"))
    return attack


@dataclass(frozen=True)
class OwnAttack(Evasion, Wrapper):
    """The user's attack. It is held within ε if it takes one."""

    name = "own_attack"

    eps: float = eps_param()
    steps: int = steps_param()

    @property
    def bound(self) -> float | None:
        return self.eps if any(a.name == "eps" for a in open_arguments(self.code.value)) else None

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        from fairbench.networks.own_attack import run_function

        def attack(*arguments: object) -> Tensor:
            found = call_with(
                self.code.value, *arguments, eps=lambda: self.eps, steps=lambda: self.steps
            )
            if getattr(found, "shape", None) != x.shape:
                raise InputError(
                    f"{self.label} must return a tensor with the shape of x, {tuple(x.shape)}. "
                    f"It returned {described(found)}."
                )
            return found

        return run_function(attack, victim, x, y, self.bound)
