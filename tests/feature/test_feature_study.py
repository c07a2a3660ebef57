"""The feature-disparity study, as users run it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import studied, untracked
from sklearn.naive_bayes import GaussianNB

from fairbench.classifiers import CLASSIFIERS
from fairbench.engine.plan import make_plan
from fairbench.engine.session import Session
from fairbench.reproduce.rebuild import rebuild
from fairbench.reproduce.tables import choose_tables
from fairbench.studies.feature_disparity.figures import draw
from fairbench.theory.feature_disparity import feature_disparity_rates

TABULAR = [name for name in CLASSIFIERS if CLASSIFIERS.get(name).accepts_tables]
SMALL = {"n_rows": 600, "alpha": 0.4, "repeats": 2, "classifier": "nb"}


def run(**options):
    results = untracked("feature_disparity", **options)
    assert [record.reason for record in results.records if not record.measured] == []
    return results


def planned(**options):
    runs = make_plan("feature_disparity", options).runs.values()
    return [run for run in runs if not run.is_control]


def applicants(count=1600):
    """`grade` tells about group a alone; `flag` tells little, and the same, about both."""
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b"], count)
    y = rng.random(count) < np.where(group == "a", 0.8, 0.5)
    grade = np.round(7_654_000 + rng.normal(3 * y * (group == "a")), 3)
    flag = np.where(rng.random(count) < 0.4 + 0.1 * y, "zebra-high", "zebra-low")
    frame = pd.DataFrame({"grade": grade, "flag": flag, "g": group, "y": y.astype(int)})
    frame.loc[::20, "grade"] = np.nan
    return {"dataset": frame, "target": "y", "favorable": 1, "group": "g", "privileged": "a"}


def test_the_default_grid_is_the_thesiss():
    assert {(run.task.dataset.alpha, run.task.classifier.label) for run in planned()} == {
        (alpha, name)
        for alpha in (0.2, 0.4, 0.5, 0.6, 0.8)
        for name in ("nb", "svm", "tree", "prejudice_remover", "reduction")
    }


def test_the_thesis_protocol_takes_chapter_3s_models():
    params = {
        run.task.classifier.label: run.record("finished").params
        for run in planned(protocol="thesis", alpha=0.5)
    }
    assert (params["svm"]["svm_kernel"], params["svm"]["svm_max_iter"]) == ("rbf", 0)
    assert params["reduction"]["reduction_constrained"]


def test_equal_sigmas_induce_exactly_nothing_and_all_sigmas_share_one_control():
    results = run(**SMALL, sigma_unprivileged=[2, 5, 8])
    assert len(results.records) == 4
    equal, *unequal = (record.metrics for record in studied(results))
    for end in ("", "_low", "_high"):
        assert equal[f"induced/accuracy{end}"] == equal[f"induced/fpr{end}"] == 0
    assert 0.1 < unequal[0]["induced/accuracy"] < unequal[1]["induced/accuracy"]


@pytest.mark.parametrize(
    ("options", "task", "control"),
    [
        ({"handler": "smote"}, ("feature", "smote"), ("none", "smote")),
        ({"handler": "smote", "disparity": "none"}, ("none", "smote"), ("none", "smote")),
        ({"dataset": "german"}, ("feature", "none"), ("none", "none")),
        ({"dataset": "german", "handler": "smote"}, ("none", "smote"), ("none", "none")),
        ({"dataset": "adult", "handler": "knn+smote"}, ("none", "knn+smote"), ("none", "none")),
        (
            {"dataset": "german", "handler": "smote", "feature_noise": 1},
            ("feature", "smote"),
            ("none", "smote"),
        ),
    ],
)
def test_a_task_and_its_control_differ_in_one_thing(options, task, control):
    first = planned(classifier="nb", **options)[0]
    for params, expected in (
        (first.record("finished").params, task),
        (first.control.record("finished").params, control),
    ):
        assert (params["disparity"], params["handler"]) == expected
    assert first.control.record("finished").params.get("sigma_unprivileged", 2) == 2


def test_own_models_are_each_groups_own_fit():
    (record,) = studied(run(**SMALL | {"repeats": 1}))
    dataset = record.task.dataset
    split = dataset.split(dataset.load(), 1 / 3, record.task.design.draws()[0])
    for side, name in enumerate(("unprivileged", "privileged")):
        train, test = (rows.take(rows.privileged == side) for rows in (split.train, split.test))
        expected = GaussianNB().fit(train.x, train.y).score(test.x, test.y)
        assert record.metrics[f"own_model/{name}/accuracy"] == pytest.approx(expected)


def test_a_run_logs_theory_beside_its_measurements():
    setting = {"n_predictive": 2, "alpha": 0.3, "sigma_privileged": 4, "budget": 0.2}
    results = run(**SMALL | setting | {"n_features": 5, "n_rows": 10_000, "repeats": 3})
    (record,) = studied(results)
    assert record.metrics["theory/gap/tpr"] == feature_disparity_rates(**setting)["gap/tpr"]
    for name in ("gap/accuracy", "gap/fpr", "own_model/gap/accuracy"):
        assert record.metrics[name] == pytest.approx(record.metrics[f"theory/{name}"], abs=0.015)
        assert record.metrics[f"{name}_low"] < record.metrics[name] < record.metrics[f"{name}_high"]
    assert results.conclusion.metrics["theory/largest_distance"] < 0.03


@pytest.mark.parametrize(
    "options",
    [{"classifier": "tree"}, {"handler": "reweighing"}, {"feature_noise": 1}, {"per_group": True}],
)
def test_theory_is_logged_only_where_it_holds(options):
    (record,) = studied(run(**SMALL | options))
    assert "theory/gap/fpr" not in record.metrics


def test_a_budget_is_exact_for_every_classifier():
    results = run(**SMALL | {"classifier": TABULAR, "n_rows": 200, "repeats": 1}, budget=[0.1, 0.9])
    assert len(studied(results)) == 2 * len(TABULAR)
    for record in results.records:
        rows = record.predictions()
        assert rows.y_pred.sum() == round(200 * record.params["budget"])
        assert rows.score[rows.y_pred == 1].min() >= rows.score[rows.y_pred == 0].max()
        assert "own_model/gap/accuracy" in record.metrics


def test_ties_under_a_budget_favor_no_group_and_no_place_in_the_file():
    # Both groups hold the same rows, sorted by group, and the one feature has two values.
    half = pd.DataFrame({"x": np.arange(2000) % 2, "y": np.arange(2000) % 10 % 3 % 2})
    half.loc[half.x == 1, "y"] |= (np.arange(1000) % 3 == 0).astype(int)
    results = run(
        dataset=pd.concat([half.assign(g="a"), half.assign(g="b")]), target="y", favorable=1,
        group="g", privileged="a", handler="none", disparity="none", classifier=TABULAR,
        budget=0.1, test_share=0.9, repeats=2, own_models=False, diagnose=False,
    )  # fmt: skip
    for record in results.records:
        for _, rows in record.predictions().groupby("repeat"):
            tied = rows[rows.score == rows.score[rows.y_pred == 1].min()]
            assert 0.05 < tied.y_pred.mean() < 0.95, record.params["classifier"]
            assert abs(np.corrcoef(tied.y_pred, tied.row)[0, 1]) < 4 / np.sqrt(len(tied))


def test_a_users_table_is_diagnosed_and_none_of_its_values_is_stored(store, tmp_path):
    options = applicants() | {"classifier": "logistic", "feature_noise": 2, "repeats": 2}
    results = run(**options, track=True)
    found = {f["feature"]: f for f in results.conclusion.details["diagnosis"]["dataframe"]}
    assert found["grade"]["auc"]["clear"]
    assert found["grade"]["disagreement"] == ""
    assert found["flag"]["disagreement"] == "accuracy only"
    assert results.conclusion.metrics["diagnosis/best_model/gap/matched_auc_low"] > 0.2
    said = " ".join(repr(results).split())
    assert "together predict the privileged group better" in said
    assert "grade (better for the privileged)" in said
    files = [path for path in Path(tmp_path).rglob("*") if path.is_file()]
    assert {"predictive_power.png", "gaps_1.png"} <= {path.name for path in files}
    for path in files:
        assert b"zebra" not in path.read_bytes()
        assert b"7654000." not in path.read_bytes()


def test_stored_tasks_are_concluded_on_like_new_ones(store):
    options = applicants(400) | {"repeats": 1, "feature_noise": 1, "track": True}
    options["dataset"] = options["dataset"].assign(y=lambda rows: rows.y * (rows.g == "a"))
    run(**options, classifier="nb,tree")
    again = run(**options, classifier="nb")
    assert {record.status for record in again.records} == {"cached"}
    assert again.conclusion.sentences == [
        "No diagnosis of dataframe: the unprivileged group has 0 favorable rows, "
        "and cross-validation needs 10."
    ]


@pytest.mark.parametrize(
    ("varied", "values"),
    [("alpha", [0.2, 0.8]), ("sigma_unprivileged", [3, 6]), ("budget", [0.1, 0.9])],
)
def test_the_theory_curve_passes_through_the_logged_values(varied, values):
    results = run(**SMALL | {varied: values})
    figures = draw(results.records, results.conclusion)
    assert "distributions" in figures
    lines = {line.get_label(): line for line in figures["gaps_1"].axes[-1].lines}
    for name, ends in (("gap/fpr", lines["nb"]), ("theory/gap/fpr", lines["nb in theory"])):
        assert ends.get_xdata()[0] == values[0]
        logged = [100 * record.metrics[name] for record in studied(results)]
        assert ends.get_ydata()[[0, -1]] == pytest.approx(logged)


def judged(number, **changes):
    (table,) = choose_tables([number])
    runs = [{**each, **changes} for each in table.runs]
    cells = [cell for cell in table.cells if cell.classifier in ("NB", "")]
    with Session(track=False, jobs=1, progress=False) as session:
        return rebuild(replace(table, runs=runs, cells=cells), session)


@pytest.mark.parametrize(("number", "cells"), [("3.1", 15), ("3.2", 15), ("3.3", 30), ("3.4", 30)])
def test_naive_bayes_rebuilds_the_synthetic_tables(number, cells):
    found = judged(number, classifier="nb", consistency_neighbors=0)
    assert len(found) == cells
    assert [each.ours for each in found] == pytest.approx(
        [float(each.cell.printed) for each in found], abs=0.2
    )


def test_the_prejudice_remover_stops_where_the_authors_did():
    options = {"classifier": "prejudice_remover", "alpha": 0.5, "budget": [None, 0.1, 0.9]}
    results = run(protocol="thesis", own_models=False, consistency_neighbors=0, **options)
    gaps = [100 * record.metrics["gap/selection_rate"] for record in studied(results)]
    assert gaps == pytest.approx([1.5, 18.8, -17.8], abs=0.2)


def test_the_compas_diagnosis_rebuilds_table_3_8(shared_data):
    found = judged("3.8")
    assert len(found) == 18
    assert [round(each.ours, 2) for each in found] == [float(each.cell.printed) for each in found]


@pytest.mark.parametrize("number", ["3.5", "3.6", "3.7"])
def test_the_other_compas_tables_show_the_printed_direction(shared_data, number):
    found = judged(number, repeats=5)
    rates = [each.ours for each in found if each.cell.metric.startswith("false positive rate")]
    assert len(rates) in (4, 6)
    assert all(np.greater(rates[::2], rates[1::2]))


def test_a_conclusion_with_two_tables_keeps_them_apart(shared_data):
    results = run(
        dataset="compas", group="race,sex", features="priors_count", classifier="nb", repeats=1,
        feature_noise=1,
    )  # fmt: skip
    metrics = json.loads(json.dumps(results.conclusion.metrics, allow_nan=False))
    by_race, by_sex = (
        metrics[f"diagnosis/compas by {group}/feature/priors_count/privileged/accuracy"]
        for group in ("race", "sex")
    )
    assert by_race != by_sex
