import io

import numpy as np
import pandas as pd
import pytest
from commands import studied, untracked
from matplotlib.image import imread

from fairbench.engine.plan import make_plan
from fairbench.reports.style import render
from fairbench.studies.missing_values.figures import draw


def run(dataset="synthetic_correlated", **options):
    options = {"classifier": "nb", "consistency_neighbors": 0, **options}
    return untracked("missing_values", dataset=dataset, **options)


def controls(**options):
    runs = make_plan("missing_values", options).runs.values()
    return len(runs), [run.record("finished").params for run in runs if run.is_control]


def test_the_default_grid_is_25_tasks_and_5_controls():
    count, found = controls()
    assert (count, len(found)) == (30, 5)
    assert {(each["disparity"], each["handler"]) for each in found} == {("none", "none")}


def test_a_control_runs_once_and_keeps_handlers_that_do_not_repair():
    _, found = controls(
        handler="mean,drop,mean+reweighing", classifier="nb", mechanism="mcar,mar",
        rate_unprivileged="0.2,0.4", top_share="0.1,0.2",
    )  # fmt: skip
    assert [each["handler"] for each in found] == ["none", "reweighing"]


def test_equal_rates_induce_exactly_nothing_against_their_own_control():
    (record,) = studied(
        run("german", handler="mean", rate_privileged=0.3, rate_unprivileged=0.3, repeats=2,
            control="equal_rates")
    )  # fmt: skip
    moved = {k: v for k, v in record.metrics.items() if k.startswith("shift/") or "entered" in k}
    assert set(moved.values()) == {0}
    assert record.metrics["induced/fpr"] == record.metrics["induced/accuracy"] == 0


def test_own_missing_values_are_compared_with_the_reference_handler():
    results = run("pima", disparity="none", handler="drop,median", reference="median", repeats=2)
    control, drop = results.records
    assert (control.is_control, control.params["handler"]) == (True, "median")
    assert drop.metrics["induced/fpr"] == pytest.approx(
        drop.metrics["gap/fpr"] - control.metrics["gap/fpr"]
    )
    assert drop.metrics["induced/fpr"] != 0


def test_complete_data_has_nothing_to_repair():
    results = run("german", disparity="none", handler="drop,mean")
    assert {record.status for record in results.records} == {"skipped"}
    assert "german has no missing values of its own" in repr(results)


@pytest.fixture(scope="module")
def both_controls():
    return run(
        handler="drop,mean", control="complete,equal_rates", strategy="top_feature",
        rate_unprivileged=0.7, n_rows=20_000, repeats=6,
    )  # fmt: skip


def test_the_two_causes_add_up_and_the_disparity_is_blamed(both_controls):
    by_key = {record.key: record for record in both_controls.records}
    for handler in ("drop", "mean"):
        total, part = (each for each in studied(both_controls) if each.params["handler"] == handler)
        even = by_key[part.control_key]
        assert total.metrics["induced/fpr"] == pytest.approx(
            part.metrics["induced/fpr"] + even.metrics["induced/fpr"]
        )
    assert "The disparity itself moves the gap" in both_controls.conclusion.sentences[0]
    assert "from the disparity" in repr(both_controls)


def test_the_disparity_is_not_blamed_without_that_evidence():
    options = {"handler": "mean", "strategy": "top_feature", "n_rows": 20_000, "repeats": 6}
    options |= {"rate_privileged": 0.7, "rate_unprivileged": 0.7}
    (sentence,) = run(**options).conclusion.sentences
    assert "control=complete,equal_rates tests" in sentence
    blame, rest = run(control="complete,equal_rates", **options).conclusion.sentences
    assert "cannot be blamed" in blame
    assert "Missing values as such, at equal rates, move the gap" in rest


