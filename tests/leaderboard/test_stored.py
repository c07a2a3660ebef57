"""From the store to the leaderboard, and from a bundle to another store."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from commands import ROOT, invoke
from mlflow import MlflowClient

import fairbench
from fairbench.engine.suite import plan_run, read_suite
from fairbench.leaderboard import leaderboard
from fairbench.leaderboard.rerun import suite

EXAMPLE = Path(__file__).parents[2] / "examples" / "rank_my_method.py"
QUICK = ["--repeats", "3", "--jobs", "1", "--consistency-neighbors", "0"]
SMALL = ["run", "missing_values", "--classifier", "nb", *QUICK]


@pytest.fixture(autouse=True)
def no_grid_figures(monkeypatch):
    """A grid's own figures take longer than all the rest, and no leaderboard reads them."""
    monkeypatch.setattr("fairbench.reports.artifacts.grid_files", lambda *_: {})


@pytest.fixture
def own_module(store, monkeypatch):
    """The example as `my_methods.py` in the working directory."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield Path(shutil.copy(EXAMPLE, "my_methods.py"))
    sys.modules.pop("my_methods", None)


def rows(*arguments):
    return json.loads(invoke("leaderboard", "--format", "json", *arguments).stdout)


def test_an_own_imputer_is_ranked_alike_from_its_results_and_from_the_store(store):
    handlers = ["drop", "mean", runpy.run_path(EXAMPLE)["Midhinge"]()]
    results = fairbench.run("missing_values", handler=handlers, classifier="nb", repeats=3, jobs=1)
    printed = results.leaderboard()
    assert {row["handler"] for row in rows() if row["rank"]} == {"drop", "mean", "Midhinge"}
    assert [(row["rank"], row["size"]) for row in rows()] == [
        (row["rank"], row["size"]) for row in printed.rows
    ]


@pytest.mark.parametrize(("quartiles", "older"), [("[25, 75]", 0), ("[90, 99]", 1)])
def test_a_class_from_a_script_and_imported_is_listed_once(own_module, quartiles, older):
    script = runpy.run_path(EXAMPLE, run_name="script")
    in_script = script["Midhinge"]
    in_script.__module__ = "__main__"
    options = {"classifier": "nb", "repeats": 3, "jobs": 1, "consistency_neighbors": 0}
    fairbench.run("missing_values", handler=["mean", in_script()], **options)
    own_module.write_text(own_module.read_text().replace("[25, 75]", quartiles))
    invoke(*SMALL, "--handler", "my_methods:Midhinge")
    assert sorted(row["status"] for row in rows()) == ["older"] * older + ["ranked"] * 2
    assert len(rows("--older-versions")) == 3


def test_deleted_runs_are_not_read(store):
    invoke(*SMALL, "--handler", "drop,mean,median,mode,hot_deck")
    before = {row["handler"]: row for row in rows("--study", "missing_values")}
    assert len(before) == 5
    MlflowClient(store).delete_run(before["mode"]["run_ids"][0])
    assert {row["handler"] for row in rows()} == set(before) - {"mode"}
    error = invoke("leaderboard", "--study", "x' OR '1'='1", code=2).stderr
    assert "There is: missing_values." in error


def test_an_empty_or_absent_store_is_bad_input(store):
    assert "Run a study first" in invoke("leaderboard", code=2).stderr
    Path("mlflow.db").unlink()
    assert "There is no store" in invoke("leaderboard", code=2).stderr
    assert not Path("mlflow.db").exists()


def test_an_edited_method_is_another_entry(own_module):
    command = [*SMALL, "--handler", "mean,my_methods:Midhinge"]
    invoke(*command, "--dataset", "pima,german")
    own_module.write_text(own_module.read_text().replace("[25, 75]", "[90, 99]"))
    del sys.modules["my_methods"]
    invoke(*command, "--dataset", "pima")
    statuses = [
        (row["dataset"], row["status"], row["handler"] == "Midhinge")
        for row in rows()
        if row["handler"] != "mean"
    ]
    assert sorted(statuses) == [
        ("german", "older", False), ("pima", "older", False), ("pima", "ranked", True),
    ]  # fmt: skip
    assert "older" in {row["status"] for row in rows("--dataset", "german", *command[-2:])}


def test_a_bundle_gives_the_same_numbers_on_another_store(own_module, empty_store, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.integers(18, 70, 900), "income": rng.normal(size=900)})
    table["debt"] = rng.normal(size=900)
    table["approved"] = np.where(table.income + rng.normal(size=900) > table.debt, "yes", "no")
    Path("private").mkdir()
    table.to_csv("private/my loans.csv", index=False)
    handlers = ["--handler", "drop,my_methods:Midhinge"]
    invoke(*SMALL, *handlers, "--control", "complete,equal_rates", "--mechanism", "mnar")
    invoke(
        *SMALL, *handlers, "--dataset", "private/my loans.csv", "--target", "approved",
        "--favorable", "yes", "--group", "age", "--privileged", ">= 25",
    )  # fmt: skip
    first = rows("--metric", "fpr", "--bundle", "paper")
    assert all(row["paired"] for row in first)
    assert len(rows("--dataset", "private/my loans.csv")) == 2

    bundle = Path("paper")
    for name in ("md", "csv", "json", "tex", "html"):
        assert "Midhinge" in (bundle / f"leaderboard.{name}").read_text(encoding="utf-8")
    assert {path.suffix for path in bundle.glob("figures/*")} == {".pdf", ".png"}
    assert "Pima Indians Diabetes" in (bundle / "CITATIONS.md").read_text(encoding="utf-8")
    (environment,) = json.loads((bundle / "versions.json").read_bytes())["environments"]
    assert environment["libraries"]["numpy"] == np.__version__
    repeats = pd.read_csv(bundle / "repeats.csv").groupby("run_id")
    for row in first:
        own = repeats.get_group(row["run_ids"][0])
        assert list(own["repeat"]) == [0, 1, 2]
        for name in ("accuracy", "gap/accuracy", "induced/fpr", "induced/selection_rate"):
            assert own[name].mean() == pytest.approx(row[name], abs=1e-12)
    needs = " ".join(yaml.safe_load((bundle / "suite.yaml").read_bytes())["fill_in"])
    assert "my loans.csv" in needs and "my_methods:Midhinge" in needs

    shutil.copy("private/my loans.csv", ".")
    other = Path(shutil.copy(empty_store, "other.db")).resolve()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{other}")
    invoke("run", "--suite", "paper/suite.yaml", "--jobs", "1")
    for row, again in zip(first, rows("--metric", "fpr"), strict=True):
        assert row.pop("run_ids") != again.pop("run_ids")
        assert row == again


@pytest.mark.parametrize(
    ("study", "options"),
    [
        ("missing_values", {"protocol": "thesis", "repeat_seeds": None, "handler": "mean,drop"}),
        ("missing_values", {"disparity": "none", "handler": "median", "features": ["bmi", "age"]}),
        ("missing_values", {"handler": "mean", "classifier": "nb,tree", "tree_depth": [2, 3]}),
        ("feature_disparity", {"dataset": "sfbd", "alpha": 0.2, "n_rows": 300, "budget": 0.1}),
        ("label_noise", {"classifier": "random_features", "width": 8, "emc_sizes": 0}),
        ("custom", {"handler": "none"}),
    ],
)
def test_a_suite_plans_exactly_the_tasks_that_were_ranked(run, tmp_path, study, options):
    records = run(study, repeats=2, **options)
    tables = leaderboard(records).tables
    (tmp_path / "suite.yaml").write_text(suite(run for table in tables for run in table.runs))
    planned = {key for each in read_suite(tmp_path / "suite.yaml") for key in plan_run(each).runs}
    assert planned == {record.key for record in records}


def test_under_mlflow_run_the_output_goes_to_that_run(store, monkeypatch):
    fairbench.run("missing_values", handler="mean", classifier="nb", repeats=2, jobs=1)
    client = MlflowClient(store)
    shutil.copy(ROOT / "MLproject", ".")
    run_id = client.create_run("0", tags={"mlflow.project.entryPoint": "leaderboard"}).info.run_id
    monkeypatch.setenv("MLFLOW_RUN_ID", run_id)
    printed = invoke("leaderboard", "--study", "all", "--by", "auto", "--format", "latex").stdout
    assert Path(client.download_artifacts(run_id, "leaderboard.tex", ".")).read_text() == printed
    assert "mean is the only entry" in client.get_run(run_id).data.tags["mlflow.note.content"]
