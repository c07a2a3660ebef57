"""What a data set, disparity, handler, classifier and attack must each provide.

A component is a frozen dataclass whose fields are its parameters. Its module imports nothing
heavier than NumPy at the top, so that `--help` and `list` stay quick.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fairbench.core.data import Array, Data, Rows, Split
from fairbench.core.draws import Draw
from fairbench.core.libraries import minor_versions
from fairbench.core.parameters import is_default, parameters_of

if TYPE_CHECKING:
    from fairbench.core.task import Task


@dataclass(frozen=True)
class OwnCode:
    """Where a user's component comes from."""

    family: str  # its name without settings; of one family, the code that ran last is current
    digest: str
    import_path: str = ""  # rebuilds it, as `module:Name(setting=1)`; empty if nothing does


@dataclass(frozen=True)
class Component:
    """The first line of a component's docstring is what `fairbench list` shows."""

    name: ClassVar[str]
    version: ClassVar[int] = 1  # raise it when results change, so that stored ones are not reused
    libraries: ClassVar[tuple[str, ...]] = ()  # that compute its results, beside those of `Design`

    @property
    def label(self) -> str:
        """The name in tables and in the store."""
        return self.name

    @property
    def uses_group(self) -> bool:
        """Whether the group shapes what is fitted. Tables mark such components."""
        return False

    @property
    def own_code(self) -> OwnCode | None:
        return None

    @property
    def revision(self) -> str:
        """Tells apart the results of one label and settings."""
        code = f".{self.own_code.digest[:8]}" if self.own_code else ""
        return f"{self.label}@{self.version}{code}"

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameters_of(type(self))}

    def identity(self) -> dict[str, Any]:
        """All that its results depend on. Defaults are left out, so a new one changes no key."""
        found: dict[str, Any] = {"component": self.name, "version": self.version}
        if self.libraries:
            found["libraries"] = minor_versions(self.libraries)
        reporting = [n for n, each in parameters_of(type(self)).items() if each.only_reporting]
        for each in dataclasses.fields(self):
            value = getattr(self, each.name)
            if each.compare and each.name not in reporting and not is_default(value, each.default):
                found[each.name] = value.identity() if isinstance(value, Component) else value
        return found

    def skip_reason(self, task: Task, data: Data) -> str | None:
        """Why this cannot be part of `task`. Asked before anything runs."""
        return None


@dataclass(frozen=True)
class Card:
    source: str
    terms: str
    citation: str
    target: str
    favorable: str
    groups: str
    problems: str


@dataclass(frozen=True)
class Dataset(Component):
    card: ClassVar[Card]
    images: ClassVar[bool] = False
    fresh: ClassVar[bool] = False  # it draws new rows for each repeat
    private: ClassVar[bool] = False  # the user's own: nothing per row is stored unless asked for

    def defaults(self, scale: str) -> Mapping[str, Any]:
        """Values that suit this data set, as for `Study.defaults`."""
        return {}

    def load(self) -> Data:
        raise NotImplementedError

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        if data.is_test is not None:
            return Split(data.rows.take(~data.is_test), data.rows.take(data.is_test))
        return hold_out(data.rows, test_share, draw.rng("split"))


@dataclass(frozen=True)
class Resplit(Dataset):
    """Another data set's rows, split in another way. It is shown as that data set."""

    private = True

    whole: Dataset

    @property
    def label(self) -> str:
        return self.whole.label

    @property
    def own_code(self) -> OwnCode | None:
        return self.whole.own_code

    def settings(self) -> dict[str, Any]:
        return self.whole.settings()

    def load(self) -> Data:
        return self.whole.load()


def hold_out(rows: Rows, share: float, rng: np.random.Generator) -> Split:
    """Hold out `share` of each group's people. Labels play no part, so cannot steer the fit."""
    first, person = rows.people()
    order = rows.shuffled(rng)
    people = order[first[person[order]] == order]  # as their first rows
    held = np.zeros(len(first), bool)
    for group in np.unique(rows.group[people]):
        members = person[people[rows.group[people] == group]]
        held[members[: min(max(round(share * len(members)), 1), len(members) - 1)]] = True
    return Split(rows.take(order[~held[person[order]]]), rows.take(held[person]))


@dataclass(frozen=True)
class Disparity(Component):
    def apply(self, split: Split, draw: Draw) -> Split:
        """Disturb the rows, keeping their number and order."""
        raise NotImplementedError


class Stage(IntEnum):
    """A handler's place in a chain."""

    REPAIR = 1  # missing values
    PREPARE = 2  # resample, weight or transform
    TRAINING = 3  # the way of training; the classifier reads it from its `FitContext`


@dataclass(frozen=True, eq=False)
class Handled:
    """A fitted handler: the rows to train on, and what to do to any other rows."""

    train: Rows
    transform: Callable[[Rows], Rows] = lambda rows: rows  # keeps their number and order
    notes: tuple[str, ...] = ()
    others: tuple[Handled, ...] = ()  # the further tables of a multiple imputation


@dataclass(frozen=True)
class Handler(Component):
    stage: ClassVar[Stage]

    def fit(self, train: Rows, draw: Draw) -> Handled:
        return Handled(train)


@dataclass(frozen=True, eq=False)
class Answers:
    """A model's answers for some rows."""

    label: Array  # positions in `schema.classes`
    score: Array  # in [0, 1]: the probability of a favorable class, or a rising function of it
    columns: Mapping[str, Array] = field(default_factory=dict)  # more for each row
    metrics: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Model:
    """A fitted classifier."""

    history: Sequence[Mapping[str, float]] = ()  # metrics after each epoch
    notes: tuple[str, ...] = ()
    hardware: Mapping[str, str] = {}  # `device` and `precision`, unless a processor and float64

    def predict(self, rows: Rows) -> Answers:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class FitContext:
    draw: Draw
    key: str = ""  # names this fit, with its data and repeat; empty if nothing may be cached
    training: Handler | None = None
    # Gives a model's `train/…` and `test/…` rates, for learning curves and never for choices.
    observe: Callable[[Model], Mapping[str, float]] | None = None
    resume: bool = True  # whether what is cached under `key` may be read


@dataclass(frozen=True)
class Classifier(Component):
    accepts_missing: ClassVar[bool] = False
    accepts_weights: ClassVar[bool] = True
    accepts_images: ClassVar[bool] = False
    accepts_tables: ClassVar[bool] = True
    accepts_many_classes: ClassVar[bool] = True
    accepts_training: ClassVar[bool] = False  # honours a handler of `Stage.TRAINING`
    logs_by_group: ClassVar[bool] = False  # sees the group, to report on it
    can_use_gpu: ClassVar[bool] = False

    @property
    def accepts_cutoff(self) -> bool:
        """False if its labels do not come from one cutoff on its scores."""
        return True

    def fitted_parameters(self, train: Rows) -> int | None:
        """About how many numbers it fits to these rows; None if it may learn them by heart."""
        return None

    def fit(self, train: Rows, context: FitContext) -> Model:
        raise NotImplementedError


@dataclass(frozen=True)
class Attack(Component):
    def run(self, model: Model, rows: Rows, draw: Draw) -> Answers:
        """The model's answers under attack."""
        raise NotImplementedError
