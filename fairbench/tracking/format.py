"""How a task is laid out as an MLflow run. Changing it means raising FORMAT, with a migration."""

import io
import json
import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, replace
from functools import lru_cache, partial
from itertools import count, takewhile
from typing import Any

from fairbench.core.errors import InputError, RunError
from fairbench.core.parts import Part
from fairbench.core.results import Numbers, Record
from fairbench.core.wording import with_interval
from fairbench.tracking import format_1
from fairbench.tracking.artifacts import read_artifact
from fairbench.tracking.runs import StoredRun

FORMAT = 2
PREFIX = "fairbench."
PREDICTIONS = "predictions.parquet"
DETAILS = "details.json"
EPOCH = "epoch/"
DESCRIPTION = "mlflow.note.content"
_HIDDEN = {"sketches", "parts", "family", "has_predictions", "command", "machine", "tasks"}
_LONGEST_TAG = 5000
_LONGEST_PARAM = 6000  # where MLflow cuts it
_WORDS = ("undefined", "flags", "labels", "notes")
_SKETCHES = "sketches"  # more than a tag can hold goes on in `sketches.2`, `sketches.3`, …


def tag(name: str) -> str:
    # The UI shows no tag that starts with `mlflow.`, so what only we read stays out of the way.
    return f"mlflow.{PREFIX}{name}" if name.partition(".")[0] in _HIDDEN else PREFIX + name


def _fitting(words: Any) -> str:
    """As much as a tag can hold. The artifact `details.json` has all of it."""
    items = list(words.items() if isinstance(words, Mapping) else words)
    while True:
        text = json.dumps(dict(items) if isinstance(words, Mapping) else items, ensure_ascii=False)
        if len(text) <= _LONGEST_TAG:
            return text
        items = items[: len(items) * 3 // 4]


def words_of(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in _WORDS}


def _sketch_tags(sketches: Mapping[str, str]) -> dict[str, str]:
    text = json.dumps(dict(sketches)) if sketches else ""
    starts = range(0, len(text), _LONGEST_TAG)
    return {_sketch_tag(at): text[start : start + _LONGEST_TAG] for at, start in enumerate(starts)}


def _sketch_tag(position: int) -> str:
    return f"{_SKETCHES}.{position + 1}" if position else _SKETCHES


def _sketches(tags: Mapping[str, str]) -> dict[str, str]:
    names = takewhile(tags.__contains__, (tag(_sketch_tag(at)) for at in count()))
    return json.loads("".join(tags[name] for name in names) or "{}")


def tags_of(record: Record, *, has_predictions: bool) -> dict[str, str]:
    tags = {
        "kind": "task",
        "key": record.key,
        "is_control": json.dumps(record.is_control),
        "uses_group": json.dumps(record.uses_group),
        "has_predictions": json.dumps(has_predictions),
        "data_hash": record.data_hash,
        "parts": json.dumps(list(map(astuple, record.parts)), ensure_ascii=False),
        "control_key": record.control_key,
        **record.hardware,
        "failure": record.reason and record.reason[:_LONGEST_TAG],
        **{name: _fitting(words) for name, words in words_of(record).items() if words},
        **_sketch_tags(record.sketches),
    }
    return {tag(name): value for name, value in tags.items() if value}


def headline_metrics(record: Record) -> dict[str, float]:
    """The main results once more, for the UI. It sorts by name, and capitals come first."""
    assert record.task
    metrics = record.metrics
    found = {"Accuracy in percent": metrics.get("accuracy", math.nan)}
    for rate in record.task.study.headline:
        if (name := f"induced/{rate}") in metrics:
            value, low, high = with_interval(metrics, name)
            found[f"Induced {rate} in points"] = value
            found[f"Induced {rate} margin"] = max(high - value, value - low)
    return {name: round(100 * value, 1) for name, value in found.items() if math.isfinite(value)}


def is_headline(metric: str) -> bool:
    return metric.endswith((" in percent", " in points", " margin"))


def params_as_text(params: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: json.dumps(value) if isinstance(value, bool) else str(value)[:_LONGEST_PARAM]
        for name, value in params.items()
    }


@lru_cache(maxsize=4096)
def _param_value(text: str) -> Any:
    """A number or truth value as such, unless that would change how it is written."""
    if text in ("true", "false"):
        return text == "true"
    if text[-1:].isdigit():
        for kind in (int, float):
            with suppress(ValueError):
                if str(kind(text)) == text:
                    return kind(text)
    return text


@lru_cache(maxsize=4096)
def _parts(text: str) -> tuple[Part, ...]:
    rows: list[Any] = [
        [tuple(v) if isinstance(v, list) else v for v in row] for row in json.loads(text)
    ]
    return tuple(Part(*row) for row in rows)


def has_predictions(run: StoredRun) -> bool:
    return run.tags.get(tag("has_predictions")) == "true"


def _details(artifact_uri: str, store: str) -> Any:
    try:
        return json.loads(read_artifact(artifact_uri, store, DETAILS))
    except ValueError as error:
        raise RunError(f"{artifact_uri}/{DETAILS} is damaged. Run again with --force.") from error


def _predictions(artifact_uri: str, store: str) -> Any:
    import pandas as pd

    return pd.read_parquet(io.BytesIO(read_artifact(artifact_uri, store, PREDICTIONS)))


def read_on_demand(record: Record, artifact_uri: str, store: str, *, predictions: bool) -> None:
    record.details = partial(_details, artifact_uri, store)
    record.predictions = partial(_predictions, artifact_uri, store) if predictions else _nothing


def _nothing() -> None:
    return None


def record_of(run: StoredRun, store: str) -> Record:
    """A finished or failed task's run, as a record."""
    if (written_as := int(run.tags[tag("format")])) > FORMAT:
        raise InputError(f"Run {run.id} was written by a newer fairbench. Upgrade it.")
    if written_as == 1:  # it hid no tag
        run = replace(run, tags={tag(k.removeprefix(PREFIX)): v for k, v in run.tags.items()})
    tags = run.tags
    metrics = {k: v for k, v in run.metrics.items() if not (k.startswith(EPOCH) or is_headline(k))}
    record = Record(
        key=tags[tag("key")],
        status="cached" if run.status == "FINISHED" else "failed",
        is_control=tags[tag("is_control")] == "true",
        params={name: _param_value(text) for name, text in run.params.items()},
        metrics=Numbers(metrics),
        run_id=run.id,
        control_key=tags.get(tag("control_key")),
        reason=tags.get(tag("failure")),
        uses_group=tags[tag("uses_group")] == "true",
        data_hash=tags[tag("data_hash")],
        hardware={name: tags[tag(name)] for name in ("device", "precision") if tag(name) in tags},
        libraries=sys.intern(tags[tag("libraries")]),
        finished_at=run.end_time or 0,
        seconds=((run.end_time or run.start_time) - run.start_time) / 1000,
        sketches=_sketches(tags),
        **{name: json.loads(tags[tag(name)]) for name in _WORDS if tag(name) in tags},
    )
    if written_as == 1:
        versions, paths = (json.loads(tags.get(tag(n), "{}")) for n in ("versions", "import_paths"))
        record.parts = format_1.parts_of(record, versions, paths)
    else:
        record.parts = _parts(tags[tag("parts")])
    read_on_demand(record, run.artifact_uri, store, predictions=has_predictions(run))
    return record
