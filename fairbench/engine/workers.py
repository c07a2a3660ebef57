"""Choosing the back end for some tasks, and keeping it for the next ones."""

import logging
from collections.abc import Sequence

from fairbench.core.task import Task
from fairbench.engine.backends import Backend, Pool, gpu_choices

log = logging.getLogger(__name__)


class Workers:
    def __init__(self, jobs: int | None, scheduler: str | None) -> None:
        self._jobs = jobs
        self._scheduler = scheduler
        self._backend: Backend | None = None
        self._said_device = False

    def backend_for(self, tasks: Sequence[Task], items: int) -> Backend:
        """`items` is the most work that could run at once."""
        if self._scheduler:
            from fairbench.engine.cluster import Cluster

            self._backend = self._backend or Cluster(self._scheduler)
            return self._backend
        if self._use_gpu(tasks) and not self._jobs:
            return Backend()  # a process for each core would crowd onto the one GPU
        if not self._backend:
            from loky import cpu_count

            if (jobs := self._jobs or min(cpu_count(), items)) == 1:
                return Backend()
            self._backend = Pool(jobs)
        return self._backend

    def _use_gpu(self, tasks: Sequence[Task]) -> bool:
        """Whether any will run on this machine's GPU. A device that it lacks is refused."""
        if not (choices := gpu_choices(tasks)):
            return False
        from fairbench.networks.devices import explain_auto, pick_device

        devices = {pick_device(choice).type for choice in choices}
        if "auto" in choices and not self._said_device:
            log.info("%s", explain_auto())
            self._said_device = True
        return devices != {"cpu"}

    def close(self) -> None:
        if self._backend:
            self._backend.close()
            self._backend = None
