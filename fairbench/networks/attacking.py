"""Run an attack over a study's rows, or over a user's own tensors."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from scipy.special import bdtr
from torch import Tensor, nn

from fairbench.core.components import Answers, Model
from fairbench.core.data import Rows
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.networks.devices import (
    bfloat16,
    evaluating,
    guard_batch_norm,
    reproducible,
    seeded,
    setting,
    true_float32,
)
from fairbench.networks.logits import giving_logits
from fairbench.networks.models import answers_from, as_torch, batch_rows
from fairbench.networks.victim import Bounds, Victim

Perturb = Callable[[Victim, Tensor, Tensor], Tensor]
_SAMPLE = 2  # rows on which a network is tried first
_ROWS_CHECKED = 256


def attack_rows(
    perturb: Perturb, model: Model, rows: Rows, draw: Draw, bound: float | None
) -> Answers:
    """The model's answers under attack. An unbounded attack also gives each row's `distance`."""
    target = as_torch(model)
    inputs, network = target.inputs, target.network
    y = torch.tensor(rows.y, dtype=torch.long, device=inputs.device)
    logits, distances, shifts = [], [], []
    victim = None
    with reproducible(), evaluating(network), seeded(draw.integer("attack"), inputs.device):
        for part, x in inputs.batches(rows):
            victim = victim or inputs.victim(network, x[:_SAMPLE])
            found = perturb(victim, x, y[part])
            logits.append(victim.exact(found))
            distances.append((found - x).flatten(1).norm(dim=1))
            if target is not model:
                shifts.append((found - x)[:, inputs.positions])
    if inputs.encoder is not None and target is not model:
        # The verdict is the fitted model's own, on the table's own columns.
        table = rows.x.copy()
        spread = inputs.encoder.spread[inputs.numeric]
        table[:, inputs.numeric] += torch.cat(shifts).numpy() * spread
        answers = model.predict(replace(rows, x=table))
    else:
        answers = answers_from(torch.cat(logits), rows)
    if inputs.encoder is not None:
        note = (
            "The attack moves numeric features only, in standard deviations of the training rows."
        )
        answers = replace(answers, notes=(*answers.notes, note))
    if bound is not None:
        return answers
    distance = torch.cat(distances).cpu().double().numpy()
    return replace(
        answers, columns={"distance": np.where(answers.label == rows.y, np.inf, distance)}
    )


def attack_tensors(
    perturb: Perturb, network: nn.Module, x: Any, y: Any, bounds: Bounds, seed: int | None
) -> Tensor:
    if not isinstance(network, nn.Module):
        raise InputError(f"model must be a torch module, not {type(network).__name__}.")
    x, y = torch.as_tensor(x).detach(), torch.as_tensor(y).detach()
    _check(x, y, bounds)
    if not len(x):
        return x.clone()
    held = (t for t in chain(network.parameters(), network.buffers()) if t.is_floating_point())
    like = next(held, x)
    size = batch_rows(x[0].numel(), like.device)
    with (
        torch.inference_mode(False),
        true_float32(),
        bfloat16(like.device, False),
        _spare_buffers(network),
        evaluating(network),
        guard_batch_norm(network, like.device),
        nullcontext() if seed is None else seeded(seed, like.device),
    ):
        sample = x[:_SAMPLE].to(like, copy=True)
        try:
            victim = Victim(giving_logits(network, sample), sample, bounds)
        except RuntimeError as error:
            reason = str(error).strip().splitlines()[0]
            raise InputError(
                f"The model cannot take x of shape {tuple(x.shape)}: {reason}"
            ) from error
        victim.try_mixed_precision(sample)
        if y.min() < 0 or y.max() >= victim.classes:
            raise InputError(
                f"y must hold class numbers from 0 to {victim.classes - 1}, "
                f"not from {int(y.min())} to {int(y.max())}."
            )
        first = x[: min(size, _ROWS_CHECKED)].to(like, copy=True)
        _check_classes(victim.exact(first).argmax(1).cpu(), y.reshape(-1)[: len(first)].cpu())
        found = [
            perturb(victim, part.to(like, copy=True), labels.to(like.device, torch.long, copy=True))
            for part, labels in zip(x.split(size), y.reshape(-1).split(size), strict=True)
        ]
        return torch.cat(found).detach().to(x)


@contextmanager
def _spare_buffers(network: nn.Module) -> Iterator[None]:
    """Work on copies: some layers, such as quantization's, update theirs in evaluation mode."""
    with ExitStack() as stack:
        for layer in network.modules():
            for name, buffer in list(layer.named_buffers(recurse=False)):
                stack.enter_context(setting(layer, name, buffer.clone()))
        yield


def _check_classes(answers: Tensor, y: Tensor) -> None:
    """Rows that are wrong already are left alone, so labels in another coding would void it all."""
    right, chance = int((answers == y).sum()), float((answers[:, None] == y).double().mean())
    if bdtr(right, len(y), chance) < 1e-6:
        raise InputError(
            f"The model gives y for {right} of the first {len(y)} rows, far fewer than by chance. "
            "y must hold the true classes, numbered as the model's outputs are."
        )


def _check(x: Tensor, y: Tensor, bounds: Bounds) -> None:
    if x.ndim < 2 or not x.is_floating_point():
        raise InputError(
            f"x must be a batch of floating-point inputs, not {x.dtype} of shape {tuple(x.shape)}."
        )
    if y.shape not in (x.shape[:1], (len(x), 1)) or (y != y.long()).any():
        raise InputError(
            f"y must hold one class number for each of the {len(x)} rows of x; "
            f"it is {y.dtype} of shape {tuple(y.shape)}."
        )
    if not x.isfinite().all():
        raise InputError("x holds NaN or infinite values.")
    if bounds and len(x) and (x.min() < bounds[0] or x.max() > bounds[1]):
        raise InputError(
            f"x must lie within [{bounds[0]:g}, {bounds[1]:g}], but spans [{x.min():.3g}, "
            f"{x.max():.3g}]. Normalize inside the model, or give other bounds, or None."
        )
    if bounds and len(x) and bounds[1] >= 255 and x.min() >= 0 and 0 < x.max() <= 1:
        raise InputError(
            f"bounds reach {bounds[1]:g}, but x lies within [0, 1]. Give both on the model's scale."
        )
