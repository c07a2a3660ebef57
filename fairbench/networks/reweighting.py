"""Weights that lean on the groups with the higher loss (thesis 5.16 to 5.18, and group DRO)."""

import torch
from torch import Tensor

DRO_STEP = 0.01


class GroupWeights:
    """Gives each row of a batch its weight. The weights sum to 1 and carry no gradient.

    A row's weight is proportional to exp(strength · t), where t belongs to its group:

    - `linear`: the log of the group's mean loss in the batch (5.17);
    - `exp`: that mean loss (5.18);
    - `dro`: `DRO_STEP` times the group's excess loss, summed over all batches so far. This is
      exponentiated gradient ascent on the groups' shares, starting from their natural ones.
    """

    def __init__(self, scheme: str, strength: float, groups: int, device: torch.device) -> None:
        self.scheme, self.strength = scheme, strength
        self.tilt = torch.zeros(groups, device=device)  # what `dro` remembers

    @torch.no_grad()
    def __call__(self, losses: Tensor, member: Tensor, base: Tensor) -> Tensor:
        """`member` is one-hot by group; `base` holds weights that the rows had already."""
        mass = (member * base[:, None]).sum(0)
        means = (member * (base * losses)[:, None]).sum(0) / mass.clamp(min=1e-30)
        if self.scheme == "dro":
            # Against the batch's mean, so that a group which is absent neither gains nor loses.
            excess = means - (base * losses).sum() / base.sum()
            self.tilt += DRO_STEP * excess.where(mass > 0, 0)
        tilt = {"linear": means.clamp(min=1e-30).log(), "exp": means}.get(self.scheme, self.tilt)
        return (self.strength * (member * tilt).sum(1) + base.log()).softmax(0)
