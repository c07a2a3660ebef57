import json

import numpy as np
import pandas as pd
import pytest
from commands import invoke, untracked

from fairbench.engine.plan import make_plan
from fairbench.studies.label_noise.curves import read_curve
from fairbench.studies.label_noise.figures import draw


def run(**options):
    results = untracked("label_noise", **options)
    assert not results.failed, [record.reason for record in results.records]
    return results


def people(sizes, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(sum(sizes.values()), 12))
    frame = pd.DataFrame(x).add_prefix("x")
    frame["g"] = np.repeat(list(sizes), list(sizes.values()))
    frame["y"] = np.digitize(x[:, 0] + x[:, 1], [-0.6, 0.6])
    return {"dataset": frame, "target": "y", "favorable": 2, "group": "g", "privileged": "a"}


@pytest.mark.parametrize("rows", [100, 160])
def test_each_group_descends_twice_and_peaks_where_features_equal_rows(rows):
    results = run(train_rows=rows, noise=0.2, repeats=3, emc_sizes=0)
    curves = [each for each in results.conclusion.details["curves"] if each["noise"] == "0.2"]
    assert {(each["per_group"], each["group"]) for each in curves} == {
        (False, None), (False, "high"), (False, "low"), (True, "high"), (True, "low"),
    }  # fmt: skip
    for curve in curves:
        assert curve["peak"] == rows
        assert curve["double_descent"]
        assert curve["critical"][0] < curve["threshold"] <= rows == curve["critical"][1]
    assert results.conclusion.metrics["per_group/noise_0.2/privileged/peak"] == rows


def test_a_strong_ridge_removes_the_peak_and_the_threshold_is_not_reached():
    results = run(train_rows=100, noise=0.2, ridge=30, repeats=2, emc_sizes=0)
    for curve in results.conclusion.details["curves"]:
        assert (curve["peak"], curve["threshold"], curve["critical"]) == (None, None, None)
    assert "threshold is not reached for" in repr(results)
    assert "0 of the 8 groups' curves" in repr(results)


def test_effective_complexity_obeys_covers_bounds():
    """p features fit any labels of p rows, and almost no random labels of many more than 2p."""
    options = people({"a": 300, "b": 300})
    options["dataset"]["y"] = np.random.default_rng(1).choice([0, 2], 600)
    results = run(**options, noise=0, width=[2, 40, 400], train_rows=160, repeats=3)
    for record in results.records:
        metrics, width = record.metrics, record.params["width"]
        for prefix in ("privileged/", "unprivileged/") if record.params["per_group"] else ("",):
            if width == 40:
                assert 40 <= metrics[f"{prefix}emc"] < metrics[f"{prefix}emc_high"] <= 113
            elif width == 2:
                assert record.undefined[f"{prefix}emc"].startswith("not reached")
                assert f"{prefix}emc_low" not in metrics
            else:
                assert metrics[f"{prefix}emc_low"] == 160
                assert f"{prefix}emc" not in metrics


def test_a_small_group_does_not_look_easy_but_a_noisy_one_looks_hard():
    options = people({"a": 900, "b": 300, "c": 100})
    options["dataset"]["y"] = options["dataset"]["y"].clip(1)
    results = run(**options, noise_by_group="b:0.4", per_group=True, emc_sizes=0, repeats=4,
                  width=[12, 16, 22, 30, 40, 56, 80, 160])  # fmt: skip
    curves = {(c["noise"] != "0", c["group"]): c for c in results.conclusion.details["curves"]}
    assert {curve["rows"] for curve in curves.values()} == {80}
    assert curves[True, "b"]["threshold"] > curves[False, "b"]["threshold"]
    assert curves[True, "c"]["threshold"] == curves[False, "c"]["threshold"]
    assert 0.7 <= curves[False, "c"]["threshold"] / curves[False, "a"]["threshold"] <= 1.45
    metrics = results.records[-1].metrics
    for rate in ("error", "selection_rate", "fpr", "fnr"):
        assert {f"group/c/{rate}", f"train/group/c/{rate}"} <= metrics.keys()
    assert metrics["group/c/error"] == pytest.approx(1 - metrics["group/c/accuracy"])


