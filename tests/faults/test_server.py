"""A team's store: `mlflow server` on PostgreSQL."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pytest
from commands import (
    SMALL,
    answers,
    environment,
    finish,
    free_port,
    numbers,
    run_json,
    service,
    start,
    wait_for,
)
from mlflow import MlflowClient

import fairbench


@pytest.fixture
def postgres(program):
    # PostgreSQL refuses to run as root, and its user cannot enter pytest's folders.
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, **user)
        create = [program("initdb"), "-D", folder, "-U", "lab", "-A", "trust", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, cwd=folder, **user)
        serve = [
            program("postgres"),
            "-D",
            folder,
            "-h",
            "127.0.0.1",
            "-p",
            port,
            "-k",
            folder,
            "-F",
        ]
        with service(*serve, cwd=folder, **user):
            ready = [program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql+psycopg2://lab@127.0.0.1:{port}/postgres"


@contextmanager
def server(database, port, folder):
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", port]
    command += ["--workers", 1, "--backend-store-uri", database]
    settings = environment(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with service(*command, env=settings, cwd=folder):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield


def test_a_grid_outlasts_the_servers_absence_and_feeds_a_leaderboard(
    postgres, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    team = {"MLFLOW_TRACKING_URI": url, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    grid = [*SMALL, "--repeats", 2, "--seed", "0,1,2,3,4,5,6,7", "--jobs", 1]
    assert "no server answers" in finish(start("run", *grid, env=team), 2)[1]

    def finished():
        query = "tags.fairbench.kind = 'task' AND attributes.status = 'FINISHED'"
        return [
            run.data.tags["fairbench.key"] for run in MlflowClient(url).search_runs(["0"], query)
        ]

    with server(postgres, port, tmp_path):
        impatient = start("run", *grid, env=team | {"FAIRBENCH_WAIT": "0"})
        wait_for(finished)
    assert "Finished tasks are kept" in finish(impatient, 1)[1]

    with server(postgres, port, tmp_path):
        kept = len(finished())
        patient = start("run", *grid, "--format", "json", env=team)
        wait_for(lambda: len(finished()) > kept)
    assert patient.poll() is None

    with server(postgres, port, tmp_path):
        tasks = json.loads(finish(patient)[0])
        assert len(finished()) == len(set(finished())) == 24
        assert {task["status"] for task in run_json(*grid, env=team)} == {"cached"}
        board = finish(start("leaderboard", "--by", "handler", "--format", "json", env=team))[0]
    assert {row["handler"] for row in json.loads(board)} >= {"mean", "drop"}
    options = {"handler": "mean,drop", "classifier": "nb", "repeats": 2, "seed": range(8)}
    local = fairbench.run("missing_values", **options, jobs=1, track=False)
    assert numbers(tasks) == numbers(local.records)
    assert not (tmp_path / "mlflow.db").exists()
