"""Studies."""

from fairbench.core.registry import Registry
from fairbench.core.study import Study

STUDIES: Registry[Study] = Registry(
    Study,
    __name__,
    {
        "missing_values": "missing_values:MissingValues",
        "feature_disparity": "feature_disparity:FeatureDisparity",
        "adversarial": "adversarial:Adversarial",
        "label_noise": "label_noise:LabelNoise",
        "custom": "custom:Custom",
    },
)
