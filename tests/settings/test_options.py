"""Each setting reaches the component that it was meant for, and no other."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from commands import invoke, studied, untracked
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.impute import KNNImputer, SimpleImputer

from fairbench import InputError
from fairbench.classifiers import CLASSIFIERS
from fairbench.classifiers.resnet18 import ResNet18
from fairbench.core.components import Handler, Stage
from fairbench.core.options import listed
from fairbench.core.parameters import param, parameters_of
from fairbench.core.parts import describe
from fairbench.core.specs import read_spec, write_spec
from fairbench.core.wording import short
from fairbench.engine.grid import expand
from fairbench.engine.plan import make_plan
from fairbench.handlers import HANDLERS
from fairbench.handlers.imputer import Filler, Imputer
from fairbench.studies import STUDIES

QUICK = {"classifier": "nb", "repeats": 2, "consistency_neighbors": 0}


@dataclass(frozen=True)
class Shrink(Handler):
    stage = Stage.PREPARE

    alpha: float = param(0.5, "Its own alpha.")
    seed: int = param(7, "Its own seed.")


@dataclass(frozen=True)
class Mine(Imputer):
    lam: object = 0.0

    def learn(self, train, draw):
        return Filler(lambda rows: np.zeros_like(rows.x) + self.lam)


class Gathering(ClassifierMixin, BaseEstimator):
    """Takes its settings as XGBoost's classifier does."""

    def __init__(self, *, objective="binary", **more):
        self.objective, self.more = objective, more

    def get_params(self, deep=True):
        return {"objective": self.objective, "max_depth": None} | self.more

    def fit(self, X, y): ...

    def predict(self, X): ...


def keys(study, **options):
    return set(make_plan(study, options).runs)


@pytest.mark.parametrize(
    ("handler", "alpha"), [(Shrink(alpha=0.01), 0.01), (Shrink(), 0.5), (Shrink, 0.5)]
)
@pytest.mark.parametrize("more", [{}, {"alpha": [0.2, 0.3], "seed": 3}])
def test_a_data_sets_alpha_is_not_the_handlers(handler, alpha, more):
    tasks = expand("feature_disparity", {"handler": handler, "classifier": "nb", **more})
    assert [task.dataset.alpha for task in tasks] == more.get("alpha", [0.2, 0.4, 0.5, 0.6, 0.8])
    for task in tasks:
        assert (task.handlers[0].alpha, task.handlers[0].seed) == (alpha, 7)
        params, _ = describe(task)
        assert (params["alpha"], params["Shrink.alpha"]) == (task.dataset.alpha, alpha)


def test_a_parameters_printed_name_can_be_typed_back():
    tasks = expand("feature_disparity", {"handler": Shrink, "Shrink.alpha": "0.1,0.2"})
    assert {task.handlers[0].alpha for task in tasks} == {0.1, 0.2}


def test_no_default_changes_an_object():
    mine = ResNet18(width=64, epochs=3)
    tasks = expand("label_noise", {"classifier": mine, "protocol": "thesis", "batch_size": 32})
    assert {task.classifier for task in tasks} == {ResNet18(width=64, epochs=3, batch_size=32)}


def test_brackets_and_flat_names_make_the_same_tasks():
    flat = keys("missing_values", handler="knn+smote", knn_neighbors=[1, 7], rate_privileged=0.2)
    assert flat == keys(
        "missing_values",
        handler="knn(knn_neighbors=1)+smote,knn (knn-neighbors = 7)+smote†",
        disparity="missing(rate_privileged=0.2)",
    )
    assert flat == keys(
        "missing_values", handler="knn(knn_neighbors=[1, 7])+smote", rate_privileged=0.2
    )
    assert keys(
        "custom", dataset="german", group="age", privileged=">=30", features="age,month"
    ) == (keys("custom", dataset="german(group=age, privileged=>=30, features=[age, month])"))
    assert keys("label_noise", train_rows=50) == (
        keys("label_noise", classifier="random_features(train_rows=50)")
    )
    assert keys("missing_values(control=equal_rates)") == (
        keys("missing_values", control="equal_rates")
    )


def test_brackets_set_one_component_and_the_summary_shows_them():
    results = untracked(
        "missing_values",
        **QUICK | {"classifier": "logistic"},
        handler="mean,knn(standardize=false)",
    )
    _, knn = studied(results)
    assert (knn.task.handlers[0].standardize, knn.task.classifier.standardize) == (False, True)
    assert (knn.params["standardize"], knn.params["logistic.standardize"]) == (False, True)
    assert "\nknn(standardize=False) " in repr(results)
    (table,) = results.leaderboard().tables
    assert {entry.name for entry in table.entries} == {"mean", "knn(standardize=False)"}


@pytest.mark.parametrize(
    ("study", "options", "name", "values"),
    [
        ("missing_values", {"protocol": "thesis"}, "seed", [0, 1]),
        ("feature_disparity", {"protocol": "thesis", "alpha": 0.5}, "seed", np.arange(2)),
        ("feature_disparity", {"protocol": "thesis", "alpha": 0.5}, "n_features", [2, 10]),
        ("label_noise", {"noise": 0.1}, "train_rows", [50, 100]),
        ("label_noise", {"noise": 0.1}, "classifier", ["random_features", "resnet18"]),
    ],
)
def test_a_grid_holds_exactly_the_tasks_that_its_points_give_alone(study, options, name, values):
    alone = {task for value in values for task in expand(study, {**options, name: value})}
    assert set(expand(study, {**options, name: values})) == alone


