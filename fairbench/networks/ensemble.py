"""AutoAttack, run one member at a time so that each one's successes are known."""

import logging
from collections.abc import Sequence

import torch
from pyautoattack import AutoAttack
from torch import Tensor, nn

from fairbench.networks.devices import seeded, setting
from fairbench.networks.victim import Victim


class _InUnitBox(nn.Module):
    """The victim, for a library that wants images in [0, 1] and moves every value."""

    def __init__(self, victim: Victim, x: Tensor, eps: float) -> None:
        super().__init__()
        self.victim = victim
        self.shape, self.dtype = x.shape[1:], x.dtype
        # Unbounded inputs get a box so wide that the ball never meets its walls.
        margin = 2 * eps + 1
        self.low, high = victim.bounds or (float(x.min()) - margin, float(x.max()) + margin)
        self.span = high - self.low

    def enter(self, x: Tensor) -> Tensor:
        unit = (x - self.low) / self.span
        if self.victim.movable is not None:
            # Fixed inputs are one-hot. Left as 0 and 1, rounding undoes whatever is added to them.
            unit = torch.where(self.victim.movable.bool(), unit, x)
        return (unit if x.ndim == 4 else unit.reshape(len(x), -1, 1, 1)).float()

    def leave(self, unit: Tensor) -> Tensor:
        unit = unit.reshape(-1, *self.shape).to(self.dtype)
        x = unit * self.span + self.low
        movable = self.victim.movable
        return x if movable is None else torch.where(movable.bool(), x, unit.round())

    def forward(self, unit: Tensor) -> Tensor:
        x = self.leave(unit)
        return self.victim.full(x).float()


def run_ensemble(
    victim: Victim, x: Tensor, y: Tensor, eps: float, members: Sequence[str], queries: int
) -> tuple[Tensor, dict[str, int]]:
    """Adversarial examples, and how many rows each member was the first to flip."""
    found, flipped = x.clone(), dict.fromkeys(members, 0)
    boxed = _InUnitBox(victim, x, eps).eval()
    seed = int(torch.randint(2**31 - 1, ()))
    live = victim.correct_rows(x, y)
    for member in members:
        if not len(live) or eps == 0:
            break
        runner = AutoAttack(
            boxed, eps=eps / boxed.span, seed=seed, device=x.device, version="standard"
        )
        runner.attacks_to_run = [member]
        runner.square.n_queries = queries
        targets = min(9, victim.classes - 1)
        runner.apgd_targeted.n_target_classes = runner.fab.n_target_classes = targets
        with (
            # Its warnings assume that it ran the whole ensemble.
            setting(logging.getLogger("auto-attack"), "disabled", True),
            # It would seed every device, also those whose generators are not put back here.
            setting(torch.random, "manual_seed", lambda seed: None),
            setting(torch.cuda.random, "manual_seed", lambda seed: None),
            seeded(seed, x.device),
        ):
            unit, _ = runner.run_standard_evaluation(
                boxed.enter(x[live]), y[live], batch_size=len(live)
            )
        points = boxed.leave(unit.detach()).clamp(*victim.ball(x[live], eps))
        wrong = victim.exact(points).argmax(1) != y[live]
        found[live[wrong]] = points[wrong]
        flipped[member], live = int(wrong.sum()), live[~wrong]
    return found, flipped
