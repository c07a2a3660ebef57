import json
import subprocess
import sys
from pathlib import Path

import pytest
from commands import SMALL, invoke, numbers, stored_runs


def test_the_table_fits_100_columns_and_progress_goes_to_stderr(store):
    result = invoke(
        "run",
        *SMALL,
        "--rate-unprivileged",
        "0.2,0.4",
        "--control",
        "complete,equal_rates",
        "--repeats",
        "2",
        "--jobs",
        "1",
    )
    assert max(map(len, result.stdout.splitlines())) <= 100
    assert "told from noise" in " ".join(result.stdout.split())
    assert "left" in result.stderr
    assert "left" not in result.stdout.split("gap: privileged")[0]


def test_json_lists_each_task_and_a_suite_gives_the_same(store):
    tasks = json.loads(
        invoke("run", *SMALL, "--repeats", "2", "--jobs", "1", "--format", "json").stdout
    )
    assert [(task["status"], task["is_control"]) for task in tasks] == [
        ("finished", True), ("finished", False), ("finished", False),
    ]  # fmt: skip
    assert tasks[1]["control_run_id"] == tasks[0]["run_id"]
    assert {"induced/fpr_low", "gap/tpr_sd", "amplification/balanced_accuracy", "auc"} < set(
        tasks[1]["metrics"]
    )
    Path("suite.yaml").write_text(
        "defaults: {repeats: 2}\n"
        "runs:\n- {study: missing_values, handler: [mean, drop], classifier: nb}"
    )
    again = json.loads(invoke("run", "--suite", "suite.yaml", "--format", "json").stdout)
    assert numbers(again) == numbers(tasks)
    assert {task["status"] for task in again} == {"cached"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing_value"], "Did you mean 'missing_values'?"),
        (["rnu"], "Did you mean 'run'?"),
        (["list", "handler"], "Did you mean 'handlers'?"),
        (["run", "missing_values", "--handler", "kn"], "Did you mean 'knn'?"),
        (["run", "missing_values", "--dataset", "pimo"], "Did you mean 'pima'?"),
        (["run", "missing_values", "--strategy", "any"], "any_feature"),
        (["run", "missing_values", "--repeat", "3"], "--repeats"),
        (["run", "missing_values", "--rate-unprivileged", "40"], "between 0 and 1, not 40"),
        (["run", "missing_values", "--rate_privileged", "nan"], "must be a number"),
        (["run", "missing_values", "--repeats", "2.5"], "whole number"),
        (["run", "missing_values", "--privileged", ">200"], "200"),
        (["run", "missing_values", "--jobs", "0"], "at least 1"),
        (["run", "missing_values", "--eps", "0.1"], "no effect"),
        (["run", "missing_values", "--repeat-seeds", "1,2", "--repeats", "3"], "of the 3 repeats"),
        (["run", "missing_values", "--seed", ",".join(map(str, range(5000)))], "the limit is"),
        (["run", "--suite", "absent.yaml"], "Cannot read the suite"),
        (["run"], "Give either a study"),
        (["ui"], "There is no store"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2_before_any_work(
    arguments, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = invoke(*arguments, code=2)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "uri", ["sqlite:///file/mlflow.db", "sqlite:///file", "sqlite:///.", "nonsense://x"]
)
def test_an_unwritable_store_is_refused_before_any_work(uri, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("a file of the user's")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    result = invoke("run", *SMALL, code=2)
    assert result.stderr.startswith("Error: Cannot write to the store")
    assert result.stderr.count("\n") == 1
    assert Path("file").read_text() == "a file of the user's"


def test_an_unwritable_artifact_folder_is_refused_before_any_work(store):
    Path("mlruns").write_text("")
    invoke("run", *SMALL, code=2)
    assert not stored_runs("mlflow.db")


@pytest.mark.parametrize("variable", ["FAIRBENCH_WAIT", "FAIRBENCH_CACHE_GB"])
def test_a_variable_that_is_no_number_is_refused_before_any_work(store, monkeypatch, variable):
    monkeypatch.setenv(variable, "30m")
    assert f"{variable} must be a number of" in invoke("run", *SMALL, code=2).stderr
    assert not stored_runs("mlflow.db")


def test_the_cache_may_be_named_from_the_home_folder(store, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FAIRBENCH_CACHE", "~/cache")
    result = invoke("run", "custom", "--repeats", 1, "--jobs", 1)
    assert (tmp_path / "home" / "cache" / "locks").is_dir()
    assert not Path("~").exists()
    assert "1 run written" in result.stderr


def test_a_dry_run_counts_shared_fits_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke("run", *SMALL, "--budget", "0.1,0.9", "--dry-run")
    # Three fits, each with 20 repeats and 7 pairs on halves.
    assert result.stdout.endswith("6 tasks (2 controls, 0 skipped) need 102 trainings.\n")
    assert not list(tmp_path.iterdir())


def test_list_shows_cards_and_default_grids():
    assert "withdraw" in invoke("list", "datasets", "pima").stdout.lower()
    assert len(invoke("list", "tasks", "missing_values").stdout.splitlines()) == 30
    names = {entry["name"] for entry in json.loads(invoke("list", "--format", "json").stdout)}
    assert {"pima", "missing", "knn", "nb", "pgd", "adversarial"} < names


def loaded_by(code):
    report = "import sys; print(*{name.partition('.')[0] for name in sys.modules})"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_and_list_load_no_heavy_library():
    commands = ["run", "list", "leaderboard", "reproduce", "tune", "audit", "ui"]
    calls = [["--help"], ["list"], ["list", "tasks"], *([name, "--help"] for name in commands)]
    code = f"from fairbench.cli import main\nfor call in {calls}: main(call, standalone_mode=False)"
    assert not loaded_by(code) & {"mlflow", "sklearn", "torch", "optuna", "distributed", "numba"}


def test_the_tools_are_attributes_of_the_package():
    tools = "fairbench.audit.audit, fairbench.leaderboard.leaderboard, fairbench.tuning.tune"
    assert "mlflow" not in loaded_by(f"import fairbench; {tools}")


def test_untracked_tabular_work_loads_neither_mlflow_nor_torch():
    code = (
        "import fairbench; print(fairbench.run('missing_values', repeats=1, jobs=1, track=False))"
    )
    assert not loaded_by(code) & {"mlflow", "torch"}


def test_telemetry_is_off_unless_the_user_turned_it_on(monkeypatch):
    def setting():
        code = "import os, fairbench; print(os.environ['MLFLOW_DISABLE_TELEMETRY'])"
        # -S keeps the environment's own default out of the test.
        command = [sys.executable, "-S", "-c", code]
        return subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).strip()

    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    assert setting() == "true"
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    assert setting() == "false"
