"""Stores that are older, moved, in use by their owner, or in a folder with any name."""

import lzma
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from commands import ROOT, SMALL, TESTS, environment, finish, invoke, start, stored_runs
from mlflow import MlflowClient
from sqlalchemy import URL, make_url

import fairbench
from fairbench.tracking.location import database_file
from fairbench.tracking.parent import ParentRun
from fairbench.tracking.store import Store

AWKWARD = """Mes études (2027) 5%25 #1? $HOME 'a' "b\""""


def run(**options):
    small = {"handler": "mean", "classifier": "nb", "repeats": 2, "jobs": 1}
    return fairbench.run("missing_values", **small | options)


def statuses(results):
    return {record.status for record in results.records}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def enter(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.mark.oldest
@pytest.mark.parametrize("name", ["a.db", "/x/é%20b.db?timeout=60", "/50%/#1.db", "/a%3Fb/c+d.db"])
def test_a_uri_names_the_file_that_sqlalchemy_opens(name):
    uri = f"sqlite:///{name}"
    assert database_file(uri) == Path(make_url(uri).database).absolute()


@pytest.mark.oldest
def test_a_store_works_in_a_folder_of_any_name(tmp_path, monkeypatch):
    folder = tmp_path / AWKWARD
    folder.mkdir()
    enter(folder, monkeypatch)
    first = run()
    as_mlflow_spells_it = URL.create("sqlite", database=str(folder / "mlflow.db"))
    for uri in (str(as_mlflow_spells_it), "sqlite:///mlflow.db?timeout=60"):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
        assert statuses(run()) == {"cached"}
    assert Store().client.list_artifacts(first.run_id, "figures")
    assert list(tmp_path.iterdir()) == [folder]
    assert {path.name for path in folder.iterdir()} == {"mlflow.db", "mlruns"}


def test_a_plain_mlflow_run_works_from_a_linked_environment_of_any_name(store, tmp_path):
    clone = tmp_path / AWKWARD
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    for name in ("MLproject", "python_env.yaml", "constraints.txt"):
        shutil.copy(ROOT / name, clone)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", clone / ".venv"], check=True)
    paths = [str(ROOT), *filter(None, sys.path)]
    next(clone.glob(".venv/lib/*/site-packages")).joinpath("a.pth").write_text("\n".join(paths))
    settings = environment(PATH="/usr/bin:/bin", HOME=str(tmp_path / "home"))
    del settings["MLFLOW_TRACKING_URI"]
    settings.pop("MLFLOW_ENV_ROOT", None)
    shutil.move("mlflow.db", clone)
    launch = ["-m", "mlflow", "run", ".", "-Pclassifier=nb", "-Prepeats=2", "-Pjobs=1"]
    for arguments in (["scripts/link_mlflow_env.py"], launch):
        command = [".venv/bin/python", *arguments]
        done = subprocess.run(command, cwd=clone, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert "german" in done.stdout
    assert len(stored_runs(clone / "mlflow.db", "grid")) == 1
    assert list(clone.glob("mlruns/0/*/artifacts/summary.txt"))
    assert {path.name for path in tmp_path.iterdir()} == {AWKWARD, "home"}


@pytest.fixture
def older_store(tmp_path, monkeypatch):
    """Written by MLflow 3.16."""
    packed = TESTS / "tracking" / "stores" / "mlflow-3.16.db.xz"
    (tmp_path / "mlflow.db").write_bytes(lzma.decompress(packed.read_bytes()))
    enter(tmp_path, monkeypatch)
    before = contents(tmp_path)
    yield
    assert contents(tmp_path) == before


@pytest.mark.oldest
@pytest.mark.parametrize("command", [["run", *SMALL], ["leaderboard"], ["tune", "reweighting"]])
def test_an_older_store_is_refused_and_left_as_it_is(older_store, command):
    error = invoke(*command, code=2).stderr
    assert "older MLflow" in error
    assert "another store" in error and "mlflow db upgrade" in error


def test_the_ui_and_make_run_refuse_an_older_store_too(older_store):
    assert "older MLflow" in finish(start("ui"), 2)[1]
    check = [sys.executable, ROOT / "scripts" / "open_store.py"]
    ended = subprocess.run(check, env=environment(), capture_output=True, text=True)
    assert ended.returncode
    assert ended.stderr.startswith("Error: The store")


def test_a_newer_store_is_refused(store):
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'not yet made'")
    assert "newer MLflow" in invoke("run", *SMALL, code=2).stderr


@pytest.mark.oldest
@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_store_keeps_to_its_own_folder(
    relocate, empty_store, tmp_path, monkeypatch
):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    with closing(sqlite3.connect(shutil.copy(empty_store, old))) as database, database:
        database.execute("UPDATE experiments SET artifact_location = ?", [f"{old}/mlruns/0"])
    enter(old, monkeypatch)
    first, own = run(), Store().client.create_run("0").info
    relocate(old, new)
    original = contents(old)
    enter(new, monkeypatch)

    assert all(record.details()["counts"] for record in Store(write=False).records())
    assert statuses(run()) == {"cached"}
    second = run(seed=1)
    assert contents(old) == original
    client = Store().client
    for run_id in (first.run_id, first.records[0].run_id, second.run_id, second.records[0].run_id):
        assert client.get_run(run_id).info.artifact_uri == f"{new}/mlruns/0/{run_id}/artifacts"
        assert client.list_artifacts(run_id)
    assert client.get_run(own.run_id).info == own
    assert client.get_experiment("0").artifact_location == f"{old}/mlruns/0"


def test_artifacts_that_were_put_elsewhere_on_purpose_stay_there(store, tmp_path, monkeypatch):
    chosen = tmp_path / "large disk" / "mlruns" / "1"
    chosen.mkdir(parents=True)
    MlflowClient(store).create_experiment("mine", str(chosen))
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "mine")
    assert (chosen / run().run_id).exists()


def test_tasks_whose_artifacts_were_deleted_are_computed_again(store):
    first = run()
    shutil.rmtree("mlruns")
    assert "run its study again" in invoke("leaderboard", "--bundle", "paper", code=1).stderr
    again = run()
    assert (statuses(again), repr(again)) == ({"finished"}, repr(first))
    assert statuses(run()) == {"cached"}
    assert all(record.details()["counts"] for record in Store().records())


@pytest.mark.parametrize("tags", [{}, {"mlflow.project.entryPoint": "main"}])
def test_a_users_own_run_becomes_the_parent_and_is_left_alone(store, monkeypatch, tags):
    Path("MLproject").write_text("name: mine\nentry_points: {main: {command: python study.py}}")
    client = MlflowClient(store)
    own = client.create_run(client.create_experiment("mine"), tags=tags, run_name="my study")
    own = client.get_run(own.info.run_id)
    monkeypatch.setenv("MLFLOW_RUN_ID", own.info.run_id)
    ours = client.get_run(run().run_id)
    assert client.get_run(own.info.run_id).to_dictionary() == own.to_dictionary()
    assert ours.data.tags["mlflow.parentRunId"] == own.info.run_id
    assert ours.info.experiment_id == own.info.experiment_id


def test_only_a_suites_first_study_takes_the_launched_run(store, monkeypatch):
    shutil.copy(ROOT / "MLproject", ".")
    launched = MlflowClient(store).create_run("0", tags={"mlflow.project.entryPoint": "main"})
    monkeypatch.setenv("MLFLOW_RUN_ID", launched.info.run_id)
    shared, ids = Store(), []
    for key in ("first", "second"):
        with ParentRun(shared, "grid", key, key, {}).open() as parent:
            ids.append(parent.start())
    assert ids[0] == launched.info.run_id != ids[1]


def test_opening_a_store_keeps_the_processs_locks(store):
    rival = "import sqlite3; sqlite3.connect('mlflow.db', timeout=0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect("mlflow.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        Store().client.get_experiment("0")
        ended = subprocess.run([sys.executable, "-c", rival], capture_output=True, text=True)
    assert "database is locked" in ended.stderr
