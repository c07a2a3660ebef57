"""Suites: runs written down as data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from fairbench.core.errors import InputError
from fairbench.engine.plan import Plan, make_plan


def read_suite(path: str | Path) -> list[dict[str, Any]]:
    """The runs of a YAML file: under `runs`, a list of a `study` and its options.

    Options under `defaults` go to every run. Other keys are for the file's readers.
    """
    try:
        suite = yaml.safe_load(Path(path).read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the suite {path}: {' '.join(str(error).split())}") from error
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
