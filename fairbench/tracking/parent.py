"""The parent run of a command: the one that `mlflow run` made for it, or a new one."""

import json
import logging
import socket
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from fairbench.core.cache import cache_folder
from fairbench.core.draws import digest
from fairbench.core.errors import RunError
from fairbench.tracking.artifacts import read_artifact, read_artifacts
from fairbench.tracking.format import DESCRIPTION, params_as_text, tag
from fairbench.tracking.launcher import is_launched_for_us
from fairbench.tracking.runs import Files, Query, StoredRun
from fairbench.tracking.store import Store

log = logging.getLogger(__name__)
_MOST_LISTED = 200  # ids that fit in a tag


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
        self._run: StoredRun | None = None
        self._earlier: StoredRun | None = None
        self._launched: StoredRun | None = None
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
        query = Query({tag("command"): self._key}, experiment_id=store.experiment_id)
        for run in list(store.search(query)):
            # Other code or libraries may draw other conclusions from the same tasks.
            if run.status == "FINISHED" and store.stamp().items() <= run.tags.items():
                self._earlier = run
            elif run.status == "RUNNING" and run.tags[tag("machine")] == _machine():
                store.end(run, "KILLED")
        if store.enclosing_run:
            run = store.get(store.enclosing_run.id)  # an earlier study may have taken it
            if not is_launched_for_us(run.tags):
                self._tags["mlflow.parentRunId"] = run.id
            elif tag("kind") not in run.tags:
                self._launched = store.claim(run)

    @property
    def run(self) -> StoredRun:
        if self._run is None:
            store = self._store
            with store.opening():
                self._run = self._launched or store.start(self._name, self._tags)
                # Finds an artifact folder that cannot be written, before any work.
                options = json.dumps(self._params, indent=1)
                store.log(self._run, files={"options.json": options})
            # `mlflow run` has logged its parameters shell-quoted, and they cannot be changed.
            params = {k: v for k, v in self._params.items() if k not in self._run.params}
            tags = {**store.stamp(), **self._tags, "mlflow.runName": self._name[:250]}
            store.log(self._run, params=params_as_text(params), tags=tags)
        return self._run

    def start(self) -> str:
        """Make the run if it is not there yet, and give its id."""
        return self.run.id

    @property
    def run_id(self) -> str | None:
        run = self._run or self._earlier
        return run.id if run else None

    def log(
        self, metrics: Mapping[str, float], files: Files, description: str, tasks: Collection[str]
    ) -> None:
        """`tasks` lists the ids of its tasks, if some are children of an earlier command."""
        steps = [(name, value, 0) for name, value in metrics.items()]
        listed = ",".join(tasks) if len(tasks) <= _MOST_LISTED else ""
        tags = {DESCRIPTION: description, tag("tasks"): listed}
        self._store.log(self.run, metrics=steps, files=files, tags=tags)

    def reuse(self, name: str, tasks: Collection[str]) -> Any:
        """A JSON file of the same command's last finished run, which then stands for this one."""
        if self._earlier is None:
            return None
        store, earlier, source = self._store, self._earlier, self._earlier.artifact_uri
        # The launcher's run, or the user's own, must not be left without the results.
        above = self._tags.get("mlflow.parentRunId")
        is_new_place = self._launched or above not in (None, earlier.tags.get("mlflow.parentRunId"))
        try:
            content = json.loads(read_artifact(source, store.uri, name))
            files = store.call(read_artifacts, source, store.uri) if is_new_place else {}
        except (RunError, KeyError, ValueError):  # lost or corrupt: the caller makes it again
            return None
        if is_new_place:
            self.log(earlier.metrics, files, earlier.tags.get(DESCRIPTION, ""), tasks)
        return content


def _machine() -> str:
    return digest(socket.gethostname(), str(cache_folder("locks")))[:12]
