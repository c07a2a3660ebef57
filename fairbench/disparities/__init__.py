"""Disparities: what is done unequally to the groups."""

from fairbench.core.components import Disparity
from fairbench.core.registry import Registry

DISPARITIES: Registry[Disparity] = Registry(
    Disparity,
    __name__,
    {
        "feature": "feature:Feature",
        "missing": "missing:Missing",
        "label_noise": "label_noise:LabelNoise",
    },
    adapter="adapters.disparity:adapt",
)
