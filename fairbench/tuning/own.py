"""Tuning a user's own components: their settings, and the options that name them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairbench.adapters.estimators import Estimator, settings_of, with_settings
from fairbench.catalog import declarations
from fairbench.core.components import Component
from fairbench.core.errors import InputError
from fairbench.core.options import is_none, listed
from fairbench.core.parameters import is_default, parameters_of
from fairbench.core.parts import qualified
from fairbench.core.specs import read_spec, split, write_spec
from fairbench.core.task import Task


def own_settings(task: Task) -> dict[str, tuple[Component, str, Any]]:
    """By the name that `search` takes: the component, its own name for the setting, the value.

    A name that the handler and the classifier share is written as in `KNNImputer.n_neighbors`.
    """
    components = (*task.handlers, task.classifier)
    every = [(each, name, value) for each in components for name, value in _settings(each).items()]
    names = [name for _, name, _ in every]
    return {
        qualified(each.label, name) if names.count(name) > 1 else name: (each, name, value)
        for each, name, value in every
        if each.own_code and not (name in parameters_of(type(each)) and name in declarations())
    }


def _settings(component: Component) -> dict[str, Any]:
    inner = settings_of(component.code.value, deep=True) if isinstance(component, Estimator) else {}
    return inner | component.settings()


def with_own_settings(options: Mapping[str, Any], task: Task) -> dict[str, Any]:
    """The options with own settings moved into their components, and those named where possible.

    No command has an option for such a setting, but it can stand in a component's brackets.
    """
    own = own_settings(task)
    placed = {name: value for name, value in options.items() if name not in own}
    parts = [*task.by_kind(), *(("metric", each) for each in task.study.own_metrics)]
    for axis in options.keys() & {kind for kind, each in parts if each.own_code}:
        links = []
        components = (each for kind, each in parts if kind == axis)
        for link, component in zip(_links(axis, options[axis]), components, strict=False):
            changes = {
                name: options[key]
                for key, (owner, name, value) in own.items()
                if owner is component and key in options and repr(options[key]) != repr(value)
            }
            links.append(_changed(link, component, changes))
        if all(isinstance(link, str) for link in links):
            placed[axis] = ("+" if axis == "handler" else ",").join(links)
        else:
            placed[axis] = [links] if axis == "handler" else links
    return placed


def _links(axis: str, option: Any) -> list[Any]:
    if axis != "handler":
        return listed(option)
    (chain,) = listed(option)
    links = split(chain, "+") if isinstance(chain, str) else listed(chain)
    return [link for link in links if not is_none(link)]


def _changed(link: Any, component: Any, changes: dict[str, Any]) -> Any:
    if not component.own_code:
        return link
    declared = parameters_of(type(component))
    if not isinstance(link, str) and (path := component.own_code.import_path):
        held = component.settings().items() if isinstance(link, Component) else ()
        link = write_spec(path, {n: v for n, v in held if not is_default(v, declared[n].default)})
    if not changes:
        return link
    if isinstance(link, str):
        spec = write_spec(link, changes)
        if repr(read_spec(spec)[1]) != repr(read_spec(link)[1] | changes):
            raise InputError(
                f"The choices for {', '.join(changes)} must be numbers, words, or lists of them."
            )
        return spec
    if isinstance(component, Estimator):
        return with_settings(component.code.value, changes)
    return replace(component, **{n: declared[n].parse(value) for n, value in changes.items()})
