"""Adversarial examples for training, made against the network as it stands."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairbench.networks.carlini_wagner import carlini_wagner
from fairbench.networks.devices import evaluating
from fairbench.networks.models import Inputs
from fairbench.networks.recipes import Recipe, step_size
from fairbench.networks.sign_steps import pgd

_TRADES_JITTER = 0.001  # the divergence has no gradient at the input itself


def divergence(logits: Tensor, clean_logits: Tensor) -> Tensor:
    """KL(clean ‖ attacked) for each row."""
    return functional.kl_div(
        logits.log_softmax(1), clean_logits.log_softmax(1), reduction="none", log_target=True
    ).sum(1)


class Adversary:
    """Attacks in evaluation mode, so that its passes leave no trace in the batch statistics."""

    def __init__(self, network: nn.Module, recipe: Recipe, inputs: Inputs, sample: Tensor) -> None:
        self.recipe = recipe
        with evaluating(network):
            self.victim = inputs.victim(network, sample)

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        recipe, victim = self.recipe, self.victim
        start = x
        if recipe.attack == "pgd":
            start = victim.random_start(x, recipe.eps)
        elif recipe.attack == "trades":
            start = (x + _TRADES_JITTER * torch.randn_like(x)).clamp(*victim.ball(x, recipe.eps))
        with evaluating(victim.network):
            return self._search(x, y, start)

    def _search(self, x: Tensor, y: Tensor, start: Tensor) -> Tensor:
        recipe, victim = self.recipe, self.victim
        if recipe.attack == "cw":
            return carlini_wagner(victim, x, y, recipe.steps, 1, 1.0, 0.01, tanh=True)
        if recipe.attack == "fgsm":
            return pgd(victim, x, y, start, recipe.eps, 1, recipe.eps)
        path = (start, recipe.eps, recipe.steps, step_size(recipe.eps, recipe.steps))
        if recipe.attack != "trades":
            return pgd(victim, x, y, *path)
        with torch.no_grad():
            clean = victim.fast(x)
        return pgd(victim, x, clean, *path, divergence)
