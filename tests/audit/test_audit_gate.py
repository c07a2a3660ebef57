import numpy as np
import pytest
from commands import invoke
from sklearn.dummy import DummyClassifier

from fairbench import InputError

HIRES = ["--group=race", "--decision=hired", "--selected=yes", "--track=false"]
FOUR_FIFTHS = "--require=impact_ratio>=0.8"
LARGE = {"A": (1200, 2000), "B": (1150, 2000)}


@pytest.fixture
def gate(hires, tmp_path):
    def run(counts, *options):
        hires(**counts).to_csv(tmp_path / "hires.csv", index=False)
        return invoke("audit", tmp_path / "hires.csv", *HIRES, *options, code=None)

    return run


@pytest.mark.parametrize(
    ("counts", "options", "code"),
    [
        (LARGE, [], 0),
        (LARGE | {"C": (60, 200)}, [], 1),
        (LARGE | {"C": (95, 200)}, [], 3),  # 0.79, within chance of 0.8
        (LARGE | {"C": (1, 1)}, [], 3),
        (LARGE | {"C": (1, 1)}, ["--min-size=10"], 0),
        (LARGE | {"C": (95, 200)}, ["--min-size=10"], 3),
        (LARGE | {"C": (0, 25)}, ["--min-size=30"], 1),  # small, but sure
        (LARGE | {"C": (400, 400)}, [], 1),  # all others are below four fifths of it
        (LARGE | {"C": (400, 400)}, ["--privileged=A"], 0),
        ({"A": (3, 5), "B": (3, 5)}, ["--min-size=10"], 3),
        ({"A": (3, 5), "B": (600, 1000)}, ["--privileged=A", "--min-size=10"], 3),
        (LARGE, ["--require=selection_rate_gap<=0.1"], 0),
        (LARGE, ["--require", "gap/selection_rate < 2%"], 3),
        (LARGE, ["--require=selection_rate>=0.7"], 1),
    ],
)
def test_exit_codes(gate, counts, options, code):
    assert gate(counts, FOUR_FIFTHS, *options).exit_code == code


def test_a_group_too_small_to_decide_is_listed(hires, decided):
    frame = hires(**LARGE, C=(2, 2), D=(60, 200))
    for min_size, kind in ((None, "undecided"), (5, "too_small")):
        result = decided(frame, require="impact_ratio>=0.8", min_size=min_size)
        (judged,) = result.gate["requirements"]
        assert [each["group"] for each in judged["failing"]] == ["D"]
        assert [each["group"] for each in judged[kind]] == ["C"]
        assert "race = C (2 people)" in repr(result) and "race = C (2 people)" in result.html()


def test_many_groups_at_the_limit_seldom_fail_it(hires, decided):
    rng, failed = np.random.default_rng(0), 0
    for _ in range(40):
        counts = {f"g{at}": (rng.binomial(100, 0.48), 100) for at in range(30)}
        frame = hires(A=(rng.binomial(2000, 0.6), 2000), **counts)
        result = decided(frame, privileged="A", require="impact_ratio>=0.8")
        failed += result.gate["verdict"] == "fails"
    assert failed <= 4  # uncorrected, about half would


def test_a_gap_in_errors_is_laid_on_the_worse_off(unfair, audited):
    require = ["wrongly_refused_gap<=0.05", "fpr_ratio<=1.25", "auc_gap<=0.2"]
    result = audited(unfair(), decision="score", selected=">1", privileged=None, require=require)
    failing = [[g["group"] for g in each["failing"]] for each in result.gate["requirements"]]
    assert failing == [["f"], ["m"], []]


def test_a_useless_model_never_passes_as_fair(table, audited):
    model = DummyClassifier(strategy="constant", constant="yes")
    result = audited(table(), classifier=model, require="impact_ratio>=0.8")
    assert (result.conclusive, result.gate["verdict"]) == (False, "undecided")
    assert "Nothing detectable" not in result.html()
    assert "one answer" in result.warnings[0]


def test_fail_above_judges_the_model_and_not_the_labels(table, tmp_path):
    frame = table(3000).assign(hired=np.resize(["yes", "no"], 3000), race=lambda t: t.sex)
    frame.loc[(frame.sex == "f") & (frame.index % 3 == 0), "approved"] = "no"
    frame.to_csv(tmp_path / "t.csv", index=False)
    usual = ["audit", tmp_path / "t.csv", *HIRES, "--target=approved", "--favorable=yes"]
    assert "In the data itself" in invoke(*usual, "--fail-above=0.05").stdout
    by_score = [*usual, "--decision=score", "--selected=>1", "--fail-above=0.05"]
    assert "Gate failed" in invoke(*by_score, code=1).stderr


@pytest.mark.parametrize(
    ("require", "message"),
    [
        ("impact_ratio", "Write it in quotes"),
        ("impact_ration>=0.8", "Did you mean 'impact_ratio'"),
        ("impact_ratio>=80", "fraction"),
        ("fnr_gap<=5", "fraction"),
        ("fnr_gap>=0.1", "judged by its size"),
        ("fnr_gap<=0.1", "needs the true outcomes"),
    ],
)
def test_bad_requirements(hires, decided, require, message):
    with pytest.raises(InputError, match=message):
        decided(hires(A=(2, 5), B=(3, 5)), require=require)
