"""A Dask cluster as a back end. Workers need neither the store nor a shared disk."""

import logging
import time
import uuid
import warnings
from collections.abc import Collection, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import suppress
from typing import Any

from fairbench import __version__
from fairbench.core.data import Data
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError, RunError, patience
from fairbench.core.extras import MissingExtraError, needs_extra
from fairbench.core.libraries import minor_versions
from fairbench.core.task import Task
from fairbench.engine.backends import Backend, Outcomes, gpu_choices, work

_CHECK_SECONDS = 2.0
_POLL_SECONDS = 0.01
log = logging.getLogger(__name__)


def _held(data: Data) -> Data:
    return data


def _versions(tasks: Sequence[Task]) -> set[str]:
    libraries = {name for task in tasks for each in task.components for name in each.libraries}
    return {f"fairbench {__version__}", *minor_versions(libraries)}


def _work_as(versions: set[str], tasks: Sequence[Task], *arguments: Any) -> Outcomes:
    """A result is stored under the driver's versions, so a worker must have the same."""
    if lacking := versions - _versions(tasks):
        raise InputError(f"A worker lacks the driver's {', '.join(sorted(lacking))}.")
    return work(tasks, *arguments)


class Cluster(Backend):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise MissingExtraError(needs_extra("--scheduler", "cluster", "Dask")) from error
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
        self._address = address
        self._patience = patience()
        self._data: dict[Data, Any] = {}
        self._remote: dict[Future[Outcomes], Any] = {}
        self._on_gpu: set[Future[Outcomes]] = set()
        self._has_had_gpus = False
        self._waiting_since: float | None = None
        self._look_around()

    def _look_around(self) -> None:
        """Follow workers as they come and go."""
        try:
            if self._client.status != "running":
                raise OSError(self._client.status)
            workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        except OSError as error:
            raise RunError(f"The Dask scheduler at {self._address} went away.") from error
        self._looked = time.monotonic()
        self.window = 8 * max(len(workers), 1)
        has_gpus = any(worker["resources"].get("GPU") for worker in workers)
        # Once there were GPUs, networks wait for them: on a processor they could take weeks.
        self._has_had_gpus |= has_gpus
        needed = "GPU workers" if self._on_gpu else "workers"
        if has_gpus or (workers and not self._on_gpu):
            self._waiting_since = None
        elif self._waiting_since is None:
            log.warning("Waiting for %s to join %s.", needed, self._address)
            self._waiting_since = self._looked
        elif self._looked - self._waiting_since > self._patience:
            raise RunError(f"{self._address} has had no {needed} for {self._patience:.0f} seconds.")

    def _share(self, data: Data) -> Any:
        # As a task and not scattered, the scheduler keeps a copy that outlives any worker.
        if data not in self._data:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                held = self._client.submit(_held, data, key=f"data-{uuid.uuid4().hex}")
            self._data[data] = held
        return self._data[data]

    def submit(self, tasks: Sequence[Task], data: Data, draw: Draw) -> Future[Outcomes]:
        if self._client.status != "running":
            self._look_around()
        on_gpu = self._has_had_gpus and gpu_choices(tasks)
        remote = self._client.submit(
            _work_as, _versions(tasks), tasks, self._share(data), data.fingerprint, draw,
            key=f"repeat-{uuid.uuid4().hex}", resources={"GPU": 1} if on_gpu else None,
        )  # fmt: skip
        future: Future[Outcomes] = Future()
        self._remote[future] = remote
        if on_gpu:
            self._on_gpu.add(future)
        return future

    def _settle(self, future: Future[Outcomes]) -> None:
        from distributed import KilledWorker

        remote = self._remote.pop(future)
        self._on_gpu.discard(future)
        try:
            future.set_result(remote.result())
        except (KilledWorker, CancelledError, OSError) as error:
            future.set_exception(BrokenExecutor(str(error)))
        except Exception as error:
            self._look_around()  # a lost scheduler is no fault of the task's
            future.set_exception(error)
        remote.release()

    def wait(self, futures: Collection[Future[Outcomes]]) -> set[Future[Outcomes]]:
        # Polled, since a callback's thread can block for ever when the scheduler has gone.
        while True:
            if self._client.status != "running" or time.monotonic() - self._looked > _CHECK_SECONDS:
                self._look_around()
            if done := {future for future in futures if self._remote[future].done()}:
                for future in done:
                    self._settle(future)
                return done
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        from distributed.utils import silence_logging_cmgr

        # Dask would log a traceback for ending its own search for a lost scheduler.
        with suppress(OSError), silence_logging_cmgr(logging.CRITICAL):
            self._client.close(timeout=5)
