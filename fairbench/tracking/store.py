"""Opening the store, searching it, and writing whole runs."""

import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fairbench.core.errors import InputError, RunError
from fairbench.core.results import Record
from fairbench.tracking import format, location
from fairbench.tracking.format import tag
from fairbench.tracking.provenance import provenance

_PAGE = 500
_FAULTS = (MlflowException, SQLAlchemyError, OSError)


def now() -> int:
    return time.time_ns() // 1_000_000


def _first_line(error: BaseException | None) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300]


class Store:
    def __init__(self, uri: str | None = None, *, write: bool = True) -> None:
        self.uri = uri or location.tracking_uri()
        self.name = location.printable(self.uri)
        with self.opening(write=write):
            if write:
                location.create_if_absent(self.uri)
            location.require_existing(self.uri)
            self._check_reachable(write=write)
            self.client = MlflowClient(self.uri)
            self.experiment_id = self._experiment() if write else None

    @contextmanager
    def opening(self, *, write: bool) -> Iterator[None]:
        """A fault before any work is bad input."""
        try:
            yield
        except (*_FAULTS, RunError) as error:
            cause = _first_line(error.__cause__ if isinstance(error, RunError) else error)
            action = "write to" if write else "read"
            raise InputError(f"Cannot {action} the store {self.name}: {cause}") from error

    def _check_reachable(self, *, write: bool) -> None:
        """Fail now, where MLflow would retry for minutes."""
        if self.uri.startswith(("http://", "https://")):
            try:
                requests.get(f"{self.uri.rstrip('/')}/health", timeout=10)
            except requests.exceptions.SSLError:
                return  # something answers, and MLflow has its own settings for certificates
            except requests.RequestException as error:
                raise OSError("no server answers there") from error
        elif path := location.database_file(self.uri):
            with path.open("r+b" if write else "rb") as database:
                if database.read(15) not in (b"SQLite format 3", b""):
                    raise OSError("it is not an SQLite database")
            if write:
                tempfile.TemporaryFile(dir=path.parent).close()  # SQLite's journal goes there

    def _experiment(self) -> str:
        if given := os.environ.get("MLFLOW_EXPERIMENT_ID"):
            return given
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
        if not name:
            return "0"
        found = self.client.get_experiment_by_name(name)
        return str(found.experiment_id if found else self.client.create_experiment(name))

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            raise RunError(
                f"The store {self.name} failed: {_first_line(error)} Finished tasks are kept, "
                "and the same command does the rest."
            ) from error

    def _pages(self, search: Any, **query: Any) -> Iterator[Any]:
        token = None
        while True:
            with self.guarded():
                page = search(max_results=_PAGE, page_token=token, **query)
            yield from page
            if not (token := page.token):
                return

    def experiments(self) -> list[str]:
        return [each.experiment_id for each in self._pages(self.client.search_experiments)]

    def search(self, query: str, experiments: list[str] | None = None) -> Iterator[Run]:
        """Runs that are not deleted, oldest first, so that new ones do not shift the pages."""
        return self._pages(
            self.client.search_runs,
            experiment_ids=experiments or self.experiments(),
            filter_string=query,
            run_view_type=ViewType.ACTIVE_ONLY,
            order_by=["attributes.start_time ASC"],
        )

    def records(self, query: str = "") -> list[Record]:
        """Each stored task once: its latest finished run, or else its latest failure."""
        latest: dict[str, Record] = {}
        for run in self.search(f"tags.{tag('kind')} = 'task'" + (query and f" AND {query}")):
            if run.info.status in ("FINISHED", "FAILED"):
                record = format.record_of(run, self.uri)
                earlier = latest.get(record.key)
                if record.measured or not (earlier and earlier.measured):
                    latest[record.key] = record
        return list(latest.values())

    def start(self, name: str, tags: Mapping[str, str]) -> Run:
        with self.guarded():
            return self.client.create_run(
                self.experiment_id, run_name=name[:250], tags={**self.stamp(), **tags}
            )

    def stamp(self) -> dict[str, str]:
        stamps = {"format": str(format.FORMAT), **provenance()}
        return {tag(name): value for name, value in stamps.items()}

    def log(
        self,
        run: Run,
        *,
        params: Mapping[str, Any] | None = None,
        metrics: Iterable[tuple[str, float, int]] = (),
        tags: Mapping[str, str] | None = None,
        files: Mapping[str, bytes | str] | None = None,
    ) -> None:
        """Add to a run. A metric is (name, value, step); a file's name may hold folders."""
        moment = now()
        with self.guarded(), tempfile.TemporaryDirectory() as folder:
            for name, content in (files or {}).items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            if files:
                format.artifacts(run.info.artifact_uri, self.uri).log_artifacts(folder)
            self.client.log_batch(
                run.info.run_id,
                [Metric(name, value, moment, step) for name, value, step in metrics],
                [Param(name, format.param_text(value)) for name, value in (params or {}).items()],
                [RunTag(name, value) for name, value in (tags or {}).items()],
                synchronous=True,
            )

    def end(self, run: Run, status: str) -> None:
        with self.guarded():
            self.client.set_terminated(run.info.run_id, status)
