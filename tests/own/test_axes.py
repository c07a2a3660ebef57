"""A user's own data set, disparity and attack: as objects, by name, and from a bundle."""

import runpy
import shutil
import sys
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from commands import ROOT
from outside import QUICK, ROLES, applicants, rows_of, run

import fairbench
from fairbench.catalog import AXES
from fairbench.classifiers.tabular import TableClassifier
from fairbench.cli import main
from fairbench.core.components import Answers, Attack, Dataset, Disparity, Model
from fairbench.core.errors import InputError
from fairbench.engine.suite import read_suite
from fairbench.handlers.imputer import Filler, Imputer

PLUGIN = """
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from own_axes import loans

class Median(SimpleImputer):
    def __init__(self, strategy="median"):
        super().__init__(strategy=strategy)

model = make_pipeline(GaussianNB())
table = loans(300)
"""
ENTRY_POINTS = """
[fairbench.datasets]
credit = plugin:table
[fairbench.disparities]
shy = own_axes:hide_low_values
[fairbench.handlers]
middle = plugin:Median
[fairbench.classifiers]
bayes = plugin:model
[fairbench.attacks]
step = own_axes:one_step
[fairbench.metrics]
squares = own_axes:brier
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """The example in the working directory, and a package that offers it by entry points."""
    shutil.copy(ROOT / "examples" / "own_axes.py", tmp_path)
    (info := tmp_path / "site" / "plugin-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    (info.parent / "plugin.py").write_text(PLUGIN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(info.parent)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield import_module("own_axes")
    for name in ("own_axes", "plugin"):
        sys.modules.pop(name, None)


def test_the_example_runs(own, store, monkeypatch, capsys):
    monkeypatch.setattr(fairbench, "run", partial(fairbench.run, repeats=2, jobs=1))
    runpy.run_path("own_axes.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert "on german, loans: disparity hide_low_values" in printed and "brier, in its" in printed


def test_a_named_table_keeps_its_roles_beside_a_built_in_one(tmp_path):
    applicants().to_csv(path := tmp_path / "a.csv", index=False)
    named = [
        fairbench.dataset(data, name, favorable=1, **ROLES)
        for name, data in (("frame", applicants()), ("file", path))
    ]
    frame = fairbench.run("custom", dataset=["german", named[0]], group="sex", **QUICK).frame
    assert frame[["dataset", "target"]].values.tolist() == [["german", "credit"], ["frame", "y"]]
    from_file = fairbench.run("custom", dataset=named[1], **QUICK).frame
    assert frame["accuracy"][1] == from_file["accuracy"][0] == run(path).frame["accuracy"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": applicants(), "name": "German"}, "cannot be named"),
        ({"data": applicants(), "name": "a,b"}, "cannot be named"),
        ({"data": applicants(), "name": "a", "targte": "y"}, "Did you mean 'target'"),
        ({"data": [["secret"]], "name": "a"}, "must be a data frame or a table's file, not list"),
    ],
)
def test_a_bad_named_table_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        fairbench.dataset(**arguments)


def test_a_mask_hides_exactly_its_cells():
    def rejected_womens_income(table, group, y):
        return pd.DataFrame({"income": (group == "f") & (y == "no")})[::-1]

    frame = applicants(labels=("no", "yes"))
    options = {"handler": "mean", "favorable": "yes", "classifier": "nb"}
    record = run(frame, disparity=rejected_womens_income, **options).records[-1]
    train = frame.iloc[rows_of(record)[0]]
    hidden = train.index[(train["sex"] == "f") & (train["y"] == "no")]
    assert record.metrics["missing/rows"] == len(hidden) / len(train)
    frame.loc[hidden, "income"] = np.nan
    expected = run(frame, **options).records[-1].predictions()
    np.testing.assert_allclose(record.predictions()["score"], expected["score"])


def test_a_random_mask_is_shared_by_handlers_and_functions_are_told_apart():
    def at(rate):
        return lambda table, rng: rng.random(table.shape) < rate

    frame = run(applicants(), disparity=[at(0.1), at(0.5)], handler="mean,mode").frame
    cells = frame[~frame["is_control"]].groupby("disparity")["missing/cells"].unique()
    np.testing.assert_allclose(sorted(cells.map(np.ndarray.item)), [0.1, 0.5], atol=0.04)


def test_an_attack_function_equals_ours_and_is_held_within_eps(own):
    def too_far(model, x, y, eps):
        return own.one_step(model, x, y, 10 * eps)

    records = run(applicants(), attack=["fgsm", own.one_step, too_far], eps=0.4).records
    ours, *theirs = (each.predictions() for each in records)
    assert (ours["y_pred"] != ours["clean_y_pred"]).any()
    for each in theirs:
        np.testing.assert_allclose(each["score"], ours["score"])


@dataclass(frozen=True)
class Shorter(Disparity):
    def apply(self, split, draw):
        return replace(split, train=split.train.take(slice(9)))


@dataclass(frozen=True)
class OneAnswer(Attack):
    def run(self, model, rows, draw):
        return Answers(np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class TooWide(Imputer):
    def learn(self, train, draw):
        return Filler(lambda rows: np.zeros(9))


@dataclass(frozen=True)
class LabelsOnly(TableClassifier):
    def learn(self, train, draw):
        model = Model()
        model.predict = lambda rows: rows.y
        return model


@pytest.mark.parametrize(
    ("axis", "value", "expected"),
    [
        ("handler", TooWide, r"must give numbers of shape \(\d+, 4\)"),
        ("classifier", LabelsOnly, "whose predict gives Answers"),
        ("disparity", lambda table: table["job"], r"each cell: an array of shape \(240, 4\)"),
        ("disparity", lambda table: table, "True or False"),
        ("disparity", lambda table: table.isna()[:9], "True or False"),
        ("disparity", lambda table: None, "It returned NoneType"),
        ("disparity", Shorter, "must return fairbench.core.data.Split with the same rows"),
        ("attack", lambda model, x, y: x[:1], "a tensor with the shape of x"),
        ("attack", lambda model, x, y: x / 0, "finite"),
        ("attack", OneAnswer, "Answers with a label and a score for each row"),
    ],
)
def test_a_wrong_return_value_says_what_was_expected_and_quotes_no_cell(axis, value, expected):
    options = {"dataset": applicants(), "favorable": 1, "handler": "mean", "disparity": "missing"}
    options[axis] = value
    record = fairbench.run("custom", **options, **ROLES, **QUICK).records[-1]
    assert record.status == "failed" and pd.Series(record.reason).str.contains(expected).all()
    assert not any(job in record.error for job in ("clerk", "nurse", "pilot"))


def test_what_cannot_be_called_is_refused_before_the_run(own):
    @dataclass(frozen=True)
    class Frame(Dataset):
        def load(self):
            return applicants()

    for options, message in [
        ({"dataset": Frame}, r"Frame.load must return fairbench.core.data.Data, not DataFrame"),
        ({"disparity": lambda table, rate: 0}, r"must take a table, and then any of group"),
        ({"disparity": "own_axes:hide_low_values(shar=1)"}, "Did you mean 'share'"),
        ({"attack": lambda model, x: x}, "must take a model, x, y"),
        ({"handler": "midle"}, "Did you mean 'middle'"),
        ({"dataset": "own_axes:loans(row=1)"}, "Cannot call loans"),
    ]:
        with pytest.raises(InputError, match=message):
            fairbench.run("custom", **options, **QUICK)


def test_names_can_be_typed_back_and_edits_change_keys(own, tmp_path):
    for axis, spec in [
        ("disparity", partial(own.hide_low_values, share=0.5)),
        ("disparity", "shy(share=0.5)"),
        ("attack", own.one_step),
        ("handler", "middle(strategy=mean)"),
        ("handler", "plugin:Median"),
        ("classifier", "bayes"),
        ("classifier", "plugin:model(gaussiannb__var_smoothing=0.5)"),
    ]:
        component = AXES[axis].get(spec)
        for name in (component.label, component.own_code.import_path):
            assert AXES[axis].get(name).identity() == component.identity()
            assert AXES[axis].get(name).label == component.label
    assert "middle" in CliRunner().invoke(main, ["list", "handlers"]).stdout

    before = AXES["disparity"].get("shy")
    file = tmp_path / "own_axes.py"
    file.write_text(file.read_text().replace("share=0.3", "share=0.35"))
    del sys.modules["own_axes"]
    assert AXES["disparity"].get("shy").identity() != before.identity()


@pytest.mark.parametrize("way", ["objects", "modules", "entry points"])
def test_every_axis_reruns_from_a_bundle(own, tmp_path, way):
    axes = {
        "objects": [
            "plugin:table", partial(own.hide_low_values, share=0.5), "mean", own.one_step,
            own.brier,
        ],
        "modules": [
            "own_axes:loans(rows=300)", "own_axes:hide_low_values(share=0.5)", "plugin:Median",
            "own_axes:one_step", "own_axes:brier",
        ],
        "entry points": ["credit", "shy(share=0.5)", "middle", "step", "squares"],
    }[way]  # fmt: skip
    options = dict(zip(["dataset", "disparity", "handler", "attack", "metric"], axes, strict=True))
    first = fairbench.run("custom", **options, **QUICK | {"repeats": 3})
    (tmp_path / "suite.yaml").write_text(first.leaderboard().bundle_files()["suite.yaml"])
    (grid,) = read_suite("suite.yaml")
    again = fairbench.run(**grid, jobs=1, track=False)
    assert not first.failed and first.records[-1].metrics["missing/cells"] > 0
    for one, other in zip(first.records, again.records, strict=True):
        assert (one.key, one.params) == (other.key, other.params)
        assert dict(one.metrics) == dict(other.metrics)
