"""A task: one point of data set × disparity × handler × classifier × attack."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fairbench.core.components import (
    Attack,
    Classifier,
    Component,
    Dataset,
    Disparity,
    Handler,
    Stage,
)
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.parameters import param

if TYPE_CHECKING:
    from fairbench.core.study import Study

_MOST_PAIRS = 7


@dataclass(frozen=True)
class Design(Component):
    """How a task is repeated, split and scored."""

    name = "design"
    version = 2
    libraries = ("numpy", "scipy", "scikit-learn")

    # Left open, it is None until the plan has seen the data.
    repeats: int = param(
        None, "Repeats, each with its own split and draws; by default 5 to 20, by the data's size.",
        low=1, high=10_000, thesis=10,
    )  # fmt: skip
    seed: int = param(0, "Seed of all random draws.", low=0, high=2**32 - 1)
    repeat_seeds: str | None = param(
        None, "A seed for each repeat, such as '11,13,17', in place of seed.", grid=False
    )
    split_seed: int | None = param(
        None, "Split the rows by this seed in every repeat.", low=0, high=2**32 - 1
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
    cutoff: str | None = param(
        None, "Select from this score up; base_rate selects as many as are favorable in training."
    )
    per_group: bool = param(False, "Fit one model for each group, on equally many rows.")
    consistency_neighbors: int = param(
        5, "Neighbors for individual fairness; 0 leaves it out.", low=0, high=1000
    )
    reference: str = param(
        "mean", "Repair of a data set's own missing values; the control under disparity=none."
    )

    def __post_init__(self) -> None:
        if self.cutoff is not None:
            object.__setattr__(self, "cutoff", _cutoff(str(self.cutoff)))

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


def _cutoff(text: str) -> str:
    """In one spelling, so that 0.30 and 0.3 are one task."""
    if text.casefold().replace("-", "_") == "base_rate":
        return "base_rate"
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return f"{float(text):.12g}"
    raise InputError(f"cutoff must be base_rate or a score between 0 and 1, not {text!r}.")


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
    reference: Handler  # the one that `design.reference` names
    # Each label and parameter that the user wrote together, and so expects to read together.
    inline: frozenset[tuple[str, str]] = field(default=frozenset(), compare=False)
    resume: bool = field(default=True, compare=False)  # whether checkpoints may be read

    def handlers_at(self, *stages: Stage) -> tuple[Handler, ...]:
        return tuple(handler for handler in self.handlers if handler.stage in stages)

    @property
    def first_repair(self) -> Handler | None:
        """Of the data's own missing values; None if they are left to the task's handlers."""
        return None if self.disparity is None and self.handlers_at(Stage.REPAIR) else self.reference

    @property
    def pairs(self) -> int:
        """How many of the repeats also fit a model on each half of their training rows."""
        is_fresh = self.dataset.fresh and self.design.split_seed is None
        if self.design.repeats == 1 or is_fresh or self._is_image_network:
            return 0
        return min(self.design.repeats, _MOST_PAIRS) if self.study.needs_intervals(self) else 0

    @property
    def varies_training(self) -> bool:
        """In place of fits on halves, no two repeats get the same training rows."""
        design = self.design
        return self._is_image_network and design.repeats != 1 and design.protocol != "thesis"

    @property
    def _is_image_network(self) -> bool:
        """These are too dear to fit on halves."""
        return self.classifier.can_use_gpu and self.dataset.images

    def by_kind(self) -> list[tuple[str, Component]]:
        """The components in use."""
        every: list[tuple[str, Component | None]] = [
            ("study", self.study),
            ("dataset", self.dataset),
            ("disparity", self.disparity),
            *(("handler", handler) for handler in self.handlers),
            ("classifier", self.classifier),
            ("attack", self.attack),
            ("design", self.design),
        ]
        return [(kind, component) for kind, component in every if component is not None]

    @property
    def components(self) -> list[Component]:
        return [component for _, component in self.by_kind()]

    @property
    def uses_group(self) -> bool:
        return any(component.uses_group for component in self.components)
