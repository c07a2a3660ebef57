"""Tuning a user's own estimator, and aiming at an induced gap or at their own metric."""

import json
import shlex
import sys

import pytest
from click.testing import CliRunner
from outside import ROLES, applicants
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import fairbench
from fairbench.cli import main

MODULE = """
from dataclasses import dataclass
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from fairbench.core.parameters import param
from fairbench.handlers.imputer import Filler, Imputer

model = make_pipeline(StandardScaler(), LogisticRegression())

@dataclass(frozen=True)
class Constant(Imputer):
    fill: float = param(99.0, "What every blank becomes.")

    def learn(self, train, draw):
        return Filler(lambda rows: self.fill)
"""


@pytest.fixture
def tune(tmp_path, monkeypatch):
    applicants(400).drop(columns="job").to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shared = {"dataset": "a.csv", "favorable": 1, "trials": 4, "track": False, "jobs": 1}
    yield lambda **options: fairbench.tune("complexity", **ROLES | shared | options)
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    "options",
    [
        {"classifier": "mine:model", "search": "logisticregression__C=1e-4:0.1:log"},
        {
            "classifier": DecisionTreeClassifier(criterion="entropy"),
            "search": "max_depth=1:4;max_features=sqrt,None",
            "metric": f1_score,
        },
        {
            "disparity": "missing",
            "handler": [[KNNImputer(), "none"]],
            "classifier": KNeighborsClassifier,
            "search": "KNNImputer.n_neighbors=1:9;KNeighborsClassifier.n_neighbors=9:30",
            "aim": "induced",
        },
        {
            "disparity": "missing",
            "handler": "mine:Constant",
            "classifier": "nb",
            "search": "fill=0:1",
            "metric": "induced/selection_rate",
        },
    ],
)
def test_the_printed_command_gives_the_test_scores_again(tune, options):
    tuning = tune(**options)
    assert not tuning.failed and len({(t.accuracy, t.gap) for t in tuning.trials}) > 1
    assert tuning.command in repr(tuning)
    words = [*shlex.split(tuning.command)[1:], "--track=false", "--jobs=1", "--format=json"]
    again = json.loads(CliRunner().invoke(main, words).stdout)[-1]["metrics"]
    found = tuning.as_json()
    assert found["metric"].startswith("induced/") == ("disparity" in options)
    assert again[found["metric"]] == found["recommended"]["test_signed_gap"]
    assert again["accuracy"] == found["recommended"]["test_accuracy"]


def test_an_object_with_no_name_is_searched_and_left_as_it_was(tune):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    tuning = tune(classifier=model, search={"logisticregression__C": [1e-3, 1e-2]})
    tried = [trial.validation.task.classifier.code.value[-1].C for trial in tuning.trials]
    assert tried == [t.params["logisticregression__C"] for t in tuning.trials]
    assert sorted(tried) == [1e-3, 1e-2, 1] and model[-1].C == 1 and tuning.command is None
    (again,) = fairbench.run("custom", **tuning.options, track=False, jobs=1).records
    assert again.metrics["accuracy"] == tuning.recommended.test.metrics["accuracy"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "max_dept=1:4"}, "Did you mean 'max_depth'"),
        ({"search": "max_depth=1:4", "aim": "induced"}, "needs a disparity"),
        ({"search": {"criterion": [len, max]}}, "must be numbers, words"),
    ],
)
def test_a_bad_search_is_refused(tune, options, message):
    with pytest.raises(fairbench.InputError, match=message):
        tune(classifier=DecisionTreeClassifier(), **options)
