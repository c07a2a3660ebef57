"""A team's store: `mlflow server` on PostgreSQL."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
import sqlalchemy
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
    stored_runs,
    wait_for,
)
from mlflow import MlflowClient
from mlflow.store.tracking.dbmodels.initial_models import Base as FirstSchema

import fairbench
from fairbench.tracking.store import Store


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


def test_an_older_database_of_any_kind_is_not_migrated(postgres):
    engine = sqlalchemy.create_engine(postgres, poolclass=sqlalchemy.NullPool)
    FirstSchema.metadata.create_all(engine)
    with pytest.raises(fairbench.InputError, match="older MLflow"):
        Store(postgres, write=False)
    assert set(sqlalchemy.inspect(engine).get_table_names()) == set(FirstSchema.metadata.tables)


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


@contextmanager
def proxy(port, refusals):
    """Answers the first request for each endpoint in `refusals` with that status."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if status := refusals.pop(self.path.rpartition("/")[2], None):
                return self.send_error(status)
            url, headers = f"http://127.0.0.1:{port}{self.path}", dict(self.headers)
            answer = requests.request(self.command, url, data=body, headers=headers, timeout=60)
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_POST = do_PUT = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


def test_a_proxys_errors_are_waited_out_and_lost_artifacts_made_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    port, grid = free_port(), [*SMALL, "--repeats", 2, "--jobs", 1]
    refusals = {"health": 502, "search": 502, "create": 503, "details.json": 504, "update": 503}
    with server(Store().uri, port, tmp_path), proxy(port, refusals) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "served")  # its artifacts pass the proxy too
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        tasks = run_json(*grid)
        assert not refusals
        assert [status for _, status in stored_runs("mlflow.db")] == ["FINISHED"] * 3

        shutil.rmtree(next(tmp_path.glob(f"mlartifacts/*/{tasks[1]['run_id']}")))
        assert [task["status"] for task in run_json(*grid)] == ["cached", "finished", "cached"]
