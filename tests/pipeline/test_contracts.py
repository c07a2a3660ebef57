"""What every registered data set, disparity, attack and study promises."""

import json
import pickle
from dataclasses import asdict, astuple, replace

import numpy as np
import pytest
from commands import studied, untracked
from tables import DRAW, fit_classifier, people

from fairbench.attacks import ATTACKS
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.data import Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.parameters import parameters_of
from fairbench.datasets import DATASETS
from fairbench.disparities import DISPARITIES
from fairbench.handlers import HANDLERS
from fairbench.reports.style import render
from fairbench.studies import STUDIES

REGISTRIES = (DATASETS, DISPARITIES, HANDLERS, CLASSIFIERS, ATTACKS, STUDIES)
# The real data beside the checkout lacks these, or holds them in another form.
NOT_AT_HAND = {"folk_income", "folk_coverage", "rafdb", "celeba"}
# Settings that keep a check quick. A component is checked whether or not it is named here.
QUICK = {"autoattack": {"square_queries": 50}, "sfbd": {"n_rows": 500}}
QUICK |= {name: {"max_images": 400} for name in ("utkface", "fairface")}
QUICK_GRIDS = {
    "missing_values": {"handler": "mean", "classifier": "nb"},
    "feature_disparity": {"classifier": "nb", "feature_noise": 1, "diagnose": False},
    "adversarial": {"dataset": "digits", "scale": "smoke", "handler": "madry", "attack": "fgsm"},
    "label_noise": {"scale": "smoke"},
}


def quick(registry, name):
    return replace(registry.get(name), **QUICK.get(name, {}))


def assert_same_rows(one, other):
    for part in ("x", "y", "group", "row"):
        np.testing.assert_array_equal(getattr(one, part), getattr(other, part))


@pytest.mark.parametrize(
    ("registry", "name"),
    [pytest.param(each, name, id=f"{each.kind}-{name}") for each in REGISTRIES for name in each],
)
def test_a_component_is_a_described_value_that_reaches_a_worker_unchanged(registry, name):
    component = registry.get(name)
    assert component.label == name
    assert type(component).__doc__.splitlines()[0].endswith(".")
    assert {pickle.loads(pickle.dumps(component))} == {component}
    for setting, parameter in parameters_of(type(component)).items():
        default = getattr(component, setting)
        assert parameter.help
        assert default is None or parameter.parse(default) == default


@pytest.mark.parametrize("name", list(DATASETS))
def test_a_data_set_splits_apart_by_the_draw_alone_or_says_what_it_lacks(name, shared_data):
    dataset = quick(DATASETS, name)
    assert all(astuple(dataset.card))
    if name in NOT_AT_HAND:
        with pytest.raises(InputError, match=str(shared_data)):
            dataset.load()
        return
    data = dataset.load()
    assert data.rows.is_images == dataset.images
    split, again = (dataset.split(data, 0.2, DRAW) for _ in range(2))
    assert_same_rows(split.train, again.train)
    assert_same_rows(split.test, again.test)
    assert not np.intersect1d(split.train.row, split.test.row).size
    for rows in (split.train, split.test):
        assert np.bincount(2 * rows.privileged + rows.favorable, minlength=4).all()
        assert 0 <= rows.y.min() <= rows.y.max() < len(rows.schema.classes)
        assert 0 <= rows.group.min() <= rows.group.max() < len(rows.schema.groups)
        assert dataset.images or rows.x.shape[1] == len(rows.schema.columns)
    if data.is_test is None:
        assert not np.array_equal(dataset.split(data, 0.2, Draw(1, 1)).test.x, split.test.x)


@pytest.mark.parametrize("name", list(DISPARITIES))
def test_a_disparity_keeps_people_test_labels_and_its_input_and_follows_the_draw(name):
    split = Split(people(), people(seed=1))
    for rows in (split.train, split.test):
        rows.x.flags.writeable = rows.y.flags.writeable = False
    first, again, other = (
        quick(DISPARITIES, name).apply(split, draw) for draw in (DRAW, DRAW, Draw(1, 1))
    )
    for part in ("train", "test"):
        before, after = getattr(split, part), getattr(first, part)
        assert_same_rows(after, getattr(again, part))
        np.testing.assert_array_equal(after.row, before.row)
        np.testing.assert_array_equal(after.group, before.group)
    np.testing.assert_array_equal(first.test.y, split.test.y)
    with pytest.raises(AssertionError):
        assert_same_rows(first.train, other.train)


@pytest.mark.parametrize("name", list(ATTACKS))
def test_an_attack_adds_mistakes_and_leaves_the_model_and_rows_alone(name):
    pytest.importorskip("torch")
    model, rows = fit_classifier("logistic", people(classes=3)), people(30, seed=1, classes=3)
    attack = quick(ATTACKS, name)
    attack = replace(attack, eps=0.5) if attack.bound else attack
    clean = model.predict(rows)
    attacked, again = (attack.run(model, rows, DRAW) for _ in range(2))
    np.testing.assert_array_equal(attacked.score, again.score)
    assert (attacked.label == rows.y).sum() < (clean.label == rows.y).sum()
    assert 0 <= attacked.score.min() <= attacked.score.max() <= 1
    assert_same_rows(rows, people(30, seed=1, classes=3))
    np.testing.assert_array_equal(model.predict(rows).score, clean.score)


@pytest.mark.parametrize("name", list(STUDIES))
def test_a_study_pairs_its_tasks_concludes_in_json_and_draws(name):
    if name == "adversarial":
        pytest.importorskip("torch")
    grid = QUICK_GRIDS.get(name, {"disparity": "label_noise"})
    results = untracked(name, repeats=2, **{"dataset": "german"} | grid)
    by_key = {record.key: record for record in results.records}
    assert {record.status for record in results.records} == {"finished"}
    assert results.study.default_dataset in DATASETS
    assert studied(results)
    for record in studied(results):
        own, control = record.metrics, by_key[record.control_key].metrics
        induced = own["gap/accuracy"] - control["gap/accuracy"]
        assert own["induced/accuracy"] == pytest.approx(induced)
    stored = json.dumps(asdict(results.conclusion), allow_nan=False)
    conclusion = replace(results.conclusion, **json.loads(stored))
    for figure in results.study.figures(results.records, conclusion).values():
        assert render(figure).startswith(b"\x89PNG")
