import json

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from scipy.stats import binom, binomtest
from sklearn.metrics import precision_score, roc_auc_score

from fairbench import InputError
from fairbench.audit.counting import Cases, Decisions, Partition, measure

SCORES = {"decision": "score", "selected": ">1"}


def by_name(result):
    return {each["group"]: each for each in result.groups}


def ends(group, name):
    return group[f"{name}_low"], group[f"{name}_high"]


def test_demographics_and_hires_are_enough(hires, decided):
    result = decided(hires(A=(48, 80), B=(12, 40), C=(0, 5), D=(1, 1)))
    groups = by_name(result)
    assert [(g["size"], g["selected"]) for g in groups.values()] == [
        (80, 48),
        (40, 12),
        (5, 0),
        (1, 1),
    ]
    assert [g["impact_ratio"] for g in groups.values()] == pytest.approx([1, 0.5, 0, 1 / 0.6])
    assert [g["four_fifths"] for g in groups.values()] == ["met", "below", "below", "met"]
    for group in groups.values():
        exact = binomtest(group["selected"], group["size"]).proportion_ci()
        assert ends(group, "selection_rate") == pytest.approx(exact)
    assert "tpr" not in groups["A"]
    assert json.loads(result.json())["groups"] == result.groups
    assert "accuracy and errors" in repr(result)


def test_exactly_four_fifths_is_met(hires, decided):
    assert by_name(decided(hires(A=(35, 50), B=(28, 50))))["B"]["four_fifths"] == "met"


@pytest.mark.parametrize("weighted", [False, True])
def test_every_rate_of_every_group_matches_the_libraries(table, audited, weighted):
    frame = table(1500).assign(w=1.0 + weighted * (np.arange(1500) % 7))
    result = audited(frame, **SCORES, group="sex,town", privileged=None, weight="w")
    assert result.subject["attributes"] == ["sex", "town", "sex+town"]
    frame["sex+town"] = frame.sex + "+" + frame.town
    references = {
        "selection_rate": metrics.selection_rate,
        "tpr": metrics.true_positive_rate,
        "fpr": metrics.false_positive_rate,
        "fnr": metrics.false_negative_rate,
        "precision": precision_score,
    }
    assert len(result.groups) == 8
    for group in result.groups:
        own = frame[frame[group["attribute"]] == group["group"]]
        good, selected = (own.approved == "yes").astype(int), (own.score > 1).astype(int)
        expected = {n: rate(good, selected, sample_weight=own.w) for n, rate in references.items()}
        expected["auc"] = roc_auc_score(good, own.score, sample_weight=own.w)
        assert {name: group[name] for name in expected} == pytest.approx(expected)
        assert group["tp"] == (good & selected).sum()


def test_calibration_is_against_everyone_with_the_same_score(decided):
    rng = np.random.default_rng(0)
    risk, race = rng.uniform(0.2, 0.8, 20_000), rng.choice(["A", "B"], 20_000)
    frame = pd.DataFrame({"race": race, "risk": risk})
    frame["failed"] = rng.random(20_000) < risk - 0.1 * (race == "B")
    result = decided(frame, decision="risk", selected="<0.5", target="failed", favorable=False)
    a, b = result.groups
    assert (a["calibration"], b["calibration"]) == pytest.approx((-0.05, 0.05), abs=0.015)
    own = frame[race == "B"]
    assert b["calibration_bias"] == pytest.approx(own.failed.mean() - own.risk.mean())
    assert b["auc"] == pytest.approx(roc_auc_score(own.failed, own.risk))


@pytest.mark.parametrize(("small", "large"), [(2, 30), (8, 8), (15, 60)])
def test_intervals_of_gaps_and_ratios_cover_at_small_counts(small, large):
    """Exactly, by summing over every table that could be drawn."""
    sizes = [small] * (small + 1) + [large] * (large + 1)
    hired = [*range(small + 1), *range(large + 1)]
    group = np.repeat(np.arange(len(sizes)), sizes)
    selected = np.concatenate([np.arange(n) < k for n, k in zip(sizes, hired, strict=True)])
    cases = Cases(np.zeros(len(group), np.int8), np.ones(len(group)), None)
    rates = measure(cases, [Partition(group, len(sizes))], Decisions(selected))["selection_rate"]
    own, other = (each.ravel() for each in np.mgrid[: small + 1, : large + 1])
    gap, ratio = rates.gap(own, other + small + 1), rates.ratio(own, other + small + 1)
    for p in np.linspace(0.02, 0.98, 13):
        for q in np.linspace(0.02, 0.98, 13):
            chance = binom.pmf(own, small, p) * binom.pmf(other, large, q)
            assert chance[(gap.low <= q - p) & (q - p <= gap.high)].sum() > 0.95
            assert chance[(ratio.low <= p / q) & (p / q <= ratio.high)].sum() > 0.95


