"""Running a user's attack function under the limits that every attack has."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from fairbench.core.draws import global_seed
from fairbench.core.errors import InputError
from fairbench.networks.victim import Victim


class _Logits(nn.Module):
    """One logit for each class. A call of `backward` leaves the weights' gradients alone."""

    def __init__(self, victim: Victim) -> None:
        super().__init__()
        self.victim, self.network = victim, victim.network

    def forward(self, x: Tensor) -> Tensor:
        return self.victim.full(x)


def run_function(
    attack: Callable[[nn.Module, Tensor, Tensor], Tensor],
    victim: Victim,
    x: Tensor,
    y: Tensor,
    eps: float | None,
) -> Tensor:
    with global_seed(int(torch.randint(2**31 - 1, ()))), torch.enable_grad():
        found = torch.as_tensor(attack(_Logits(victim).eval(), x.clone(), y.clone())).detach().to(x)
    victim.network.eval()  # whatever the function did
    if not found.isfinite().all():
        raise InputError("An attack must return finite values, and this one gave NaN or infinity.")
    if victim.movable is not None:
        found = torch.where(victim.movable.bool(), found, x)
    return victim.clip(found) if eps is None else found.clamp(*victim.ball(x, eps))
