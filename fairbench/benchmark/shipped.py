"""The file of a suite's reference results.

An xz stream: a line of JSON with the runs, then their sketches' high bytes, then the low ones.
"""

import base64
import json
import lzma
from collections.abc import Sequence
from dataclasses import astuple, replace
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from fairbench.benchmark.suites import Suite
from fairbench.core.files import write_files
from fairbench.core.parts import Part
from fairbench.core.results import Numbers, Record

_PLAIN = ("key", "is_control", "params", "control_key", "uses_group", "data_hash", "libraries")
_WORDS = ("undefined", "flags", "labels", "hardware")
_NOT_KEPT = ("shift/", "group/", "gamma/", "worst_gap/")  # they have no interval, so cannot rank
_DECIMALS = 5
# Of a float16's ten bits of mantissa. Sketches only estimate errors, and rounding adds 2% noise.
_DROPPED_BITS = 6


def path_of(size: str) -> Path:
    return Path(str(resources.files("fairbench.benchmark") / f"{size}.xz"))


def published(suite: Suite) -> dict[str, list[Record]]:
    """For each table of the suite, the runs of its scenarios and their controls."""
    records = read(path_of(suite.size))
    tasks = {r.key: r for r in records if r.labels.get("scenario") in suite.scenarios}
    keys = {*tasks, *(task.control_key for task in tasks.values())}
    return {
        table: [r for r in records if r.key in keys and r.params["dataset"] == table]
        for table in suite.tables
    }


def as_shipped(record: Record, scenario: str) -> Record:
    """As the file would give it back, so that equal results stay equal. Its metrics are rounded."""
    metrics = {
        name: round(value, _DECIMALS)
        for name, value in record.metrics.items()
        if not name.startswith(_NOT_KEPT) and not name.endswith(("_p", "_sd"))
    }
    return replace(
        record,
        metrics=Numbers(metrics),
        sketches={name: _rounded(text) for name, text in record.sketches.items()},
        labels={"scenario": scenario} if record.params["handler"] != "none" else {},
    )


def _rounded(sketch: str) -> str:
    head, packed = _unpacked(sketch)
    bits = np.frombuffer(packed, "<u2") + (1 << _DROPPED_BITS - 1)
    return _packed(head, (bits >> _DROPPED_BITS << _DROPPED_BITS).astype("<u2").tobytes())


def _unpacked(sketch: str) -> tuple[str, bytes]:
    head, _, text = sketch.rpartition(" ")
    return head, base64.b64decode(text)


def _packed(head: str, numbers: bytes) -> str:
    return f"{head} {base64.b64encode(numbers).decode()}"


def write(path: Path, records: Sequence[Record]) -> None:
    """Runs repeat their names and parts, so those stand once, in `shared`."""
    shared: dict[str, int] = {}
    runs, numbers = [], bytearray()

    def place(value: object) -> int:
        return shared.setdefault(json.dumps(value), len(shared))

    for record in records:
        sketches = {name: _unpacked(text) for name, text in sorted(record.sketches.items())}
        numbers += b"".join(packed for _, packed in sketches.values())
        runs.append(
            {name: getattr(record, name) for name in _PLAIN}
            | {name: dict(getattr(record, name)) for name in _WORDS}
            | {
                "parts": [place(astuple(part)) for part in record.parts],
                "metrics": [place(list(record.metrics)), list(record.metrics.values())],
                "sketches": place([[n, head, len(p)] for n, (head, p) in sketches.items()]),
            }
        )
    text = json.dumps(
        {"shared": list(map(json.loads, shared)), "runs": runs}, separators=(",", ":")
    )
    write_files({path: lzma.compress(text.encode() + b"\n" + numbers[1::2] + numbers[::2])})


def read(path: Path) -> list[Record]:
    text, _, halves = lzma.decompress(path.read_bytes()).partition(b"\n")
    content = json.loads(text)
    shared = content["shared"]
    high, low = np.frombuffer(halves, np.uint8).reshape(2, -1)
    numbers, start = np.column_stack([low, high]).tobytes(), 0
    records = []
    for run in content["runs"]:
        sketches = {}
        for name, head, size in shared[run["sketches"]]:
            sketches[name] = _packed(head, numbers[start : start + size])
            start += size
        names, values = run["metrics"]
        run |= {
            "parts": tuple(_part(shared[place]) for place in run["parts"]),
            "metrics": Numbers(dict(zip(shared[names], values, strict=True))),
            "sketches": sketches,
        }
        records.append(Record(status="cached", **run))
    return records


def _part(fields: list[Any]) -> Part:
    values: list[Any] = [tuple(each) if isinstance(each, list) else each for each in fields]
    return Part(*values)