@pytest.mark.parametrize(("each_label", "area"), [(3, 0.76), (10, 0.92), (200, 0.76)])
def test_intervals_of_auc_cover(each_label, area):
    good = np.tile(np.repeat([0, 1], each_label), 1000)
    score = np.random.default_rng(0).normal(size=len(good)) + {0.76: 1, 0.92: 2}[area] * good
    groups = Partition(np.arange(len(good)) // (2 * each_label), 1000)
    found = measure(Cases(good, np.ones(len(good)), None), [groups], Decisions(score > 0, score))
    _, low, high = found["auc"].of(np.arange(1000))
    covered = ((low < area) & (area < high)).mean()
    assert covered > 0.935 and (each_label < 100 or covered < 0.975)


def test_a_person_counts_once_in_every_interval(table, audited):
    frame = table(300).assign(ref=np.arange(300))
    once = audited(frame, **SCORES).groups
    for options in ({"person": "ref"}, {}):
        again = audited(pd.concat([frame] * 5), **SCORES, **options).groups
        for one, five in zip(once, again, strict=True):
            assert (five["size"], five["rows"]) == (one["size"], 5 * one["size"])
            for name in ("selection_rate", "impact_ratio", "fnr", "precision", "auc"):
                assert ends(five, name) == pytest.approx(ends(one, name), abs=1e-6)


def test_a_blank_leaves_a_row_out_of_that_measure_only(table, audited):
    frame = table(400)
    frame.loc[:39, "town"], frame.loc[40:99, "approved"], frame.loc[399, "score"] = None, None, None
    result = audited(frame, **SCORES, group="sex,town")
    women = frame[:399].query("sex == 'f'")
    assert by_name(result)["f"]["selection_rate"] == pytest.approx((women.score > 1).mean())
    good = women[women.approved == "yes"]
    assert by_name(result)["f"]["tpr"] == pytest.approx((good.score > 1).mean())
    assert sum(g["size"] for g in result.groups if g["attribute"] == "town") == 359
    assert all(text in " ".join(result.notes) for text in ("1 row has no decision", " 40 ", " 60 "))


def test_an_undefined_rate_has_a_reason(decided):
    frame = pd.DataFrame({"race": ["A", "B"], "hired": ["yes", "no"], "good": [1, 0]})
    result = decided(frame, target="good", favorable=1)
    a, b = result.groups
    assert (a["tpr"], a["fpr"], b["precision"]) == (1, None, None)
    assert "unfavorable label" in a["undefined"]["fpr"]
    assert not result.findings and result.html()


@pytest.mark.parametrize(
    "privileged", ["m+Bern", "m,Bern", "Bern,m", ["m", "Bern"], {"sex": "m", "town": "Bern"}]
)
def test_ways_to_name_the_privileged_of_two_attributes(table, audited, privileged):
    result = audited(table(200), **SCORES, group="sex,town", privileged=privileged)
    assert [g["group"] for g in result.groups if g["privileged"]] == ["m", "Bern", "m+Bern"]


def test_a_threshold_makes_groups_beside_another_attribute(table, audited):
    result = audited(table(200), **SCORES, group=["debt", "sex"], privileged="<0")
    assert [g["group"] for g in result.groups][:4] == [">=0", "<0", "f", "m"]
    assert [g["group"] for g in result.groups if g["privileged"]] == ["<0"]


@pytest.mark.parametrize(
    "labels", ["3=Black, or African American,5=White", "race:3=Black, or African American;5=White",
               {3: "Black, or African American", "5": "White"}],
)  # fmt: skip
def test_codes_can_be_given_labels(hires, decided, labels):
    frame = hires(**{"3": (20, 100), "5": (60, 100)}).astype({"race": float})
    result = decided(frame, group_labels=labels, privileged="white")
    assert [(g["group"], g["privileged"]) for g in result.groups] == [("3", False), ("5", True)]
    assert result.findings[0].harmed == "race = Black, or African American"


def test_a_small_group_is_not_hidden_in_the_average(hires, decided):
    result = decided(hires(A=(500, 1000), B=(560, 1000), C=(20, 100)), privileged="A")
    assert [(f.harmed, f.size) for f in result.findings] == [("race = C", pytest.approx(0.3))]


def test_an_intersection_leads_only_if_it_adds_to_its_parts(hires, decided):
    def first(**counts):
        frame = hires(**counts)
        frame = frame.assign(race=frame.race.str[0], sex=frame.race.str[1])
        return decided(frame, group="race,sex").findings[0].harmed

    assert first(Af=(300, 500), Am=(310, 500), Bf=(190, 500), Bm=(200, 500)) == "race = B"
    assert first(Af=(300, 500), Am=(310, 500), Bf=(100, 500), Bm=(300, 500)) == "race+sex = B+f"


def test_the_gap_that_is_left_among_people_alike(decided):
    rng = np.random.default_rng(0)
    in_b = rng.random(20_000) < 0.4
    skilled = rng.random(20_000) < 0.7 - 0.4 * in_b
    hired = rng.random(20_000) < 0.3 + 0.5 * skilled - 0.1 * in_b
    frame = pd.DataFrame({"race": np.where(in_b, "B", "A"), "hired": hired, "skilled": skilled})
    frame = frame.assign(noise=rng.random(20_000), letter=hired, twin=in_b)
    (finding,) = decided(frame, selected=True, features="skilled,noise,letter,twin").findings
    assert finding.columns == ("skilled",)
    left = float(finding.evidence.split("the gap is ")[1].split()[0])
    assert (finding.size, left / 100) == pytest.approx((0.3, 0.1), abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selected": None}, "Say which value of 'hired' is selected"),
        ({"selected": "yse"}, "Did you mean 'yes'"),
        ({"selected": ">3"}, "needs numbers"),
        ({"decision": None, "selected": None}, "Say what to audit"),
        ({"decision": "race"}, "different columns"),
        ({"group": None}, "Say which column is the group"),
        ({"privileged": "A,B"}, "nobody to compare with"),
        ({"favorable": "yes"}, "use selected"),
        ({"classifier": "nb"}, "no model is trained"),
        ({"group_labels": "White"}, "Cannot read group_labels"),
        ({"thresholds": "selection_rate"}, "needs scores"),
        ({"adjust_for": "hired"}, "Unknown attribute"),
    ],
)
def test_bad_input(hires, decided, options, message):
    with pytest.raises(InputError, match=message):
        decided(hires(A=(2, 5), B=(3, 5)), **options)
