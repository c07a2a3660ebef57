"""What handlers and classifiers have in common. Like them, it imports only NumPy at the top."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from fairbench.core.data import Array
from fairbench.core.extras import needs_extra
from fairbench.core.parameters import param

_SHOWN: dict[Any, Any] = {}
_USUAL_SETTINGS = {
    "transform_output": "default",
    "enable_metadata_routing": False,
    "array_api_dispatch": False,
    "assume_finite": False,
    "sparse_interface": "spmatrix",
}


def standardize_param() -> Any:
    return param(True, "Standardize numeric columns for methods that need it.", thesis=False)


def missing_extra(label: str, *modules: str) -> str | None:
    """The reason to skip a component whose optional libraries are not installed."""
    absent = [module for module in modules if find_spec(module) is None]
    return needs_extra(label, "imputers", *absent) if absent else None


def uniform_by_row(row: Array, seed: int) -> Array:
    """A number in [0, 1) for each person that no other row, and no order of rows, can change.

    It is the SplitMix64 generator, read at each person's own position.
    """
    mixed = (row.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2.0**53


@contextmanager
def trusted_input() -> Iterator[None]:
    """Skip scikit-learn's checks, which cost more than a small fit and have been made already."""
    from sklearn import config_context

    with config_context(assume_finite=True, skip_parameter_validation=True):
        yield


def changed_settings() -> dict[str, Any]:
    """Those of scikit-learn's global settings that can change a result, and are not as usual."""
    from sklearn import get_config

    config = get_config()
    return {n: config[n] for n, usual in _USUAL_SETTINGS.items() if config.get(n, usual) != usual}


@contextmanager
def usual_settings() -> Iterator[None]:
    """For built-in components, which give the same numbers whatever the user has set."""
    from sklearn import config_context

    with config_context(**{name: _USUAL_SETTINGS[name] for name in changed_settings()}):
        yield


@contextmanager
def convergence_notes(label: str) -> Iterator[list[str]]:
    """Turn scikit-learn's convergence warnings into a note, so that they reach the results."""
    from sklearn.exceptions import ConvergenceWarning

    notes: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield notes
    for warning in caught:
        if issubclass(warning.category, ConvergenceWarning):
            notes[:] = [f"{label} stopped before it had converged."]
        elif not issubclass(warning.category, DeprecationWarning):  # those concern libraries only
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno, registry=_SHOWN
            )


def draw_category(chances: Array, luck: Array) -> Array:
    """For each row, the position that its `luck`, in [0, 1), picks among weights of any sum."""
    ends = chances.cumsum(axis=1)
    return (ends[:, :-1] <= luck[:, None] * ends[:, -1:]).sum(axis=1)


def frequent_levels(codes: Array, most: int) -> Array:
    """The `most` frequent of the categories in `codes`, the most frequent first."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:most]]
