"""Opening the store, searching it, and writing whole runs."""

import itertools
import logging
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import requests
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from fairbench.core.errors import InputError, RunError, patience
from fairbench.core.results import Record
from fairbench.tracking import format, location
from fairbench.tracking.format import tag
from fairbench.tracking.interrupts import uninterrupted
from fairbench.tracking.provenance import provenance

_PAGE = 500
_FAULTS = (MlflowException, SQLAlchemyError, OSError)
_NO_ANSWER = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
_RETRY_SECONDS = 2
T = TypeVar("T")
log = logging.getLogger(__name__)


def now() -> int:
    return time.time_ns() // 1_000_000


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _root_cause(error: BaseException) -> str:
    *_, root = _causes(error)
    return (str(root).strip() or type(root).__name__).splitlines()[0][:300].rstrip(".")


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
            with uninterrupted():
                yield
        except (*_FAULTS, RunError) as error:
            cause = _root_cause(error)
            action = "write to" if write else "read"
            raise InputError(f"Cannot {action} the store {self.name}: {cause}.") from error

    def _check_reachable(self, *, write: bool) -> None:
        """Fail now, where MLflow would retry for minutes."""
        if self.uri.startswith(("http://", "https://")):
            try:
                requests.get(f"{self.uri.rstrip('/')}/health", timeout=10)
            except requests.exceptions.SSLError:
                return  # something answers, and MLflow has its own settings for certificates
            except requests.RequestException:
                raise OSError("no server answers there") from None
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

    def call(self, step: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Take a step that is safe to repeat, waiting for a server that has gone away."""
        deadline = time.monotonic() + patience()
        while True:
            try:
                with uninterrupted():
                    return step(*arguments, **options)
            except _FAULTS as error:
                away = any(isinstance(each, _NO_ANSWER) for each in _causes(error))
                if not away or time.monotonic() >= deadline:
                    raise RunError(
                        f"The store {self.name} failed: {_root_cause(error)}. Finished tasks are "
                        "kept, and the same command does the rest."
                    ) from error
            log.warning("Waiting for the store %s to answer.", self.name)
            time.sleep(_RETRY_SECONDS)

    def _pages(self, search: Any, **query: Any) -> Iterator[Any]:
        token = None
        while True:
            page = self.call(search, max_results=_PAGE, page_token=token, **query)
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
        moment, attempts = now(), itertools.count()

        def create() -> Run:
            if next(attempts):  # the request may have arrived though its answer did not
                for run in self.search(f"attributes.start_time = {moment}"):
                    if tags.items() <= run.data.tags.items():
                        return run
            all_tags = {**self.stamp(), **tags}
            return self.client.create_run(self.experiment_id, moment, all_tags, name[:250])

        return self.call(create)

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
        if files:
            self.call(format.write_artifacts, run.info.artifact_uri, self.uri, files)
        moment = now()
        self.call(
            self.client.log_batch,
            run.info.run_id,
            [Metric(name, value, moment, step) for name, value, step in metrics],
            [Param(name, format.param_text(value)) for name, value in (params or {}).items()],
            [RunTag(name, value) for name, value in (tags or {}).items()],
            synchronous=True,
        )

    def end(self, run: Run, status: str) -> None:
        self.call(self.client.set_terminated, run.info.run_id, status)
