"""A run's files."""

import os
import tempfile
from pathlib import Path
from typing import Any

from fairbench.tracking.faults import patiently
from fairbench.tracking.location import local_folder, printable
from fairbench.tracking.runs import Files


def _repository(artifact_uri: str, store: str) -> Any:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(artifact_uri, tracking_uri=store)


def write_artifacts(artifact_uri: str, store: str, files: Files) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        _repository(artifact_uri, store).log_artifacts(folder)


def has_artifacts(artifact_uri: str, store: str, names: list[str]) -> bool:
    if folder := local_folder(artifact_uri):  # spares importing MLflow
        return all(os.path.isfile(folder / name) for name in names)
    return {each.path for each in _repository(artifact_uri, store).list_artifacts()} >= set(names)


def read_artifact(artifact_uri: str, store: str, name: str) -> bytes:
    if folder := local_folder(artifact_uri):
        return patiently(printable(store), (folder / name).read_bytes)
    return patiently(printable(store), lambda: read_artifacts(artifact_uri, store, name)[name])


def read_artifacts(artifact_uri: str, store: str, under: str = "") -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        _repository(artifact_uri, store).download_artifacts(under, folder)
        paths = (path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
