"""The manual's blocks, page by page and in order, as a reader would run them.

- `console`: the command runs as typed, and must print the lines that are shown.
- `python`: it runs, with few repeats and trials.
- `sh`: fairbench's commands run likewise, on few rows. One that needs a cluster is only planned.
- `yaml`: it is a suite, which is planned, or a thesis table, which is rebuilt.

A Python block that starts with `# needs …` is only compiled.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from unittest import mock

import mlflow.db
import pytest
from click.testing import CliRunner
from commands import ROOT, invoke
from mlflow.projects.utils import load_project

import fairbench
from fairbench.cli import main

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NOT_SHIPPED = re.compile(r"\b(bank|compas|credit_default|heart|utkface)\b")
NOT_RUN = {
    "make": "installs, or runs these tests",
    "source": "needs a shell that lasts",
    "pip": "installs",
    "conda": "installs",
    "dask": "starts servers; tests/faults runs a cluster",
}
SMALL = {
    "run": ["--dry-run", "--format=json", "--scale=smoke"],
    "tune": ["--trials=2", "--repeats=2", "--jobs=1", "--track=false"],
    "benchmark": ["--dataset=adult", "--scenario=mcar", "--jobs=1", "--track=false"],
    "reproduce": ["--jobs=1", "--track=false"],
    "audit": ["--stress=false", "--jobs=1", "--track=false"],
}
SMALL_RUN = ["--scale=smoke", "--repeats=1", "--jobs=1", "--track=false"]


def command_lines(block):
    for line in block.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            yield words


def run_fairbench(name, *arguments):
    if name == "ui":  # it serves until it is stopped
        main.get_command(None, name).make_context(name, list(arguments))
        return
    printed = invoke(name, *arguments, *SMALL.get(name, ())).stdout
    if name == "run":
        planned = [task for task in json.loads(printed) if task["status"] == "planned"]
        assert any(not task["is_control"] for task in planned), arguments
        if "--scheduler" not in arguments:
            params = planned[0]["params"]
            is_table = "target" in params and "image_size" not in params
            few = ["--max-rows=600"] if is_table and params["dataset"] != "digits" else []
            invoke(name, *arguments, *few, *SMALL_RUN)


def run_mlflow(name, *arguments):
    """`mlflow run` becomes the command that MLflow would start."""
    if name == "db":
        result = CliRunner().invoke(mlflow.db.commands, arguments)
        assert result.exit_code == 0, result.output
        return
    parser = argparse.ArgumentParser()
    parser.add_argument("project")
    parser.add_argument("-e", default="main")
    parser.add_argument("-P", action="append", default=[])
    given = parser.parse_args(arguments)
    entry = load_project(ROOT / given.project).get_entry_point(given.e)
    line = entry.compute_command(dict(each.split("=", 1) for each in given.P), None)
    assert name == "run" and line.startswith("python -m fairbench ")
    run_fairbench(*shlex.split(line)[3:])


def run_command(words, monkeypatch):
    program, *arguments = words
    if program in NOT_RUN:
        return
    if "=" in program:
        with monkeypatch.context() as patch:
            patch.setenv(*program.split("=", 1))
            run_command(arguments, patch)
    elif program == "python":  # a measurement takes minutes, and other scripts have their own tests
        is_module = arguments[0] == "-m"
        assert find_spec(arguments[1]) if is_module else (ROOT / arguments[0]).exists(), words
    else:
        {"fairbench": run_fairbench, "mlflow": run_mlflow, "cp": shutil.copy}[program](*arguments)


def check_output(block):
    """A line of `…` stands for lines that are left out."""
    typed, _, shown = block.replace("\\\n", " ").partition("\n")
    prompt, program, name, *arguments = shlex.split(typed)
    assert (prompt, program) == ("$", "fairbench")
    one_job = [] if name == "leaderboard" else ["--jobs=1"]
    printed = invoke(name, *arguments, *one_job).stdout
    rest = "".join(f"{line.rstrip()}\n" for line in printed.splitlines())
    for passage in filter(None, shown.split("…\n")):
        _, found, rest = rest.partition(passage)
        assert found, f"{typed} printed:\n{printed}"


def check_suite(block):
    Path("suite.yaml").write_text(block)
    command = ["reproduce"] if "printed:" in block else ["run", "--suite"]
    run_fairbench(*command, "suite.yaml")


@pytest.fixture
def script(loans, monkeypatch):
    """The reader's session: what the manual takes as given, and a fairbench that works small."""
    import torch

    run, tune, quick = fairbench.run, fairbench.tune, {"repeats": 2, "jobs": 1, "track": False}

    def small_run(study, **options):
        results = run(study, **options | quick | {"scale": "smoke"})
        assert all(record.measured for record in results.records), results
        return results

    monkeypatch.setattr(fairbench, "run", small_run)
    monkeypatch.setattr(fairbench, "tune", lambda *a, **k: tune(*a, **k | quick | {"trials": 2}))
    module = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)
    module.fairbench, module.df = fairbench, loans
    module.model, module.x, module.y = torch.nn.Linear(4, 2), torch.rand(8, 4), torch.arange(8) % 2
    # mlflow.set_experiment would outlast the test, in MLflow and in the environment.
    monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)
    with mock.patch.dict(os.environ):
        yield vars(module)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_work(page, script, monkeypatch, request):
    for language, block in FENCED.findall(page.read_text()):
        if NOT_SHIPPED.search(block):
            request.getfixturevalue("shared_data")
        if language == "python":
            code = compile(block, page.name, "exec")
            if not block.startswith("# needs "):
                exec(code, script)
        elif language == "sh":
            for words in command_lines(block):
                run_command(words, monkeypatch)
        elif language != "text":
            {"console": check_output, "yaml": check_suite, "toml": tomllib.loads}[language](block)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_options_in_the_text_exist():
    commands = [main.get_command(None, name) for name in main.list_commands(None)]
    known = {flag for command in commands for each in command.params for flag in each.opts}
    known |= {"--help", "--env-manager", "--resources", "--gres"}  # of click, MLflow, Dask, Slurm
    for page in PAGES:
        spans = re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))
        ours = " ".join(span for span in spans if not span.startswith("python "))
        assert set(re.findall(r"--[a-z][a-z-]*", ours)) <= known, page.name
