"""Every registered component and parameter."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from fairbench.attacks import ATTACKS
from fairbench.attacks.art import ArtAttack
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import Component
from fairbench.core.parameters import Parameter, parameters_of
from fairbench.core.registry import Registry
from fairbench.core.task import Design
from fairbench.datasets import DATASETS
from fairbench.datasets.images.folder import ImageFolder
from fairbench.datasets.own import OwnTable
from fairbench.disparities import DISPARITIES
from fairbench.handlers import HANDLERS
from fairbench.studies import STUDIES

AXES: dict[str, Registry[Any]] = {
    "dataset": DATASETS,
    "disparity": DISPARITIES,
    "handler": HANDLERS,
    "classifier": CLASSIFIERS,
    "attack": ATTACKS,
}


def components() -> Iterator[tuple[str, Component]]:
    """Each component with its kind."""
    yield "design", Design()
    for kind, registry in {"study": STUDIES, **AXES}.items():
        for name in registry:
            yield kind, registry.get(name)
    # These are named by a path or a prefix, and not in a registry.
    yield from (("dataset", OwnTable()), ("dataset", ImageFolder()), ("attack", ArtAttack()))


@cache
def declarations() -> dict[str, list[tuple[str, Component, Parameter]]]:
    """For each parameter's name, all that declare it."""
    found: dict[str, list[tuple[str, Component, Parameter]]] = {}
    for kind, component in components():
        for name, parameter in parameters_of(type(component)).items():
            found.setdefault(name, []).append((kind, component, parameter))
    return found


def parameter_named(name: str) -> Parameter:
    """The first declaration of a parameter, which stands for the others of its name."""
    _, _, parameter = declarations()[name][0]
    return parameter


@cache
def built_in(kind: str, label: str) -> Any:
    """The registered component, or None. A name in a store never makes us import a user's code."""
    if kind == "design":
        return Design()
    registry = STUDIES if kind == "study" else AXES[kind]
    return registry.get(label) if label in tuple(registry) else None
