"""Adversarial training, with fair re-weighting (thesis 5.1.2 and 5.1.6)."""

from dataclasses import dataclass
from typing import Any

from fairbench.core.components import Handler, Stage
from fairbench.core.parameters import Range, param
from fairbench.networks.recipes import Recipe

SCHEMES = ("none", "linear", "exp", "dro")
_TRAIN_ATTACKS = ("fgsm", "bim", "pgd", "cw")
_TRAIN_ATTACK_HELP = "The attack that makes training examples."


@dataclass(frozen=True)
class Defense(Handler):
    stage = Stage.TRAINING
    libraries = ("torch",)

    train_eps: float = param(8 / 255, "L∞ bound of the attack used in training.", low=0)
    train_steps: int = param(10, "Steps of the attack used in training.", low=1, high=1000)
    reweighting: str = param(
        "none", "Weight each group by its loss: in proportion, exponentially, or by group DRO.",
        choices=SCHEMES, search={"reweighting": SCHEMES[1:]},
    )  # fmt: skip
    strength: float = param(
        1.0, "Strength of the re-weighting: 0 is none, 1 is the thesis's.",
        low=0, high=1000, search={"reweighting": Range(0.25, 32, log=True)},
    )  # fmt: skip

    @property
    def uses_group(self) -> bool:
        return self.reweighting != "none" and self.strength > 0

    def identity(self) -> dict[str, Any]:
        # A grid over strengths trains the unweighted model once.
        unused = {"strength": None} if self.reweighting == "none" else {}
        return super().identity() | unused

    def recipe(self) -> Recipe:
        raise NotImplementedError

    def _recipe(self, attack: str, **more: Any) -> Recipe:
        return Recipe(
            attack, self.train_eps, self.train_steps, self.reweighting, self.strength, **more
        )


@dataclass(frozen=True)
class Goodfellow(Defense):
    """Train on a mix of the clean and the adversarial loss (5.8)."""

    name = "goodfellow"

    train_attack: str = param("fgsm", _TRAIN_ATTACK_HELP, choices=_TRAIN_ATTACKS)
    clean_weight: float = param(
        0.5, "Goodfellow's α: the share of the clean loss.",
        low=0, high=1, search={"reweighting": Range(0, 0.9)},
    )  # fmt: skip

    def recipe(self) -> Recipe:
        return self._recipe(self.train_attack, clean_weight=self.clean_weight)


@dataclass(frozen=True)
class Madry(Defense):
    """Train on adversarial examples alone (5.7)."""

    name = "madry"

    train_attack: str = param("pgd", _TRAIN_ATTACK_HELP, choices=_TRAIN_ATTACKS)
    extra_epochs: int = param(0, "Epochs that Madry training gets beyond `epochs`.", low=0)

    def recipe(self) -> Recipe:
        return self._recipe(self.train_attack, extra_epochs=self.extra_epochs)


@dataclass(frozen=True)
class Trades(Defense):
    """Train on the clean loss plus β times the divergence that an attack can cause."""

    name = "trades"

    trades_beta: float = param(
        6.0, "TRADES's β: the weight of robustness against clean accuracy.",
        low=0, search={"reweighting": Range(1, 12, log=True)},
    )  # fmt: skip

    def recipe(self) -> Recipe:
        return self._recipe("trades", beta=self.trades_beta)
