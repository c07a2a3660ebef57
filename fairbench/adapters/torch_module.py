"""The user's own torch module, trained, defended and attacked as `resnet18` is."""

from __future__ import annotations

import copy
import inspect
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fairbench.adapters.estimators import Wrapper
from fairbench.adapters.foreign import Foreign
from fairbench.adapters.lookup import Found
from fairbench.adapters.naming import name_object
from fairbench.classifiers.torch_trained import TorchTrained
from fairbench.core.errors import InputError
from fairbench.core.parameters import parameters_of

if TYPE_CHECKING:
    from torch import nn

_OFFERED = ("num_classes", "in_channels", "in_features")


@dataclass(frozen=True)
class OwnTorch(TorchTrained, Wrapper):
    """A module from images in [0, 1], or from encoded table rows, to logits.

    A class is built afresh for each repeat. An object is copied, and trained from its weights.
    """

    name = "own_torch"

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        module, arguments = self.code.value
        if isinstance(module, type):
            known = dict(zip(_OFFERED, (classes, shape[0], math.prod(shape)), strict=True))
            wanted = inspect.signature(module.__init__).parameters  # type: ignore[misc]
            module = module(**{name: known[name] for name in known if name in wanted} | arguments)
        else:
            module = copy.deepcopy(module)
        if not any(weight.requires_grad for weight in module.parameters()):
            raise InputError(f"{self.title} has no weights to train.")
        return module


def adapt(found: Found) -> OwnTorch:
    module, arguments = found.value, found.take_arguments(leave=parameters_of(OwnTorch))
    if not isinstance(module, type):
        found.settings |= arguments  # to be refused: only a class takes them
        # A copy, so that training the object further does not change a run that is under way.
        module = copy.deepcopy(module).cpu()
        named = name_object(found, type(module).__name__, {}, module, dict)
        return OwnTorch(Foreign((module, {})), *named)
    signature = inspect.signature(module.__init__)  # type: ignore[misc]
    offered = dict.fromkeys(name for name in _OFFERED if name in signature.parameters)
    try:
        signature.bind(None, **offered | arguments)
    except TypeError as error:
        raise InputError(
            f"Cannot make {module.__name__}: {error}. fairbench gives {', '.join(_OFFERED)}; "
            f"write any other as in {module.__name__}(a=1)."
        ) from error
    named = name_object(found, module.__name__, arguments, arguments, dict)
    return OwnTorch(Foreign((module, arguments)), *named)
