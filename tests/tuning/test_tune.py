import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from commands import untracked

import fairbench
from fairbench.classifiers.standard import Tree
from fairbench.core.draws import Draw
from fairbench.core.parameters import Range
from fairbench.datasets.german import German
from fairbench.tuning import tune


def tuned(tuner="complexity", **options):
    defaults = {"dataset": "german", "trials": 14, "track": False, "jobs": 1, "progress": False}
    return tune(tuner, **defaults | options)


def seen(tuning):
    return [(trial.params, trial.accuracy, trial.gap) for trial in tuning.trials]


@dataclass(frozen=True)
class Spoiled(German):
    """Nonsense in every row that any repeat tests on."""

    draws: tuple = ()

    def load(self):
        data = super().load()
        tested = [self.split(data, 0.2, draw).test.row for draw in self.draws]
        spoil = np.isin(data.rows.row, np.concatenate(tested))
        x, y = data.rows.x.copy(), data.rows.y.copy()
        x[spoil], y[spoil] = x[spoil][::-1], 1 - y[spoil]
        return replace(data, rows=replace(data.rows, x=x, y=y))


@pytest.mark.parametrize(("tuner", "repeats"), [("complexity", 1), ("reweighting", 2)])
def test_test_rows_change_nothing_but_the_test_scores(tuner, repeats):
    honest = tuned(tuner, repeats=repeats)
    design = honest.default.validation.task.design
    draws = (Draw(design.split_seed, 0) if repeats > 1 else design.draws()[0],)
    spoiled = tuned(tuner, repeats=repeats, dataset=Spoiled(draws=draws))
    assert seen(spoiled) == seen(honest)
    assert [trial.number for trial in spoiled.front] == [trial.number for trial in honest.front]
    assert spoiled.recommended.number == honest.recommended.number
    assert spoiled.importances == honest.importances
    before, after = (each.recommended.test.metrics["accuracy"] for each in (honest, spoiled))
    assert after < before - 0.1


def test_the_output_names_a_true_front_and_scores_only_that():
    tuning = tuned(metric="balanced_accuracy", trials=20, max_accuracy_loss=0.03)
    found = json.loads(json.dumps(tuning.as_json(), allow_nan=False))
    trials, front = found["trials"], found["front"]
    assert len({json.dumps(trial["params"]) for trial in trials}) == 20
    assert trials[0]["params"] == {
        "tree_depth": Tree.tree_depth,
        "tree_min_leaf": Tree.tree_min_leaf,
    }
    assert [t for t in trials if "test_gap" in t] == sorted(front, key=lambda t: t["number"])
    for trial, whole in zip(trials, tuning.trials, strict=True):
        assert trial["gap"] == abs(whole.validation.metrics["gap/balanced_accuracy"])
    feasible = [trial for trial in trials if trial["feasible"]]
    for trial in feasible:
        assert any(f["accuracy"] >= trial["accuracy"] and f["gap"] <= trial["gap"] for f in front)
    least = max(trial["accuracy"] for trial in feasible) - 0.03
    assert found["recommended"]["gap"] == min(t["gap"] for t in feasible if t["accuracy"] >= least)


def test_the_loss_can_count_from_the_default():
    tuning = tuned(loss_from="default", max_accuracy_loss=0)
    allowed = [t.gap for t in tuning.trials if not t.flaw and t.accuracy >= tuning.default.accuracy]
    assert tuning.least_accuracy == tuning.default.accuracy
    assert tuning.recommended.gap == min(allowed)


def test_a_collapsed_model_has_no_gap_and_is_still_not_chosen():
    options = {"classifier": "logistic", "metric": "selection_rate", "max_accuracy_loss": 1}
    tuning = tuned(**options)
    collapsed = [trial for trial in tuning.trials if trial.flaw]
    assert collapsed and all(trial.flaw.startswith("collapsed") for trial in collapsed)
    assert min(trial.gap for trial in collapsed) == 0
    assert not any(trial.flaw for trial in tuning.front)

    nothing = tuned(**options, logistic_c=[1e-8, 1e-7])
    assert (nothing.front, nothing.recommended) == ([], None)
    assert "No trial is feasible" in repr(nothing)


@dataclass(frozen=True)
class Fragile(Tree):
    def learn(self, train, draw):
        if self.tree_min_leaf > 20:
            raise MemoryError("too big")
        return super().learn(train, draw)


