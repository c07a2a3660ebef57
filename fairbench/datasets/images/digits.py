from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fairbench.core.components import Card
from fairbench.core.data import Data
from fairbench.core.parameters import param
from fairbench.datasets.images.pictures import max_images_param
from fairbench.datasets.labelled import Labelled

_BRIGHTEST = 16
_EVERY_SCALE = {"eps": 0.15, "train_eps": 0.15, "weights": "none"}
_SCALES: Mapping[str, Mapping[str, Any]] = {
    "smoke": {
        "max_images": 400, "width": 4, "epochs": 3, "learning_rate": 0.01, "steps": 3,
        "train_steps": 1, "cw_rounds": 2, "square_queries": 20, "repeats": 3,
    },
    "laptop": {"width": 8, "epochs": 12, "learning_rate": 0.01, "train_steps": 5, "repeats": 3},
    "paper": {"epochs": 30, "extra_epochs": 20, "repeats": 5},
}  # fmt: skip


@dataclass(frozen=True)
class Digits(Labelled):
    """1,797 handwritten digits of 8×8 pixels, half of them at lower contrast. No download."""

    name = "digits"
    images = True
    card = Card(
        source="UCI Machine Learning Repository, Optical Recognition of Handwritten Digits, as "
        "shipped with scikit-learn.",
        terms="CC BY 4.0",
        citation="Alpaydin and Kaynak, Optical Recognition of Handwritten Digits.",
        target="digit: 0 to 9",
        favorable="5 to 9, an arbitrary choice",
        groups="contrast (privileged: high)",
        problems="The groups are made up: a fixed half of each digit's images is faded. That "
        "shows a mechanism, and says nothing about people.",
    )
    targets: ClassVar = {"digit": "5,6,7,8,9"}
    groups: ClassVar = {"contrast": "high"}
    in_fingerprint = (*Labelled.in_fingerprint, "contrast", "contrast_levels", "max_images")

    contrast: float = param(0.5, "Contrast of the faded digits; 1 is none faded.", low=0.05, high=1)
    contrast_levels: int = param(
        2, "Groups of digits: 3 adds one of medium contrast.", low=2, high=3
    )
    max_images: int | None = max_images_param()

    def defaults(self, scale: str) -> Mapping[str, Any]:
        return {**_EVERY_SCALE, **_SCALES[scale]}

    def load(self) -> Data:
        import pandas as pd
        from sklearn.datasets import load_digits

        digits = load_digits()
        order = np.random.default_rng(0).permutation(len(digits.target))
        level = np.empty(len(order), int)  # dealt out in turn within each digit; 0 is the faintest
        level[order[np.argsort(digits.target[order], kind="stable")]] = (
            np.arange(len(order)) % self.contrast_levels
        )
        contrast = np.linspace(self.contrast, 1, self.contrast_levels)[level, None, None, None]
        ink = 0.5 + contrast * (digits.images[:, None] / _BRIGHTEST - 0.5)
        names = np.array(["low", *["medium"] * (self.contrast_levels - 2), "high"])
        row = np.sort(order[: self.max_images])
        labels = pd.DataFrame({"digit": digits.target, "contrast": names[level]})
        people = self.people(labels.iloc[row])
        x = np.round(ink[row] * 255).astype(np.uint8)
        return Data(people.rows(x, row))
