"""CPU time, which other load on the machine disturbs far less than wall time."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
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


def process(command: list[str], folder: str) -> tuple[str, float, float]:
    """A command's output, CPU seconds and peak GB, children included. `folder` has its store."""
    settings = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # for `python`
        "MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db",
        "FAIRBENCH_CACHE": f"{folder}/cache",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(
            command, cwd=folder, env=settings, stdout=subprocess.PIPE, stderr=errors, text=True
        )
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read()[-3000:]}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6
