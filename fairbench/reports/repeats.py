"""Tidy results: one row for each run and repeat, from the stored counts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from fairbench.core.errors import RunError
from fairbench.core.results import Record
from fairbench.metrics.rates import COUNTS, SIDES


def repeat_rows(given: Iterable[Record]) -> Iterator[tuple[Record, dict[str, Any]]]:
    """Each row with its record. An undefined rate is absent."""
    records = {record.key: record for record in given}
    rates = {key: _rates(record) for key, record in records.items() if record.measured}
    for key, own in rates.items():
        record = records[key]
        control = records.get(record.control_key or "")
        for repeat, values in enumerate(own):
            other = rates[control.key][repeat] if control and control.key in rates else {}
            induced = {
                name.replace("gap/", "induced/"): value - other[name]
                for name, value in values.items()
                if "gap/" in name and name in other
            }
            ids = {"run_id": record.run_id, "control_run_id": control and control.run_id}
            task = {**ids, "is_control": record.is_control, **record.params}
            yield record, {**task, "repeat": repeat, **values, **induced}


def _rates(record: Record) -> list[dict[str, float]]:
    try:
        details = record.details()
    except Exception as error:  # each kind of artifact store has errors of its own
        raise RunError(
            f"The repeats need the artifacts of run {record.run_id}, which are missing or damaged. "
            "Restore them, or run its study again (with --force, if they are damaged)."
        ) from error
    repeats: list[dict[str, float]] = [{} for _ in range(record.params["repeats"])]
    for prefix in ("", "clean/"):
        groups: dict[int, list[Mapping[str, int]]] = {}
        for row in details.get(f"{prefix}counts", ()):
            groups.setdefault(row["repeat"], []).append(row)
        for repeat, rows in groups.items():
            repeats[repeat] |= {prefix + name: value for name, value in _of_repeat(rows).items()}
    return repeats


def _of_repeat(groups: Sequence[Mapping[str, int]]) -> dict[str, float]:
    sides = [_of_people([row for row in groups if row["privileged"] == side]) for side in (0, 1)]
    found = {"accuracy": _of_people(groups)["accuracy"]}
    for side, rates in zip(SIDES, sides, strict=True):
        found |= {f"{side}/{name}": value for name, value in rates.items()}
    shared = [name for name in sides[0] if name in sides[1] and name != "size"]
    return found | {f"gap/{name}": sides[1][name] - sides[0][name] for name in shared}


def _of_people(groups: Sequence[Mapping[str, int]]) -> dict[str, float]:
    size = sum(row["tn"] + row["fp"] + row["fn"] + row["tp"] for row in groups)
    tn, fp, fn, tp, correct = (
        sum(row.get(f"weighted_{name}", row[name]) for row in groups) for name in COUNTS
    )
    everyone = tn + fp + fn + tp
    fractions = {
        "accuracy": (correct, everyone),
        "selection_rate": (tp + fp, everyone),
        "tpr": (tp, tp + fn),
        "fpr": (fp, fp + tn),
        "fnr": (fn, tp + fn),
    }
    return {"size": size} | {name: n / total for name, (n, total) in fractions.items() if total}
