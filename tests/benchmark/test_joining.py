"""A user's method among the published ones."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import invoke
from mlflow import MlflowClient

from fairbench import InputError
from fairbench.benchmark import benchmark, shipped, suites
from fairbench.benchmark.pairing import UnpairedError, paired
from fairbench.benchmark.produce import produce
from fairbench.core.results import Numbers
from fairbench.engine.session import Session
from fairbench.handlers.simple import Mean

QUICK = {"jobs": 1, "progress": False, "track": False}
METHODS = """
import numpy as np


class MyMean:
    def fit(self, x):
        self.fill = np.nanmean(x, axis=0)

    def transform(self, x):
        return np.where(np.isnan(x), self.fill, x)


class Noise:
    def fit(self, x):
        self.mean, self.deviation = np.nanmean(x, axis=0), np.nanstd(x, axis=0)

    def transform(self, x):
        return np.where(np.isnan(x), np.random.normal(self.mean, 10 * self.deviation, x.shape), x)
"""


def test_the_published_table_needs_no_data_and_no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))
    rows = json.loads(invoke("benchmark", "--format", "json").stdout)
    assert len(rows) == len(suites.SUITES["lite"].methods) and rows[0]["rank"] == 1
    assert rows[0]["tables"] == suites.SUITES["lite"].tables
    assert not list(tmp_path.iterdir())


def test_offline_a_copy_of_mean_lands_on_mean_and_is_tracked(store, tmp_path, monkeypatch):
    (tmp_path / "newcomers.py").write_text(METHODS)
    (tmp_path / "no data").mkdir()
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path / "no data"))
    command = ["benchmark", "--handler=newcomers:MyMean", "--scenario=mnar", "--format=json"]
    command += ["--jobs=1"]
    result = invoke(*command)
    rows = {row["name"]: row for row in json.loads(result.stdout)}
    own, mean = rows["MyMean"], rows["mean"]
    assert (own["rank"], own["size"], own["paired"]) == (mean["rank"], mean["size"], True)
    assert (mean["difference"], mean["verdict"]) == (0, "not told apart")
    assert "bank is left out" in result.stderr and "no data" in result.stderr

    client = MlflowClient(store)
    assert invoke(*command).stdout == result.stdout
    runs = client.search_runs(["0"])
    (parent,) = (run for run in runs if run.data.tags["fairbench.kind"] == "benchmark")
    assert len(runs) == 3 and parent.data.metrics["rank"] == own["rank"]
    summary = Path(client.download_artifacts(parent.info.run_id, "summary.txt")).read_text()
    assert "bank is left out" in summary and "no data" not in summary


def test_noise_comes_last():
    scope = {}
    exec(METHODS, scope)
    board = benchmark(scope["Noise"](), dataset="adult", scenario="mcar", **QUICK)
    assert board.rows[-1]["name"] == "Noise" and board.rows[-1]["less_accurate"]


@pytest.fixture(scope="module")
def cell():
    records = shipped.published(suites.SUITES["lite"].part("adult", "mar"))["adult"]
    (control,) = (record for record in records if record.is_control)
    return records, control, records[-1]


def moved(record, name, by):
    return replace(record, metrics=Numbers({**record.metrics, name: record.metrics[name] + by}))


def test_other_libraries_pair_only_if_they_repeat_the_experiment(cell):
    records, control, task = cell
    parts = tuple(replace(part, libraries=("numpy 9.9",)) for part in task.parts)
    newer = replace(task, parts=parts, control_key="own")
    control = replace(control, key="own")
    (joined,) = paired([moved(control, "privileged/tpr", 0.0005), newer], records)
    assert joined.parts_of("design") == task.parts_of("design")
    other_rows = {name: f"x{text}" for name, text in control.sketches.items()}
    for fresh, cause in [
        ([moved(control, "privileged/tpr", 0.01), newer], "other answers"),
        ([control, moved(newer, "missing/test/cells", 1e-4)], "other values were hidden"),
        ([replace(control, sketches=other_rows), newer], "split in another way"),
    ]:
        with pytest.raises(UnpairedError, match=cause):
            paired(fresh, records)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A suite of its own, with its file."""
    suite = suites.Suite("lite", ["adult"], ["mcar", "own"], ["nb"], ["mean", "mode"], 400)
    monkeypatch.setitem(suites.SUITES, "lite", suite)
    monkeypatch.setattr(shipped, "path_of", lambda size: tmp_path / "tiny.xz")
    make(suite)
    return suite


def make(suite):
    with Session(**QUICK) as session:
        produce(suite, shipped.path_of("lite"), session)
    return shipped.read(shipped.path_of("lite"))


def test_a_changed_method_costs_only_its_own_runs(tiny, monkeypatch):
    before = shipped.read(shipped.path_of("lite"))
    monkeypatch.setattr("fairbench.handlers.simple.Mode.learn", lambda *_: 1 / 0)
    after = make(replace(tiny, methods=["median", "mode"]))
    assert sorted(r.params["handler"] for r in after if not r.is_control) == [
        *["median"] * 2,
        *["mode"] * 2,
    ]
    kept = [[r for r in each if r.params["handler"] == "mode"] for each in (before, after)]
    assert [(dict(r.metrics), r.sketches) for r in kept[0]] == [
        (dict(r.metrics), r.sketches) for r in kept[1]
    ]


def test_recomputed_references_give_the_published_table(tiny):
    rows = benchmark(scenario="mcar,own").rows
    assert benchmark(scenario="mcar,own", recompute=True, **QUICK).rows == rows and len(rows) == 4


def test_a_reference_method_can_be_run_again(tiny):
    rows = benchmark("mode", scenario="mcar", **QUICK).rows
    assert sorted((row["name"], row["against"]) for row in rows) == [
        ("mean", "mode"),
        ("mode", "mode"),
    ]


def test_other_rows_or_other_draws_are_never_ranked_as_paired(tiny, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(suites.SUITES, "lite", replace(tiny, max_rows=399))
        with pytest.raises(InputError, match="rows are not those of the reference"):
            benchmark("median", **QUICK)
    monkeypatch.setattr(np.random, "default_rng", lambda s: np.random.Generator(np.random.SFC64(s)))
    with pytest.raises(InputError, match=r"split in another way.*numpy.*recompute"):
        benchmark("median", **QUICK)


class Broken(Mean):
    def learn(self, train, draw):
        raise RuntimeError("no")


def test_a_method_that_fails_is_listed_with_no_rank(tiny):
    board = benchmark(Broken(), **QUICK)
    assert board.failed and "Broken" in repr(board)
    assert all(row["rank"] is None for row in board.rows if row["name"] == "Broken")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size huge", "Unknown size 'huge'"),
        ("--dataset oulad", "table of the lite suite"),
        ("--scenario mcr", "mcar"),
        ("--handler knn+reweighing", "single repairs"),
        ("--handler native --dataset adult", "native cannot run"),
    ],
)
def test_bad_input_is_refused(options, cause):
    assert cause in invoke("benchmark", *options.split(), code=2).stderr
