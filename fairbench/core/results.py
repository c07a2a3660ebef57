"""What comes out of a task: predictions for each repeat, and one record for the run."""

from array import array
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from fairbench.core.data import Array, Rows, Schema
from fairbench.core.parts import Part
from fairbench.core.task import Task

Status = Literal["finished", "cached", "skipped", "failed"]
PER_ROW = ("row", "group", "y_true", "y_pred", "score", "person", "case_weight", "trained")


@dataclass(frozen=True, eq=False)
class Predictions:
    """One repeat's test rows and the model's answers, under attack if there is one."""

    schema: Schema
    row: Array
    group: Array
    y_true: Array
    y_pred: Array
    score: Array
    clean: "Predictions | None" = None  # the answers without the attack
    columns: Mapping[str, Array] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)  # the run logs their means
    history: Sequence[Mapping[str, float]] = ()
    hardware: Mapping[str, str] = field(default_factory=dict)  # `device` and `precision`
    notes: tuple[str, ...] = ()
    seconds: float = 0  # that it would have taken alone, sharing no stage with another task
    person: Array | None = None  # this and the next: as in `Rows`
    case_weight: Array | None = None
    # Pairs of models, each on half of the rows that repeats train on, answering for all rows.
    halves: Sequence["Predictions"] = ()
    trained: Array | None = None  # for one of those: whether it was fitted on each row
    # A study's own numbers for single rows, as their scores. They are never stored.
    probed: Mapping[str, "Predictions"] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Rows, label: Array, score: Array, **more: Any) -> "Predictions":
        return cls(
            rows.schema, rows.row, rows.group, rows.y, label, score,
            person=rows.person, case_weight=rows.case_weight, **more,
        )  # fmt: skip

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Their rows end to end, all their halves, and nothing else."""
        names = parts[0]._per_row()
        arrays: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in parts]) for n in names}
        return cls(parts[0].schema, **arrays, halves=[h for part in parts for h in part.halves])

    def _per_row(self) -> list[str]:
        return [name for name in PER_ROW if getattr(self, name) is not None]

    @property
    def privileged(self) -> Array:
        return np.isin(self.group, self.schema.privileged)

    @property
    def unattacked(self) -> "Predictions":
        return self.mapped(lambda each: each.clean or each)

    def mapped(self, change: Callable[["Predictions"], "Predictions"]) -> "Predictions":
        """With the same change to its own rows and to those of its halves."""
        return replace(change(self), halves=[change(half) for half in self.halves])

    def take(self, index: Array) -> "Predictions":
        """Some of the rows, without what describes the repeat as a whole."""
        return Predictions(
            self.schema,
            **{name: getattr(self, name)[index] for name in self._per_row()},
            clean=self.clean and self.clean.take(index),
            columns={name: values[index] for name, values in self.columns.items()},
        )


@dataclass
class Measures:
    """Numbers, and the words that go with them."""

    metrics: dict[str, float] = field(default_factory=dict)
    undefined: dict[str, str] = field(default_factory=dict)  # an absent metric's reason
    flags: dict[str, str] = field(default_factory=dict)  # reasons for distrust, as `collapsed`
    labels: dict[str, str] = field(default_factory=dict)  # answers in words, as `worst_subgroup`
    notes: list[str] = field(default_factory=list)
    sketches: dict[str, str] = field(default_factory=dict)  # enough to pair two runs
    # Bulky, and written as JSON: `counts`, `history`, curves. Never anything for single rows.
    details: dict[str, Any] = field(default_factory=dict)

    def put(self, name: str, value: float, reason_if_nan: str) -> None:
        if np.isfinite(value):
            self.metrics[name] = float(value)
        else:
            self.undefined[name] = reason_if_nan

    def update(self, other: "Measures", prefix: str = "") -> None:
        for part in ("metrics", "undefined", "flags", "labels", "sketches", "details"):
            getattr(self, part).update({prefix + k: v for k, v in getattr(other, part).items()})
        self.notes += [note for note in other.notes if note not in self.notes]


@lru_cache(maxsize=256)
def _positions(names: tuple[str, ...]) -> dict[str, int]:
    return {name: position for position, name in enumerate(names)}


class Numbers(Mapping[str, float]):
    """Metrics at eight bytes each: runs with the same names share one index of them."""

    __slots__ = ("_positions", "_values")

    def __init__(self, metrics: Mapping[str, float]) -> None:
        self._positions = _positions(tuple(sorted(metrics)))
        self._values = array("d", map(metrics.__getitem__, self._positions))

    def __getitem__(self, name: str) -> float:
        return self._values[self._positions[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(slots=True)
class Record:
    """A task's run. The bulky parts are read on demand, so that large grids stay small."""

    key: str
    status: Status
    is_control: bool
    params: Mapping[str, Any]
    metrics: Mapping[str, float] = field(default_factory=dict)
    run_id: str | None = None
    control_key: str | None = None
    reason: str | None = None  # why it was skipped, or failed; it holds no private cell
    error: str | None = None  # a failure's own message, which may hold one, and is never stored
    uses_group: bool = False
    data_hash: str = ""
    parts: tuple[Part, ...] = ()
    undefined: Mapping[str, str] = field(default_factory=dict)
    flags: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    sketches: Mapping[str, str] = field(default_factory=dict)
    hardware: Mapping[str, str] = field(default_factory=dict)  # `device` and `precision`
    libraries: str = ""  # their versions, as JSON; known only for a stored run
    finished_at: int = 0  # milliseconds since the epoch; 0 if it was not stored
    seconds: float = 0  # of computing, over all its repeats
    task: Task | None = None  # None if it was only read from the store
    details: Callable[[], Mapping[str, Any]] = dict
    predictions: Callable[[], Any] = lambda: None  # a data frame, or None if none was kept

    @property
    def measured(self) -> bool:
        return self.status in ("finished", "cached")

    def parts_of(self, kind: str) -> list[Part]:
        """Several for a chain of handlers, and none for an unused axis."""
        return [part for part in self.parts if part.kind == kind]

    def row(self) -> Mapping[str, Any]:
        """As one row of a table."""
        run = {"is_control": self.is_control, "status": self.status, "run_id": self.run_id}
        run |= {"uses_group": self.uses_group, "collapsed": "collapsed" in self.flags}
        # A chain's first mapping comes last in its order.
        return ChainMap(self.metrics, run, self.params)  # type: ignore[arg-type]
