"""Every group of every attribute in one list, and which is compared with which."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairbench.audit.attributes import Attribute
from fairbench.audit.counting import Cases, Partition, means
from fairbench.core.data import Array

EVERYONE = 0  # its place in the list
FEWEST_IN_REFERENCE, LEAST_SHARE_IN_REFERENCE = 30, 0.02


@dataclass(frozen=True, eq=False)
class Group:
    """One value of an attribute, or one of its two sides."""

    attribute: Attribute
    members: tuple[int, ...]

    @property
    def condition(self) -> str:
        return self.attribute.condition(self.members)

    @property
    def label(self) -> str:
        alone = len(self.members) == 1
        return self.attribute.labels[self.members[0]] if alone else self.condition

    @property
    def names(self) -> dict[str, Any]:
        """Of one value: as the file spells it, and for readers."""
        spelled = "+".join(self.attribute.values[self.members[0]])
        return {"attribute": self.attribute.name, "group": spelled, "label": self.label}

    @property
    def rows(self) -> Array:
        return np.isin(self.attribute.codes, self.members)


def upper_side(attribute: Attribute, cases: Cases, favorable: Array) -> tuple[int, ...]:
    """The privileged groups or, if none is named, those that fare better than the average."""
    if attribute.privileged:
        return attribute.privileged
    rates = means(cases, Partition(attribute.codes, len(attribute)), favorable)
    average = means(cases, Partition(np.minimum(attribute.codes, 0), 1), favorable)
    better = np.flatnonzero(rates > average)
    return tuple(better.tolist()) if 0 < len(better) < len(attribute) else (0,)


class Groups:
    """Everyone comes first. `Estimates` from `partitions` are in the order of this list."""

    def __init__(self, attributes: Sequence[Attribute], cases: Cases, favorable: Array) -> None:
        self.attributes = attributes
        self.partitions = [Partition(np.zeros(len(cases.label), np.intp), 1)]
        self.values: dict[Attribute, Array] = {}  # the places of its groups
        self.sides: dict[Attribute, tuple[int, int]] = {}  # unprivileged, then privileged
        self._groups: dict[int, Group] = {}
        for each in attributes:
            self.values[each] = self._add(each, [(at,) for at in range(len(each))])
            upper = upper_side(each, cases, favorable)
            sides = [tuple(at for at in range(len(each)) if at not in upper), upper]
            places = (
                self.values[each][np.ravel(sides)] if len(each) == 2 else self._add(each, sides)
            )
            self.sides[each] = int(places[0]), int(places[1])
        self.sizes = np.concatenate([_people(cases, each) for each in self.partitions])

    def _add(self, attribute: Attribute, parts: Sequence[tuple[int, ...]]) -> Array:
        places = len(self._groups) + 1 + np.arange(len(parts))
        part_of = np.full(len(attribute) + 1, -1)
        for part, members in enumerate(parts):
            self._groups[int(places[part])] = Group(attribute, members)
            part_of[list(members)] = part
        self.partitions.append(Partition(part_of[attribute.codes], len(parts)))
        return places

    def __getitem__(self, place: int) -> Group:
        return self._groups[int(place)]

    def privileged(self, attribute: Attribute) -> int:
        """The place of those whom the user named so, which may be a single group's."""
        if len(attribute.privileged) == 1:
            return int(self.values[attribute][attribute.privileged[0]])
        return self.sides[attribute][1]

    def reference(self, attribute: Attribute, rates: Array) -> int:
        """The privileged or else, of the groups that are not tiny, the one with the best rate."""
        if attribute.privileged:
            return self.privileged(attribute)
        places = self.values[attribute]
        for fewest in (FEWEST_IN_REFERENCE, LEAST_SHARE_IN_REFERENCE * self.sizes[EVERYONE]):
            large = places[self.sizes[places] >= fewest]
            places = large if len(large) > 1 else places
        return int(places[np.argmax(np.nan_to_num(rates[places], nan=-1))])

    def comparisons(self, attribute: Attribute) -> Array:
        """Two rows of places: each group against the privileged, or else against each other one."""
        places = self.values[attribute]
        others = [self.privileged(attribute)] if attribute.privileged else places
        pairs = np.array(np.meshgrid(places, others, indexing="ij")).reshape(2, -1)
        return pairs[:, pairs[0] != pairs[1]]

    def parents(self, place: int) -> list[int]:
        """For a group of an intersection, the audited groups that hold it."""
        group = self[place]
        own = dict(
            zip(group.attribute.columns, group.attribute.values[group.members[0]], strict=True)
        )
        return [
            int(self.values[each][each.values.index(tuple(own[name] for name in each.columns))])
            for each in self.attributes
            if set(each.columns) < set(own)
        ]


def _people(cases: Cases, partition: Partition) -> Array:
    group = partition.codes + 1
    if cases.person is not None:
        group = np.unique(cases.person * (partition.size + 1) + group) % (partition.size + 1)
    return np.bincount(group, minlength=partition.size + 1)[1:]
