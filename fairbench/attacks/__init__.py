"""Evasion attacks."""

from fairbench.core.components import Attack
from fairbench.core.registry import Registry

ATTACKS: Registry[Attack] = Registry(
    Attack,
    __name__,
    {
        "fgsm": "gradient:Fgsm",
        "bim": "gradient:Bim",
        "pgd": "gradient:Pgd",
        "cw": "carlini_wagner:CarliniWagner",
        "autoattack": "autoattack:AutoAttack",
    },
    adapter="adapters.attack:adapt",
)
