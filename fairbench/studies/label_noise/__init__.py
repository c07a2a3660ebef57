"""Section 5.2: how do gaps move with model size and wrong labels?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairbench.core.components import Dataset
from fairbench.core.data import Data
from fairbench.core.options import all_none, listed
from fairbench.core.parameters import param
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.study import Conclusion, Fitted, Study
from fairbench.core.task import Task
from fairbench.disparities import label_noise

_TRAIN_ROWS = 400
# Random features for each training row: closest together around 1, where the peak lies.
_RATIOS = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 0.18, 1 / 4, 0.35, 1 / 2, 0.7, 1, 1.4, 2, 4, 8)
_SMOKE_RATIOS = (1 / 64, 1 / 8, 1 / 2, 1, 4)
_WIDTHS = [1, 2, 4, 8, 16, 32, 64]
_NETWORK_SCALES: Mapping[str, Mapping[str, Any]] = {
    "smoke": {"width": [1, 4], "epochs": 2, "curve_every": 1, "emc_sizes": 1, "repeats": 3},
    "laptop": {
        "width": _WIDTHS[:5], "epochs": 30, "curve_every": 5, "emc_sizes": 2, "repeats": 3,
        "learning_rate": 3e-3,
        # Fitting every wrong label takes many epochs over few rows. Testing on more costs little.
        "max_images": 2500, "test_share": 0.6,
    },
    "paper": {
        "width": _WIDTHS, "epochs": 200, "curve_every": 5, "emc_sizes": 4, "repeats": 3,
        "learning_rate": 1e-4, "schedule": "constant",
    },
}  # fmt: skip


@dataclass(frozen=True)
class LabelNoise(Study):
    """Sweep model size under wrong training labels, and compare with clean labels."""

    name = "label_noise"
    default_dataset = "digits"
    main_options = ("scale", "noise", "noise_unprivileged", "width", "per_group", "emc_sizes")

    interpolation_error: float = param(
        0.01, "Training error under which a model counts as fitting its rows (ε in 5.19).",
        low=1e-9, high=1,
    )  # fmt: skip
    emc_sizes: int = param(
        8, "Smaller training sets, down to a sixteenth, refitted to find the effective model "
        "complexity; 0 leaves it out.", low=0, high=64,
    )  # fmt: skip

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        faces = dataset.images and dataset.name != self.default_dataset
        classifier = given.get("classifier", "resnet18" if faces else "random_features")
        by_group = not all(all_none(given.get(name)) for name in label_noise.GROUP_NOISES)
        defaults = {
            "disparity": "label_noise",
            "classifier": classifier,
            "noise": 0 if by_group else [0, 0.2] if given["scale"] == "smoke" else [0, 0.1, 0.2],
            "per_group": [False, True],
        }
        named = ",".join(str(getattr(each, "name", each)) for each in listed(classifier)).casefold()
        if "resnet18" in named:
            # Only width 64 has ImageNet weights, and one pretrained point would bend the curve.
            return defaults | {"weights": "none"} | dict(_NETWORK_SCALES[given["scale"]])
        if "random_features" in named:
            return defaults | _random_feature_grid(given)
        return defaults | {"emc_sizes": 0}

    def control_for(self, task: Task) -> Task:
        return replace(task, disparity=task.disparity and label_noise.LabelNoise(noise=0.0))

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if not isinstance(task.disparity, label_noise.LabelNoise | None):
            return "the label_noise study needs disparity=label_noise"
        return None

    def probe(self, fitted: Fitted) -> Mapping[str, float]:
        from fairbench.studies.label_noise.probes import probe_training

        return probe_training(fitted, self.emc_sizes)

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        from fairbench.studies.label_noise.probes import effective_complexity, errors

        found = errors(repeats)
        if self.emc_sizes:
            found.update(effective_complexity(task, repeats, self.interpolation_error))
        return found

    def conclude(self, records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
        from fairbench.studies.label_noise.conclusion import conclude

        return conclude(records, data)

    def figures(self, records: Sequence[Record], conclusion: Conclusion) -> Mapping[str, Any]:
        from fairbench.studies.label_noise.figures import draw

        return draw(records, conclusion)


def _random_feature_grid(given: Mapping[str, Any]) -> dict[str, Any]:
    """Widths on both sides of the number of rows."""
    smoke = given["scale"] == "smoke"
    asked = given.get("train_rows")
    rows = asked if isinstance(asked, int) else _TRAIN_ROWS // (4 if smoke else 1)
    widths = [max(round(rows * ratio), 1) for ratio in (_SMOKE_RATIOS if smoke else _RATIOS)]
    grid = {"train_rows": rows, "width": widths}
    if smoke:
        return grid | {"repeats": 3, "emc_sizes": 2}
    return grid | {"repeats": 30 if given["scale"] == "paper" else 10}
