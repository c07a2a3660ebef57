"""Chapter 3: what happens when the features predict one group better than the other?"""

from dataclasses import dataclass

from fairbench.core.study import Study


@dataclass(frozen=True)
class FeatureDisparity(Study):
    """Make the features predict one group better, and compare with equally good features."""

    name = "feature_disparity"
    default_dataset = "sfbd"
