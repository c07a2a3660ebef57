"""A network as an attack sees it: searched in mixed precision, and scored in full precision."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from fairbench.core.errors import InputError
from fairbench.networks.devices import bfloat16, gains_from_bfloat16

Loss = Callable[[Tensor, Tensor], Tensor]  # of logits and targets, for each row
Bounds = tuple[float, float] | None
PIXELS = (0.0, 1.0)


def as_logits(output: object, count: int) -> Tensor:
    """One logit for each class. A single output is the second class's against the first."""
    if not isinstance(output, Tensor) or output.ndim > 2 or output.numel() % count:
        found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        raise InputError(f"The model must return logits of shape (rows, classes), not {found}.")
    logits = output.reshape(count, -1)
    return torch.cat([torch.zeros_like(logits), logits], 1) if logits.shape[1] == 1 else logits


def call(network: nn.Module, x: Tensor) -> Tensor:
    """Logits. A GPU gets few batch sizes, because cuDNN plans each new one at great cost."""
    count = len(x)
    if x.is_cuda and (spare := max(32, 1 << (count - 1).bit_length()) - count):
        x = torch.cat([x, x[:1].detach().expand(spare, *x.shape[1:])])
    return as_logits(network(x), len(x))[:count]


def predict_logits(network: nn.Module, x: Tensor) -> Tensor:
    with torch.no_grad():
        return call(network, x)


def split_logits(logits: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's own logit, and the logits with that one masked."""
    own = torch.arange(logits.shape[1], device=y.device) == y[:, None]
    return logits.where(own, 0).sum(1), logits.masked_fill(own, -torch.inf)


def log_odds_of_error(logits: Tensor, y: Tensor) -> Tensor:
    """Cross-entropy is the softplus of this, so their gradients have the same signs.

    Cross-entropy's gradient rounds to zero for a confident model, which would pass as robust.
    """
    own, rest = split_logits(logits, y)
    return rest.logsumexp(1) - own


class _InputGradientOnly(torch.autograd.Function):
    """Libraries call `backward()`, which would otherwise fill the `.grad` of every weight."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, network: nn.Module) -> Tensor:
        with torch.enable_grad():
            ctx.x = x.detach().requires_grad_()
            ctx.logits = call(network, ctx.x)
        return ctx.logits.detach()

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, None]:
        return _input_gradient(ctx.logits, ctx.x, outer, retain_graph=True), None


def _input_gradient(output: Tensor, x: Tensor, outer: Tensor, retain_graph: bool = False) -> Tensor:
    if output.requires_grad:
        (gradient,) = torch.autograd.grad(output, x, outer, retain_graph, allow_unused=True)
        if gradient is not None:
            return gradient
    raise InputError("The model's output has no gradient with respect to its input.")


class Victim:
    """Use it only while `network` is in evaluation mode. It changes nothing in the network."""

    def __init__(
        self,
        network: nn.Module,
        sample: Tensor,
        bounds: Bounds,
        movable: Tensor | None = None,
        mixed_precision: bool = False,
    ) -> None:
        self.network = network
        self.bounds = bounds
        self.movable = movable  # 1 for each input that may change, else 0; None frees them all
        self.mixed_precision = mixed_precision
        self.device = sample.device
        self.classes = self.exact(sample).shape[1]

    def try_mixed_precision(self, sample: Tensor) -> None:
        """For a network that we did not train: use bfloat16 if its logits stay much the same."""
        if sample.ndim == 4 and sample.dtype == torch.float32 and gains_from_bfloat16(self.device):
            reference = self.exact(sample)
            with suppress(RuntimeError, TypeError), bfloat16(self.device, True):
                error = (self.exact(sample) - reference).abs().max()
                self.mixed_precision = bool(error <= 0.1 * (1 + reference.abs().max()))

    def exact(self, x: Tensor) -> Tensor:
        return predict_logits(self.network, x)

    def correct_rows(self, x: Tensor, y: Tensor) -> Tensor:
        """The positions of the rows that the network gets right."""
        return self.exact(x).argmax(1).eq(y).nonzero()[:, 0]

    def full(self, x: Tensor) -> Tensor:
        """Logits with gradients, for a library that takes them as the verdict."""
        return _InputGradientOnly.apply(x, self.network) if x.requires_grad else self.exact(x)

    def fast(self, x: Tensor) -> Tensor:
        with bfloat16(self.device, self.mixed_precision):
            return call(self.network, x).to(x.dtype)

    def logits_and_gradient(self, x: Tensor, target: Tensor, loss: Loss) -> tuple[Tensor, Tensor]:
        """The logits at `x`, and the gradient of the loss there."""
        x = x.detach().requires_grad_()
        with torch.enable_grad():
            logits = self.fast(x)
            return logits.detach(), self.gradient(loss(logits, target), x)

    def gradient(self, losses: Tensor, x: Tensor) -> Tensor:
        gradient = _input_gradient(losses, x, torch.ones_like(losses)).nan_to_num()
        return gradient if self.movable is None else gradient * self.movable

    def misclassified(self, x: Tensor, y: Tensor, logits: Tensor) -> Tensor:
        """Which rows are wrong, given the logits of `fast`. Full precision decides close calls."""
        own, rest = split_logits(logits.detach(), y)
        lead = rest.amax(1) - own
        wrong = lead >= 0
        close = wrong & (self.mixed_precision | (lead < 1e-3 * (1 + own.abs())))
        if close.any():
            wrong[close] = self.exact(x[close]).argmax(1) != y[close]
        return wrong

    def clip(self, x: Tensor) -> Tensor:
        return x if self.bounds is None else x.clamp(*self.bounds)

    def ball(self, x: Tensor, eps: float) -> tuple[Tensor, Tensor]:
        """The lowest and highest value that each input may take."""
        reach = eps if self.movable is None else eps * self.movable
        return self.clip(x - reach), self.clip(x + reach)

    def random_start(self, x: Tensor, eps: float) -> Tensor:
        return (x + eps * (2 * torch.rand_like(x) - 1)).clamp(*self.ball(x, eps))
