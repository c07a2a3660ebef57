"""Attacks on a user's own torch model, outside any study."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fairbench.attacks import ATTACKS
from fairbench.attacks.art import ArtAttack
from fairbench.core.errors import InputError, unknown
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

    `model` maps inputs within `bounds` to logits, or ends in a sigmoid or a softmax, and `y` holds
    class numbers. The model's weights, statistics, gradients and mode are left as they were.
    Without a `seed`, random starts come from torch's own generator.

    `options` are the attack's parameters, such as `eps` and `steps`. As in a study, each goes
    to the attacks that have it: `fgsm` has no `steps`, and `cw` is unbounded and has no `eps`.
    They are in the units of `x`, and their defaults grow with the width of `bounds`.
    """
    require_extra("fairbench.attack", "torch")
    from fairbench.networks.attacking import attack_tensors

    chosen: Any = ATTACKS.get(name)
    kinds: list[type] = [ArtAttack, *(type(ATTACKS.get(known)) for known in ATTACKS)]
    known_options = {option for kind in kinds for option in parameters_of(kind)}
    for option in options.keys() - known_options:
        raise unknown("attack option", option, sorted(known_options))
    own = parameters_of(type(chosen))
    width = bounds[1] - bounds[0] if bounds and math.isfinite(bounds[1] - bounds[0]) else None
    if width is not None and width <= 0:
        raise InputError(f"bounds must be a lowest and a highest value, not {bounds}.")
    if width:
        powers = {"eps": 1, "cw_constant": 2, "cw_rate": int(options.get("cw_box") != "tanh")}
        unset = [k for k in powers if k in own and getattr(chosen, k) == own[k].default]
        chosen = replace(chosen, **{k: own[k].default * width ** powers[k] for k in unset})
    chosen = replace(chosen, **{k: own[k].parse(v) for k, v in options.items() if k in own})
    if width and (chosen.bound or 0) > width:
        raise InputError(
            f"eps is {chosen.bound:g}, more than the whole width of bounds. It is in the units of "
            f"x: {chosen.bound:g} of 255 levels is {chosen.bound * width:g}/255."
        )
    return attack_tensors(chosen.perturb, model, x, y, bounds, seed)
