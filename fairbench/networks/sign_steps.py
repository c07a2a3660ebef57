"""FGSM, BIM and PGD: steps along the sign of the gradient, within an L∞ ball."""

import torch
from torch import Tensor

from fairbench.networks.victim import Loss, Victim, log_odds_of_error


def pgd(
    victim: Victim,
    x: Tensor,
    target: Tensor,
    start: Tensor,
    eps: float,
    steps: int,
    size: float,
    loss: Loss = log_odds_of_error,
) -> Tensor:
    """Take every step for every row."""
    low, high = victim.ball(x, eps)
    point = start
    for _ in range(steps):
        _, gradient = victim.logits_and_gradient(point, target, loss)
        point = point.add(gradient.sign(), alpha=size).clamp(low, high)
    return point


def fgsm(victim: Victim, x: Tensor, y: Tensor, eps: float) -> Tensor:
    """FGSM. A step that would correct an error is not taken: no attacker would take it."""
    logits, gradient = victim.logits_and_gradient(x, y, log_odds_of_error)
    found = x.add(gradient.sign(), alpha=eps).clamp(*victim.ball(x, eps))
    wrong = (victim.exact(x) if victim.mixed_precision else logits).argmax(1).ne(y).nonzero()[:, 0]
    if len(wrong):
        corrected = wrong[victim.exact(found[wrong]).argmax(1) == y[wrong]]
        found[corrected] = x[corrected]
    return found


def pgd_early_stop(
    victim: Victim, x: Tensor, y: Tensor, start: Tensor, eps: float, steps: int, size: float
) -> Tensor:
    """The path of `pgd`, which each row leaves once it is wrong: cheaper, and no weaker."""
    found = x.clone()
    with torch.no_grad():
        clean = victim.exact(x) if victim.mixed_precision else victim.fast(x)
    live = clean.argmax(1).eq(y).nonzero()[:, 0]
    point, y, low, high = (part[live] for part in (start, y, *victim.ball(x, eps)))
    for _ in range(steps):
        if not len(live):
            break
        point.requires_grad_()
        with torch.enable_grad():
            logits = victim.fast(point)
            losses = log_odds_of_error(logits, y)
        wrong = victim.misclassified(point.detach(), y, logits)
        stays = (~wrong).nonzero()[:, 0]
        moved = point.detach()
        if len(stays):
            moved = moved.add(victim.gradient(losses, point).sign(), alpha=size).clamp(low, high)
        if len(stays) < len(live):
            found[live] = point.detach()
            live, moved, y, low, high = (part[stays] for part in (live, moved, y, low, high))
        point = moved
    found[live] = point.detach()
    return found
