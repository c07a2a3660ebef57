"""Section 5.2: how do gaps move with model size and wrong labels?"""

from dataclasses import dataclass, replace

from fairbench.core.study import Study
from fairbench.core.task import Task
from fairbench.disparities import label_noise


@dataclass(frozen=True)
class LabelNoise(Study):
    """Sweep model size under wrong training labels, and compare with clean labels."""

    name = "label_noise"
    default_dataset = "digits"

    def control_for(self, task: Task) -> Task:
        return replace(task, disparity=label_noise.LabelNoise(noise=0.0))
