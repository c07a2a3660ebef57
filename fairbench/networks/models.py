"""Fitted models as torch networks, and rows as their inputs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fairbench.core.components import Answers, Model
from fairbench.core.data import Array, Rows
from fairbench.core.encoding import Encoder
from fairbench.networks.devices import device_name, evaluating, gains_from_bfloat16, reproducible
from fairbench.networks.victim import PIXELS, Bounds, Victim, predict_logits

_VALUES_IN_A_BATCH = {"cpu": 2**20, "cuda": 2**24}
_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "identity": nn.Identity}


def batch_rows(values_in_a_row: int, device: torch.device) -> int:
    """A power of two that keeps the device busy and its memory use small."""
    size = int(np.clip(_VALUES_IN_A_BATCH.get(device.type, 2**20) // values_in_a_row, 8, 4096))
    return 1 << (size.bit_length() - 1)


class Inputs:
    """How rows become tensors: pixels scaled to [0, 1], or a table through its encoder."""

    def __init__(
        self, encoder: Encoder | None, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        self.encoder, self.device, self.dtype = encoder, device, dtype
        self.bounds: Bounds = PIXELS if encoder is None else None
        self.mixed_precision = encoder is None and gains_from_bfloat16(device)
        self.movable: Tensor | None = None
        if encoder is not None:
            self.numeric = [i for i in range(len(encoder.blocks)) if i not in encoder.levels]
            self.positions = [encoder.blocks[index].start for index in self.numeric]
            self.movable = torch.zeros(encoder.width, dtype=dtype, device=device)
            self.movable[self.positions] = 1

    def victim(self, network: nn.Module, sample: Tensor) -> Victim:
        return Victim(network, sample, self.bounds, self.movable, self.mixed_precision)

    def stored(self, x: Array) -> Tensor:
        """In its most compact form, on the CPU."""
        if self.encoder is not None:
            return torch.from_numpy(self.encoder.encode(x)).to(self.dtype)
        return torch.from_numpy(np.require(x, requirements=["C", "W"]))

    def ready(self, stored: Tensor) -> Tensor:
        moved = stored.to(self.device)
        return moved if self.encoder is not None else moved.to(self.dtype) / 255

    def batches(self, rows: Rows) -> Iterator[tuple[slice, Tensor]]:
        size = batch_rows(rows.x[0].size, self.device)
        for start in range(0, len(rows), size):
            part = slice(start, start + size)
            yield part, self.ready(self.stored(rows.x[part]))


class TorchModel(Model):
    def __init__(
        self, network: nn.Module, inputs: Inputs, history: Sequence[Mapping[str, float]] = ()
    ) -> None:
        self.network, self.inputs, self.history = network, inputs, history
        precision = (
            "bfloat16" if inputs.mixed_precision else str(inputs.dtype).removeprefix("torch.")
        )
        self.hardware = {"device": device_name(inputs.device), "precision": precision}

    def predict(self, rows: Rows) -> Answers:
        with reproducible(), evaluating(self.network):
            logits = [predict_logits(self.network, x) for _, x in self.inputs.batches(rows)]
        return answers_from(torch.cat(logits), rows)


def answers_from(logits: Tensor, rows: Rows) -> Answers:
    if not logits.isfinite().all():
        raise FloatingPointError("The network's outputs are not finite; lower learning_rate.")
    chances = logits.cpu().double().softmax(1)
    score = chances[:, list(rows.schema.favorable)].sum(1).clamp(0, 1)
    return Answers(logits.argmax(1).cpu().numpy(), score.numpy())


def as_torch(model: Any) -> TorchModel:
    """`model` itself, or a fitted `logistic` or `nn` rebuilt from its layers."""
    if isinstance(model, TorchModel):
        return model
    layers: list[nn.Module] = []
    for weight, bias in model.layers():
        linear = nn.utils.skip_init(nn.Linear, *weight.shape, dtype=torch.float64)
        linear.weight.data = torch.tensor(weight.T, dtype=torch.float64)
        linear.bias.data = torch.tensor(bias, dtype=torch.float64)
        layers += [linear, _ACTIVATIONS[model.activation]()]
    inputs = Inputs(model.encoder, torch.device("cpu"), torch.float64)
    return TorchModel(nn.Sequential(*layers[:-1]), inputs)
