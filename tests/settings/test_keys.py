"""A stored result is served only while all that made it is unchanged."""

import importlib
import json
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from commands import TESTS, studied

import fairbench
from fairbench.catalog import components
from fairbench.core.libraries import installed
from fairbench.core.parameters import param, parameters_of
from fairbench.engine.plan import make_plan
from fairbench.handlers.simple import Mean
from fairbench.leaderboard import leaderboard

QUICK = {"classifier": "nb", "repeats": 2, "consistency_neighbors": 0}
SOURCE = """
from dataclasses import dataclass, replace

import numpy as np

from fairbench.attacks.gradient import Fgsm
from fairbench.core.components import Disparity
from fairbench.datasets.pima import Pima
from fairbench.handlers.imputer import Filler, Imputer
from fairbench.studies.missing_values import MissingValues

SHARE = 0.05


class Mask(Disparity):
    def apply(self, split, draw):
        rows = split.train
        hit = (draw.rng("mask").random(rows.x.shape) < SHARE) & ~rows.privileged[:, None]
        train = replace(rows, x=np.where(hit, np.nan, rows.x))
        return replace(split, train=train, metrics={"share": SHARE})


class Probing(MissingValues):
    def probe(self, fitted):
        return {"share": SHARE}


class Table(Pima):
    def split(self, data, test_share, draw):
        return super().split(data, SHARE, draw)


class Push(Fgsm):
    def run(self, model, rows, draw):
        return replace(self, eps=SHARE).run(model, rows, draw)


@dataclass(frozen=True)
class Fill(Imputer):
    lam: float = 0.0

    def learn(self, train, draw):
        return Filler(lambda rows: np.full_like(rows.x, 100 * SHARE + self.lam))
"""


@pytest.fixture
def edit(store, monkeypatch):
    """Writes the user's module, and gives the function that edits it."""
    monkeypatch.setattr("fairbench.reports.artifacts.grid_files", lambda *_: {})
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(Path.cwd())

    def write(share):
        Path("mine.py").write_text(SOURCE.replace("0.05", str(share)))
        sys.modules.pop("mine", None)

    write(0.05)
    yield write
    sys.modules.pop("mine", None)


@pytest.fixture
def upgrade(monkeypatch):
    """Makes a library report another version."""
    real = metadata.version

    def pretend(library, version):
        monkeypatch.setattr(metadata, "version", lambda n: version if n == library else real(n))
        installed.cache_clear()

    yield pretend
    installed.cache_clear()


def run(study="missing_values", **options):
    return studied(fairbench.run(study, **{"handler": "mean", "jobs": 1, **QUICK} | options))


def keys(study="missing_values", **options):
    return [key for key, run in make_plan(study, options).runs.items() if not run.is_control]


@pytest.mark.parametrize("options", [{"disparity": "mine:Mask"}, {"study": "mine:Probing"}])
def test_edited_code_is_computed_again(edit, options):
    assert [run(**options)[0].status for _ in range(2)] == ["finished", "cached"]
    edit(0.8)
    (record,) = run(**options)
    assert (record.status, record.metrics["share"]) == ("finished", pytest.approx(0.8))


@pytest.mark.parametrize(
    ("axis", "name"),
    [("dataset", "Table"), ("disparity", "Mask"), ("handler", "Fill"), ("attack", "Push")],
)
def test_a_key_holds_the_users_code_on_every_axis(edit, axis, name):
    def key():
        found = keys(**{"handler": "mean", **QUICK, axis: f"mine:{name}"})
        own = getattr(importlib.import_module("mine"), name)
        assert keys(**{"handler": "mean", **QUICK, axis: own()}) == found
        return found

    before = key()
    edit(0.8)
    assert key() != before


def test_a_key_holds_the_code_of_the_reference_repair(edit):
    before = keys(reference="mine:Fill", **QUICK)
    edit(0.8)
    assert not set(keys(reference="mine:Fill", **QUICK)) & set(before)


