"""Expanding options into tasks."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from fairbench.adapters.dataset import NamedTable
from fairbench.adapters.handler import after_a_repair
from fairbench.adapters.metric import metrics_named
from fairbench.catalog import AXES, declarations, parameter_named
from fairbench.core.components import Component, Handler, Stage
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import MOST_TASKS, is_none, listed
from fairbench.core.parameters import UNSET, Parameter, is_default, parameters_of
from fairbench.core.parts import qualified
from fairbench.core.registry import Choice
from fairbench.core.specs import split
from fairbench.core.study import Study
from fairbench.core.task import Design, Task
from fairbench.handlers import HANDLERS
from fairbench.studies import STUDIES

_Chain = tuple[Choice[Any], ...]  # one value of an axis: empty if unused, longer for handlers only
_MOST_LINKS = 8  # so that a run's parts fit in one tag
_INNER_AXES = ("disparity", "handler", "classifier", "attack")


def expand(study: str | Study, options: Mapping[str, Any]) -> list[Task]:
    """The tasks of a grid, each once, without their controls."""
    options = {n: listed(v) if isinstance(v, range | np.ndarray) else v for n, v in options.items()}
    chosen = STUDIES.choose(study)
    if metrics := metrics_named(options.pop("metric", None)):
        chosen = replace(chosen, component=replace(chosen.component, own_metrics=metrics))
    points = list(_points(chosen, options))
    _check_names(options, points)
    references = cache(HANDLERS.get)
    tasks: dict[Task, None] = {}
    for point in points:
        for components in point.configured():
            design = components[-1]
            assert isinstance(design, Design)
            tasks.setdefault(point.task(components, references(design.reference)))
            _check_size(len(tasks))
    return list(tasks)


@dataclass(frozen=True)
class _Setting:
    """The values to try for one parameter, in the components at `positions`."""

    option: str  # as it was written; empty if that was in a component's brackets
    parameter: Parameter
    positions: Sequence[int]
    values: Sequence[Any]


@dataclass(frozen=True)
class _Point:
    """One value of each axis, with the parameters still open."""

    chains: Mapping[str, _Chain]  # by kind, in the order of a task's fields
    options: Mapping[str, Any]

    @cached_property
    def choices(self) -> list[Choice[Any]]:
        return [choice for chain in self.chains.values() for choice in chain]

    def owners(self, option: str) -> tuple[str, list[int]]:
        """The parameter that an option names, and where. A built-in one hides a user's namesake."""
        name = option.rpartition(".")[2]
        declared = {
            at: parameter
            for at, choice in enumerate(self.choices)
            if (parameter := parameters_of(type(choice.component)).get(name))
            and option in (name, qualified(choice.component.label, name))
        }
        return name, [at for at, each in declared.items() if each.built_in] or list(declared)

    def setting(self, option: str, name: str, positions: Sequence[int], value: Any) -> _Setting:
        parameter = parameters_of(type(self.choices[positions[0]].component))[name]
        return _Setting(option, parameter, positions, _items(parameter, value))

    @cached_property
    def given(self) -> list[_Setting]:
        """What the user set. Where several reach one parameter, the last is the most specific."""
        settings = []
        for option in sorted(self.options, key=lambda option: "." in option):
            name, owners = self.owners(option)
            if unset := [at for at in owners if name not in _own_settings(self.choices[at])]:
                settings.append(self.setting(option, name, unset, self.options[option]))
        for at, choice in enumerate(self.choices):
            settings += [self.setting("", n, [at], value) for n, value in choice.settings.items()]
        return settings

    def defaults(self, defaults: Mapping[str, Any]) -> list[_Setting]:
        taken = {(at, each.parameter.name) for each in self.given for at in each.positions}
        is_own_study = self.choices[0].component.own_code is not None
        settings = []
        for option, value in defaults.items():
            name, owners = self.owners(option)
            if owners and (owners[0], name) not in taken and not self.choices[owners[0]].is_object:
                setting = self.setting(option, name, owners[:1], value)
                if setting.parameter.built_in or is_own_study:
                    settings.append(setting)
        return settings

    def configured(self) -> Iterator[list[Component]]:
        """The components of each task. A task's defaults never depend on the rest of the grid."""
        chosen = {axis: [c.component for c in self.chains[axis]] for axis in _INNER_AXES}
        single = {
            axis: each[0] if len(each) == 1 else each
            for axis, each in chosen.items()
            if axis in self.options
        }
        study, dataset = self.choices[:2]
        made = _settings_in([choice for choice in self.choices if choice.is_object])
        for values in product(*(each.values for each in self.given)):
            assigned = list(zip(self.given, values, strict=True))
            typed = {s.parameter.name: s.parameter.parse(v) for s, v in assigned}
            defaults = self.defaults(
                _defaults(study, dataset, {**self.options, **single, **made, **typed})
            )
            for more in product(*(each.values for each in defaults)):
                yield self._with([*zip(defaults, more, strict=True), *assigned])

    def _with(self, assigned: Sequence[tuple[_Setting, Any]]) -> list[Component]:
        components = []
        for at, choice in enumerate(self.choices):
            declared = parameters_of(type(choice.component))
            changes = {}
            if self.options["protocol"] == "thesis" and not choice.is_object:
                changes = {n: p.thesis for n, p in declared.items() if p.thesis is not UNSET}
            for setting, value in assigned:
                if at in setting.positions:
                    changes[setting.parameter.name] = declared[setting.parameter.name].parse(value)
            components.append(replace(choice.component, **changes) if changes else choice.component)
        return components

    def task(self, components: Sequence[Any], reference: Handler) -> Task:
        left = iter(components)
        chains = {kind: tuple(next(left) for _ in chain) for kind, chain in self.chains.items()}
        handlers = chains.pop("handler")
        fields: dict[str, Any] = {kind: next(iter(each), None) for kind, each in chains.items()}
        return Task(**fields, handlers=handlers, reference=reference, inline=self._inline)

    @cached_property
    def _inline(self) -> frozenset[tuple[str, str]]:
        return frozenset(
            (c.component.label, name)
            for c in self.choices
            for name in (c.settings if isinstance(c.component, NamedTable) else _own_settings(c))
        )


