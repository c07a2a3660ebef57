"""What is known of a run, and which of its components each fact belongs to."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from fairbench.core.components import Component
from fairbench.core.naming import short
from fairbench.core.parameters import Parameter, parameters_of
from fairbench.core.results import Record
from fairbench.core.task import Design
from fairbench.engine.catalog import AXES, declarations
from fairbench.studies import STUDIES

Facts = tuple[tuple[str, Any], ...]
KINDS = ("study", *AXES)
METHODS = ("handler", "classifier")
# These tell runs apart as parameters do, but nobody sets them.
MARKS = {f"{kind}_version": kind for kind in KINDS} | {"data_hash": "dataset"}


def facts_of(record: Record) -> dict[str, Any]:
    versions = {f"{kind}_version": version for kind, version in record.versions.items()}
    return {**record.params, **versions, "data_hash": record.data_hash}


def links(kind: str, label: object) -> list[str]:
    """The components behind a label or a version; only handlers make chains."""
    parts = str(label).split("+") if kind == "handler" else [str(label)]
    return [part for part in parts if part != "none"]


@cache
def built_in(kind: str, label: str) -> Any:
    """The registered component, or None. A name in a store never makes us import a user's code."""
    registry = STUDIES if kind == "study" else AXES[kind]
    return registry.get(label) if label in tuple(registry) else None


def components_of(params: Mapping[str, Any], kind: str) -> list[Component | None]:
    return [built_in(kind, link) for link in links(kind, params[kind])]


def declared(params: Mapping[str, Any], kind: str) -> dict[str, Parameter]:
    """The parameters of a run's built-in components of one kind, or of its design."""
    used = [Design()] if kind == "design" else components_of(params, kind)
    classes: list[type] = [type(each) for each in used if each]
    return {name: each for owner in classes for name, each in parameters_of(owner).items()}


def shape_of(facts: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All that `owners` depends on."""
    return tuple(str(facts[kind]) for kind in KINDS), tuple(facts)


@cache
def owners(labels: tuple[str, ...], names: tuple[str, ...]) -> dict[str, frozenset[str]]:
    """For each fact, the kinds of component that it describes, or else `design`."""
    axes = dict(zip(KINDS, labels, strict=True))
    foreign = {kind for kind in KINDS if None in components_of(axes, kind)}
    known = {kind: declared(axes, kind) for kind in KINDS}

    def kinds_of(name: str) -> set[str]:
        if name in KINDS or name in MARKS:
            return {MARKS.get(name, name)}
        if name in parameters_of(Design):
            return {"design"}
        declaring = {kind for kind in KINDS if name in known[kind]}
        usual = {kind for kind, _, _ in declarations().get(name, ())}
        guesses = (usual & foreign, foreign.intersection(METHODS), foreign, usual, {"design"})
        return declaring or next(filter(None, guesses))

    return {name: frozenset(kinds_of(name)) for name in names}


def assignments(facts: Iterable[tuple[str, Any]]) -> str:
    def text(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        return str(value)[:8] if name == "data_hash" else short(value)

    return ", ".join(f"{name}={text(name, value)}" for name, value in facts)


def distinct_names(things: Iterable[Facts], heads: Sequence[str]) -> dict[Facts, str]:
    """Each by the values of `heads`, and in brackets what tells those with equal ones apart."""
    known = {facts: dict(facts) for facts in things}
    titles = {
        facts: " / ".join(short(each[name]) for name in heads if name in each)
        for facts, each in known.items()
    }
    shown: list[str] = []

    # A fact is shown only if it tells more things apart, so none repeats what another says.
    candidates = dict.fromkeys(name for each in known.values() for name in each)
    classes: Mapping[Facts, object] = titles
    for name in sorted(candidates, key=lambda name: (name not in KINDS, name in MARKS)):
        finer = {facts: (classes[facts], each.get(name)) for facts, each in known.items()}
        numbers = {each: number for number, each in enumerate(set(finer.values()))}
        if len(numbers) > len(set(classes.values())):
            classes = {facts: numbers[each] for facts, each in finer.items()}
            shown.append(name)
    names = {}
    for facts, each in known.items():
        more = assignments((n, each[n]) for n in shown if each.get(n, "none") != "none")
        names[facts] = titles[facts] + f" ({more})" * bool(more)
    return names
