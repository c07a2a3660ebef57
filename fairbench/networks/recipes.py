"""What the trainer is told to do, as plain values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    weight_decay: float
    batch_size: int
    cosine: bool
    curve_every: int


@dataclass(frozen=True)
class Recipe:
    """A way of adversarial training."""

    attack: str  # fgsm, bim, pgd, cw, or trades for the search that maximizes divergence
    eps: float
    steps: int
    reweighting: str
    strength: float
    clean_weight: float = 0.0
    beta: float = 0.0
    extra_epochs: int = 0


def step_size(eps: float, steps: int) -> float:
    """Long enough to cross the ball from any start: 2/255 for ten steps within 8/255."""
    return 2.5 * eps / steps
