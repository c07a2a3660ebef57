import numpy as np
import pandas as pd
import pytest
from commands import numbers

import fairbench

HANDLERS = ["drop", "mean", "mice", "knn", "softimpute"]
CLASSIFIERS = ["nb", "svm", "nn", "prejudice_remover", "reduction"]
COLUMNS = {"target": "y", "favorable": 1, "group": "g", "privileged": "a"}


def run(study="missing_values", **options):
    return fairbench.run(study, **{"track": False, "jobs": 1, "repeats": 2} | options)


def table(count=300):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=count)
    return pd.DataFrame(
        {
            "income": rng.normal(y, 1),
            "debt": np.where(rng.random(count) < 0.1, np.nan, rng.normal(-y, 2)),
            "town": rng.choice(["north", "south", "west"], count),
            "g": rng.choice(["a", "b"], count),
            "y": y,
        }
    )


def test_changing_test_rows_or_labels_changes_nothing_that_was_fitted():
    def predictions(frame):
        grid = {"handler": [*HANDLERS, "mean+smote", "mean+reweighing"], "repeats": 1}
        results = run(dataset=frame, classifier=[*CLASSIFIERS, "threshold"], **grid, **COLUMNS)
        assert not results.failed
        return [each.predictions().set_index("row") for each in results.records if each.measured]

    frame = table()
    before = predictions(frame)
    test = before[0].index
    changed, untouched = test[::2], test[1::2]
    frame.loc[test, "y"] = 1 - frame.loc[test, "y"]
    frame.loc[changed, "income"] *= 1000
    frame.loc[changed, "debt"] = np.nan
    frame.loc[changed, "town"] = "east"
    after = predictions(frame)
    assert len(after) > 40
    for old, new in zip(before, after, strict=True):
        np.testing.assert_allclose(new.score[untouched], old.score[untouched], atol=1e-12)
        assert (new.y_true != old.y_true).all()


def test_results_do_not_depend_on_jobs_or_grid_order():
    forward = run(handler=HANDLERS, classifier=CLASSIFIERS, repeats=1)
    backward = run(handler=HANDLERS[::-1], classifier=CLASSIFIERS[::-1], repeats=1, jobs=2)
    assert len(forward.records) == 30
    assert numbers(forward.records) == numbers(backward.records)
    alone = numbers(run(handler="knn", classifier="nn", repeats=1).records)
    assert alone.items() <= numbers(forward.records).items()


@pytest.mark.parametrize("dataset", ["pima", "german"])
def test_with_nothing_hidden_every_induced_gap_is_exactly_zero(dataset):
    frame = run(dataset=dataset, rate_privileged=0, rate_unprivileged=0, repeats=1).frame
    induced = frame[~frame.is_control].filter(regex=r"^(induced|amplification)/.*(?<!_p)$")
    assert induced.shape[0] == 25
    assert (induced == 0).all(axis=None)


def test_induced_is_the_gap_minus_the_controls_gap():
    control, task = run(handler="drop", classifier="nb", repeats=3).records
    rows = task.predictions().query("y_true == 0")
    by_repeat = rows.groupby(["repeat", "privileged"]).y_pred.mean().unstack()
    gaps = by_repeat[1] - by_repeat[0]
    assert task.metrics["gap/fpr"] == pytest.approx(gaps.mean())
    assert task.metrics["gap/fpr_sd"] == pytest.approx(gaps.std())
    before = control.metrics["gap/fpr"]
    assert task.metrics["induced/fpr"] == pytest.approx(gaps.mean() - before)
    assert task.metrics["amplification/fpr"] == pytest.approx(abs(gaps.mean()) - abs(before))


def test_a_classifier_sees_groups_only_if_it_declares_so():
    from dataclasses import dataclass

    from fairbench.classifiers.standard import NaiveBayes

    seen = set()

    @dataclass(frozen=True)
    class Spy(NaiveBayes):
        def fit(self, train, context):
            seen.update(train.group)
            return super().fit(train, context)

    run(handler="mean", classifier=Spy())
    assert seen == {-1}


def test_a_pair_that_cannot_work_is_skipped_with_its_reason():
    results = run(handler=["mean", "reweighing+mean"], classifier=["nb", "resnet18"])
    reasons = {
        (each.params["handler"], each.params["classifier"]): each.reason
        for each in results.records
        if each.status == "skipped"
    }
    assert "needs images" in reasons["mean", "resnet18"]
    assert "a chain goes" in reasons["reweighing+mean", "nb"]
    assert [each.status for each in results.records].count("finished") == 2


def test_a_parameter_multiplies_only_the_tasks_that_have_it():
    frame = run(handler="mean,knn", classifier="nb", knn_neighbors=[1, 3], repeats=1).frame
    assert list(frame.handler) == ["none", "mean", "knn", "knn"]


def test_validation_rows_come_from_the_training_rows():
    tested, validated = (
        run("custom", dataset="pima", validation_share=share, repeats=1).records[0].predictions()
        for share in (0, 0.25)
    )
    assert not set(tested.row) & set(validated.row)
    assert len(validated) == pytest.approx(0.25 * (768 - len(tested)), abs=1)
