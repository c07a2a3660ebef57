"""A task as it is stored: flat parameters, and the parts that they belong to."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from fairbench.core.components import Classifier, Component, Handler, Stage
from fairbench.core.libraries import minor_versions
from fairbench.core.parameters import is_default, parameters_of
from fairbench.core.task import Task

AXES = ("dataset", "disparity", "handler", "classifier", "attack")
KINDS = ("study", *AXES)


@dataclass(frozen=True)
class Part:
    """One component of a run. The values of its settings are in the run's parameters."""

    kind: str  # one of KINDS, `design` or `metric`
    label: str
    revision: str
    params: tuple[str, ...]  # `alpha` or, where another part has taken that, `Shrink.alpha`
    changed: tuple[str, ...] = ()  # the settings that are not the protocol's defaults
    libraries: tuple[str, ...] = ()
    intervenes: bool = False  # it is meant to close gaps, and not to repair missing values
    family: str = ""  # these two are those of `OwnCode`
    import_path: str = ""

    @property
    def version(self) -> str:
        """As in `resnet18@1 (torch 2.14)`."""
        return f"{self.revision} ({', '.join(self.libraries)})" if self.libraries else self.revision

    def settings(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """By their own names. One that is not set is None."""
        return {name.rpartition(".")[2]: params.get(name) for name in self.params}


def qualified(owner: str, name: str) -> str:
    """A parameter's name where several components have one of that name."""
    return re.sub(r"\W", "_", owner.partition("(")[0]) + f".{name}"


def describe(task: Task) -> tuple[dict[str, Any], tuple[Part, ...]]:
    """The axes and every setting that has a value, and the parts."""
    components = task.by_kind()
    params: dict[str, Any] = {
        axis: "+".join(each.label for kind, each in components if kind == axis) or "none"
        for axis in KINDS
    }
    if metrics := task.study.own_metrics:
        params["metric"] = ",".join(each.label for each in metrics)
        components += [("metric", each) for each in metrics]
    names: list[list[str]] = [[] for _ in components]
    settings = [
        (_is_users(component, name), at, name, _plain(value))
        for at, (_, component) in enumerate(components)
        for name, value in component.settings().items()
    ]
    # A documented name keeps its meaning, so a user's parameter of that name gives way.
    for is_users, at, name, value in sorted(settings, key=lambda setting: setting[0]):
        if name in params and (is_users or params[name] != value):
            name = qualified(components[at][1].label, name)
        params[name] = value
        names[at].append(name)
    parts = (_part(task, *each, tuple(own)) for each, own in zip(components, names, strict=True))
    return {n: v for n, v in params.items() if v is not None}, _shared(tuple(parts))


def intervenes(component: Component) -> bool:
    if isinstance(component, Handler):
        return component.stage is not Stage.REPAIR
    return isinstance(component, Classifier) and component.uses_group


def _part(task: Task, kind: str, component: Component, params: tuple[str, ...]) -> Part:
    # The design answers for the reference repair, which may be the user's code.
    source = task.reference if kind == "design" else component
    own, settings = source.own_code, component.settings()
    changed = tuple(
        name
        for name, parameter in parameters_of(type(component)).items()
        if not is_default(settings[name], parameter.default_under(task.design.protocol))
    )
    return Part(
        kind, component.label, source.revision if own else component.revision, params, changed,
        minor_versions(component.libraries), intervenes(component),
        own.family if own else "", own.import_path if own else "",
    )  # fmt: skip


@cache
def _shared(parts: tuple[Part, ...]) -> tuple[Part, ...]:
    """One object for equal ones, since a large grid has few."""
    return parts


def _is_users(component: Component, name: str) -> bool:
    parameter = parameters_of(type(component)).get(name)
    return parameter is not None and not parameter.built_in


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float | None) else str(value)
