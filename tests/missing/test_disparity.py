from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from commands import untracked
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import fairbench
from fairbench.core.data import Column, Rows, Schema, Split
from fairbench.core.draws import Draw
from fairbench.disparities.missing import Missing

DRAW = Draw(5, 0)
SETTINGS = list(product(("mcar", "mar", "mnar"), ("one_feature", "top_feature", "any_feature")))
COLUMNS = (Column("noise"), Column("best"), Column("second"), Column("kind", ("a", "b", "c")))
NOISE, BEST, SECOND, KIND = range(4)


def people(count, seed, groups=2):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=count)
    numbers = rng.normal(size=(count, 3)) + np.outer(y, [0, 2, 1])
    x = np.column_stack([numbers, rng.choice(3, count, p=[0.3, 0.1, 0.6])])
    schema = Schema(COLUMNS, ("no", "yes"), (1,), tuple("uvwx"[:groups]), (1,))
    return Rows(x, y, rng.integers(groups, size=count), np.arange(count), schema)


def split_of(count=2000, groups=2):
    return Split(people(count, 1, groups), people(count // 2, 2, groups))


def mask(split, part="train", **settings):
    return np.isnan(getattr(Missing(**settings).apply(split, DRAW), part).x)


@pytest.mark.parametrize(("mechanism", "strategy"), SETTINGS)
def test_each_group_loses_its_share_and_the_logged_rates_are_true(mechanism, strategy):
    split = split_of(groups=3)
    before = split.train.x.copy()
    done = Missing(0.15, 0.55, strategy, mechanism, test_missing=True).apply(split, DRAW)
    for rows, whole, prefix in ((done.train, split.train, ""), (done.test, split.test, "test/")):
        hidden = np.isnan(rows.x)
        assert np.array_equal(rows.x[~hidden], whole.x[~hidden])
        for group, rate in enumerate((0.55, 0.15, 0.55)):
            hit = hidden[rows.group == group].any(axis=1)
            assert abs(hit.sum() - rate * len(hit)) <= 0.5 + 1e-9
        for side, members in (("privileged", rows.group == 1), ("unprivileged", rows.group != 1)):
            logged = [done.metrics[f"missing/{prefix}{side}/{what}"] for what in ("rows", "cells")]
            assert logged == pytest.approx([hidden[members].any(1).mean(), hidden[members].mean()])
    assert np.array_equal(split.train.x, before)


def test_what_a_hit_row_loses():
    split, everyone = split_of(8000), {"rate_privileged": 1, "rate_unprivileged": 1}
    one = mask(split, strategy="one_feature", **everyone)
    assert (one.sum(axis=1) == 1).all()
    assert one.mean(axis=0) == pytest.approx([0.25] * 4, abs=0.02)
    assert mask(split, strategy="top_feature", **everyone).mean(axis=0).tolist() == [0, 1, 0, 0]
    # Binomial(4, 1/2), with the rows that would lose nothing losing one.
    lost = np.bincount(mask(split, **everyone).sum(axis=1)) / 8000
    assert lost == pytest.approx(np.array([0, 5, 6, 4, 1]) / 16, abs=0.02)


@pytest.mark.parametrize(("mechanism", "strategy"), SETTINGS)
def test_rates_and_the_equal_rates_control_share_their_draws(mechanism, strategy):
    split, how = split_of(), {"mechanism": mechanism, "strategy": strategy}
    low, high = mask(split, **how), mask(split, rate_unprivileged=0.7, **how)
    assert np.array_equal(low[low.any(axis=1)], high[low.any(axis=1)])

    even = mask(split, equal_rates=True, **how)
    assert even.sum() == low.sum()
    assert even.any(axis=1).sum() == low.any(axis=1).sum()
    shares = [even[split.train.group == group].any(axis=1).mean() for group in (0, 1)]
    assert shares[0] == pytest.approx(shares[1], abs=0.002)
    both = even.any(axis=1) & low.any(axis=1)
    assert np.array_equal(even[both], low[both])
    privileged = split.train.privileged
    assert np.array_equal(both, np.where(privileged, low.any(axis=1), even.any(axis=1)))


def slopes(split, hit):
    """Of the log odds of a hit in the standardized ranks of the three numbers."""
    ranks = split.train.x[:, :3].argsort(axis=0).argsort(axis=0)
    return LogisticRegression().fit((ranks - ranks.mean(0)) / ranks.std(0), hit).coef_[0]


@pytest.mark.parametrize(
    ("mechanism", "expected"), [("mcar", [0, 0, 0]), ("mar", [0, 0, 2]), ("mnar", [0, 2, 0])]
)
def test_only_the_mechanisms_own_cause_moves_the_odds(mechanism, expected):
    split = split_of(20_000)
    hidden = mask(split, mechanism=mechanism, strategy="top_feature", rate_privileged=0.4)
    assert slopes(split, hidden[:, BEST]) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("strategy", ["one_feature", "any_feature"])
def test_mar_spares_its_driver_and_mnar_hides_high_values_and_rare_categories(strategy):
    split = split_of(20_000)
    x = split.train.x
    mar = mask(split, mechanism="mar", strategy=strategy)
    assert mar.any(axis=0).tolist() == [True, True, False, True]
    assert roc_auc_score(mar[:, NOISE], x[:, NOISE]) == pytest.approx(0.5, abs=0.03)
    assert not mask(split, mechanism="mar", strategy=strategy, mar_driver="kind")[:, KIND].any()
    mnar = mask(split, mechanism="mnar", strategy=strategy)
    assert roc_auc_score(mnar[:, NOISE], x[:, NOISE]) > 0.65
    middling, rare, common = (mnar[x[:, KIND] == code, KIND].mean() for code in range(3))
    assert rare > middling > common


@pytest.mark.parametrize(("mechanism", "strategy"), SETTINGS)
def test_test_rows_never_shape_the_training_mask(mechanism, strategy):
    split, how = split_of(400), {"mechanism": mechanism, "strategy": strategy}
    other = people(5000, 9)
    other = replace(other, x=np.column_stack([other.y, other.x[:, 1:]]))
    changed = mask(Split(split.train, other), test_missing=True, **how)
    assert np.array_equal(changed, mask(split, **how))
    assert not mask(split, "test", **how).any()


def test_a_column_of_names_is_not_the_top_feature():
    train = people(400, 1)
    names = Column("name", tuple(map(str, range(300))))
    x = np.column_stack([train.x, np.arange(400) % 300])
    train = replace(train, x=x, schema=replace(train.schema, columns=(*COLUMNS, names)))
    assert mask(Split(train, train), strategy="top_feature").any(axis=0).argmax() == BEST


def test_named_features_alone_are_hidden():
    hidden = mask(split_of(), missing_features="Noise + kind", mechanism="mar")
    assert hidden.any(axis=0).tolist() == [True, False, False, True]


def run(**options):
    options = {"dataset": "synthetic_correlated", "handler": "mean", "classifier": "nb", **options}
    return untracked("missing_values", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing_features": "x3"}, "Unknown feature 'x3'"),
        ({"mechanism": "mar", "mar_driver": "xx1"}, "Did you mean 'x1'"),
        ({"rate_unprivileged": 1.2}, "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_before_any_work(options, message):
    with pytest.raises(fairbench.InputError, match=message):
        run(**options)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"handler": "none"}, "add a handler"),
        ({"mechanism": "mar", "mar_driver": "x1", "missing_features": "x1"}, "stay observed"),
        ({"dataset": "pima", "reference": "native"}, "complete rows"),
    ],
)
def test_what_cannot_work_is_skipped_with_its_reason(options, reason):
    (record,) = run(**options).records
    assert record.status == "skipped"
    assert reason in record.reason


