"""Any evasion attack of the Adversarial Robustness Toolbox, named as `art:ClassName`."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fairbench.attacks.evasion import Evasion, eps_param, steps_param
from fairbench.core.data import Data
from fairbench.core.errors import InputError
from fairbench.core.parameters import param
from fairbench.networks import require_extra

if TYPE_CHECKING:
    from torch import Tensor

    from fairbench.adapters.lookup import Found
    from fairbench.core.task import Task
    from fairbench.networks.victim import Victim

_PREFIX = "art:"


@dataclass(frozen=True)
class ArtAttack(Evasion):
    """An attack of ART's. It is held within ε if it takes one."""

    name = "art"
    libraries = ("torch", "adversarial-robustness-toolbox")

    class_name: str = ""
    takes_eps: bool = True
    eps: float = eps_param()
    steps: int = steps_param()
    art_options: str | None = param(
        None, "More arguments for an ART attack, such as 'max_iter=50, confidence=0.1'.", grid=False
    )

    @property
    def label(self) -> str:
        return _PREFIX + self.class_name

    @property
    def bound(self) -> float | None:
        return self.eps if self.takes_eps else None

    def options(self) -> dict[str, Any]:
        try:
            call: Any = ast.parse(f"f({self.art_options or ''})", mode="eval").body
            options = {item.arg: ast.literal_eval(item.value) for item in call.keywords}
            if not call.args and None not in options:
                return options
        except (SyntaxError, ValueError, AttributeError):
            pass
        raise InputError(
            f"art_options must read like 'max_iter=50, confidence=0.1', not {self.art_options!r}."
        )

    def skip_reason(self, task: Task, data: Data) -> str | None:
        from fairbench.networks.art_bridge import check_options

        check_options(self.class_name, self.options())
        return super().skip_reason(task, data)

    def perturb(self, victim: Victim, x: Tensor, y: Tensor) -> Tensor:
        from fairbench.networks.art_bridge import run_art

        return run_art(self.class_name, victim, x, y, self.bound, self.steps, self.options())


def adapt(found: Found) -> ArtAttack | None:
    spec = found.value
    if not isinstance(spec, str) or not spec.strip().casefold().startswith(_PREFIX):
        return None
    require_extra(f"The attack {spec}", "torch", "art")
    from fairbench.networks.art_bridge import arguments_of, find_attack

    name, kind = find_attack(spec.strip()[len(_PREFIX) :])
    return ArtAttack(class_name=name, takes_eps="eps" in arguments_of(kind))
