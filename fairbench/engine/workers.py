"""Choosing the back end for some tasks, and keeping it for the next ones."""

from collections.abc import Sequence

from fairbench.core.task import Task
from fairbench.engine.backends import Backend, Pool, default_jobs


class Workers:
    def __init__(self, jobs: int | None, scheduler: str | None) -> None:
        self._jobs = jobs
        self._scheduler = scheduler
        self._backend: Backend | None = None

    def backend_for(self, tasks: Sequence[Task], items: int) -> Backend:
        """`items` is the most work that could run at once."""
        if self._backend:
            return self._backend
        if self._scheduler:
            from fairbench.engine.cluster import Cluster

            self._backend = Cluster(self._scheduler)
            return self._backend
        jobs = self._jobs or min(default_jobs(tasks), items)
        if jobs == 1:
            return Backend()
        self._backend = Pool(jobs)
        return self._backend

    def close(self) -> None:
        if self._backend:
            self._backend.close()
            self._backend = None
