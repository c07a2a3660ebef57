import os
import sys
from contextlib import ExitStack, contextmanager

import pytest
from commands import (
    SMALL,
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

import fairbench
from fairbench.tuning import tune

distributed = pytest.importorskip("distributed")
DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(folder, *workers):
    """A scheduler, and a worker for each list of options, each with its own folder and cache."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        settings = environment(DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
        stack.enter_context(service(*DASK, "scheduler", "--port", port, *LOOPBACK, env=settings))
        for number, options in enumerate(workers):
            home = folder / f"worker {number}"
            home.mkdir()
            own = os.environ | {"FAIRBENCH_CACHE": str(home), "TROUBLE": str(folder / "trouble")}
            command = [*DASK, "worker", address, "--nthreads", 1, *LOOPBACK, *options]
            stack.enter_context(service(*command, env=own, cwd=home))
        client = stack.enter_context(distributed.Client(address, timeout=120))
        if workers:
            client.wait_for_workers(len(workers), timeout=120)
        yield address, client


def test_a_cluster_gives_a_local_runs_results_and_survives_its_workers(store, tmp_path):
    with cluster(tmp_path, [], ["--resources", "GPU=1"]) as (address, client):
        grid = {"dataset": "german", "classifier": "nb,reduction", "repeats": 2}
        remote = fairbench.run("missing_values", **grid, scheduler=address)
        local = fairbench.run("missing_values", **grid, jobs=1, track=False)
        assert numbers(remote.records) == numbers(local.records)
        assert not list(tmp_path.glob("worker */**/mlflow.db"))

        def started(dask_worker):
            return [
                event[0] for event in dask_worker.state.log if event[1:3] == ("ready", "executing")
            ]

        def keys_by_worker():
            return [
                [key.partition("-")[0] for key in keys] for keys in client.run(started).values()
            ]

        assert all("repeat" in keys for keys in keys_by_worker())
        assert sum(keys.count("data") for keys in keys_by_worker()) == 1

        search = {"dataset": "german", "trials": 4, "track": False}
        tunings = [
            tune("complexity", **search, **at) for at in ({"scheduler": address}, {"jobs": 1})
        ]
        assert repr(tunings[0]) == repr(tunings[1])

        (tmp_path / "trouble").touch()
        grid = [*SMALL[:-1], "nb,troublemakers:Dies", "--handler", "mean", "--repeats", 1]
        tasks = run_json(*grid, "--scheduler", address, code=1)
        assert [task["status"] for task in tasks] == ["finished"] * 2 + ["failed"] * 2
        assert "worker died" in tasks[3]["reason"]
        (tmp_path / "trouble").unlink()
        again = run_json(*grid, "--scheduler", address)
        assert [task["status"] for task in again] == ["cached"] * 2 + ["finished"] * 2


def test_a_gpu_task_goes_to_a_worker_with_a_gpu(tmp_path):
    from dataclasses import dataclass

    from fairbench.classifiers.standard import NaiveBayes

    @dataclass(frozen=True)
    class WantsGpu(NaiveBayes):
        can_use_gpu = True

        def fit(self, train, context):
            model = super().fit(train, context)
            model.notes = (os.path.basename(os.getcwd()),)
            return model

    with cluster(tmp_path, [], ["--resources", "GPU=1"]) as (address, _):
        options = {"dataset": "german", "classifier": WantsGpu(), "track": False}
        (record,) = fairbench.run("custom", **options, scheduler=address).records
    assert [note for note in record.notes if note.startswith("worker")] == ["worker 1"]


def test_cuda_is_for_the_workers_to_find_and_their_leaving_ends_the_wait(tmp_path, monkeypatch):
    from dataclasses import dataclass

    from fairbench.classifiers.resnet18 import ResNet18
    from fairbench.core.errors import RunError

    @dataclass(frozen=True)
    class LosesItsWorker(ResNet18):
        def fit(self, train, context):
            os._exit(1)

    monkeypatch.setenv("FAIRBENCH_WAIT", "1")
    options = {"dataset": "digits", "classifier": LosesItsWorker(device="cuda"), "track": False}
    with (
        cluster(tmp_path, [], ["--resources", "GPU=1", "--no-nanny"]) as (address, _),
        pytest.raises(RunError, match="has had no GPU workers for 1 seconds"),
    ):
        fairbench.run("custom", **options, repeats=1, scheduler=address)


def test_a_cluster_without_workers_or_scheduler_is_a_clear_error(store, tmp_path):
    with cluster(tmp_path) as (address, _):
        impatient = start("run", *SMALL, "--scheduler", address, env={"FAIRBENCH_WAIT": "1"})
        assert "has had no workers" in finish(impatient, 1)[1]
        patient = start("run", *SMALL, "--seed", 1, "--scheduler", address)
        wait_for(lambda: len(stored_runs("mlflow.db", "grid")) == 2)
    error = finish(patient, 1)[1]
    assert "went away" in error
    assert "Traceback" not in error
    assert "No Dask scheduler" in finish(start("run", *SMALL, "--scheduler", address), 2)[1]
