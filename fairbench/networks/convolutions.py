"""Cheaper forms of a convolution whose weights stand still while an attack runs."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

# Winograd's F(4, 3): four outputs of a three-tap filter from six products.
_F43_INPUT = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_F43_FILTER = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]  # ÷ 24
_F43_OUTPUT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
_SMALL_SIDES = (1, 2, 4, 8)
_WIDE = 64  # with fewer channels the transforms cost more than they save
# On a CPU, torch 2.14 corrupts memory in the backward pass of a strided 1×1 convolution with fewer
# channels than a vector register holds, in channels-last layout. Skipping pixels first is the same.
FEWEST_CHANNELS_FOR_A_STRIDE = 16


@cache
def _transforms(side: int) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices I, F, O with O(Fw ∘ Ix) equal to the padded 3×3 convolution of a whole map."""
    if side == 1:
        parts = [[[1]], [[0, 1, 0]], [[1]]]
    elif side == 2:
        parts = [
            [[1, 1], [0, 1], [1, 0]],
            [[0, 1, 0], [0, -1, 1], [1, -1, 0]],
            [[1, 1, 0], [1, 0, 1]],
        ]
    else:
        parts = [_F43_INPUT, _F43_FILTER, _F43_OUTPUT]
    inward, taps, outward = (torch.tensor(part, dtype=torch.float32) for part in parts)
    if side > 2:
        tiles = side // 4
        rows = [functional.pad(inward, (4 * t, 4 * (tiles - 1 - t))) for t in range(tiles)]
        inward = torch.stack(rows, 1).flatten(0, 1)[:, 1:-1].contiguous()
        outward = torch.einsum("ab,op->aopb", torch.eye(tiles), outward).reshape(side, -1)
        taps = taps / 24
    inward, outward = torch.kron(inward, inward), torch.kron(outward, outward)
    if side > 4:  # put the products that share a filter value next to each other
        order = torch.arange(len(inward)).view(6, tiles, 6, tiles).permute(0, 2, 1, 3).flatten()
        inward, outward = inward[order], outward[:, order].contiguous()
    return inward, torch.kron(taps, taps), outward


class FoldedConv(nn.Module):
    """A convolution and the batch norm after it, as one operation without weight gradients.

    It reads the live layers at `refresh`, and picks its form at the first input.
    """

    def __init__(self, conv: nn.Conv2d, norm: nn.BatchNorm2d | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.sources = (conv, norm)  # in a tuple, so that they do not become this module's layers
        self.dtype = dtype
        self.form = ""
        self.side = 0

    def _choose(self, x: Tensor) -> str:
        conv = self.sources[0]
        height, width = x.shape[-2:]
        geometry = (*conv.kernel_size, *conv.stride, *conv.padding, *conv.dilation, conv.groups)
        stem = geometry == (7, 7, 2, 2, 3, 3, 1, 1, 1) and conv.in_channels <= 4
        if stem and height % 2 == width % 2 == 0:
            return "stem"
        pointwise = (*conv.kernel_size, *conv.padding) == (1, 1, 0, 0)
        if pointwise and conv.in_channels // conv.groups < FEWEST_CHANNELS_FOR_A_STRIDE:
            return "thinned"
        small = height == width in _SMALL_SIDES and conv.in_channels >= _WIDE
        on_cpu = x.device.type == "cpu" and self.dtype == torch.float32
        if geometry == (3, 3, 1, 1, 1, 1, 1, 1, 1) and small and on_cpu:
            return "winograd"
        return "plain"

    @torch.no_grad()
    def refresh(self) -> None:
        conv, norm = self.sources
        weight, bias = conv.weight, conv.bias
        if norm is not None:
            scale = torch.rsqrt(norm.running_var + norm.eps)
            scale = scale * norm.weight if norm.affine else scale
            shift = -norm.running_mean if bias is None else bias - norm.running_mean
            bias = shift * scale + norm.bias if norm.affine else shift * scale
            weight = weight * scale.view(-1, 1, 1, 1)
        self.bias = None if bias is None else bias.detach().to(self.dtype)
        if self.form == "winograd":
            taps = _transforms(self.side)[1]
            self.weight = (taps @ weight.permute(2, 3, 0, 1).reshape(9, -1)).view(
                -1, *weight.shape[:2]
            )
            return
        if self.form == "stem":
            weight = _blocks_as_channels(functional.pad(weight, (1, 0, 1, 0)), (0, 0, 0, 0))
        self.weight = weight.detach().to(self.dtype, memory_format=torch.channels_last)

    def forward(self, x: Tensor) -> Tensor:
        if not self.form:
            self.form, self.side = self._choose(x), x.shape[-1]
            self.refresh()
        x = x.to(self.dtype)
        if self.form == "winograd":
            return self._winograd(x)
        if self.form == "stem":
            return functional.conv2d(_blocks_as_channels(x, (2, 1, 2, 1)), self.weight, self.bias)
        conv = self.sources[0]
        if self.form == "thinned":
            x = x[:, :, :: conv.stride[0], :: conv.stride[1]]
            return functional.conv2d(x, self.weight, self.bias, groups=conv.groups)
        return functional.conv2d(
            x, self.weight, self.bias, conv.stride, conv.padding, conv.dilation, conv.groups
        )

    def _winograd(self, x: Tensor) -> Tensor:
        inward, _, outward = _transforms(self.side)
        count, channels = x.shape[:2]
        spread = inward @ x.permute(2, 3, 0, 1).reshape(self.side**2, -1)
        products = torch.bmm(spread.view(len(self.weight), -1, channels), self.weight.mT)
        result = (outward @ products.view(len(inward), -1)).view(self.side, self.side, count, -1)
        if self.bias is not None:
            result = result + self.bias
        return result.permute(2, 3, 0, 1)


def _blocks_as_channels(x: Tensor, padding: tuple[int, ...]) -> Tensor:
    """2×2 blocks as 16 channels. Gradients to three channels run far below the hardware's peak."""
    blocks = functional.pixel_unshuffle(x, 2)
    padded = functional.pad(blocks, (*padding, 0, 16 - blocks.shape[1]))
    return padded.contiguous(memory_format=torch.channels_last)
