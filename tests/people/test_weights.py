import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from panels import QUIET, ROLES, load, panel, run
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

import fairbench
from fairbench.audit import audit
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.handlers import HANDLERS
from fairbench.reports.repeats import _rates

RATES = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "selection_rate": metrics.selection_rate,
    "tpr": metrics.true_positive_rate,
    "fpr": metrics.false_positive_rate,
}


def survey(count=600, seed=0):
    """Rows with a favorable label were sampled too seldom, and so weigh more."""
    table = panel(count, 1, seed).drop(columns="ref")
    return table.assign(w=np.random.default_rng(seed).uniform(50, 150, count) * (1 + 3 * table.y))


def assert_as_fairlearn(found, y, answer, score, group, weight):
    weights = {"sample_weight": weight}
    for rate, function in RATES.items():
        by_group = metrics.MetricFrame(
            metrics=function, y_true=y, y_pred=answer, sensitive_features=group,
            sample_params=weights,
        )  # fmt: skip
        assert found[f"privileged/{rate}"] == pytest.approx(by_group.by_group["a"])
        assert found[f"gap/{rate}"] == pytest.approx(-by_group.by_group.diff()["b"])
    assert found["accuracy"] == pytest.approx(accuracy_score(y, answer, **weights))
    assert found["auc"] == pytest.approx(roc_auc_score(y, score, **weights))
    assert found["equalized_odds"] == pytest.approx(
        metrics.equalized_odds_difference(y, answer, sensitive_features=group, **weights)
    )


def test_group_metrics_equal_fairlearns():
    table = survey()
    table.loc[:20, "w"] = 0
    score = 1 / (1 + np.exp(-table.p.round(1)))
    answer = (score > 0.5).astype(int)
    found = fairbench.group_metrics(
        table.y, answer, table.g, privileged="a", score=score, weight=table.w
    )
    assert_as_fairlearn(found, table.y, answer, score, table.g, table.w)


def test_a_run_and_its_stored_counts_equal_fairlearns():
    table = survey()
    record = run(table, weight="w", repeats=1)
    tested = record.predictions()
    weight = table.w.to_numpy()[tested.row]
    assert_as_fairlearn(
        record.metrics, tested.y_true, tested.y_pred, tested.score, tested.group, weight
    )
    (rebuilt,) = _rates(record)
    assert rebuilt == pytest.approx({name: record.metrics[name] for name in rebuilt})


def test_the_survey_weight_changes_the_gap_in_nhanes(shared_data):
    table = pd.read_stata(shared_data / "nhanes/nhanes2.dta")
    gaps = [
        fairbench.group_metrics(
            table.highbp, table.highbp, table.race, privileged="White", favorable=0, weight=weight
        )["gap/selection_rate"]
        for weight in (None, table.finalwgt)
    ]
    assert gaps == pytest.approx([0.0534, 0.0299], abs=5e-5)


def test_weighted_intervals_hold():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(200):
        weight, group = rng.lognormal(size=500), rng.choice(["a", "b"], 500)
        answer = (rng.random(500) < np.where(weight > 1, 0.6, 0.3)).astype(int)
        found = fairbench.group_metrics(answer, answer, group, privileged="a", weight=weight)
        missed += found["gap/selection_rate_p"] < 0.05
    assert 3 <= missed <= 18


def test_the_weight_is_no_feature_and_enters_the_hash():
    table = survey()
    data = load(table, weight="w")
    assert [column.name for column in data.rows.schema.columns] == list(data.table) == list("pqrs")
    assert data.fingerprint != load(table.assign(w=table.w + 1), weight="w").fingerprint
    assert data.fingerprint != load(table, ignore="w").fingerprint


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(-1, "negative"), (None, "blank"), (np.inf, "not a finite"), ("heavy", "not a finite")],
)
def test_bad_weights_are_refused(cells, cause):
    table = survey().astype({"w": object})
    table.loc[:2, "w"] = cells
    with pytest.raises(InputError, match=f"'w' is {cause}.* 3 rows"):
        load(table, weight="w")
    with pytest.raises(InputError, match="0 in every row"):
        fairbench.group_metrics(table.y, table.y, table.g, privileged="a", weight=0 * table.y)


@pytest.mark.parametrize("name", [n for n in CLASSIFIERS if CLASSIFIERS.get(n).accepts_tables])
def test_a_model_learns_from_the_weights_or_says_that_it_cannot(name):
    plain, weighted = (
        run(survey(), name, repeats=1, **{role: "w"}) for role in ("ignore", "weight")
    )
    more = weighted.predictions().y_pred.mean() - plain.predictions().y_pred.mean()
    if CLASSIFIERS.get(name).accepts_weights:
        assert more > 0.05
    else:
        assert more == 0 and any("takes no weights" in note for note in weighted.notes)


@pytest.mark.parametrize("name", ["reweighing", "smote"])
def test_interventions_equalize_the_weighted_base_rates(name):
    table = survey()
    rows = load(table.assign(w=table.w.mask(table.g == "a", 100)), weight="w").rows
    train = HANDLERS.get(name).fit(rows, Draw(0, 0)).train
    rates = np.bincount(train.group, train.weight * train.y) / np.bincount(
        train.group, train.weight
    )
    assert rates[0] == pytest.approx(rates[1], abs=0.002)
    np.testing.assert_array_equal(train.case_weight[: len(rows)], rows.case_weight)


def test_a_budget_is_a_share_of_the_weight():
    found = run(survey(), weight="w", budget=0.3).metrics
    assert found["selection_rate"] == pytest.approx(0.3, abs=0.01)


def test_an_audit_is_weighted():
    table = survey()
    groups = audit(table, **ROLES, **QUIET, weight="w", stress=False).data["groups"]
    expected = [np.average(each.y, weights=each.w) for _, each in table.groupby("g")]
    assert [each["base_rate"] for each in groups] == pytest.approx(expected)


def test_no_id_or_weight_reaches_the_store(store, tmp_path):
    table = panel().assign(w=lambda each: 7654.321 + each.y, ref=lambda t: "ZQ" + t.ref.astype(str))
    run(table, weight="w", person="ref", track=True)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"weighted_tp" in stored and not list(tmp_path.rglob("*.parquet"))
    assert not any(text.encode() in stored for text in [*table.ref, "7654.3", "7655.3"])
