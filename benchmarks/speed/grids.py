"""Whole processes, each on one core and with a new store: ours against `plain_grid.py`."""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import process

WITHOUT_PREJUDICE_REMOVER = "nb,svm,nn,reduction"


def _side_by_side(work, options, target):
    flags = [f"--{name}={value}" for name, value in options.items()]
    ours = [sys.executable, "-m", "fairbench", "run", "missing_values", *flags]
    ours += ["--jobs=1", "--format=json", "--knn-neighbors=1"]  # as in the plain grid
    plain = [sys.executable, str(Path(__file__).with_name("plain_grid.py")), json.dumps(options)]
    with tempfile.TemporaryDirectory() as folder:
        output, baseline_seconds, _ = process(plain, folder)
        baseline = json.loads(output.splitlines()[-1])
    with tempfile.TemporaryDirectory() as folder:
        output, seconds, memory = process(ours, folder)
        output_again, seconds_again, _ = process(ours, folder)
    tasks, again = json.loads(output), json.loads(output_again)
    better = 100 * np.array(
        [
            task["metrics"]["accuracy"]
            - baseline["accuracy"]["{handler} {classifier}".format(**task["params"])]
            for task in tasks
        ]
    )
    # In points; with --quick, one test row is most of a point.
    slack = 4.5 if options["repeats"] * tasks[0]["metrics"]["privileged/size"] < 1000 else 1.5
    slowest = sorted(baseline["seconds"].items(), key=lambda stage: -stage[1])[:4]
    first = {
        "work": work,
        "baseline": "stock libraries, most in " + ", ".join(name for name, _ in slowest),
        "baseline_seconds": baseline_seconds,
        "seconds": seconds,
        "target": target,
        "agreement": f"accuracy {better.mean():+.2f} points on average, from {better.min():+.2f} "
        f"to {better.max():+.2f}; peak memory {memory:.2f} GB",
        "agrees": bool(better.mean() > -slack / 6 and better.min() > -slack),
    }
    same = [task["metrics"] for task in tasks] == [task["metrics"] for task in again]
    second = {
        "work": f"{work}, already finished",
        "baseline": "our own first run",
        "baseline_seconds": seconds,
        "seconds": seconds_again,
        "target": 20,
        "agreement": "the same metrics" if same else "other metrics",
        "agrees": same and all(task["status"] == "cached" for task in again),
    }
    return first, second


def pima(quick):
    return _side_by_side("PIMA grid", {"dataset": "pima", "repeats": 1 if quick else 10}, 15)[0]


def census(quick):
    import pandas as pd

    sample = pd.read_parquet(Path(os.environ["FAIRBENCH_DATA"], "acs", "income_sample.parquet"))
    sample = sample.head(5000) if quick else sample
    with tempfile.TemporaryDirectory() as folder:
        sample.to_parquet(path := f"{folder}/income.parquet")
        options = {"dataset": path, "target": "PINCP_GT_50K", "favorable": 1, "group": "SEX"}
        options |= {"privileged": 1, "classifier": WITHOUT_PREJUDICE_REMOVER, "repeats": 1}
        return _side_by_side(f"Census grid, {len(sample):,} rows", options, 15)
