"""Grids on a real Dask cluster on loopback. These are wall times: run it on an idle machine.

    python benchmarks/cluster.py grid      # the driver's memory, and what a second worker adds
    python benchmarks/cluster.py writer    # the most runs that the driver can store in a second

Both use a new SQLite store.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from distributed import LocalCluster

from fairbench.tracking.runs import Query
from fairbench.tracking.sqlite import SqliteRuns
from fairbench.tracking.store import Store

STRETCHES = 50
# Spread over the run, so that a machine's drift or a growing store favors neither side.
WITH_ONE_WORKER = (5, 25, 44)


@contextmanager
def driver(tasks, options, store):
    """A running `fairbench run` and its cluster. Each seed has three tasks and their control."""
    options = options | {"handler": "drop,mean,median", "repeats": 1}
    options["seed"] = ",".join(map(str, range(tasks // 4)))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        command = [sys.executable, "-m", "fairbench", "run", "missing_values"]
        command += [f"--{name}={value}" for name, value in options.items()]
        command += ["--scheduler", cluster.scheduler_address]
        settings = os.environ | {"MLFLOW_TRACKING_URI": store}
        with psutil.Popen(command, env=settings, stdout=subprocess.DEVNULL) as process:
            yield process, cluster
        if process.returncode:
            raise RuntimeError(f"The run ended with {process.returncode}.")


def finished(database):
    return len(SqliteRuns(database).find(Query(ended_after=0))) if database.exists() else 0


def grid(tasks, database):
    """Tasks about as long as those of the default grid. One worker leaves for some stretches."""
    store, marks, peak = f"sqlite:///{database}", [], 0.0
    options = {"dataset": "german", "classifier": "nn", "test-share": 0.3}
    with driver(tasks, options, store) as (process, cluster):
        while process.poll() is None:
            megabytes, used = process.memory_info().rss / 1e6, process.cpu_times()
            peak = max(peak, megabytes)
            done = finished(database)
            if done >= max(len(marks) * tasks / STRETCHES, 1) and len(marks) <= STRETCHES:
                cluster.scale(1 if len(marks) in WITH_ONE_WORKER else 2)
                marks.append((done, time.perf_counter(), used.user + used.system, megabytes))
                print("Runs, seconds, CPU seconds, MB:", *marks[-1], file=sys.stderr)
            time.sleep(2)
    done, moments, cpu, megabytes = np.array(marks).T
    runs, seconds, cost = np.diff(done), np.diff(moments), np.diff(cpu)
    alone = np.isin(np.arange(len(runs)), WITH_ONE_WORKER)
    print("| Runs written | Workers | Runs a second | Driver's MB | Driver's CPU ms a run |")
    print("|---" * 5 + "|")
    for at in range(len(runs)):
        print(
            f"| {done[at + 1]:,.0f} | {2 - alone[at]} | {runs[at] / seconds[at]:.2f} | "
            f"{megabytes[at + 1]:.0f} | {1000 * cost[at] / runs[at]:.0f} |"
        )
    one, two = (runs[part].sum() / seconds[part].sum() for part in (alone, ~alone))
    print(f"One worker: {one:.2f} runs a second. Two: {two:.2f}, or {two / one:.2f}x.")
    print(f"Peak memory, with the summary and figures: {peak:.0f} MB.")
    stored = list(Store(store).search(Query({"fairbench.kind": "task"})))
    keys = {run.tags["fairbench.key"] for run in stored if run.status == "FINISHED"}
    print(f"The store has {len(stored):,} runs, for {len(keys):,} finished tasks.")


def writer(tasks, database):
    """Tasks so quick that the workers wait for the driver."""
    store, used = f"sqlite:///{database}", {}
    with driver(tasks, {"classifier": "nb"}, store) as (process, _):
        while process.poll() is None:
            used[finished(database)] = sum(process.cpu_times()[:2])
            time.sleep(0.5)
    first, *_, last = (done for done in used if 0 < done < tasks)
    cost = 1000 * (used[last] - used[first]) / (last - first)
    ends = [record.finished_at for record in Store(store).records()]
    print(f"{len(ends):,} runs, one every {np.ptp(ends) / (len(ends) - 1):.0f} ms.")
    print(f"The driver's CPU for each: {cost:.0f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=["grid", "writer"])
    parser.add_argument("--tasks", type=int, help="By default 10,000 for grid, 1,000 for writer.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.measure == "grid":
            grid(given.tasks or 10_000, Path(folder, "mlflow.db"))
        else:
            writer(given.tasks or 1000, Path(folder, "mlflow.db"))