def test_test_rows_can_have_their_own_mechanism_and_rates():
    split = split_of(4000)
    shift = {"test_mechanism": "mnar", "test_rate_unprivileged": 0.7, "strategy": "top_feature"}
    assert np.array_equal(mask(split, **shift), mask(split, strategy="top_feature"))
    alone = {"mechanism": "mnar", "rate_unprivileged": 0.7, "strategy": "top_feature"}
    assert np.array_equal(
        mask(split, "test", **shift), mask(split, "test", test_missing=True, **alone)
    )


def test_a_mixture_lies_halfway_between_its_mechanisms():
    split = split_of(40_000)

    def lift(mechanism):
        hit = mask(split, strategy="top_feature", mechanism=mechanism)[:, BEST]
        assert hit[split.train.privileged].mean() == pytest.approx(0.1, abs=1e-4)
        return split.train.x[hit, BEST].mean() - split.train.x[:, BEST].mean()

    assert lift("mnar") > 1
    assert lift("mcar+mnar") == pytest.approx(lift("mnar") / 2, abs=0.05)
    assert not mask(split, mechanism="mcar+mar+mnar")[:, SECOND].any()


def test_each_rule_hides_its_own_column_in_its_own_way():
    split = split_of(8000)
    x, privileged = split.train.x, split.train.privileged
    hidden = mask(split, missing_rules="Noise: MAR 0.2 0.6 by second; best:.5 if kind = a|b; kind")
    assert not hidden[:, SECOND].any()
    assert hidden[privileged][:, [NOISE, KIND]].mean(axis=0) == pytest.approx([0.2, 0.1], abs=1e-3)
    assert hidden[~privileged][:, [NOISE, KIND]].mean(axis=0) == pytest.approx([0.6, 0.4], abs=1e-3)
    assert roc_auc_score(hidden[privileged, NOISE], x[privileged, SECOND]) > 0.8
    assert hidden[x[:, KIND] < 2, BEST].mean() == pytest.approx(0.5, abs=1e-3)
    assert not hidden[x[:, KIND] == 2, BEST].any()
    assert np.array_equal(
        mask(split, missing_rules="best: 1 if best >= 1.5")[:, BEST], x[:, BEST] >= 1.5
    )


def test_an_open_driver_is_the_best_predictor_that_no_rule_hides():
    done = Missing(missing_rules="noise: mar; best: mcar").apply(split_of(), DRAW)
    assert done.notes == ("mar was driven by 'second', which stayed observed.",)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("age: often", "Cannot read the rule"),
        ("month: 40", "between 0 and 1"),
        ("months: 0.4", "Unknown feature .months"),
        ("month: mnar by savings", "only mar"),
        ("month: mar by savings; savings", "no rule hides"),
        ("month: if sex > 1", "needs = or !="),
        ("month: if sex = femal", "female"),
        ("month: if credit_amount > high", "no number"),
    ],
)
def test_a_bad_rule_is_refused_before_anything_runs(rules, cause):
    with pytest.raises(fairbench.InputError, match=cause):
        untracked("missing_values", dataset="german", missing_rules=rules)


def test_kept_blanks_reach_the_handler_as_they_do_with_no_disparity():
    options = {"dataset": "pima", "handler": "hot_deck", "classifier": "nb", "repeats": 2}
    *_, alone = untracked("missing_values", disparity="none", **options).records
    nothing = {"rate_privileged": 0, "rate_unprivileged": 0}
    *_, kept = untracked("missing_values", own_missing="keep", **nothing, **options).records
    assert kept.predictions().equals(alone.predictions())
    assert kept.metrics["induced/fpr"] == alone.metrics["induced/fpr"]
