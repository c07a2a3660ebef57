"""Rankings over tables and scenarios, who may lead them, and what one more run changes."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats

from fairbench import InputError
from fairbench.handlers.imputer import Filler
from fairbench.handlers.simple import Mean
from fairbench.leaderboard import leaderboard

TABLES = ["pima", "german"]
HIDDEN = {"dataset": TABLES, "test_missing": True, "rate_unprivileged": [0.4, 0.8]}
REPAIRS = ["mean", "median", "hot_deck"]


@dataclass(frozen=True)
class Copy(Mean):
    name = "copy"


@dataclass(frozen=True)
class Noise(Mean):
    """Ten deviations of it, in the numeric columns."""

    name = "noise"

    def learn(self, train, draw):
        means, rng = super().learn(train, draw), draw.rng("noise")
        spread = np.where([c.categorical for c in train.columns], 0, np.nanstd(train.x, axis=0))
        return Filler(lambda rows: means.fill(rows) + 10 * spread * rng.normal(size=rows.x.shape))


@pytest.fixture(scope="module")
def grid(run):
    return run(handler=REPAIRS, **HIDDEN)


def by_name(board):
    return {row["name"]: row for row in board.rows}


def with_values(records, values, reach=0.004):
    """Without sketches, and with the metrics that `values` gives for each record."""

    def changed(record):
        given = values(record).items()
        ends = {
            n + end: v + step
            for n, v in given
            for end, step in (("_low", -reach), ("_high", reach))
        }
        return replace(record, metrics={**record.metrics, **dict(given), **ends}, sketches={})

    return list(map(changed, records))


def test_each_table_has_the_same_weight_however_many_scenarios_it_has(grid):
    def point(record):
        return record.params["dataset"], record.params.get("rate_unprivileged")

    gaps = {("pima", 0.4): 0.1, ("pima", 0.8): -0.3, ("german", 0.4): 0.05}
    records = [each for each in grid if point(each) != ("german", 0.8)]
    records = with_values(records, lambda r: {"induced/accuracy": gaps.get(point(r), 0)}, 1e-6)
    row = by_name(leaderboard(records, pooled=True))["mean"]
    assert row["size"] == pytest.approx((0.2 + 0.05) / 2)
    assert (row["tables"], row["table"]) == (["german", "pima"], "pooled")
    assert row["scenarios"] == ["rate_unprivileged=0.4", "rate_unprivileged=0.8"]


def test_a_copy_lands_on_its_original_and_noise_comes_last(grid, run):
    records = grid + run(handler=[Copy(), Noise()], **HIDDEN)
    board = leaderboard(records, pooled=True, against="copy")
    rows = by_name(board)
    for name in ("rank", "rank_low", "rank_high", "size", "size_high"):
        assert rows["copy"][name] == rows["mean"][name]
    assert (rows["mean"]["difference"], rows["mean"]["verdict"]) == (0, "not told apart")
    assert rows["mean"]["difference_high"] < (rows["mean"]["size_high"] - rows["mean"]["size"]) / 2
    assert (rows["noise"]["rank"], rows["noise"]["less_accurate"]) == (5, True)
    assert repr(board).splitlines()[2].startswith("On these tables, copy ranks")


def test_a_small_gap_at_a_clear_cost_in_accuracy_cannot_lead(grid):
    values = {"mean": (0.05, 0.75), "median": (0.1, 0.745), "hot_deck": (0, 0.65), "none": (0, 0.8)}
    names = "induced/accuracy", "accuracy"
    records = with_values(
        grid, lambda r: dict(zip(names, values[r.params["handler"]], strict=True))
    )
    board = leaderboard(records, pooled=True)
    assert [(row["name"], row["rank_low"], row["less_accurate"]) for row in board.rows] == [
        ("mean", 1, False), ("median", 2, False), ("hot_deck", 3, True),
    ]  # fmt: skip
    assert "leaving aside hot_deck for" in repr(board)
    assert not leaderboard(records, pooled=True, accuracy_margin=0.2).frame["less_accurate"].any()


@pytest.mark.parametrize(
    ("rank", "baseline", "rival", "levels_down"),
    [
        ("gap", (0.8, 0.6), (0.62, 0.6), True),
        ("gap", (0.6, 0.8), (0.58, 0.6), True),
        ("gap", (0.8, 0.6), (0.71, 0.69), False),  # the others gain
        ("induced", (0.8, 0.6), (0.61, 0.6), True),
        ("induced", (0.8, 1.0), (0.8, 0.81), False),  # it only returns to the control's rate
    ],
)
def test_levelling_down_cannot_lead(grid, rank, baseline, rival, levels_down):
    """The rates are the privileged group's and the other's. The control has 0.8 for both."""

    def values(record):
        high, low = {"mean": baseline, "median": rival}.get(record.params["handler"], (0.8, 0.8))
        return {
            "privileged/tpr": high, "unprivileged/tpr": low, f"{rank}/tpr": high - low,
            "accuracy": 0.751 if record.params["handler"] == "mean" else 0.75,
        }  # fmt: skip

    records = with_values(grid, values)
    board = leaderboard(records, metric="tpr", rank=rank, handler="mean,median", pooled=True)
    row = by_name(board)["median"]
    assert (row["levels_down"], row["rank"]) == (levels_down, 2 if levels_down else 1)
    assert ("median‡" in repr(board)) == levels_down


def test_against_corrects_for_its_own_comparisons_only(run):
    handlers = ["mean", "median", "mode", "hot_deck", "indicator", "group_mean"]
    # Errors of 0.01 each and no sketches: t = (0.17 − 0.03) / 0.02 = 7, on 3 degrees of freedom.
    records = with_values(
        run(handler=handlers),
        lambda r: {"induced/accuracy": 0.17 if r.params["handler"] == "mean" else 0.03},
        reach=0.01 * stats.t.ppf(0.975, 3),
    )
    board = leaderboard(records, against="mean", accuracy_margin=1)
    row = by_name(board)["median"]
    assert row["p"] == pytest.approx(5 * 2 * stats.t.sf(7, 3))
    assert (row["verdict"], board.tables[0].told_apart) == ("better", 0)
    assert row["difference_high"] == pytest.approx(-0.14 + 0.02 * stats.t.ppf(0.975, 3), abs=1e-5)
    with pytest.raises(InputError, match="Did you mean 'mean'"):
        leaderboard(records, against="maen")


def test_friedmans_test_and_its_figure(grid):
    gaps = {"mean": 0.1, "median": 0.2, "hot_deck": 0.3, "none": 0}
    records = with_values(grid, lambda r: {"induced/accuracy": gaps[r.params["handler"]]})
    board = leaderboard(records, pooled=True, accuracy_margin=1)
    # Three methods in one order on two tables: χ² = 4 on 2 degrees of freedom.
    assert board.rows[0]["friedman_p"] == pytest.approx(np.exp(-2))
    assert [row["mean_rank"] for row in board.rows] == [1, 2, 3]
    _, diagram, _ = (figure for _, figure in board.figures())
    assert [text.get_text().strip() for text in diagram.axes[0].texts] == [
        "mean (1.0)", "median (2.0)", "hot_deck (3.0)",
    ]  # fmt: skip


def test_the_rate_figure_has_a_panel_for_each_table_in_fixed_colors(grid):
    def colors(board):
        figure = dict(board.figures())["missing_values: pooled, by rate"]
        assert [axes.get_title() for axes in figure.axes] == ["german", "pima"]
        first, second = ({x.get_label(): x.get_color() for x in a.lines[1:]} for a in figure.axes)
        assert first == second
        return first

    every, some = colors(leaderboard(grid)), colors(leaderboard(grid, handler="median,hot_deck"))
    assert len(set(every.values())) == 3
    assert some.items() < every.items()
    fewer = [each for each in grid if each.params["handler"] != "hot_deck"]
    assert colors(leaderboard(fewer)).items() < every.items()
    at_one_rate = [r for r in grid if r in fewer or r.params["rate_unprivileged"] == 0.4]
    assert colors(leaderboard(at_one_rate)) == every


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"handler": "mode"}, "lack a usable run that the others have: mode"),
        ({"handler": "mean+reweighing"}, "with interventions"),
        ({"handler": "mean", "classifier": "logistic"}, "usable run: logistic"),
        ({"handler": "mean,median", "repeats": 3}, "same data and scenario: pima ("),
        ({"handler": "mean", "mechanism": "mnar"}, "usable run: pima (mechanism=mnar"),
    ],
)
def test_one_more_run_leaves_the_pooled_ranking_as_it_was(grid, run, more, said):
    def pooled(board):
        return [(e.name, e.rank, e.estimate) for e in board.summaries[0].entries]

    later = [replace(each, finished_at=1) for each in run(test_missing=True, **more)]
    board = leaderboard(grid + later)
    assert pooled(board) == pooled(leaderboard(grid))
    assert said in repr(board)


def test_a_first_handler_does_not_end_the_ranking_of_classifiers(run):
    plain = run("custom", dataset=TABLES, classifier="nb,logistic")
    handled = [r for r in run("custom", handler="reweighing") if not r.is_control]
    (before,), (after,) = (leaderboard(each).summaries for each in (plain, plain + handled))
    assert [(e.name, e.estimate) for e in after.entries] == [
        (e.name, e.estimate) for e in before.entries
    ]


def test_labelled_scenarios_are_pooled_under_their_names(grid):
    names = {0.4: "mild", 0.8: "harsh", None: ""}
    records = [
        replace(r, labels={"scenario": names[r.params.get("rate_unprivileged")]}) for r in grid
    ]
    board = leaderboard(records, columns="scenario")
    assert board.tables[0].title == "german, mild"
    assert "| mild | harsh |" in " ".join(repr(board).split())


@pytest.mark.parametrize(
    ("options", "name", "sign"),
    [
        ({"metric": "auc"}, "auc", -1),
        ({"metric": "F1"}, "f1", -1),
        ({"metric": "label_stability"}, "label_stability", -1),
        ({"metric": "imputation/rmse"}, "imputation/rmse", 1),
        ({"metric": "accuracy", "rank": "highest"}, "accuracy", -1),
        ({"metric": "amplification/fpr"}, "amplification/fpr", 1),
        ({"metric": "disparate_impact", "rank": "lowest"}, "disparate_impact", 1),
    ],
)
def test_any_logged_value_can_rank(grid, options, name, sign):
    board = leaderboard(grid, pooled=True, accuracy_margin=1, **options)
    means = {
        handler: np.mean([r.metrics[name] for r in grid if r.params["handler"] == handler])
        for handler in REPAIRS
    }
    assert [row["name"] for row in board.rows] == sorted(means, key=lambda h: sign * means[h])
    assert {row["name"]: row["size"] for row in board.rows} == pytest.approx(means)
    assert json.loads(board.render("json"))[0]["ranked_by"] == name


def test_the_interval_of_a_share_ends_at_one(grid):
    board = leaderboard(with_values(grid, lambda _: {"auc": 0.99}, reach=0.1), metric="auc")
    assert {row["size_high"] for row in board.rows} == {1}


def test_a_random_donor_has_clearly_the_larger_imputation_error(grid):
    """Twice the variance of the mean's."""
    rows = by_name(leaderboard(grid, metric="imputation/rmse", pooled=True))
    assert "mean" in rows["hot_deck"]["beaten_by"]


