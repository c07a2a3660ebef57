"""The scripts for the README's three ways in, at a small scale."""

import runpy
from functools import partial
from pathlib import Path

import pytest
from commands import ROOT

import fairbench
from fairbench.audit import audit
from fairbench.benchmark import benchmark

QUICK = {"jobs": 1, "track": False}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_example(name):
    return runpy.run_path(ROOT / "examples" / name, run_name="__main__")


def test_rank_my_method(monkeypatch):
    one_cell = partial(benchmark, dataset="adult", scenario="mcar", **QUICK)
    monkeypatch.setattr("fairbench.benchmark.benchmark", one_cell)
    rows = run_example("rank_my_method.py")["board"].rows
    assert {"Midhinge", "mean", "mice"} <= {row["name"] for row in rows if row["rank"]}


def test_audit_my_model(monkeypatch):
    monkeypatch.setattr("fairbench.audit.audit", partial(audit, alternatives=False, **QUICK))
    first = run_example("audit_my_model.py")["result"].findings[0]
    assert first.title.startswith("Blanks in income hurt people with sex = female")
    assert "Blanks in income" in Path("report.html").read_text()


def test_rerun_the_thesis(monkeypatch):
    monkeypatch.setattr(fairbench, "run", partial(fairbench.run, handler="drop", **QUICK))
    tasks = run_example("rerun_the_thesis.py")["results"].frame.query("not is_control")
    # As printed in Table 4.2.
    assert list(tasks["gap/accuracy"]) == pytest.approx([0.0117, 0.0117], abs=1e-4)
