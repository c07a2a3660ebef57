import os
from pathlib import Path

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["FAIRBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("MLFLOW_TRACKING_URI", "FAIRBENCH_DATA"):
        os.environ.pop(name, None)


@pytest.fixture
def shared_data(monkeypatch):
    """The folder of real data, set as FAIRBENCH_DATA. Only CI insists on having it."""
    if not SHARED_DATA.is_dir():
        if os.environ.get("FAIRBENCH_REQUIRE_ALL_TESTS"):
            pytest.fail(f"{SHARED_DATA} is missing")
        pytest.skip("no real data beside the checkout")
    monkeypatch.setenv("FAIRBENCH_DATA", str(SHARED_DATA))
    return SHARED_DATA