def test_each_of_a_users_settings_is_a_row_and_an_entry():
    handlers = [Mine(lam=0.5), Mine(lam=0.9), Mine(np.arange(7)), Mine(np.arange(7) + 1), Mine]
    results = untracked("missing_values", handler=handlers, **QUICK)
    names = [record.params["handler"] for record in studied(results)]
    assert names[:2] == ["Mine(lam=0.5)", "Mine(lam=0.9)"] and len(set(names)) == 5
    assert {row["name"] for row in results.leaderboard().rows if row["rank"]} == set(names)


def test_estimators_share_a_label_only_if_they_are_equal():
    hidden = SimpleImputer().set_output(transform="pandas")
    assert HANDLERS.get(hidden).label != HANDLERS.get(SimpleImputer()).label == "SimpleImputer"
    labels = [CLASSIFIERS.get(Gathering(max_depth=depth)).label for depth in (2, 6)]
    assert labels == ["Gathering(max_depth=2)", "Gathering(max_depth=6)"]


def test_every_printed_name_runs_and_filters_its_entry(store, monkeypatch):
    monkeypatch.setattr("fairbench.reports.artifacts.grid_files", lambda *_: {})
    monkeypatch.syspath_prepend(Path.cwd())
    Path("fillers.py").write_text(
        "from sklearn.impute import SimpleImputer\nclass Filling(SimpleImputer): pass\n"
    )
    Path("pipes.py").write_text(
        "from sklearn import impute, pipeline\npipe = pipeline.make_pipeline(impute.KNNImputer())\n"
    )
    run = ["run", "missing_values", "--classifier=nb", "--repeats=2", "--jobs=1", "--format=json"]
    invoke(*run, "--handler", "mean,knn(knn_neighbors=7)+reweighing(reweighing_strength=1/3)")
    invoke(*run, "--handler", "sklearn.impute:KNNImputer(n_neighbors=3, weights=distance)")
    invoke(*run, "--handler", "fillers:Filling(strategy=median),fillers:Filling,pipes:pipe")
    names = [row["name"] for row in json.loads(invoke("leaderboard", "--format=json").stdout)]
    assert len(set(names)) == 6
    assert HANDLERS.get(KNNImputer(n_neighbors=3, weights="distance")).label in names
    for name in names:
        tasks = json.loads(invoke(*run, "--handler", name).stdout)
        assert [task["status"] for task in tasks] == ["cached"] * 2
        (row,) = json.loads(invoke("leaderboard", "--handler", name, "--format=json").stdout)
        assert row["run_ids"] == [tasks[1]["run_id"]]


def test_a_bare_name_never_runs_a_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("script.py").write_text("class Filling: pass\nopen('ran', 'w').close()\n")
    with pytest.raises(InputError, match="script:Filling"):
        HANDLERS.get("Filling")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"handler": "knn(neighbors=7)"}, "Did you mean 'knn_neighbors'"),
        ({"handler": "mean(k=7)"}, "mean has no settings"),
        ({"handler": "knn(knn_neighbors=7"}, "Cannot read"),
        ({"handler": "knn(knn_neighbors=7, 3)"}, "Cannot read"),
        ({"handler": "knn(knn_neighbors=seven)"}, "must be a whole number"),
        ({"handler": "knn(knn_neighbors=7)", "knn_neighbors": 3}, "knn was given its own"),
        ({"handler": "sklearn.impute:KNNImputer(k=1)"}, "Cannot make KNNImputer"),
        ({"disparity": "json:JSONDecoder"}, "is no disparity"),
        ({"dataset": [{"name": "a private cell"}]}, "^dict is no dataset"),
        ({"seed": range(10**30)}, "the limit is 100,000"),
        ({"seed": range(50_000)}, "the limit is 100,000"),
        (dict.fromkeys(("handler", "classifier", "attack"), ["x"] * 200), "8,000,000 tasks"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        expand("missing_values", options)


plain = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
literals = plain | st.text("ab ,+()[]='_-.1", max_size=8) | st.tuples(plain) | st.lists(plain)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.dictionaries(st.sampled_from(["a", "b_c"]), literals))
def test_any_settings_are_read_as_they_were_written(values):
    spec = write_spec("module:Name", values)
    assert listed(f"first, {spec},last") == ["first", spec, "last"]
    assert read_spec(spec) == ("module:Name", values)


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 1) | st.integers(0, 255).map(lambda levels: levels / 255))
def test_a_printed_number_is_the_one_that_ran(number):
    parse = parameters_of(Shrink)["alpha"].parse
    assert parse(short(parse(number))) == parse(number) == pytest.approx(number, rel=1e-13)


@pytest.mark.parametrize("study", list(STUDIES))
def test_a_studys_help_is_short_and_its_own(study):
    text = invoke("run", study, "--help").stdout
    assert len(text.splitlines()) <= 80
    assert ("--rate-unprivileged" in text) == (study == "missing_values")
    assert "fairbench list handlers knn" in " ".join(text.split())
    for name in parameters_of(type(STUDIES.get(study))):
        assert f"--{name.replace('_', '-')} " in text


def test_a_files_name_may_look_like_settings():
    assert read_spec("loans (year=2024).csv") == ("loans (year=2024).csv", {})
    assert read_spec("loans (2).csv(target=y)") == ("loans (2).csv", {"target": "y"})
