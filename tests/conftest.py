import glob
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_configure(config):
    # MLflow 3.18 uses it, and SQLAlchemy 2.1 deprecates it.
    config.addinivalue_line("filterwarnings", "ignore:The ``noload`` loader strategy")


def unavailable(what):
    stop = pytest.fail if os.environ.get("FAIRBENCH_REQUIRE_ALL_TESTS") else pytest.skip
    stop(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["FAIRBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_RUN_ID", "FAIRBENCH_DATA"):
        os.environ.pop(name, None)


@pytest.fixture
def shared_data(monkeypatch):
    """The folder of real data, set as FAIRBENCH_DATA."""
    if not SHARED_DATA.is_dir():
        unavailable("the real data beside the checkout")
    monkeypatch.setenv("FAIRBENCH_DATA", str(SHARED_DATA))
    return SHARED_DATA


@pytest.fixture(scope="session")
def program():
    """Finds a program on PATH, or in Debian's folder for PostgreSQL."""

    def find(name):
        folders = [os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")]
        return shutil.which(name, path=os.pathsep.join(folders)) or unavailable(name)

    return find


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from fairbench.tracking.store import Store

    path = tmp_path_factory.mktemp("empty") / "mlflow.db"
    Store(f"sqlite:///{path}")
    return path


@pytest.fixture
def store(empty_store, tmp_path, monkeypatch):
    """A new MLflow store in the test's folder, which is also the working directory."""
    path = shutil.copy(empty_store, tmp_path / "mlflow.db")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE experiments SET artifact_location = ?", [f"{tmp_path}/mlruns/0"])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{path}")
    return f"sqlite:///{path}"