def test_two_settings_are_current_and_old_code_is_named_apart(edit):
    run(handler="mine:Fill(lam=0.5)")
    run(handler="mine:Fill(lam=0.9)")
    assert {row["status"] for row in leaderboard().rows} == {"ranked"}
    edit(0.8)
    run(handler="mine:Fill(lam=0.5)")
    board = leaderboard(bundle="paper")
    assert [row["name"] for row in board.rows if row["rank"]] == ["Fill(lam=0.5)"]
    repeats = pd.read_csv("paper/repeats.csv").query("not is_control")
    assert list(repeats.groupby("handler").run_id.nunique()) == [1, 1, 1]


def test_a_new_library_computes_again_and_shares_no_table(edit, upgrade):
    run(handler="mean,drop")
    upgrade("scikit-learn", installed("scikit-learn") + ".post9")
    assert run()[0].status == "cached"
    upgrade("scikit-learn", "99.1.0")
    assert {record.status for record in run(handler="mean,median")} == {"finished"}
    tables = leaderboard().tables
    assert sorted(sorted(entry.name for entry in table.entries) for table in tables) == [
        ["drop", "mean"], ["mean", "median"],
    ]  # fmt: skip
    assert "pima (scikit-learn=99.1)" in [table.title for table in tables]


@pytest.mark.parametrize(
    ("library", "options"),
    [
        ("torch", {"dataset": "digits", "classifier": "resnet18"}),
        ("torch", {"attack": "pgd"}),
        ("torch", {"handler": "madry"}),
        ("fairlearn", {"classifier": "reduction"}),
        ("fairlearn", {"classifier": "threshold"}),
        ("lightgbm", {"disparity": "missing", "handler": "miceforest"}),
        ("imbalanced-learn", {"handler": "smote"}),
    ],
)
def test_a_library_counts_only_where_it_computes(upgrade, library, options):
    def planned(**options):
        return list(make_plan("custom", options).runs)[-1]

    before, plain = planned(**options), planned()
    upgrade(library, "99.0")
    assert planned(**options) != before and planned() == plain


def test_a_new_parameter_orphans_no_run(edit, monkeypatch):
    run()

    @dataclass(frozen=True)
    class Later(Mean):
        __module__ = Mean.__module__
        trim: float = param(0.0, "A parameter of a later release.")

    monkeypatch.setattr("fairbench.handlers.simple.Mean", Later)
    assert [record.status for record in run(trim=[0, 0.1])] == ["cached", "finished"]


@pytest.mark.parametrize(
    ("study", "option"), [("feature_disparity", "diagnose"), ("adversarial", "log_images")]
)
def test_a_choice_of_report_changes_the_report_and_no_task(study, option):
    plans = [make_plan(study, {option: value, "scale": "smoke"}) for value in (False, True)]
    assert plans[0].runs.keys() == plans[1].runs.keys()
    assert plans[0].key != plans[1].key


def test_force_trains_a_network_again(store, monkeypatch):
    from fairbench.networks.trainer import Trainer

    epochs, real = [], Trainer.epoch
    monkeypatch.setattr(Trainer, "epoch", lambda *a: epochs.append(1) or real(*a))
    options = {"dataset": "digits", "width": 1, "epochs": 1, "max_images": 100, "jobs": 1}
    for more, total in [({}, 1), ({}, 1), ({"force": True}, 2)]:
        fairbench.run("custom", **options, **more, repeats=1, track=False)
        assert len(epochs) == total


def test_a_default_changes_only_with_its_components_version():
    """Keys leave defaults out, so a changed one would otherwise find the old results."""
    released = json.loads((TESTS / "settings" / "defaults.json").read_text())
    for kind, component in components():
        name = f"{kind} {component.name}@{component.version}"
        defaults = {n: each.default for n, each in parameters_of(type(component)).items()}
        assert name in released, f"Add to defaults.json: {json.dumps({name: defaults})}"
        assert released[name] == defaults, f"{name}: add a new parameter, or raise the version"