def test_a_failed_trial_does_not_end_the_search():
    tuning = tuned(classifier=Fragile())
    assert len(tuning.trials) == 14
    assert tuning.failed
    for trial in tuning.trials:
        assert (trial.validation.status == "failed") == (trial.params["tree_min_leaf"] > 20)
    assert "MemoryError: too big" in repr(tuning)
    assert "test_tune:Fragile" in tuning.command
    (rerun,) = untracked("custom", **tuning.options).records
    assert rerun.metrics["accuracy"] == tuning.recommended.test.metrics["accuracy"]


def test_users_can_fix_list_and_bound_parameters():
    assert tuned(trials=1, tree_depth=3).space == {"tree_min_leaf": "1:100:log"}
    for search in ("tree-depth=2:4", {"tree_depth": Range(2, 4)}):
        tuning = tuned(search=search, tree_min_leaf="3,9", trials=30)
        tried = {tuple(trial.params.values()) for trial in tuning.trials[1:]}
        assert tried == {(depth, leaf) for depth in (2, 3, 4) for leaf in (3, 9)}
        assert (tuning.stopped, len(tuning.trials)) == ("space", 7)


def test_the_gp_sampler_needs_torch_and_the_default_does_not(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(fairbench.InputError, match="gp sampler needs the vision extra"):
        tuned(sampler="gp")
    monkeypatch.undo()
    script = (
        "import sys; from fairbench.tuning import tune;"
        "tune('complexity', dataset='german', trials=14, track=False, jobs=1);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_replay_of_the_gp_sampler_proposes_the_same():
    pytest.importorskip("torch")
    guided = seen(tuned(sampler="gp", trials=16))
    assert seen(tuned(sampler="gp", trials=15)) == guided[:15]
    assert guided != seen(tuned(sampler="random", trials=16))


def test_a_longer_search_extends_a_shorter_one_and_a_timeout_ends_it():
    whole, hurried = tuned(), tuned(timeout=0)
    assert seen(tuned(trials=11)) == seen(whole)[:11]
    assert (hurried.stopped, seen(hurried)) == ("timeout", seen(whole)[:5])
    assert seen(tuned(seed=1, trials=5)) != seen(hurried)


@pytest.mark.parametrize("sampler", ["gp", "tpe", "random"])
def test_importance_goes_to_the_parameter_that_matters(sampler):
    """The linear SVM converges long before any of these limits."""
    if sampler == "gp":
        pytest.importorskip("torch")
    tuning = tuned(
        classifier="svm",
        search="svm_max_iter=500:900 svm_c=0.003:1:log",
        sampler=sampler,
        trials=24,
    )
    assert tuning.importances["accuracy"]["svm_c"] > 0.75


def test_a_fair_classifier_is_tuned_by_its_own_strength():
    tuning = tuned("reweighting", classifier="prejudice_remover", trials=4)
    assert tuning.default.validation.params["handler"] == "none"
    assert len({trial.gap for trial in tuning.trials}) > 1


def test_defenses_are_tuned_on_robust_accuracy_against_the_unweighted_default():
    pytest.importorskip("torch")
    small = {"eps": 0.03, "train_eps": 0.03, "repeats": 1}
    tuning = tuned("reweighting", dataset="digits", scale="smoke", epochs=6, trials=3, **small)
    assert set(tuning.space) == {"reweighting", "strength", "clean_weight"}
    assert [trial.params["reweighting"] == "none" for trial in tuning.trials] == [
        True,
        False,
        False,
    ]
    metrics = tuning.default.validation.metrics
    assert tuning.default.accuracy == metrics["accuracy"] < metrics["clean/accuracy"]
    assert "--handler goodfellow" in tuning.command and "--attack pgd" in tuning.command


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tuner": "complex"}, "Did you mean 'complexity'"),
        ({"trials": 0}, "trials must be between 1"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"validation_share": 0}, "never sees the test rows"),
        ({"classifier": "tree,nn"}, "one value of classifier"),
        ({"seed": [0, 1]}, "one value of seed"),
        ({"classifier": "nb"}, "no complexity parameter"),
        ({"search": "tree_depth"}, "search takes NAME="),
        ({"search": "tree_dept=1:4"}, "Did you mean 'tree_depth'"),
        ({"search": "test_share=0.1:0.3"}, "Unknown parameter of the handler or classifier"),
        ({"search": "tree_depth=9:2"}, "must rise"),
        ({"search": "tree_depth=0:9:log"}, "start above 0"),
        ({"search": "tree_min_leaf=0:9"}, "must be at least 1"),
        ({"classifier": "nn", "search": "nn_layers=5,wide"}, "nn_layers must be sizes"),
        ({"handler": "madry"}, "cannot be tuned"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message):
    with pytest.raises(fairbench.InputError, match=message):
        tuned(**options)