def test_shifts_and_turnover_equal_a_count_by_pandas():
    results = run("german", handler="mean", repeats=3, top_share=0.25)
    before, after = (record.predictions() for record in results.records)
    for frame in (before, after):
        frame["rank"] = frame.groupby("repeat")["score"].rank()
        frame["top"] = frame["rank"] > 150
    moves = pd.DataFrame({"entered": after.top & ~before.top, "left": before.top & ~after.top})
    for kind, column in (("probability", "score"), ("rank", "rank")):
        change = after[column].astype(float) - before[column]
        moves[[f"{kind}_{m}" for m in ("rose", "fell", "change")]] = np.column_stack(
            [change > 0, change < 0, change]
        )
    cells = moves.groupby([after.privileged, after.y_true, after["repeat"]]).mean()
    for (side, label), row in cells.groupby(level=[0, 1]).mean().iterrows():
        cell = f"{('unprivileged', 'privileged')[side]}/{('negative', 'positive')[label]}"
        for name, value in row.items():
            metric = f"{'shift' if '_' in name else 'top'}/{cell}/{name}"
            assert results.records[1].metrics[metric] == pytest.approx(value, abs=1e-6), metric


def test_imputation_error_of_the_mean_has_its_closed_form(both_controls):
    drop, mean = (
        each.metrics for each in studied(both_controls) if each.params["control"] == "complete"
    )
    assert not any(name.startswith("imputation/") for name in drop)
    # x2 averages 4 and 7 in the two groups, which hold 3/4 and 1/4 of the observed values.
    variance = 25 + 7**2
    spread = np.sqrt(variance + 1.5**2)
    for side, bias in (("privileged", 0.75), ("unprivileged", -2.25)):
        assert mean[f"imputation/{side}/bias"] == pytest.approx(bias / spread, abs=0.04)
        rmse = np.sqrt(variance + bias**2) / spread
        assert mean[f"imputation/{side}/rmse"] == pytest.approx(rmse, abs=0.03)


def test_imputation_error_counts_categories_and_only_cells_with_a_known_truth():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": rng.choice([1, np.nan], 6000) * rng.normal(size=6000),
            "kind": rng.choice(["a", "b"], 6000, p=[0.8, 0.2]),
            "g": rng.choice(["p", "u"], 6000),
            "y": rng.integers(2, size=6000),
        }
    )
    (record,) = studied(
        run(frame, target="y", favorable=1, group="g", privileged="p", handler="mean", repeats=2,
            test_missing=True, rate_unprivileged=1, categorical=["kind"])
    )  # fmt: skip
    # Counting the cells that the reference repair filled with the mean would give 0.71.
    for part in ("imputation", "imputation/test"):
        assert record.metrics[f"{part}/unprivileged/wrong_category"] == pytest.approx(0.2, abs=0.04)
        assert record.metrics[f"{part}/unprivileged/rmse"] == pytest.approx(1, abs=0.15)


def test_imputation_error_is_of_the_mean_of_several_tables():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 3)), columns=list("abc"))
    frame = frame.assign(g=rng.choice(["p", "u"], 3000), y=rng.integers(2, size=3000))
    results = run(frame, target="y", favorable=1, group="g", privileged="p", repeats=2,
                  handler="multiple_imputation", imputations=[1, 4])  # fmt: skip
    for record, tables in zip(studied(results), (1, 4), strict=True):
        # The columns say nothing of each other, so a value and each draw have a variance of 1.
        assert record.metrics["imputation/rmse"] == pytest.approx((1 + 1 / tables) ** 0.5, abs=0.06)


def test_no_test_row_is_dropped():
    results = run(handler="drop", test_missing=True, n_rows=500, repeats=2)
    assert [len(record.predictions()) for record in results.records] == [200, 200]
    assert results.records[1].metrics["missing/test/unprivileged/rows"] == 0.4


def test_figures_show_the_measured_values():
    results = run(handler="drop,mean", rate_unprivileged="0.6,0.2", n_rows=600, repeats=2)
    figures = draw(results.records, results.conclusion)
    assert list(figures) == [
        "boundaries", "rate_sweep", "by_handler", "score_shifts", "top_share", "imputation_error",
    ]  # fmt: skip
    drop = results.frame.query("handler == 'drop'").sort_values("rate_unprivileged")
    x, y = figures["rate_sweep"].axes[2].lines[1].get_data()
    assert list(x) == [0.2, 0.6]
    assert list(y) == pytest.approx(list(100 * drop["induced/fpr"]))
    assert all(imread(io.BytesIO(render(each))).std() > 0 for each in figures.values())
