"""Expanding options into tasks."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

from fairbench.core.components import Component, Handler
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import is_none, listed
from fairbench.core.parameters import UNSET, Parameter, parameters_of
from fairbench.core.study import Study
from fairbench.core.task import Design, Task
from fairbench.engine.catalog import AXES, declarations, parameter_named

MOST_TASKS = 100_000
C = TypeVar("C", bound=Component)


def expand(study: Study, options: Mapping[str, Any]) -> list[Task]:
    """The tasks of a grid, each once, without their controls."""
    design = parameters_of(Design)
    points = [
        point
        for dataset, protocol, scale in product(
            _axis("dataset", options.get("dataset", study.default_dataset)),
            *(_values(design[n], options.get(n, design[n].default)) for n in ("protocol", "scale")),
        )
        for point in _points(study, dataset, {**options, "protocol": protocol, "scale": scale})
    ]
    _check_names(options, [task for task, _ in points])
    size = sum(math.prod(map(len, grid.values())) for _, grid in points)
    if size > MOST_TASKS:
        raise InputError(f"This grid has {size:,} tasks; the limit is {MOST_TASKS:,} in one run.")
    tasks = (
        _with_settings(task, dict(zip(grid, values, strict=True)))
        for task, grid in points
        for values in product(*grid.values())
    )
    return list(dict.fromkeys(tasks))


def _points(
    study: Study, dataset: Any, given: Mapping[str, Any]
) -> Iterator[tuple[Task, dict[str, list[Any]]]]:
    """Each point of the axes, with the values to try for the parameters that it has."""
    settings = {**dataset.defaults(given["scale"]), **study.defaults(dataset, given), **given}
    if "classifier" not in settings:
        raise InputError(f"The {study.label} study needs a classifier.")
    for disparity, chain, classifier, attack in product(
        _axis("disparity", settings.get("disparity")),
        [_chain(spec) for spec in _listed("handler", settings.get("handler"))],
        _axis("classifier", settings["classifier"]),
        _axis("attack", settings.get("attack")),
    ):
        task = Task(study, dataset, disparity, chain, classifier, attack, Design())
        grid = {
            name: _values(parameter, settings[name])
            for component in task.components
            for name, parameter in parameters_of(type(component)).items()
            if name in settings
        }
        yield task, grid


def _listed(name: str, value: Any) -> list[Any]:
    is_path = name == "dataset" and isinstance(value, str) and os.path.exists(value)
    values = [value] if is_path else listed(value)
    if not values:
        raise InputError(f"{name} is empty; give it a value.")
    return values


def _values(parameter: Parameter, value: Any) -> list[Any]:
    values = _listed(parameter.name, value) if parameter.grid else [value]
    return [parameter.parse(each) for each in values]


def _axis(name: str, value: Any) -> list[Any]:
    optional = name in ("disparity", "attack")
    return [
        None if optional and is_none(spec) else AXES[name].get(spec)
        for spec in _listed(name, value)
    ]


def _chain(spec: Any) -> tuple[Handler, ...]:
    """A chain is `a+b` or, within the list of a grid, a list of its own."""
    links = spec.split("+") if isinstance(spec, str) else _listed("handler", spec)
    return tuple(AXES["handler"].get(link) for link in links if not is_none(link))


def _with_settings(task: Task, settings: Mapping[str, Any]) -> Task:
    def configure(component: C) -> C:
        changes = {}
        for name, parameter in parameters_of(type(component)).items():
            if name in settings:
                changes[name] = parameter.parse(settings[name])
            elif settings["protocol"] == "thesis" and parameter.thesis is not UNSET:
                changes[name] = parameter.thesis
        return replace(component, **changes) if changes else component

    return Task(
        configure(task.study),
        configure(task.dataset),
        task.disparity and configure(task.disparity),
        tuple(map(configure, task.handlers)),
        configure(task.classifier),
        task.attack and configure(task.attack),
        configure(task.design),
    )


def _check_names(options: Mapping[str, Any], tasks: Sequence[Task]) -> None:
    used = {name for task in tasks for each in task.components for name in each.settings()}
    for name in options.keys() - used - AXES.keys():
        if name not in declarations():
            raise unknown("parameter", name, [*AXES, *sorted(used), *declarations().keys() - used])
        parameter = parameter_named(name)
        # MLproject passes its defaults whether or not the chosen components take them.
        if _values(parameter, options[name]) != [parameter.default]:
            owners = ", ".join(dict.fromkeys(owner.label for _, owner, _ in declarations()[name]))
            raise InputError(f"{name} would have no effect here: it belongs to {owners}.")
