"""Logits from a model that ends in a sigmoid or a softmax."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from fairbench.core.errors import InputError

_SQUASHING = ("sigmoid", "expit", "special_expit", "softmax", "special_softmax")
_FAR = 1000


class _LastSquashing(TorchFunctionMode):
    """Remembers what went into the latest sigmoid or softmax, and what came out."""

    seen: tuple[Tensor, Tensor] | None = None

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        if getattr(function, "__name__", "") in _SQUASHING and args:
            self.seen = args[0], result
        return result


class _BeforeSquashing(nn.Module):
    """Inverting the output would not do: a confident model's rounds to 0 or 1, with no gradient."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        with _LastSquashing() as last:
            output = self.network(x)
        if last.seen and torch.equal(last.seen[1].flatten(), output.flatten()):
            return last.seen[0].reshape(output.shape)
        raise InputError(
            "The model returns probabilities, and its logits cannot be reached. Pass it without "
            "its last sigmoid or softmax."
        )


def giving_logits(network: nn.Module, sample: Tensor) -> nn.Module:
    """`network`, without its last step if that makes probabilities. It must be evaluating."""

    def within_0_and_1(x: Tensor) -> bool:
        output = network(x)
        return isinstance(output, Tensor) and bool(((output >= 0) & (output <= 1)).all())

    with torch.no_grad():
        if not within_0_and_1(sample):
            return network
        try:
            _BeforeSquashing(network)(sample)
        except InputError:
            # Logits may lie there by chance, but hardly for inputs that are far away too.
            noise = torch.randn(sample.shape, generator=torch.Generator().manual_seed(0))
            far = _FAR * (1 + sample.abs().max()) * noise.to(sample)
            if within_0_and_1(far) and within_0_and_1(-far) and not _is_constant(network, far):
                raise
            return network
    return _BeforeSquashing(network)


def _is_constant(network: nn.Module, x: Tensor) -> bool:
    return torch.equal(network(x), network(-x))
