"""CPU time, which other load on the machine disturbs far less than wall time."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def _now() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def cpu_seconds(work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work`, and the CPU time of this process and the children it waited for."""
    start = _now()
    result = work()
    return result, _now() - start
