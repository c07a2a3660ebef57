"""Between a victim and the Adversarial Robustness Toolbox."""

import inspect
import typing
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from fairbench.core.draws import global_seed
from fairbench.core.errors import InputError, unknown
from fairbench.networks.recipes import step_size
from fairbench.networks.victim import Victim

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # ART announces the optional packages that it lacks
    from art.attacks import EvasionAttack, evasion
    from art.estimators.classification import PyTorchClassifier

_SET_HERE = {"estimator", "classifier", "eps", "targeted", "verbose"}


def arguments_of(attack: type) -> dict[str, inspect.Parameter]:
    """The constructor's arguments after the model."""
    return dict(list(inspect.signature(attack).parameters.items())[1:])


def find_attack(wanted: str) -> tuple[str, type]:
    attacks = {
        name: value
        for name, value in vars(evasion).items()
        if isinstance(value, type) and issubclass(value, EvasionAttack)
    }
    name = next((name for name in attacks if name.casefold() == wanted.casefold()), None)
    if name is None:
        raise unknown("ART attack", wanted, [n for n in attacks if not _misfit(attacks[n])])
    if reason := _misfit(attacks[name]):
        raise InputError(f"art:{name} does not fit a torch classifier: {reason}.")
    return name, attacks[name]


def _misfit(attack: Any) -> str | None:
    for needed in attack._estimator_requirements:
        if not issubclass(PyTorchClassifier, typing.cast(type, needed)):
            return f"it needs a {getattr(needed, '__name__', 'model of another kind')}"
    if "tuple" in str(inspect.signature(attack.generate).return_annotation).casefold():
        return "it makes a patch, not an adversarial example for each row"
    return None


def check_options(name: str, options: Mapping[str, Any]) -> None:
    arguments = arguments_of(find_attack(name)[1])
    open_ = [argument for argument in arguments if argument not in _SET_HERE]
    for option in options.keys() - open_:
        raise unknown(f"option of art:{name}", option, open_)
    for argument in open_:
        found = arguments[argument]
        needed = found.default is found.empty and found.kind is not found.VAR_KEYWORD
        if needed and argument not in options:
            raise InputError(f"art:{name} needs {argument!r}; give it in art_options.")


class _Logits(nn.Module):
    def __init__(self, victim: Victim, dtype: torch.dtype) -> None:
        super().__init__()
        self.victim, self.dtype = victim, dtype  # not a layer: ART would set its mode

    def forward(self, x: Tensor) -> Tensor:
        victim = self.victim
        x = x.to(victim.device, self.dtype)
        if victim.movable is not None:
            x = torch.where(victim.movable.bool(), x, x.detach().round().clamp(0, 1))
        return victim.full(x).float().cpu()


def run_art(
    name: str,
    victim: Victim,
    x: Tensor,
    y: Tensor,
    eps: float | None,
    steps: int,
    options: Mapping[str, Any],
) -> Tensor:
    """Attack the rows that the model gets right.

    ART is given no labels, since some attacks would read them as targets; for these rows its
    fallback, the model's own answer, is the truth.
    """
    check_options(name, options)
    kind = find_attack(name)[1]
    found = x.clone()
    live = victim.correct_rows(x, y)
    if not len(live) or eps == 0:
        return found
    arguments = arguments_of(kind)
    given = {"targeted": False, "verbose": False, "batch_size": len(live)}
    if eps is not None:
        given |= {"eps": eps, "eps_step": eps}  # type: ignore[dict-item]
        if name.startswith(("ProjectedGradient", "BasicIterative", "MomentumIterative")):
            given |= {"max_iter": steps, "eps_step": step_size(eps, steps)}  # type: ignore[dict-item]
    given = {k: v for k, v in given.items() if k in arguments} | dict(options)
    estimator = PyTorchClassifier(
        _Logits(victim, x.dtype), nn.CrossEntropyLoss(), tuple(x.shape[1:]), victim.classes,
        clip_values=victim.bounds, device_type="cpu",
    )  # fmt: skip
    try:
        # ART draws from numpy's and Python's global generators.
        with global_seed(int(torch.randint(2**31 - 1, ()))), torch.enable_grad():
            made = kind(estimator, **given).generate(x[live].float().cpu().numpy())
    except (ValueError, NotImplementedError) as error:
        raise InputError(f"art:{name} cannot attack this model: {error}") from error
    points = torch.as_tensor(made).to(x).view_as(x[live])
    points = torch.where(points.isfinite(), points, x[live])
    if victim.movable is not None:
        points = torch.where(victim.movable.bool(), points, x[live])
    found[live] = victim.clip(points) if eps is None else points.clamp(*victim.ball(x[live], eps))
    return found
