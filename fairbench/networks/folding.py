"""A faster stand-in for a convolutional network, for the many passes that an attack makes."""

import copy
from typing import Any

import torch
from torch import fx, nn

from fairbench.networks.convolutions import FoldedConv


def fold(network: nn.Module, dtype: torch.dtype) -> nn.Module | None:
    """`network`, which must be in evaluation mode, with each convolution as a `FoldedConv`.

    None if it has no convolution, or has hooks, which the stand-in would not call.
    Tracing raises whatever the network's own code makes of a symbolic input.
    """
    layers = list(network.modules())
    if not any(type(layer) is nn.Conv2d for layer in layers) or any(map(_has_hooks, layers)):
        return None
    traced = fx.symbolic_trace(copy.copy(network))  # tracing leaves constants on its root
    named = dict(traced.named_modules())
    calls = {node: named[node.target] for node in traced.graph.nodes if node.op == "call_module"}
    for node, conv in calls.items():
        if type(conv) is not nn.Conv2d or conv.padding_mode != "zeros":
            continue
        after = next(iter(node.users)) if len(node.users) == 1 else None
        norm: Any = calls.get(after)
        if after is not None and type(norm) is nn.BatchNorm2d and norm.running_mean is not None:
            after.replace_all_uses_with(node)
            traced.graph.erase_node(after)
        else:
            norm = None
        node.target = f"_folded_{node.name}"
        traced.add_submodule(node.target, FoldedConv(conv, norm, dtype))
    traced.recompile()
    return traced


def _has_hooks(layer: nn.Module) -> bool:
    return bool(layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks)
