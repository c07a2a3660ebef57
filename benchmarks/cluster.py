"""A large grid on a real Dask cluster: the driver's memory and cost, and what a worker adds.

python benchmarks/cluster.py memory --tasks 10000
python benchmarks/cluster.py workers
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager

import numpy as np
import psutil
from distributed import Client, LocalCluster


@contextmanager
def driver(workers, grid):
    """A running `fairbench run` on a new store, and a count of its finished runs."""
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        client.run(_import_libraries)
        database = f"{folder}/mlflow.db"

        def finished():
            if not os.path.exists(database):
                return 0
            with closing(sqlite3.connect(database, timeout=60)) as store:
                query = "SELECT count(*) FROM runs WHERE status = 'FINISHED' AND name LIKE '% / %'"
                return store.execute(query).fetchone()[0]

        command = [sys.executable, "-m", "fairbench", "run", "missing_values", *grid]
        command += ["--scheduler", cluster.scheduler_address]
        settings = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{database}"}
        with psutil.Popen(command, env=settings, stdout=subprocess.DEVNULL) as process:
            yield process, finished
        if process.returncode:
            raise RuntimeError(f"The run ended with {process.returncode}.")


def _import_libraries():
    import sklearn.ensemble  # noqa: F401

    import fairbench.runner.backends  # noqa: F401


def _listed(values):
    return ",".join(map(str, values))


def memory(tasks):
    """Each seed has 99 tasks and their one control."""
    grid = ["--classifier", "nb", "--handler", "drop,mean,median", "--repeats", "1"]
    grid += ["--rate-unprivileged", _listed(np.linspace(0.12, 0.76, 33).round(2))]
    grid += ["--seed", _listed(range(tasks // 100))]
    samples = []
    with driver(2, grid) as (process, finished):
        while process.poll() is None:
            used = process.cpu_times()
            samples.append((finished(), process.memory_info().rss / 1e6, used.user + used.system))
            time.sleep(2)
        print(f"{finished():,} runs finished.")
    done, megabytes, seconds = np.array([each for each in samples if each[1]]).T
    print("| Runs written | Driver's memory | Driver's CPU for each run |\n|---|---|---|")
    earlier = np.argmax(done > 0)
    for share in (0.1, 0.25, 0.5, 0.75, 0.99):
        at = np.argmax(done >= share * tasks)
        cost = 1000 * (seconds[at] - seconds[earlier]) / max(done[at] - done[earlier], 1)
        print(f"| {done[at]:,.0f} | {megabytes[at]:.0f} MB | {cost:.0f} ms |")
        earlier = at
    print(f"Peak, with the summary and figures: {megabytes.max():.0f} MB.")


def workers(tasks):
    """Tasks of the usual weight: a default grid's, seed after seed."""
    grid = ["--dataset", "german", "--seed", _listed(range(max(tasks // 30, 1)))]
    times = []
    for count in (1, 2):
        start = time.perf_counter()
        with driver(count, grid) as (process, finished):
            process.wait()
            times.append(time.perf_counter() - start)
            print(f"{count} worker(s): {finished()} runs in {times[-1]:.1f} s")
    print(f"Two workers give {times[0] / times[1]:.2f}x one.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("measure", choices=["memory", "workers"])
    parser.add_argument("--tasks", type=int)
    options = parser.parse_args()
    if options.measure == "memory":
        memory(options.tasks or 10_000)
    else:
        workers(options.tasks or 120)
