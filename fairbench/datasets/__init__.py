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
        "credit_default": "credit_default:CreditDefault",
        "diabetes130": "diabetes130:Diabetes130",
        "brfss_diabetes": "brfss_diabetes:BrfssDiabetes",
        "oulad": "oulad:Oulad",
        "student_dropout": "student_dropout:StudentDropout",
        "law_school": "law_school:LawSchool",
        "support2": "support2:Support2",
        "census_kdd": "census_kdd:CensusKdd",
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
