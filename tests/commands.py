"""Running the product as its users do, and reading what it stored."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import requests
from click.testing import CliRunner

import fairbench
from fairbench.cli import main

TESTS = Path(__file__).parent
ROOT = TESTS.parent
FAIRBENCH = [sys.executable, "-m", "fairbench"]
SMALL = ["missing_values", "--dataset", "pima", "--handler", "mean,drop", "--classifier", "nb"]


def untracked(study, **options):
    """A study's results, computed in this process and stored nowhere."""
    return fairbench.run(study, **{"track": False, "jobs": 1, "progress": False} | options)


def studied(results):
    return [record for record in results.records if not record.is_control]


def invoke(*arguments, code=0):
    """A command in this process, which must exit with `code`; None allows any."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert code in (None, result.exit_code), result.output
    return result


def environment(**more):
    return os.environ | {"PYTHONPATH": str(TESTS), "OMP_NUM_THREADS": "1"} | more


def start(*arguments, env=None, **options):
    return subprocess.Popen(
        [*FAIRBENCH, *map(str, arguments)], env=environment(**env or {}), text=True,
        stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
        # A shell starts background jobs, such as this test run, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options,
    )  # fmt: skip


def finish(process, code=0):
    try:
        out, err = process.communicate(timeout=400)
    finally:
        process.kill()
    assert process.returncode == code, err
    return out, err


def run_json(*arguments, code=0, **options):
    return json.loads(finish(start("run", *arguments, "--format", "json", **options), code)[0])


def numbers(tasks):
    """Metrics by parameters, from JSON objects or from records."""
    pairs = [
        (task["params"], task["metrics"]) if isinstance(task, dict) else (task.params, task.metrics)
        for task in tasks
    ]
    return {json.dumps(params, sort_keys=True): dict(metrics) for params, metrics in pairs}


def stored_runs(database, kind="task"):
    """(key, status) of each run that is not deleted, read with no help from the product."""
    if not Path(database).exists():
        return []
    query = """
        SELECT name.value, runs.status FROM runs
        JOIN tags kind ON kind.run_uuid = runs.run_uuid AND kind.key = 'fairbench.kind'
        LEFT JOIN tags name ON name.run_uuid = runs.run_uuid AND name.key = 'fairbench.key'
        WHERE kind.value = ? AND runs.lifecycle_stage = 'active'
    """
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(query, [kind]).fetchall()


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answers(url):
    try:
        return requests.get(url, timeout=5).ok
    except requests.RequestException:
        time.sleep(0.2)
        return False


@contextmanager
def service(*command, **options):
    """A background process, ended with all that it started."""
    options.setdefault("env", environment())
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )
    try:
        yield process
    finally:
        stop(process)


def stop(process):
    if process.poll() is None:
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        for child in family:
            if child.is_running():
                child.kill()
        process.wait()