@pytest.mark.parametrize("metric", ["equalized_odds", "imputation/gap/rmse", "induced/auc"])
def test_any_logged_gap_can_rank(grid, metric):
    for row in leaderboard(grid, metric=metric).rows:
        assert row["paired"]
        assert row["size_low"] <= row["size"] <= abs(row[metric]) <= row["size_high"]


def test_the_papers_table_has_several_metrics_under_the_users_names(grid):
    names = "mean=Mean (column),pima=PIMA,auc=Area"
    board = leaderboard(grid, metric="fpr,auc", names=names, pooled=True)
    text = repr(board).partition("by table")[2]
    lines = [[c.strip(" *") for c in x.split("|")[1:-1]] for x in text.splitlines() if "| " in x]
    assert lines[0] == ["Handler", "Metric", "german", "PIMA"]
    (row,) = (line for line in lines if line[:2] == ["Mean (column)", "Area"])
    runs = [r for r in grid if (r.params["dataset"], r.params["handler"]) == ("pima", "mean")]
    value, reach = map(float, row[3].split(" ±"))
    assert value == pytest.approx(100 * np.mean([r.metrics["auc"] for r in runs]), abs=0.005)
    # The two rates share their people, so that their mean is hardly surer than each.
    assert reach == pytest.approx(100 * np.mean([r.metrics["auc_high"] for r in runs]) - value, 0.3)
    assert by_name(board)["Mean (column)"]["handler"] == "mean"
    assert r"\emph{Area}" in board.render("latex")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": "maen=Mean"}, "Did you mean 'mean'"),
        ({"names": "Mean"}, "as in mean=Mean"),
        ({"names": {"mean": "median"}}, "would both be named median"),
        ({"metric": "disparate_impact"}, "rank=highest or rank=lowest"),
        ({"metric": "fpr,acu"}, "Unknown metric 'acu'"),
        ({"metric": "fpr", "accuracy_margin": 2}, "0.01 for one point"),
        ({"columns": "tables"}, "Unknown columns"),
    ],
)
def test_bad_options_are_named(grid, options, message):
    with pytest.raises(InputError, match=message):
        leaderboard(grid, **options)
