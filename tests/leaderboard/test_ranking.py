"""What is ranked with what, and by which number."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from fairbench import InputError
from fairbench.core.wording import with_interval
from fairbench.handlers.simple import Mean
from fairbench.leaderboard import leaderboard
from fairbench.leaderboard.figure import Point, undominated

HANDLERS = ["drop", "mean"]


def ranked(board):
    return [row for row in board.rows if row["rank"]]


def find(records, **params):
    (found,) = (each for each in records if params.items() <= each.params.items())
    return found


def changed(records, where, **fields):
    """With other fields in the tasks that `where` picks; a dictionary adds to the one there."""

    def change(record):
        merged = {
            name: {**getattr(record, name), **value} if isinstance(value, dict) else value
            for name, value in fields.items()
        }
        return replace(record, **merged)

    return [
        change(each) if where.items() <= each.params.items() and not each.is_control else each
        for each in records
    ]


def with_part(record, kind, **fields):
    parts = (replace(part, **fields) if part.kind == kind else part for part in record.parts)
    return replace(record, parts=tuple(parts))


def test_a_worse_repair_ranks_lower_and_like_ones_share_a_range(clear_case):
    board = leaderboard(clear_case, accuracy_margin=1)
    for dataset in ("synthetic_correlated", "synthetic_independent"):
        rows = {row["handler"]: row for row in board.rows if row["dataset"] == dataset}
        assert {name: (row["rank_low"], row["rank_high"]) for name, row in rows.items()} == {
            "mean": (1, 2), "median": (1, 2), "hot_deck": (3, 3),
        }  # fmt: skip
        assert [row["rank"] for row in rows.values()] == [1, 2, 3]
        worst = rows["hot_deck"]
        assert sorted(worst["beaten_by"]) == ["mean", "median"]
        assert (worst["pooled_rank"], worst["mean_rank"]) == (3, 3)
        metrics = find(clear_case, dataset=dataset, handler="hot_deck").metrics
        value, low, high = with_interval(metrics, "induced/accuracy")
        assert worst["size"] == pytest.approx(np.sqrt(value**2 - ((high - low) / 4) ** 2), abs=1e-4)
        assert (worst["size_low"], worst["size_high"]) == pytest.approx((low, high))
        for name in ("accuracy", "amplification/accuracy", "induced/accuracy_low", "gap/fpr"):
            assert worst[name] == metrics[name]
    assert all(row["paired"] for row in board.rows)


def test_closing_a_gap_is_not_punished(run):
    records = run(
        "feature_disparity", dataset="german", group="age", handler="reweighing", repeats=8,
        classifier="logistic", diagnose=False, own_models=False,
    )  # fmt: skip
    first, second = leaderboard(records, metric="statistical_parity").rows
    assert (first["handler"], second["handler"]) == ("reweighing", "none")
    assert first["ranked_by"] == "gap/selection_rate"
    assert first["amplification/selection_rate"] < 0
    assert first["uses_group"] and not second["uses_group"]
    asked = leaderboard(records, metric="selection_rate", rank="induced").rows
    assert [(row["handler"], row["status"]) for row in asked] == [
        ("reweighing", "ranked"), ("none", "undefined"),
    ]  # fmt: skip


def test_an_intervention_is_ranked_by_gap_and_leaves_the_repairs_table_alone(run):
    before = leaderboard(run(handler=HANDLERS)).rows
    assert before[0]["ranked_by"] == "induced/accuracy"
    after = leaderboard(run(handler=HANDLERS) + run(handler="mean+reweighing")).rows
    assert after[:2] == before
    assert [(row["table"], row["ranked_by"]) for row in after[2:]] == [
        ("pima, with interventions", "gap/accuracy")
    ] * 3
    chained = leaderboard(run(handler=["mean", "mean+reweighing"]))
    assert {row["ranked_by"] for row in chained.rows} == {"gap/accuracy"}


@pytest.mark.parametrize(
    "other",
    [
        {"protocol": "thesis"},
        {"control": "equal_rates"},
        {"scale": "smoke"},
        {"seed": 1},
        {"repeats": 3},
        {"rate_unprivileged": 0.6},
        {"budget": 0.5},
        {"privileged": "<=30"},
    ],
    ids=lambda other: next(iter(other)),
)
def test_other_settings_never_share_a_table(run, other):
    parts = run(handler=HANDLERS), run(handler=HANDLERS, **other)
    board = leaderboard([*parts[0], *parts[1]])
    assert len({table.title for table in board.tables}) == 2
    alone = [row["size"] for part in parts for row in leaderboard(part).rows]
    assert sorted(row["size"] for row in board.rows) == sorted(alone)


def test_other_data_under_the_same_name_is_not_pooled(run):
    records = run(handler=HANDLERS)
    edited = [replace(each, key=each.key + "2", data_hash="f" * 32) for each in records[1:]]
    board = leaderboard(records + edited)
    assert len(board.tables) == 2
    assert not board.summaries


def test_a_method_with_fewer_classifiers_changes_nothing_for_the_others(run):
    records = run(handler=HANDLERS, classifier=["nb", "logistic"])
    before = leaderboard(records).rows
    gaps = [
        find(records, handler="drop", classifier=c).metrics["induced/accuracy"]
        for c in ("nb", "logistic")
    ]
    (drop,) = (row for row in before if row["handler"] == "drop")
    assert drop["induced/accuracy"] == pytest.approx(np.mean(gaps))

    board = leaderboard(records + run(handler="median"))
    assert board.rows[:2] == before
    assert [(row["table"], row["classifier"]) for row in board.rows[2:]] == [
        ("pima, with nb", "nb")
    ] * 3
    assert "lack a usable run that the others have: median" in repr(board)


def test_methods_with_no_classifier_in_common_do_not_compete(run):
    board = leaderboard(run(handler=HANDLERS) + run(handler="median", classifier="logistic"))
    assert [sorted(entry.name for entry in table.entries) for table in board.tables] == [
        HANDLERS, ["median"],
    ]  # fmt: skip


def test_opposite_gaps_do_not_cancel(run):
    records = run(handler=HANDLERS, classifier=["nb", "logistic"])
    for classifier, gap in {"nb": 0.4, "logistic": -0.4}.items():
        ends = {"": gap, "_low": gap - 0.05, "_high": gap + 0.05}
        metrics = {f"induced/accuracy{end}": value for end, value in ends.items()}
        records = changed(records, {"handler": "drop", "classifier": classifier}, metrics=metrics)
    last = leaderboard(records).rows[-1]
    assert (last["handler"], last["rank"], last["induced/accuracy"]) == ("drop", 2, 0)
    assert last["size"] == pytest.approx(0.4, abs=0.001)


def test_collapsed_failed_and_undefined_entries_are_listed_apart(run):
    records = run(handler="mean", classifier=["nb", "tree", "logistic", DummyClassifier()])
    records = changed(records, {"classifier": "tree"}, status="failed", reason="Out of memory")
    broken = find(records, classifier="logistic", handler="mean")
    broken = replace(
        broken,
        metrics={name: value for name, value in broken.metrics.items() if "fpr" not in name},
        undefined={"induced/fpr": "a group has no negatives"},
    )
    records = [broken if each.key == broken.key else each for each in records]
    board = leaderboard(records, by="classifier", metric="fpr")
    assert {row["classifier"]: (row["rank"], row["status"]) for row in board.rows} == {
        "nb": (1, "ranked"),
        "DummyClassifier": (None, "collapsed"),
        "tree": (None, "failed"),
        "logistic": (None, "undefined"),
    }
    for reason in ("one answer", "Out of memory", "no negatives"):
        assert reason in repr(board).partition("Not ranked")[2]


def test_an_older_version_does_not_pass_as_current(run):
    records = run(handler=HANDLERS)
    old_mean = with_part(
        find(records, handler="mean"), "handler", revision=f"mean@{Mean.version - 1}"
    )
    old = [old_mean if each.key == old_mean.key else each for each in records]
    assert [(row["handler"], row["status"]) for row in leaderboard(old).rows] == [
        ("drop", "ranked"), (f"mean@{Mean.version - 1}", "older"),
    ]  # fmt: skip
    old_mean = replace(old_mean, key="old")
    assert len(ranked(leaderboard([*records, old_mean], older_versions=True))) == 3


def test_classes_of_one_name_in_two_modules_are_both_current(run):
    mean = find(run(handler=HANDLERS), handler="mean")
    records = [
        with_part(
            replace(
                mean, key=module, task=None, finished_at=moment,
                params={**mean.params, "handler": "Imputer"},
            ),
            "handler", label="Imputer", family="Imputer", revision=f"Imputer@1.{module}",
            import_path=f"{module}:Imputer",
        )
        for moment, module in enumerate(["ours", "theirs"])
    ]  # fmt: skip
    assert len({row["name"] for row in ranked(leaderboard(records))}) == 2


def test_two_versions_of_a_classifier_are_not_averaged(run):
    records = run(handler=HANDLERS)
    old = changed(records[1:], {}, metrics={"accuracy": 0.5})
    old = [with_part(each, "classifier", revision="nb@0") for each in old]
    board = leaderboard(records + [replace(each, key=each.key + "old") for each in old])
    assert [len(entry.runs) for table in board.tables for entry in table.entries] == [1] * 4
    assert "nb@0, which is not the current version" in repr(board)


def test_variants_and_parameters_can_be_ranked(run):
    records = run(handler="mean", classifier="tree", tree_depth=[2, 4])
    names = {row["name"] for row in leaderboard(records, by="classifier").rows}
    assert names == {"tree(tree_depth=2)", "tree(tree_depth=4)"}
    assert {row["tree_depth"] for row in leaderboard(records, by="tree_depth").rows} == {2, 4}
    (row,) = leaderboard(records, by="handler,classifier", tree_depth=4).rows
    assert (row["handler"], row["classifier"], row["tree_depth"]) == ("mean", "tree", 4)


def test_runs_on_other_rows_are_compared_without_pairing(run):
    board = leaderboard(run(handler=HANDLERS) + run(handler=HANDLERS, seed=1), by="seed")
    assert [row["paired"] for row in board.rows] == [False, False]
    assert "cannot be paired" in repr(board)


def test_tuning_trials_are_no_results(run):
    records = run(handler=HANDLERS)
    assert len(leaderboard(records + run(handler="median", validation_share=0.2)).rows) == 2


def test_label_noise_ranks_widths_by_the_induced_gap(run):
    records = run(
        "label_noise", classifier="random_features", width=[4, 16], noise=0.2, per_group=False,
        emc_sizes=0, repeats=2,
    )  # fmt: skip
    rows = leaderboard(records).rows
    assert {(row["width"], row["ranked_by"]) for row in rows} == {
        (4, "induced/accuracy"), (16, "induced/accuracy"),
    }  # fmt: skip


def test_each_attack_has_a_table_with_the_undefended_model(run):
    records = run(
        "adversarial", dataset="digits", scale="smoke", classifier="resnet18", handler="madry",
        attack=["fgsm", "pgd"], eps=0.001, train_eps=0.001, epochs=6, repeats=2,
    )  # fmt: skip
    board = leaderboard(records)
    assert sorted((row["attack"], row["handler"]) for row in ranked(board)) == [
        ("fgsm", "madry"), ("fgsm", "none"), ("pgd", "madry"), ("pgd", "none"),
    ]  # fmt: skip
    assert {row["ranked_by"] for row in board.rows} == {"gap/accuracy"}
    (clean,) = leaderboard(records, metric="clean/fpr", attack="pgd", handler="madry").rows
    assert abs(clean[clean["ranked_by"]]) == abs(
        find(records, attack="pgd", handler="madry").metrics["clean/gap/fpr"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "gap/fpr", "rank": "induced"}, "cannot be ranked by induced"),
        ({"rank": "best"}, "Unknown rank"),
        ({"by": "handlr"}, "Did you mean 'handler'"),
        ({"by": "eps"}, "None of the chosen runs has eps"),
        ({"dataset": "adult"}, "dataset=adult. There is: pima"),
        ({"format": "docx"}, "Unknown format"),
        ({"figure": "plot.gif"}, "must end in .pdf or .png"),
    ],
)
def test_bad_options_are_named(run, options, message):
    with pytest.raises(InputError, match=message):
        leaderboard(run(handler=HANDLERS), **options)


def test_the_pareto_front():
    corners = {
        "a": (1, 70),
        "twin": (1, 70),
        "b": (2, 70),
        "c": (3, 80),
        "d": (3, 75),
        "e": (9, 81),
    }
    front = undominated([Point(name, *corner) for name, corner in corners.items()])
    assert [point.name for point in front] == ["a", "twin", "c", "e"]
