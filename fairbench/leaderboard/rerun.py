"""The suite that runs a leaderboard's tasks again."""

from collections.abc import Iterable
from typing import Any

import yaml

from fairbench.catalog import built_in, declarations, parameter_named
from fairbench.core.parts import KINDS, Part
from fairbench.core.results import Record
from fairbench.core.specs import write_spec
from fairbench.leaderboard.names import METHODS
from fairbench.leaderboard.runs import Run


def suite(runs: Iterable[Run]) -> str:
    """Every parameter is written out, so that a change of defaults changes nothing."""
    runs = list(runs)
    controls = {run.record.control_key for run in runs}  # planning a task brings its control back
    handlers: dict[tuple[Any, ...], dict[str, None]] = {}
    for record in (run.record for run in runs if run.record.key not in controls):
        point = tuple(_setting(record).items()), _spec(record, "classifier")
        handlers.setdefault(point, {})[_spec(record, "handler")] = None
    classifiers: dict[tuple[Any, ...], list[str]] = {}
    for (setting, classifier), each in handlers.items():
        classifiers.setdefault((setting, tuple(sorted(each))), []).append(classifier)
    grids = [
        dict(setting) | {"handler": list(each), "classifier": models}
        for (setting, each), models in classifiers.items()
    ]
    shared = {
        name: value
        for name, value in (grids[0] if grids else {}).items()
        if all(name in grid and grid[name] == value for grid in grids)
    }
    rest = [{n: v for n, v in grid.items() if n not in shared or n == "dataset"} for grid in grids]
    shared.pop("dataset", None)
    needs = to_fill_in(runs)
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


def _spec(record: Record, kind: str) -> str:
    """A method's settings stand in its brackets, and so do those of a user's own component."""

    def spec(part: Part) -> str:
        inline = part.settings(record.params) if kind in METHODS or part.family else {}
        return write_spec(part.import_path or part.label, inline)

    return "+".join(map(spec, record.parts_of(kind))) or "none"


def _setting(record: Record) -> dict[str, Any]:
    options: dict[str, Any] = {kind: _spec(record, kind) for kind in KINDS if kind not in METHODS}
    if metrics := record.parts_of("metric"):
        options["metric"] = tuple(part.import_path or part.label for part in metrics)
    for part in record.parts:
        if part.kind == "design" or not (part.kind in METHODS or part.family):
            options |= {name: record.params.get(name) for name in part.params}
    if options.get("control") == "none":
        del options["control"]
    for name, value in options.items():
        is_axis = name == "dataset" or (name in declarations() and parameter_named(name).grid)
        if is_axis and "," in str(value):
            options[name] = (value,)
    return options


def to_fill_in(runs: Iterable[Run]) -> list[str]:
    """What a store does not hold, and the reader must bring."""
    needs = (_need(run.record, part) for run in runs for part in run.record.parts)
    return list(dict.fromkeys(filter(None, needs)))


def _need(record: Record, part: Part) -> str | None:
    kind, label, version = part.kind, part.label, part.revision
    if path := part.import_path:
        return f"{path} must be importable, from the working directory or installed, as {version}."
    if not part.family and (built_in(kind, label) or label.startswith("art:")):
        return None
    if kind == "dataset" and not part.family:
        return (
            f"{label} is private data, and its path is not stored: put the file in the working "
            f"directory under that name, or write its path as the dataset. Its data_hash is "
            f"{record.data_hash}."
        )
    return (
        f"The {kind} {label} was a Python object: put it in a module, and write its module:Name "
        f"in its place. It was {version}."
    )
