import json
import os
import random
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest
from commands import SMALL, finish, numbers, run_json, start, stored_runs, wait_for

import fairbench
from fairbench.tracking.store import Store

QUICK = {"handler": "mean,drop", "classifier": "nb", "repeats": 2}


def undisturbed(**options):
    results = fairbench.run("missing_values", **QUICK | options, track=False, jobs=1)
    return numbers(results.records)


def finished(database="mlflow.db"):
    return sorted(key for key, status in stored_runs(database) if status == "FINISHED")


def test_twenty_interruptions_lose_and_duplicate_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seeds = ",".join(map(str, range(50)))
    grid = [*SMALL, "--repeats", 2, "--seed", seeds]
    luck, kept = random.Random(0), []
    for attempt in range(20):
        process = start("run", *grid, "--jobs", 2 if attempt % 5 == 4 else 1)
        if attempt < 2:  # while the store is being made
            drafts = len(list(tmp_path.glob(".mlflow.db.*")))
            wait_for(lambda drafts=drafts: len(list(tmp_path.glob(".mlflow.db.*"))) > drafts)
        else:
            wait_for(lambda before=kept: len(finished()) > len(before))
        time.sleep(luck.uniform(0, 0.2))
        workers = psutil.Process(process.pid).children(recursive=True)
        if attempt % 2:
            os.killpg(process.pid, signal.SIGINT)
            assert "Interrupted. Finished tasks are kept" in finish(process, 130)[1]
        else:
            process.kill()
            finish(process, -signal.SIGKILL)
        assert not psutil.wait_procs(workers, timeout=20)[1] or all(
            worker.status() == psutil.STATUS_ZOMBIE for worker in workers if worker.is_running()
        )
        assert set(kept) <= set(finished())
        kept = finished()

    tasks = run_json(*grid)
    assert 0 < sum(task["status"] == "cached" for task in tasks) == len(kept) < 150
    assert numbers(tasks) == numbers(Store().records()) == undisturbed(seed=seeds)
    assert len(stored_runs("mlflow.db")) == len(set(finished())) == 150
    assert "RUNNING" not in {status for _, status in stored_runs("mlflow.db", "grid")}


def test_a_model_that_swallows_ctrl_c_is_not_stored_half_trained(store):
    grid = [*SMALL[:-1], "troublemakers:InterruptedPerceptron", "--repeats", 1, "--jobs", 1]
    assert "Interrupted" in finish(start("run", *grid), 130)[1]
    assert not stored_runs("mlflow.db")


@pytest.mark.parametrize(
    ("troublemaker", "cause"),
    [("Raises", "the planted fault"), ("Dies", "worker died"), ("Hoards", "MemoryError")],
)
def test_a_failing_task_leaves_the_rest_and_is_retried(troublemaker, cause, store, tmp_path):
    trouble = tmp_path / "trouble"
    trouble.touch()
    grid = [*SMALL[:-1], f"nb,troublemakers:{troublemaker}", "--handler", "mean", "--repeats", 1]
    options = {"env": {"TROUBLE": str(trouble)}}
    tasks = run_json(*grid, "--jobs", 2, code=1, **options)
    assert [task["status"] for task in tasks] == ["finished"] * 2 + ["failed"] * 2
    assert numbers(tasks[:2]) == undisturbed(handler="mean", repeats=1)
    failed = Store().client.get_run(tasks[3]["run_id"])
    assert failed.info.status == "FAILED"
    assert cause in failed.data.tags["fairbench.failure"]

    trouble.unlink()
    again = run_json(*grid, "--jobs", 1, **options)
    assert [task["status"] for task in again] == ["cached"] * 2 + ["finished"] * 2


def test_a_worker_that_dies_once_costs_nothing(store, tmp_path):
    trouble = tmp_path / "trouble"
    trouble.touch()
    grid = [*SMALL[:-1], "troublemakers:DiesOnce", "--repeats", 2, "--jobs", 2]
    tasks = run_json(*grid, env={"TROUBLE": str(trouble)})
    assert not trouble.exists()
    assert [task["metrics"] for task in tasks] == list(undisturbed().values())


def test_commands_that_start_at_once_on_a_new_store_share_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grids = ["0,1,2,3", "0,1,2,3", "1,2,3,4"]
    common = [*SMALL, "--repeats", 2, "--jobs", 1, "--format", "json"]
    processes = [start("run", *common, "--seed", seeds) for seeds in grids]
    for seeds, process in zip(grids, processes, strict=True):
        assert numbers(json.loads(finish(process)[0])) == undisturbed(seed=seeds)
    assert len(stored_runs("mlflow.db")) == len(set(finished())) == 15


def test_a_failed_write_is_a_clear_error_and_finished_work_is_kept(store):
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute("""
            CREATE TRIGGER full BEFORE INSERT ON metrics
            WHEN (SELECT count(*) FROM runs WHERE status = 'FINISHED') >= 2
            BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END
        """)
        grid = [*SMALL, "--repeats", 2, "--jobs", 1]
        error = finish(start("run", *grid), 1)[1]
        assert "disk is full" in error.splitlines()[-1]
        assert "Traceback" not in error
        assert len(Store().records()) == len(finished()) == 2
        database.execute("DROP TRIGGER full")
    tasks = run_json(*grid)
    assert [task["status"] for task in tasks] == ["cached", "cached", "finished"]
    assert numbers(tasks) == undisturbed()
    assert len(stored_runs("mlflow.db")) == 3


def test_a_corrupt_stored_summary_is_made_again(store, tmp_path):
    first = fairbench.run("missing_values", **QUICK, jobs=1)
    next(tmp_path.rglob("conclusion.json")).write_text('{"sent')
    assert repr(fairbench.run("missing_values", **QUICK, jobs=1)) == repr(first)
