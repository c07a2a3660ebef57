"""Fit a network to rows, from its last checkpoint if it has one."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from fairbench.core.components import FitContext
from fairbench.core.data import Rows
from fairbench.core.draws import digest
from fairbench.core.encoding import Encoder
from fairbench.core.errors import InputError
from fairbench.networks.checkpoints import Checkpoint
from fairbench.networks.devices import (
    evaluating,
    explain_auto,
    guard_batch_norm,
    missing_kernels,
    pick_device,
    reproducible,
    seeded,
)
from fairbench.networks.models import Inputs, TorchModel
from fairbench.networks.recipes import Recipe, Schedule
from fairbench.networks.trainer import Trainer
from fairbench.networks.victim import predict_logits

Build = Callable[[tuple[int, ...], int], nn.Module]
_NETWORK, _TRAINER = "network/", "trainer/"


def train_model(
    build: Build,
    rows: Rows,
    schedule: Schedule,
    recipe: Recipe | None,
    context: FitContext,
    device: str,
) -> TorchModel:
    encoder = None if rows.is_images else Encoder(rows.x, rows.schema.columns)
    inputs = Inputs(encoder, pick_device(device))
    with reproducible():
        with seeded(context.draw.integer("classifier"), torch.device("cpu")):
            network = _fresh_network(build, inputs, rows)
        history: list[dict[str, float]] = []
        model = TorchModel(network, inputs, history)
        if device == "auto" and missing_kernels():
            model.notes = (explain_auto(),)
        # Devices round differently, so one never carries on another's training.
        checkpoint = (
            Checkpoint(digest(context.key, *model.hardware.values())) if context.key else None
        )
        saved, saved_history = (context.resume and checkpoint and checkpoint.read()) or ({}, [])
        if saved:
            network.load_state_dict(_part(saved, _NETWORK))
            history += saved_history
        if not saved or _part(saved, _TRAINER):
            trainer = Trainer(network, inputs, rows, schedule, recipe)
            if saved:
                trainer.restore(_part(saved, _TRAINER))
            _finish(trainer, model, history, context, checkpoint)
    network.eval().zero_grad()
    return model


def _finish(
    trainer: Trainer,
    model: TorchModel,
    history: list[dict[str, float]],
    context: FitContext,
    checkpoint: Checkpoint | None,
) -> None:
    every = trainer.schedule.curve_every
    for number in range(len(history), trainer.epochs):
        measures = trainer.epoch(number, context.draw)
        last = number + 1 == trainer.epochs
        if every and context.observe and (last or (number + 1) % every == 0):
            measures |= context.observe(model)
        history.append(measures)
        if checkpoint:
            parts = {
                _NETWORK: model.network.state_dict(),
                _TRAINER: {} if last else trainer.state(),
            }
            flat = {prefix + k: v for prefix, part in parts.items() for k, v in part.items()}
            checkpoint.write(flat, history)


def _part(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def _fresh_network(build: Build, inputs: Inputs, rows: Rows) -> nn.Module:
    """Built and tried on the CPU, so that it starts the same on every device."""
    sample = inputs.ready(inputs.stored(rows.x[:2])).cpu()
    shape, classes = tuple(sample.shape[1:]), len(rows.schema.classes)
    network = build(shape, classes).to("cpu", torch.float32)
    try:
        with evaluating(network):
            outputs = predict_logits(network, sample).shape[1]
    except RuntimeError as error:
        what = "images" if rows.is_images else "encoded rows"
        cause = str(error).splitlines()[0]
        raise InputError(f"The module cannot take {what} of shape {shape}: {cause}") from error
    if outputs != classes:
        raise InputError(f"The module gives {outputs} logits, but there are {classes} classes.")
    if inputs.device.type == "mps":  # its pooling has faults in channels-last layout too
        network.to(memory_format=torch.contiguous_format)
    guard_batch_norm(network, inputs.device)
    return network.to(inputs.device)
