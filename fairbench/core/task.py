"""A task: one point of data set × disparity × handler × classifier × attack."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fairbench.core.components import (
    Attack,
    Classifier,
    Component,
    Dataset,
    Disparity,
    Handler,
    Stage,
)
from fairbench.core.draws import Draw, digest
from fairbench.core.errors import InputError
from fairbench.core.parameters import param

if TYPE_CHECKING:
    from fairbench.core.study import Study


@dataclass(frozen=True)
class Design(Component):
    """How a task is repeated, split and scored."""

    name = "design"

    repeats: int = param(10, "Repeats, each with its own split and draws.", low=1, high=10_000)
    seed: int = param(0, "Seed of all random draws.", low=0, high=2**32 - 1)
    repeat_seeds: str | None = param(
        None, "A seed for each repeat, such as '11,13,17', in place of seed.", grid=False
    )
    protocol: str = param(
        "default", "Sound defaults, or the thesis author's choices.", choices=("default", "thesis")
    )
    scale: str = param(
        "laptop", "Size of image experiments and of the label_noise study, on tables too.",
        choices=("smoke", "laptop", "paper"),
    )  # fmt: skip
    test_share: float = param(0.2, "Share of each group held out.", low=0.01, high=0.99)
    validation_share: float = param(
        0.0, "Score on this share of the training rows, and leave the test rows unseen.",
        low=0, high=0.9,
    )  # fmt: skip
    budget: float | None = param(
        None, "Select exactly this share of people, by score.", low=0, high=1
    )
    per_group: bool = param(False, "Fit one model for each group, on equally many rows.")
    consistency_neighbors: int = param(
        5, "Neighbors for individual fairness; 0 leaves it out.", low=0, high=1000
    )
    reference: str = param(
        "mean", "Repair of a data set's own missing values; the control under disparity=none."
    )

    @property
    def uses_group(self) -> bool:
        return self.per_group

    def draws(self) -> list[Draw]:
        if self.repeat_seeds is None:
            return [
                Draw(Draw(self.seed, repeat).integer("repeat"), repeat)
                for repeat in range(self.repeats)
            ]
        seeds = self.repeat_seeds.replace(",", " ").split()
        if len(seeds) < self.repeats or not all(seed.isdecimal() for seed in seeds):
            raise InputError(
                f"repeat_seeds must hold a whole number for each of the {self.repeats} repeats, "
                f"not {self.repeat_seeds!r}."
            )
        return [Draw(int(seed), repeat) for repeat, seed in enumerate(seeds[: self.repeats])]


@dataclass(frozen=True)
class Task:
    """An unused axis is None or, for handlers, empty."""

    study: Study
    dataset: Dataset
    disparity: Disparity | None
    handlers: tuple[Handler, ...]
    classifier: Classifier
    attack: Attack | None
    design: Design

    def handlers_at(self, *stages: Stage) -> tuple[Handler, ...]:
        return tuple(handler for handler in self.handlers if handler.stage in stages)

    @property
    def components(self) -> tuple[Component, ...]:
        axes = (self.dataset, self.disparity, *self.handlers, self.classifier, self.attack)
        return (self.study, *(axis for axis in axes if axis is not None), self.design)

    @property
    def uses_group(self) -> bool:
        return any(component.uses_group for component in self.components)

    def params(self) -> dict[str, Any]:
        """The axes, then every setting that has a value."""
        params: dict[str, Any] = {
            "study": self.study.label,
            "dataset": self.dataset.label,
            "disparity": self.disparity.label if self.disparity else "none",
            "handler": "+".join(handler.label for handler in self.handlers) or "none",
            "classifier": self.classifier.label,
            "attack": self.attack.label if self.attack else "none",
        }
        for component in self.components:
            params |= {k: v for k, v in component.settings().items() if v is not None}
        return params

    def versions(self) -> dict[str, str]:
        """Each axis's components as `name@version`. A user's own has a hash of its code too."""
        axes = {
            "study": (self.study,),
            "dataset": (self.dataset,),
            "disparity": (self.disparity,),
            "handler": self.handlers,
            "classifier": (self.classifier,),
            "attack": (self.attack,),
        }
        return {
            axis: "+".join(each.revision for each in components if each) or "none"
            for axis, components in axes.items()
        }

    def rows_key(self, data_hash: str) -> str:
        """Names the rows that reach the classifier, in any one repeat."""
        design = self.design
        return digest(
            data_hash,
            self.dataset.identity(),
            (design.seed, design.repeat_seeds, design.test_share, design.validation_share),
            (design.reference, design.protocol),
            self.disparity and self.disparity.identity(),
            [handler.identity() for handler in self.handlers_at(Stage.REPAIR, Stage.PREPARE)],
        )

    def fit_key(self, data_hash: str) -> str:
        """Names the fitted model, which serves every attack, budget and control."""
        training = [handler.identity() for handler in self.handlers_at(Stage.TRAINING)]
        return digest(
            self.rows_key(data_hash), training, self.classifier.identity(), self.design.per_group
        )

    def key(self, data_hash: str) -> str:
        return digest(data_hash, [component.identity() for component in self.components])
