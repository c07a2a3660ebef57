"""The user's own torch module, trained, defended and attacked as `resnet18` is."""

from __future__ import annotations

import copy
import inspect
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fairbench.adapters.user_code import Foreign, import_path
from fairbench.classifiers.torch_trained import TorchTrained
from fairbench.core.errors import InputError

if TYPE_CHECKING:
    from torch import nn

_OFFERED = ("num_classes", "in_channels", "in_features")


@dataclass(frozen=True, kw_only=True)
class OwnTorch(TorchTrained):
    """A module from images in [0, 1], or from encoded table rows, to logits.

    A class is built afresh for each repeat. An object is copied, and trained from its weights.
    """

    name = "own_torch"

    code: Foreign
    title: str
    import_path: str = field(compare=False)

    @property
    def label(self) -> str:
        return self.title

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        module = self.code.value
        if isinstance(module, type):
            known = dict(zip(_OFFERED, (classes, shape[0], math.prod(shape)), strict=True))
            wanted = inspect.signature(module.__init__).parameters  # type: ignore[misc]
            module = module(**{name: known[name] for name in known if name in wanted})
        else:
            module = copy.deepcopy(module)
        if not any(weight.requires_grad for weight in module.parameters()):
            raise InputError(f"{self.title} has no weights to train.")
        return module


def adapt(spec: object, found: Any) -> OwnTorch:
    kind = found if isinstance(found, type) else type(found)
    path = import_path(spec, kind, has_defaults=found is kind)
    if found is not kind:
        # A copy, so that training the object further does not change a run that is under way.
        code = Foreign(copy.deepcopy(found).cpu())
        return OwnTorch(code=code, title=f"{kind.__name__}-{code.digest[:6]}", import_path=path)
    for argument in list(inspect.signature(kind.__init__).parameters.values())[1:]:
        gathers = argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        if argument.default is argument.empty and not gathers and argument.name not in _OFFERED:
            raise InputError(
                f"Cannot make {kind.__name__}: {argument.name!r} has no default. fairbench can "
                f"give only {', '.join(_OFFERED)}."
            )
    return OwnTorch(code=Foreign(kind), title=kind.__name__, import_path=path)
