"""How a task is laid out as an MLflow run. Changing it means raising FORMAT, with a migration."""

import io
import json
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mlflow.entities import Run
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from fairbench.core.errors import InputError
from fairbench.core.results import Numbers, Record

FORMAT = 1
PREFIX = "fairbench."
PREDICTIONS = "predictions.parquet"
DETAILS = "details.json"
EPOCH = "epoch/"
_LONGEST_TAG = 5000
_WORDS = ("undefined", "flags", "labels", "notes", "versions", "sketches", "import_paths")


def tag(name: str) -> str:
    return PREFIX + name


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


def tags_of(record: Record, *, has_predictions: bool) -> dict[str, str]:
    tags = {
        "kind": "task",
        "key": record.key,
        "is_control": json.dumps(record.is_control),
        "uses_group": json.dumps(record.uses_group),
        "has_predictions": json.dumps(has_predictions),
        "data_hash": record.data_hash,
        "control_key": record.control_key,
        "failure": record.reason and record.reason[:_LONGEST_TAG],
        **{name: _fitting(words) for name, words in words_of(record).items() if words},
    }
    return {tag(name): value for name, value in tags.items() if value}


def param_text(value: Any) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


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


def has_predictions(run: Run) -> bool:
    return bool(run.data.tags.get(tag("has_predictions")) == "true")


def write_artifacts(artifact_uri: str, store: str, files: Mapping[str, bytes | str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        get_artifact_repository(artifact_uri, tracking_uri=store).log_artifacts(folder)


def read_artifacts(artifact_uri: str, store: str, name: str = "") -> dict[str, bytes]:
    """One file of a run, or all of them."""
    with tempfile.TemporaryDirectory() as folder:
        get_artifact_repository(artifact_uri, tracking_uri=store).download_artifacts(name, folder)
        paths = (path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _details(artifact_uri: str, store: str) -> Any:
    return json.loads(read_artifacts(artifact_uri, store, DETAILS)[DETAILS])


def _predictions(artifact_uri: str, store: str) -> Any:
    import pandas as pd

    content = read_artifacts(artifact_uri, store, PREDICTIONS)[PREDICTIONS]
    return pd.read_parquet(io.BytesIO(content))


def read_on_demand(record: Record, artifact_uri: str, store: str, *, predictions: bool) -> None:
    record.details = partial(_details, artifact_uri, store)
    record.predictions = partial(_predictions, artifact_uri, store) if predictions else _nothing


def _nothing() -> None:
    return None


def record_of(run: Run, store: str) -> Record:
    """A finished or failed task's run, as a record."""
    tags = run.data.tags
    if int(tags[tag("format")]) > FORMAT:
        raise InputError(f"Run {run.info.run_id} was written by a newer fairbench. Upgrade it.")
    metrics = run.data.metrics
    record = Record(
        key=tags[tag("key")],
        status="cached" if run.info.status == "FINISHED" else "failed",
        is_control=tags[tag("is_control")] == "true",
        params={name: _param_value(text) for name, text in run.data.params.items()},
        metrics=Numbers({k: v for k, v in metrics.items() if not k.startswith(EPOCH)}),
        run_id=run.info.run_id,
        control_key=tags.get(tag("control_key")),
        reason=tags.get(tag("failure")),
        uses_group=tags[tag("uses_group")] == "true",
        data_hash=tags[tag("data_hash")],
        libraries=sys.intern(tags[tag("libraries")]),
        finished_at=run.info.end_time or 0,
        **{name: json.loads(tags[tag(name)]) for name in _WORDS if tag(name) in tags},
    )
    read_on_demand(record, run.info.artifact_uri, store, predictions=has_predictions(run))
    return record