def test_training_error_counts_against_the_wrong_labels():
    options = people({"a": 2000, "b": 2000})
    options["dataset"]["y"] = 2 * (options["dataset"]["x0"] > 0)
    control, noisy = run(
        **options, classifier="tree", tree_depth=1, noise_unprivileged=0.3, per_group=False,
        repeats=2, emc_sizes=0,
    ).records  # fmt: skip
    assert control.is_control and not noisy.is_control
    assert control.metrics["train/error"] == 0
    assert noisy.metrics["train/unprivileged/error"] == pytest.approx(0.3, abs=0.03)
    assert noisy.metrics["train/privileged/error"] < 0.01
    assert noisy.metrics["unprivileged/error"] < 0.01


@pytest.mark.parametrize(
    ("test_error", "peak", "double"),
    [
        ([0.5, 0.2, 0.6, 0.1], 2, True),
        ([0.2, 0.2, 0.6, 0.1], 2, False),  # no first descent
        ([0.5, 0.2, 0.4, 0.4], None, False),  # plain overfitting
        ([0.5, 0.2, 0.23, 0.1], None, False),  # a bump within noise
        ([0.5, 0.4, 0.3, 0.2], None, False),
    ],
)
def test_only_changes_beyond_noise_count(test_error, peak, double):
    curve = read_curve([0.4, 0.2, 0.0, 0.0], test_error, [0.01] * 4, 0.01)
    assert (curve.threshold, curve.peak, curve.double_descent) == (2, peak, double)


def test_resnet_sweeps_start_from_scratch_and_log_errors_across_epochs():
    pytest.importorskip("torch")
    plan = make_plan("label_noise", {"classifier": "resnet18", "scale": "paper"})
    networks = {each.task.classifier for each in plan.runs.values()}
    assert sorted(each.width for each in networks) == [1, 2, 4, 8, 16, 32, 64]
    assert {each.source for each in networks} == {"none"}

    results = run(
        classifier="resnet18", scale="smoke", repeats=1, noise=0, max_images=100, width=[1, 2]
    )
    joint = next(record for record in results.records if not record.params["per_group"])
    history = joint.details()["history"]
    assert len(history) == 2
    for rate in ("error", "selection_rate", "fpr", "fnr"):
        assert history[-1][f"test/privileged/{rate}"] == pytest.approx(
            joint.metrics[f"privileged/{rate}"]
        )
        assert history[-1][f"train/privileged/{rate}"] == pytest.approx(
            joint.metrics[f"train/privileged/{rate}"]
        )
    figures = draw(results.records, results.conclusion)
    for name in ("epochs", "epochs_per_group"):
        assert [len(line.get_xdata()) for line in figures[name].axes[0].lines] == [2, 2]


def test_the_command_logs_its_figures(store, tmp_path):
    arguments = "run label_noise --scale smoke --width 12,100,400 --per-group false --jobs 1"
    done = invoke(*arguments.split(), "--format", "json")
    runs = json.loads(done.stdout)
    assert [run["is_control"] for run in runs] == [run["params"]["noise"] == 0 for run in runs]
    assert sum("induced/accuracy" in run["metrics"] for run in runs) == 3
    figures = {path.stem for path in tmp_path.rglob("*.png")}
    assert figures >= {"errors", "rates", "gaps", "complexity"}


@pytest.mark.parametrize(
    ("rates", "noises"), [(np.array([0.1, 0.3]), {0}), ("None", {0, 0.2}), ([None], {0, 0.2})]
)
def test_only_a_groups_own_rate_replaces_the_grid_of_noise(rates, noises):
    plan = make_plan("label_noise", {"scale": "smoke", "noise_privileged": rates})
    assert {planned.task.disparity.noise for planned in plan.runs.values()} == noises
