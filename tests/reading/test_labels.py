import numpy as np
import pandas as pd
import pytest

from fairbench import InputError
from fairbench.datasets.reading.labels import class_codes, label_people


def people(labels, favorable=1, privileged="a", options=None, **groups):
    groups = groups or {"g": (["a", "b"] * len(labels))[: len(labels)]}
    target = pd.Series(labels, name="y")
    return label_people(target, pd.DataFrame(groups), favorable, privileged, **(options or {}))


@pytest.mark.parametrize(
    ("labels", "favorable"),
    [
        ([1, 0, 0, 1], "1.0"),
        ([1.0, 2.0, 2.0, 1.0], "1"),
        ([1, -1, -1, 1], 1),
        (["Yes ", "no", " NO", "yes"], "YES"),
        (["+", "-", "-", "+"], "+"),
        ([True, False, False, True], "true"),
        (["1", "0", "0.0", "1.0"], True),
        ([">50K", "<=50K", "<=50K", ">50K"], ">50K"),
        (["a, b", "a", "a", "a, b"], "a, b"),
        ([26, 25, 3, 90], "> 25"),
        (["25", "24.9", "3", "90"], ">=25"),
        ([1, 7, 8, 2], "<7"),
    ],
)
def test_any_spelling_of_two_classes_gives_the_same_codes(labels, favorable):
    found = people(labels, favorable)
    assert found.y.tolist() == [1, 0, 0, 1]
    assert found.schema.favorable == (1,)
    assert class_codes(pd.Series(labels[::-1]), found.schema).tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("dtype", ["string", "category", object])
def test_blank_rows_are_counted_and_never_a_group(dtype):
    groups = pd.Series(["a", "A ", "a", "b", "b", None, " ", "?", "b"], dtype=dtype)
    found = people([1, 0, 1, 0, 1, 1, 1, 0, None], g=groups)
    assert found.schema.groups == ("a", "b")
    assert found.keep.tolist() == [True] * 5 + [False] * 4
    assert found.notes == (
        "1 row has no label and is left out.",
        "3 rows have no group and are left out.",
    )


@pytest.mark.parametrize("spec", ["x,z", ["X", "z"]])
def test_lists_keep_every_class_and_group(spec):
    found = people(list("xyzx"), spec, spec, g=list("zyxx"))
    assert found.schema.classes == found.schema.groups == ("x", "y", "z")
    assert found.schema.favorable == found.schema.privileged == (0, 2)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("65++>25", ["65++>25"]),
        (["65+", ">25"], ["65++>25"]),
        ("young,65++>25", ["65++>25", "young+>25"]),
        (["65++>25", "young+>25"], ["65++>25", "young+>25"]),
    ],
)
def test_intersections(spec, expected):
    schema = people([0, 1, 0, 1], 1, spec, band=["65+", "young"] * 2, n=[9, 9, 30, 30]).schema
    assert [schema.groups[index] for index in schema.privileged] == expected
    assert schema.group_values[0] == ("65+", "<=25")


def test_row_order_changes_no_name_or_code():
    rng = np.random.default_rng(0)
    labels = rng.choice(["yes", "YES", "no", "maybe"], 40)
    groups = rng.choice(["a", "A", "10", "9"], 40)
    order = rng.permutation(40)
    first, second = people(labels, "yes", g=groups), people(labels[order], "yes", g=groups[order])
    assert first.schema == second.schema
    assert first.schema.groups[:2] == ("9", "10")
    assert (first.group[order] == second.group).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"privileged": "mael", "g": ["male", "female"]}, "Did you mean 'male'.*female, male"),
        ({"privileged": ">99", "g": [1, 2]}, "the privileged group is empty"),
        ({"privileged": "a,b"}, "the unprivileged group is empty"),
        ({"privileged": ">1"}, "threshold needs numbers"),
        ({"privileged": None}, "Choices: a, b"),
        ({"privileged": "a", "g": ["a", "b"], "h": ["a", "b"]}, r"one part for each of g\+h"),
        ({"favorable": 2}, "Choices: 0, 1"),
        ({"favorable": "0,1"}, "Every row"),
        ({"g": [None, "a"], "labels": [1, None]}, "No row has both"),
        ({"labels": [0, 1] * 60, "privileged": 1, "g": range(120)}, "limit is 100"),
        ({"labels": list(range(120))}, "limit is 100 classes"),
    ],
)
def test_bad_choices_get_one_line(arguments, message):
    with pytest.raises(InputError, match=message):
        people(**{"labels": [0, 1], **arguments})


@pytest.mark.parametrize("label", [0, 1])
def test_scoring_allows_one_class(label):
    found = people([label, label], options={"require_both_classes": False})
    assert found.y.tolist() == [label, label]
    assert class_codes(pd.Series([1, 0, None]), found.schema).tolist() == [1, 0, -1]
