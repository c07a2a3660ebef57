"""The parent run of a command: the one that `mlflow run` made, or a new one."""

import json
import logging
import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout
from mlflow.entities import Run

from fairbench.core.cache import cache_folder
from fairbench.core.draws import digest
from fairbench.core.errors import RunError
from fairbench.tracking import format
from fairbench.tracking.format import tag
from fairbench.tracking.store import Store

log = logging.getLogger(__name__)


class ParentRun:
    """Made when first needed, so that a command with nothing new to store leaves no run."""

    def __init__(
        self, store: Store, kind: str, name: str, key: str, params: Mapping[str, Any]
    ) -> None:
        self._store = store
        self._name = name
        self._key = key
        self._params = params
        self._tags = {tag("kind"): kind, tag("command"): key, tag("machine"): _machine()}
        self._run: Run | None = None
        self._earlier: Run | None = None
        self._launched: Run | None = None
        self.failed = False

    @contextmanager
    def open(self) -> Iterator["ParentRun"]:
        """The same command on this machine waits here, and then finds the work done."""
        lock = FileLock(cache_folder("locks") / digest(self._store.uri, self._key))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.warning("The same command is already running on this store; waiting for it.")
            lock.acquire()
        status = "FAILED"
        try:
            self._look_back()
            yield self
            status = "FAILED" if self.failed else "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        except RunError:
            self._run = None  # the store may be gone; the next command closes this run
            raise
        finally:
            with suppress(RunError):
                if self._run:
                    self._store.end(self._run, status)
            lock.release()

    def _look_back(self) -> None:
        store = self._store
        for run in list(store.search(f"tags.{tag('command')} = '{self._key}'")):
            if run.info.status == "FINISHED":
                self._earlier = run
            elif run.info.status == "RUNNING" and run.data.tags[tag("machine")] == _machine():
                store.end(run, "KILLED")
        if run_id := os.environ.get("MLFLOW_RUN_ID"):
            run = store.call(store.client.get_run, run_id)
            if tag("kind") not in run.data.tags:
                self._launched = run

    @property
    def run(self) -> Run:
        if self._run is None:
            store = self._store
            with store.opening(write=True):
                self._run = self._launched or store.start(self._name, self._tags)
                # Finds an artifact folder that cannot be written, before any work.
                options = json.dumps(self._params, indent=1)
                store.log(self._run, files={"options.json": options})
            # `mlflow run` has logged its parameters shell-quoted, and they cannot be changed.
            params = {k: v for k, v in self._params.items() if k not in self._run.data.params}
            tags = {**store.stamp(), **self._tags, "mlflow.runName": self._name[:250]}
            store.log(self._run, params=params, tags=tags)
        return self._run

    @property
    def run_id(self) -> str | None:
        run = self._run or self._earlier
        return run.info.run_id if run else None

    def log(
        self,
        metrics: Mapping[str, float] | None = None,
        files: Mapping[str, bytes | str] | None = None,
    ) -> None:
        steps = [(name, value, 0) for name, value in (metrics or {}).items()]
        self._store.log(self.run, metrics=steps, files=files)

    def reuse(self, name: str) -> Any:
        """A JSON file of the same command's last finished run, which then stands for this one."""
        if self._earlier is None:
            return None
        store, source = self._store, self._earlier.info.artifact_uri
        try:
            files = store.call(
                format.read_artifacts, source, store.uri, "" if self._launched else name
            )
            content = json.loads(files[name])
        except (RunError, KeyError, ValueError):  # lost or corrupt: the caller makes it again
            return None
        if self._launched:
            self.log(self._earlier.data.metrics, files)
        return content


def _machine() -> str:
    return digest(socket.gethostname(), str(cache_folder("locks")))[:12]
