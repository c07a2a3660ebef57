"""Carlini and Wagner's L2 attack, with every row searched at once."""

import torch
from torch import Tensor

from fairbench.networks.victim import Victim, split_logits

_GROWTH_OF_CONSTANT = 10
_GROWTH_OF_RATE = 3
_HALVINGS = 8


def _each(values: Tensor, like: Tensor) -> Tensor:
    """One value for each row, shaped to broadcast over `like`."""
    return values.view(-1, *[1] * (like.ndim - 1))


def carlini_wagner(
    victim: Victim,
    x: Tensor,
    y: Tensor,
    steps: int,
    rounds: int,
    constant: float,
    rate: float,
    *,
    tanh: bool,
) -> Tensor:
    """The closest adversarial example found for each row, or the row itself if none was.

    Each round minimizes ‖δ‖² + c · max(margin, 0) with Adam. After a round without success c and
    the rate grow. After a success the search goes on from the best point, more finely.
    """
    found = x.clone()
    live = victim.correct_rows(x, y)
    if not len(live):
        return found
    x, y = x[live], y[live]
    best, nearest = x.clone(), x.new_full((len(x),), torch.inf)
    constants, rates = torch.full_like(nearest, constant), torch.full_like(nearest, rate)
    space = _Space(victim, tanh)
    for _ in range(rounds):
        free = space.enter(best)
        mean, square = torch.zeros_like(x), torch.zeros_like(x)
        succeeded = torch.zeros_like(y, dtype=torch.bool)
        for step in range(1, steps + 2):
            free.requires_grad_()
            with torch.set_grad_enabled(step <= steps):
                point = space.leave(free)
                logits = victim.fast(point)
                own, rest = split_logits(logits, y)
                distance = (point - x).square().flatten(1).sum(1)
                losses = distance + constants * (own - rest.amax(1)).clamp(min=0)
            point, distance = point.detach(), distance.detach()
            closer = (distance < nearest).nonzero()[:, 0]
            closer = closer[victim.misclassified(point[closer], y[closer], logits[closer])]
            best[closer], nearest[closer], succeeded[closer] = point[closer], distance[closer], True
            if step <= steps:
                gradient = victim.gradient(losses, free)
                mean.lerp_(gradient, 0.1)
                square.lerp_(gradient.square(), 0.001)
                # Adam with one scale for each row: a scale for each pixel would step along the
                # gradient's sign, which is the steepest way in L∞ and not in L2.
                spread = square if tanh else _each(square.flatten(1).mean(1), x)
                move = mean / (1 - 0.9**step) / ((spread / (1 - 0.999**step)).sqrt() + 1e-12)
                free = space.project(free.detach() - _each(rates, x) * move)
        never = nearest.isinf()
        constants = torch.where(succeeded, constants, constants * _GROWTH_OF_CONSTANT)
        # A step of rate r moves a row by about r√d; refine in steps of a tenth of its distance.
        fine = (nearest / x[0].numel()).sqrt() / 10
        rates = torch.where(never, rates * _GROWTH_OF_RATE, torch.minimum(rates, fine))
    found[live] = best
    return found


class _Space:
    """The variable that is optimized: the input itself, or w of thesis 5.5."""

    def __init__(self, victim: Victim, tanh: bool) -> None:
        self.victim = victim
        self.box = victim.bounds if tanh else None

    def enter(self, x: Tensor) -> Tensor:
        if self.box is None:
            return x.clone()
        low, high = self.box
        return torch.atanh((2 * (x - low) / (high - low) - 1) * (1 - 1e-6))

    def leave(self, free: Tensor) -> Tensor:
        if self.box is None:
            return free
        low, high = self.box
        return low + (high - low) * (free.tanh() + 1) / 2

    def project(self, free: Tensor) -> Tensor:
        return self.victim.clip(free) if self.box is None else free


@torch.no_grad()
def bisect_to_boundary(victim: Victim, x: Tensor, y: Tensor, found: Tensor) -> Tensor:
    """Bisect the line from each adversarial example to its row, for the decision boundary."""
    moved = (found != x).flatten(1).any(1).nonzero()[:, 0]
    if not len(moved):
        return found
    x, y, reach = x[moved], y[moved], found[moved] - x[moved]
    near, far = x.new_zeros(len(x)), x.new_ones(len(x))
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        point = victim.clip(x + _each(middle, x) * reach)
        wrong = victim.misclassified(point, y, victim.fast(point))
        near, far = torch.where(wrong, near, middle), torch.where(wrong, middle, far)
    # A hair past the boundary, so that rounding in another batch cannot put the row right.
    past = victim.clip(x + _each(far * 1.001, x) * reach)
    holds = victim.exact(past).argmax(1) != y
    found[moved[holds]] = past[holds]
    return found
