"""Attacks on a user's own torch model, outside any study."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fairbench.attacks import ATTACKS
from fairbench.attacks.art import ArtAttack
from fairbench.core.errors import unknown
from fairbench.core.parameters import parameters_of
from fairbench.networks import require_extra

if TYPE_CHECKING:
    from torch import Tensor, nn


def attack(
    model: nn.Module,
    x: Any,
    y: Any,
    name: str = "pgd",
    *,
    seed: int | None = None,
    bounds: tuple[float, float] | None = (0.0, 1.0),
    **options: Any,
) -> Tensor:
    """Adversarial examples for `x`, with its shape, type and device.

    `model` maps inputs within `bounds` to logits, and `y` holds class numbers. The model's
    weights, statistics, gradients and mode are left as they were. Without a `seed`, random
    starts come from torch's own generator.

    `options` are the attack's parameters, such as `eps` and `steps`. As in a study, each goes
    to the attacks that have it: `fgsm` has no `steps`, and `cw` is unbounded and has no `eps`.
    """
    require_extra("fairbench.attack", "torch")
    from fairbench.networks.attacking import attack_tensors

    chosen: Any = ATTACKS.get(name)
    kinds: list[type] = [ArtAttack, *(type(ATTACKS.get(known)) for known in ATTACKS)]
    known_options = {option for kind in kinds for option in parameters_of(kind)}
    for option in options.keys() - known_options:
        raise unknown("attack option", option, sorted(known_options))
    own = parameters_of(type(chosen))
    chosen = replace(chosen, **{k: own[k].parse(v) for k, v in options.items() if k in own})
    return attack_tensors(chosen.perturb, model, x, y, bounds, seed)
