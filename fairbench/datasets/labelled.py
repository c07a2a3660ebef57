"""A data set whose label and groups the user can choose."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from fairbench.core.components import Dataset
from fairbench.core.errors import InputError
from fairbench.core.options import is_none
from fairbench.core.parameters import param

if TYPE_CHECKING:
    import pandas as pd

    from fairbench.datasets.reading.labels import People


@dataclass(frozen=True)
class Labelled(Dataset):
    # The first entry of each is the default: a column, and its favorable or privileged value.
    targets: ClassVar[Mapping[str, object]] = {}
    groups: ClassVar[Mapping[str, object]] = {}
    cases: ClassVar[Mapping[str, str]] = {}  # the default columns for `person` and `weight`
    # Fields that act only through the loaded rows, so that the data's hash stands for them.
    in_fingerprint: ClassVar[tuple[str, ...]] = (
        "target", "favorable", "group", "privileged", "person", "weight",
    )  # fmt: skip

    target: object = param(None, "The column to predict.", grid=False)
    favorable: object = param(
        None, "The good outcome: a value, a list, a threshold ('>50000') or a range.", grid=False
    )
    group: str | None = param(None, "The group column; race+sex makes an intersection.")
    privileged: object = param(
        None,
        "The privileged group: a value, a list, a threshold ('>25') or a range ('25-60'); "
        "White+Male for an intersection.",
        grid=False,
    )
    person: object = param(
        None,
        "The column that says whose row it is. By default it is recognized from the data; none "
        "takes each row as its own person.",
        grid=False,
    )
    weight: object = param(None, "The column of survey or case weights.", grid=False)

    def __post_init__(self) -> None:
        for name in self.in_fingerprint:
            object.__setattr__(self, name, _hashable(getattr(self, name)))

    def known_targets(self) -> Mapping[str, object]:
        return self.targets

    def known_groups(self) -> Mapping[str, object]:
        return self.groups

    def choices(self) -> dict[str, Any]:
        """Target, favorable, group and privileged, with defaults for those left open."""
        targets, groups = self.known_targets(), self.known_groups()
        target = next(iter(targets), None) if self.target is None else self.target
        group = next(iter(groups), None) if self.group is None else self.group
        usual = [_look_up(part, groups) for part in str(group).split("+")]
        privileged = "+".join(map(str, usual)) if None not in usual else None
        return {
            "target": target,
            "favorable": _look_up(target, targets) if self.favorable is None else self.favorable,
            "group": group,
            "privileged": privileged if self.privileged is None else self.privileged,
        }

    def settings(self) -> dict[str, Any]:
        return super().settings() | self.choices() | self.case_roles()

    def case_roles(self) -> dict[str, object]:
        given = {"person": self.person, "weight": self.weight}
        return {r: self.cases.get(r) if name is None else name for r, name in given.items()}

    def identity(self) -> dict[str, Any]:
        return {k: v for k, v in super().identity().items() if k not in self.in_fingerprint}

    def label_columns(self, columns: Iterable[str]) -> tuple[str, list[str]]:
        """The target column and the group columns, as `columns` spells them."""
        from fairbench.datasets.reading.values import find_column

        names, chosen = list(columns), self.choices()
        for role in ("target", "group"):
            if chosen[role] is None:
                listed = ", ".join(names[:30]) + (" …" if names[30:] else "")
                raise InputError(f"Say which column is the {role}. Choices: {listed}.")
        target = find_column(chosen["target"], names, "target column")
        try:  # a name may hold a plus itself
            groups = [find_column(chosen["group"], names)]
        except InputError:
            parts = str(chosen["group"]).split("+")
            groups = [find_column(part, names, "group column") for part in parts]
        if len({target, *groups}) <= len(groups):
            raise InputError("The target and each group must be different columns.")
        return target, groups

    def case_columns(self, columns: Iterable[str]) -> dict[str, str]:
        """The columns named as `person` and `weight`, by role."""
        from fairbench.datasets.reading.values import find_column

        names = list(columns)
        target, groups = self.label_columns(names)
        found = {
            role: find_column(name, names, f"{role} column")
            for role, name in self.case_roles().items()
            if not is_none(name)
        }
        if len({target, *groups, *found.values()}) <= len(groups) + len(found):
            raise InputError("person and weight must each be a column with no other role.")
        return found

    def people(self, frame: pd.DataFrame) -> People:
        from fairbench.datasets.reading.labels import label_people

        target, groups = self.label_columns(frame.columns)
        chosen = self.choices()
        cases = {role: frame[name] for role, name in self.case_columns(frame.columns).items()}
        return label_people(
            frame[target], frame[groups], chosen["favorable"], chosen["privileged"],
            person=cases.get("person"), weight=cases.get("weight"),
        )  # fmt: skip

    @property
    def recognizes_people(self) -> bool:
        return self.private and self.person is None

    def recognized(self, frame: pd.DataFrame, people: People) -> tuple[People, str | None]:
        """`people` by the column that tells them apart, if any does; and its name, if an ID."""
        if not self.recognizes_people:
            return people, None
        target, groups = self.label_columns(frame.columns)
        frame = frame.drop(columns=[target, *groups, *self.case_columns(frame.columns).values()])
        return people.recognized(frame[people.keep])


def _hashable(value: object) -> object:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return value
    return tuple(map(_hashable, sorted(value, key=str) if isinstance(value, set) else value))


def _look_up(name: object, known: Mapping[str, object]) -> object:
    return {key.casefold(): value for key, value in known.items()}.get(str(name).strip().casefold())