def _points(study: Choice[Study], options: Mapping[str, Any]) -> Iterator[_Point]:
    """Each list is counted before anything is made of it, so a huge grid is refused at once."""
    design = parameters_of(Design)
    outer = [
        _axis_items("dataset", options.get("dataset", study.component.default_dataset)),
        *(_items(design[n], options.get(n, design[n].default)) for n in ("protocol", "scale")),
    ]
    named = {axis: _axis_items(axis, options[axis]) for axis in _INNER_AXES if axis in options}
    _check_size(math.prod(map(len, [*outer, *named.values()])))
    chains = {axis: [_chain(axis, spec) for spec in specs] for axis, specs in named.items()}
    chosen = _settings_in(c for each in chains.values() for chain in each for c in chain)
    size = 0
    for dataset, protocol, scale in product(map(AXES["dataset"].choose, outer[0]), *outer[1:]):
        fixed = {"protocol": design["protocol"].parse(protocol)}
        fixed["scale"] = design["scale"].parse(scale)
        given = {**options, **fixed}
        defaults = _defaults(study, dataset, {**chosen, **_settings_in([dataset]), **given})
        if "classifier" not in defaults | given:
            raise InputError(f"The {study.component.label} study needs a classifier.")
        axes = [
            chains.get(axis) or [_chain(axis, s) for s in _axis_items(axis, defaults.get(axis))]
            for axis in _INNER_AXES
        ]
        _check_size(math.prod(map(len, [*outer, *axes])))
        for inner in product(*axes):
            every: dict[str, _Chain] = {"study": (study,), "dataset": (dataset,)}
            every |= {**dict(zip(_INNER_AXES, inner, strict=True)), "design": (Choice(Design()),)}
            point = _Point(every, given)
            size += math.prod(len(s.values) for s in (*point.given, *point.defaults(defaults)))
            _check_size(size)
            yield point


def _defaults(study: Choice[Any], dataset: Choice[Any], given: Mapping[str, Any]) -> dict[str, Any]:
    data = dataset.component
    return {**data.defaults(given["scale"]), **study.component.defaults(data, given)}


def _own_settings(choice: Choice[Any]) -> dict[str, Any]:
    """What the user set on this very component: in its brackets, or on the object."""
    declared = parameters_of(type(choice.component)) if choice.is_object else {}
    values = {name: getattr(choice.component, name) for name in declared}
    changed = {n: v for n, v in values.items() if not is_default(v, declared[n].default)}
    return {**changed, **choice.settings}


def _settings_in(choices: Iterable[Choice[Any]]) -> dict[str, Any]:
    """Those of built-in parameters, by the names that a study's `defaults` know."""
    return {
        name: value
        for choice in choices
        for name, value in _own_settings(choice).items()
        if parameters_of(type(choice.component))[name].built_in
    }


def _check_size(size: int) -> None:
    if size > MOST_TASKS:
        raise InputError(
            f"This grid has at least {size:,} tasks; the limit is {MOST_TASKS:,} in one run."
        )


def _axis_items(name: str, value: Any) -> list[Any]:
    is_path = name == "dataset" and isinstance(value, str) and os.path.exists(value)
    if not (items := [value] if is_path else listed(value)):
        raise InputError(f"{name} is empty; give it a value.")
    return items


def _items(parameter: Parameter, value: Any) -> list[Any]:
    return _axis_items(parameter.name, value) if parameter.grid else [value]


def _chain(axis: str, spec: Any) -> _Chain:
    """A chain of handlers is `a+b` or, within the list of a grid, a list of its own."""
    links = [spec]
    if axis == "handler":
        links = split(spec, "+") if isinstance(spec, str) else _axis_items(axis, spec)
    if len(links) > _MOST_LINKS:
        raise InputError(f"A chain has {len(links):,} handlers; the limit is {_MOST_LINKS}.")
    used = [link for link in links if axis == "classifier" or not is_none(link)]
    chain = [AXES[axis].choose(link) for link in used]
    for at in range(1, len(chain)):
        if chain[0].component.stage is Stage.REPAIR and not chain[at].settings:
            chain[at] = replace(chain[at], component=after_a_repair(chain[at].component))
    return tuple(chain)


def _check_names(options: Mapping[str, Any], points: Sequence[_Point]) -> None:
    used = {setting.option for point in points for setting in point.given}
    for option in options.keys() - used - AXES.keys():
        here = [point.choices[at].component for point in points for at in point.owners(option)[1]]
        if here:
            parameter = parameters_of(type(here[0]))[option.rpartition(".")[2]]
            cause = f"{here[0].label} was given its own"
        elif option in declarations():
            parameter = parameter_named(option)
            owners = dict.fromkeys(owner.label for _, owner, _ in declarations()[option])
            cause = f"it belongs to {', '.join(owners)}"
        else:
            kinds = {type(choice.component) for point in points for choice in point.choices}
            near = sorted({name for kind in kinds for name in parameters_of(kind)})
            raise unknown("parameter", option, dict.fromkeys([*AXES, *near, *declarations()]))
        # MLproject passes its defaults whether or not the chosen components take them.
        if list(map(parameter.parse, _items(parameter, options[option]))) != [parameter.default]:
            raise InputError(f"{option} would have no effect here: {cause}.")
