"""Working beside the user's own runs and experiments, and in a notebook."""

import mlflow
import pandas as pd
import pytest
from commands import numbers, studied, untracked
from matplotlib.figure import Figure
from troublemakers import Raises

import fairbench

GRID = {"handler": "mean,drop", "classifier": "nb", "repeats": 3, "jobs": 1, "progress": False}


def children(store, run_id):
    client = mlflow.MlflowClient(store)
    experiment = client.get_run(run_id).info.experiment_id
    return client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")


def test_a_grid_nests_under_the_active_run_even_if_it_is_stored(store):
    experiment = mlflow.MlflowClient(store).create_experiment("mine")
    for _ in range(2):
        with mlflow.start_run(experiment_id=experiment, run_name="mine") as own:
            results = fairbench.run("missing_values", **GRID)
            assert fairbench.run("missing_values", **GRID).run_id == results.run_id
            assert mlflow.get_run(own.info.run_id).info.status == "RUNNING"
        (grid,) = children(store, own.info.run_id)
        assert grid.info.run_id == results.run_id
        assert "induced gaps" in grid.data.tags["mlflow.note.content"]


def test_a_new_experiment_shows_a_stored_grid_without_computing_it(store, monkeypatch, tmp_path):
    grid = GRID | {"classifier": Raises()}
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "pilots")
    pilot = fairbench.run("missing_values", **grid | {"handler": "mean,drop,median"})
    monkeypatch.setenv("TROUBLE", str(tmp_path))  # any fit would fail now
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "final")
    final = fairbench.run("missing_values", **grid)
    assert {record.status for record in final.records} == {"cached"}
    assert numbers(final.records).items() <= numbers(pilot.records).items()
    copies = {run.info.run_id: run.data.tags for run in children(store, final.run_id)}
    assert copies.keys() == {record.run_id for record in final.records}
    task = studied(final)[0]
    assert copies[task.run_id]["fairbench.control_run_id"] == final.records[0].run_id
    assert task.predictions().equals(studied(pilot)[0].predictions())
    assert fairbench.run("missing_values", **grid).run_id == final.run_id

    for options, entries in ({}, 3), ({"experiment": "final"}, 2), ({"experiment": "pilots"}, 3):
        assert len(fairbench.leaderboard.leaderboard(**options).rows) == entries


def test_repeats_average_to_the_tasks_metrics_and_figures_name_the_data():
    results = untracked("missing_values", dataset="german", **GRID)
    assert len(results.repeats) == 3 * 3
    names = ["accuracy", "unprivileged/tpr", "gap/fpr", "induced/selection_rate"]
    means = results.repeats.groupby("handler", sort=False)[names].mean()
    pd.testing.assert_frame_equal(means, results.frame.set_index("handler")[names])
    figures = results.figures()
    assert "induced_gaps" in figures
    for figure in figures.values():
        assert isinstance(figure, Figure)
        assert "german. Privileged: age >25. Unprivileged: <=25" in figure.get_suptitle()


TABLE = pd.DataFrame({"x": range(400), "z": [1, 5, 2, 9, 4] * 80, "g": ["<b>", "o"] * 200})
TABLE["y"] = TABLE["x"] + 40 * TABLE["z"] > 350
OWN = {"target": "y", "favorable": True, "group": "g", "privileged": "<b>", "features": "x,z"}
QUIET = {"track": False, "jobs": 1, "progress": False}


@pytest.mark.parametrize(
    "made",
    [
        lambda: untracked("missing_values", dataset=TABLE, **OWN, **GRID),
        lambda: fairbench.tune("complexity", dataset=TABLE, trials=3, **OWN, **QUIET),
    ],
    ids=["results", "tuning"],
)
def test_a_notebook_gets_a_table_and_a_figure(made):
    html = made()._repr_html_()
    assert "<table" in html and '<img src="data:image/png' in html
    assert "<b>" not in html
