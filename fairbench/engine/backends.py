"""Where work runs. A back end is a thin seam: it takes one repeat of a batch of tasks."""

import gc
import os
import signal
import threading
import time
from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from functools import cache
from typing import Any

from fairbench.core.data import Data
from fairbench.core.draws import Draw
from fairbench.core.interrupts import interrupt_survives
from fairbench.core.results import Predictions
from fairbench.core.task import Task
from fairbench.engine.pipeline import Failure, run_repeat

Outcomes = list[Predictions | Failure]
_one_at_a_time = threading.Lock()


@cache
def _thread_pools() -> Any:
    import sklearn  # noqa: F401  (loads the BLAS and OpenMP libraries that are to be limited)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def work(tasks: Sequence[Task], data: Data, data_hash: str, draw: Draw) -> Outcomes:
    """Sums round differently on more threads, and seeds are global, so a fit runs alone on one."""
    with _one_at_a_time, _thread_pools().limit(limits=1):
        return run_repeat(tasks, data, data_hash, draw)


class Backend:
    """Runs work in this process, at once."""

    window = 1  # how much work to keep submitted

    def submit(self, tasks: Sequence[Task], data: Data, draw: Draw) -> Future[Outcomes]:
        future: Future[Outcomes] = Future()
        # scikit-learn's perceptron catches Ctrl-C, and returns as if it had been trained.
        with interrupt_survives():
            future.set_result(work(tasks, data, data.fingerprint, draw))
        return future

    def wait(self, futures: Collection[Future[Outcomes]]) -> set[Future[Outcomes]]:
        """Some that are done. One whose worker died raises `BrokenExecutor`."""
        return wait(futures, return_when=FIRST_COMPLETED).done

    def close(self) -> None:
        pass


def _start_worker(driver: int) -> None:
    def leave_with_driver() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(50_000, 20)  # as for the command itself
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the driver ends its workers itself
    os.dup2(2, 1)  # stdout is for results
    threading.Thread(target=leave_with_driver, daemon=True).start()


class Pool(Backend):
    """Local processes. Unlike multiprocessing's, loky's do not run the user's script again."""

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self.window = 8 * jobs
        self._executor = self._start()

    def _start(self) -> Any:
        from loky import ProcessPoolExecutor

        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        return ProcessPoolExecutor(
            self.jobs, initializer=_start_worker, initargs=(os.getpid(),), env=threads
        )

    def submit(self, tasks: Sequence[Task], data: Data, draw: Draw) -> Future[Outcomes]:
        future: Future[Outcomes]
        try:
            future = self._executor.submit(work, tasks, data, data.fingerprint, draw)
        except BrokenExecutor:
            self.close()
            self._executor = self._start()
            future = self._executor.submit(work, tasks, data, data.fingerprint, draw)
        return future

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def gpu_choices(tasks: Sequence[Task]) -> set[str]:
    """The `device` settings of those tasks that would use a GPU if there were one."""
    neural = (task.classifier for task in tasks if task.classifier.can_use_gpu)
    return {getattr(classifier, "device", "auto") for classifier in neural} - {"cpu"}
