"""The suite that runs a leaderboard's tasks again."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml

from fairbench.core.results import Record
from fairbench.engine.catalog import declarations, parameter_named
from fairbench.leaderboard.facts import KINDS, METHODS, built_in, declared, links
from fairbench.leaderboard.runs import Run

Options = dict[str, Any]
_Point = tuple[Options, Mapping[str, frozenset[str]]]  # with the kinds that own each option


def is_current(run: Run) -> bool:
    return not run.older and not any(name.startswith("older_") for name, _ in run.setting)


def suite(runs: Iterable[Run]) -> str:
    """Every parameter is written out, so that a change of defaults changes nothing."""
    settings: dict[object, list[Run]] = {}
    for run in runs:
        settings.setdefault(run.setting, []).append(run)
    grids = []
    for together in settings.values():
        # Planning a task brings its control back.
        controls = {run.record.control_key for run in together}
        points = [
            (_options(run.record), run.owners) for run in together if run.record.key not in controls
        ]
        for axis in ("classifier", "handler"):
            points = _merged(points, axis)
        grids += [options for options, _ in points]
    shared = {
        name: value
        for name, value in (grids[0] if grids else {}).items()
        if all(name in grid and grid[name] == value for grid in grids)
    }
    rest = [{n: v for n, v in grid.items() if n not in shared or n == "dataset"} for grid in grids]
    shared.pop("dataset", None)
    needs = to_fill_in(run for each in settings.values() for run in each)
    content = {"fill_in": needs} if needs else {}
    return yaml.dump(
        {**content, "defaults": shared, "runs": rest},
        Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100,
    )  # fmt: skip


class _Dumper(yaml.SafeDumper):
    """Tuples as short lists on one line, and nothing as a reference to something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    tuple, lambda dumper, values: dumper.represent_sequence("tag:yaml.org,2002:seq", values, True)
)


def _options(record: Record) -> Options:
    params = record.params
    options = dict.fromkeys(KINDS) | dict(sorted(params.items()))
    for kind in METHODS:
        paths = (record.import_paths.get(link, link) for link in links(kind, params[kind]))
        options[kind] = "+".join(paths) or "none"
    if options.get("control") == "none":
        del options["control"]
    for kind in (*KINDS, "design"):
        for name, parameter in declared(params, kind).items():
            if parameter.optional:  # a study or a protocol might give it a value
                options.setdefault(name, None)
    for name, value in options.items():
        is_axis = name in KINDS or (name in declarations() and parameter_named(name).grid)
        if is_axis and "," in str(value):
            options[name] = (value,)
    return options


def _merged(points: Sequence[_Point], axis: str) -> list[_Point]:
    """Join the points that differ only in one axis, if its components agree on shared names."""
    grids: dict[str, list[_Point]] = {}
    for options, kinds in points:
        rest = {name: value for name, value in options.items() if not _is_own(name, kinds, axis)}
        alike = grids.setdefault(repr(sorted(rest.items())), [])
        values = options[axis] if isinstance(options[axis], tuple) else (options[axis],)
        for grid, _ in alike:
            if all(
                grid.get(name, value) == value for name, value in options.items() if name != axis
            ):
                grid |= options | {axis: grid[axis] + values}
                break
        else:
            alike.append((options | {axis: values}, kinds))
    return [grid for alike in grids.values() for grid in alike]


def _is_own(name: str, kinds: Mapping[str, frozenset[str]], axis: str) -> bool:
    declared = {kind for kind, _, _ in declarations().get(name, ())}
    return (kinds.get(name) or declared) == {axis}


def to_fill_in(runs: Iterable[Run]) -> list[str]:
    """What a store does not hold, and the reader must bring."""
    needs = (
        _need(run.record, kind, version)
        for run in runs
        for kind in KINDS
        for version in links(kind, run.record.versions[kind])
    )
    return list(dict.fromkeys(filter(None, needs)))


def _need(record: Record, kind: str, version: str) -> str | None:
    label = version.rpartition("@")[0]
    if built_in(kind, label) or (kind == "attack" and label.startswith("art:")):
        return None
    if kind == "dataset":
        return (
            f"{label} is private data, and its path is not stored: put the file in the working "
            f"directory under that name, or write its path as the dataset. Its data_hash is "
            f"{record.data_hash}."
        )
    if path := record.import_paths.get(label):
        return f"{path} must be importable, from the working directory or installed, as {version}."
    return (
        f"The {kind} {label} was a Python object: put it in a module, and write its module:Name "
        f"in its place. It was {version}."
    )
