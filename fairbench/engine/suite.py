"""Suites: runs written down as data."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from fairbench.core.errors import InputError
from fairbench.engine.plan import Plan, make_plan

_MOST_BYTES = 2**24
_MOST_ADDED_BY_ALIASES = 1_000_000  # characters


def load_suite(path: str | Path) -> Any:
    """A YAML file's content. Its aliases are measured before anything expands them."""
    try:
        with Path(path).open("rb") as file:
            text = file.read(_MOST_BYTES + 1)
        if len(text) > _MOST_BYTES:
            raise ValueError(f"the limit for its size is {_MOST_BYTES >> 20} MiB.")
        loader = yaml.SafeLoader(text)
        if (root := loader.get_single_node()) is None:
            return None
        if _expanded_size(root, {}) > len(text) + _MOST_ADDED_BY_ALIASES:
            raise ValueError(f"its aliases add over {_MOST_ADDED_BY_ALIASES:,} characters.")
        return loader.construct_document(root)
    except RecursionError:
        raise InputError(f"The suite {path} is nested too deeply, or contains itself.") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the suite {path}: {' '.join(str(error).split())}") from error


def _expanded_size(node: yaml.Node, known: dict[yaml.Node, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value)
    if node not in known:
        parts = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
        known[node] = 1 + sum(_expanded_size(part, known) for part in parts)
    return known[node]


def read_suite(path: str | Path) -> list[dict[str, Any]]:
    """The runs of a YAML file: under `runs`, a list of a `study` and its options.

    Options under `defaults` go to every run. Other keys are for the file's readers.
    """
    suite = load_suite(path)
    runs = suite.get("runs") if isinstance(suite, dict) else None
    if not runs or not isinstance(runs, list) or not all(isinstance(run, dict) for run in runs):
        raise InputError(f"The suite {path} needs `runs`: a list of studies with their options.")
    defaults = suite.get("defaults", {})
    if not isinstance(defaults, dict):
        raise InputError(f"`defaults` in the suite {path} must map options to their values.")
    return [defaults | run for run in runs]


def plan_run(run: Mapping[str, Any]) -> Plan:
    options = dict(run)
    if "study" not in options:
        raise InputError("Each run of a suite needs a `study`.")
    return make_plan(options.pop("study"), options)
