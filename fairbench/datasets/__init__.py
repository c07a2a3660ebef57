"""Data sets."""

from fairbench.core.components import Dataset
from fairbench.core.registry import Registry

DATASETS: Registry[Dataset] = Registry(
    Dataset,
    __name__,
    {
        "pima": "pima:Pima",
        "german": "german:German",
        "adult": "adult:Adult",
        "compas": "compas:Compas",
        "compas_balanced": "compas_balanced:CompasBalanced",
        "bank": "bank:Bank",
        "heart": "heart:Heart",
        "folk_income": "census:FolkIncome",
        "folk_coverage": "census:FolkCoverage",
        "sfbd": "sfbd:Sfbd",
        "synthetic_independent": "synthetic:SyntheticIndependent",
        "synthetic_correlated": "synthetic:SyntheticCorrelated",
        "digits": "images.digits:Digits",
        "utkface": "images.utkface:UtkFace",
        "fairface": "images.fairface:FairFace",
        "rafdb": "images.rafdb:RafDb",
        "celeba": "images.celeba:CelebA",
    },
    adapter="adapters.dataset:adapt",
)
