import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata

import pytest
import yaml
from commands import ROOT, environment, numbers, stored_runs
from mlflow import MlflowClient
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fairbench
from fairbench.catalog import declarations
from fairbench.cli import main

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ENTRIES = yaml.safe_load((ROOT / "MLproject").read_text())["entry_points"]


def test_mlflow_run_works_as_written_and_passes_values_whole(store, tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    rows = [f"{20 + i % 11},{i % 7 + 3 * (i % 2)},{i % 13},{i % 2}" for i in range(200)]
    (folder / "my data.csv").write_text("\n".join(["age,a,b,y", *rows]))
    given = {"dataset": str(folder / "my data.csv"), "target": "y", "favorable": 1, "group": "age"}
    given |= {"privileged": ">= 25", "handler": "mean,drop", "classifier": "nb", "repeats": 2}
    given |= {
        "rate_unprivileged": 0.3,
        "test_missing": "true",
        "jobs": 1,
        "keep_predictions": "true",
    }
    command = [sys.executable, "-m", "mlflow", "run", ROOT, "-e", "missing_values"]
    command += [f"-P{name}={value}" for name, value in given.items()]
    for _ in range(2):
        # Neither conda nor pyenv is on this PATH.
        done = subprocess.run(
            command, env=environment(PATH="/usr/bin:/bin"), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert "induced" in done.stdout

    assert len(stored_runs("mlflow.db")) == 3
    client = MlflowClient(store)
    second, first = client.search_runs(["0"], "tags.fairbench.kind = 'grid'")
    assert len(client.search_runs(["0"])) == 5
    for parent in (first, second):
        assert parent.data.tags["mlflow.project.entryPoint"] == "missing_values"
        assert client.list_artifacts(parent.info.run_id, "figures")
    children = client.search_runs(["0"], f"tags.mlflow.parentRunId = '{first.info.run_id}'")
    assert [child.data.params["privileged"] for child in children] == [">= 25"] * 3


@pytest.mark.parametrize("entry", ENTRIES)
def test_each_entry_is_a_real_command_with_the_studys_own_defaults(entry):
    defaults = {n: p.get("default", "x") for n, p in ENTRIES[entry].get("parameters", {}).items()}
    name, *arguments = ENTRIES[entry]["command"].format(**defaults).split()[3:]
    command = main.get_command(None, name)
    assert {option for option in arguments if option.startswith("--")} <= {
        spelling for parameter in command.params for spelling in parameter.opts
    }
    if name == "run":
        from fairbench.engine.plan import make_plan

        assert make_plan(arguments[0], defaults).key == make_plan(arguments[0], {}).key


def test_a_shared_parameter_name_has_one_type():
    for name, declared in declarations().items():
        assert len({(parameter.kind, parameter.grid) for *_, parameter in declared}) == 1, name


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "ml*")
    shutil.copytree(ROOT, source, ignore=ignored)
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("fairbench_suite-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    files = (path for path in (source / "fairbench").rglob("*") if path.is_file())
    assert {str(path.relative_to(source)) for path in files} <= packed
    shutil.rmtree(source)

    def installed(*arguments):
        settings = environment(PYTHONPATH=str(tmp_path / "site"))
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=tmp_path, env=settings, text=True
        )

    assert str(tmp_path) in installed("-c", "import fairbench; print(fairbench.__file__)")
    quick = ["--track=false", "--jobs=1", "--format=json"]
    grid = {"dataset": "german,adult", "handler": "mean", "classifier": "nb", "repeats": 1}
    flags = [f"--{name}={value}" for name, value in grid.items()]
    tasks = json.loads(installed("-m", "fairbench", "run", "missing_values", *flags, *quick))
    here = fairbench.run("missing_values", **grid, track=False, jobs=1)
    assert numbers(tasks) == numbers(here.records)
    assert json.loads(installed("-m", "fairbench", "reproduce", "4.6", *quick))


def test_constraints_pin_every_dependency_to_what_is_tested():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    assert not any("://" in line for line in lines)
    extras = [each for extra in PROJECT["optional-dependencies"].values() for each in extra]
    for requirement in map(Requirement, PROJECT["dependencies"] + extras):
        pinned = pins[canonicalize_name(requirement.name)]
        assert pinned in requirement.specifier
        if not requirement.marker or requirement.marker.evaluate():
            assert metadata.version(requirement.name).partition("+")[0] == pinned


def test_the_citation_and_the_changelog_have_the_version():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == fairbench.__version__
    assert f"\n## {fairbench.__version__}\n" in (ROOT / "CHANGELOG.md").read_text()
