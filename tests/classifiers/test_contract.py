"""What every classifier of tables promises."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from tables import fitted, hide, people, rows_of, with_cells

from fairbench.classifiers import CLASSIFIERS, inputs
from fairbench.classifiers.tabular import TableClassifier, softmax

NAMES = [name for name in CLASSIFIERS if isinstance(CLASSIFIERS.get(name), TableClassifier)]
QUICK = {"boosting": {"boosting_rounds": 20}, "reduction": {"reduction_slack": 0.15}}


def classifier(name, **settings):
    return replace(CLASSIFIERS.get(name), **QUICK.get(name, {}), **settings)


def those(flag):
    return [name for name in NAMES if getattr(CLASSIFIERS.get(name), flag, False)]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.oldest
def test_answers_are_good_repeatable_and_each_rows_own(name):
    train, test = people(), with_cells(people(seed=1), (slice(5), 3), 3)  # an unseen category
    train.x.flags.writeable = test.x.flags.writeable = False
    answers = fitted(classifier(name), train).predict(test)
    # Parity costs accuracy on these rows, and random features fit their noise.
    floor = 0.65 if name in ("reduction", "threshold", "random_features") else 0.78
    assert np.mean(answers.label == test.y) > floor
    assert roc_auc_score(test.y, answers.score) > floor
    assert answers.score.min() >= 0 and answers.score.max() <= 1
    some = np.arange(100)[::-3]
    again = fitted(classifier(name), train).predict(replace(test, y=1 - test.y).take(some))
    np.testing.assert_array_equal(again.label, answers.label[some])
    np.testing.assert_allclose(again.score, answers.score[some])


@pytest.mark.parametrize("name", NAMES)
def test_a_model_is_freed_without_the_garbage_collector(name):
    """It runs seldom, and a sweep fits thousands of models."""
    gc.disable()
    try:
        model = weakref.ref(fitted(classifier(name), people()))
        assert model() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("name", NAMES)
def test_a_column_that_was_constant_in_training_has_no_say(name):
    model = fitted(classifier(name), with_cells(people(), (slice(None), [1, 4]), 0))
    test = people(seed=1)
    np.testing.assert_array_equal(
        model.predict(test).score, model.predict(with_cells(test, (slice(None), [1, 4]), 0)).score
    )


@pytest.mark.parametrize("name", NAMES)
def test_nothing_to_learn_gives_one_answer_and_a_note(name):
    rows = people(40)
    for train, label in [
        (replace(rows, y=np.ones(40, int)), 1),
        (replace(rows, x=np.ones((40, 5)), y=np.arange(40) % 4 // 3), 0),
    ]:
        model = fitted(classifier(name), train)
        answers = model.predict(rows)
        assert set(answers.label) == {label} and "everyone gets" in model.notes[0]
        np.testing.assert_allclose(answers.score, train.y.mean())


@pytest.mark.parametrize("name", those("accepts_many_classes"))
def test_many_classes_even_if_training_lacks_one(name):
    train, test = people(classes=3), people(seed=1, classes=3)
    answers = fitted(classifier(name), train).predict(test)
    assert np.mean(answers.label == test.y) > 0.5
    assert roc_auc_score(test.favorable, answers.score) > 0.6
    answers = fitted(classifier(name), train.take(train.y != 1)).predict(test)
    assert set(answers.label) == {0, 2} and not answers.score.any()


@pytest.mark.parametrize("name", those("accepts_weights"))
@pytest.mark.oldest
def test_weights_count(name):
    train, test = people(), people(seed=1)
    weighted = replace(train, weight=np.where(train.y == 1, 1.9, 0.1))
    plain, leaning = (fitted(classifier(name), rows).predict(test) for rows in (train, weighted))
    assert leaning.label.mean() > plain.label.mean() + 0.04


@pytest.mark.parametrize("name", those("accepts_missing"))
@pytest.mark.oldest
def test_missing_values_in_training_or_only_later(name):
    test = hide(people(seed=1))
    for train in (people(), with_cells(hide(people()), (slice(None), 1), np.nan)):
        assert np.mean(fitted(classifier(name), train).predict(test).label == test.y) > 0.72


@pytest.mark.parametrize("name", ["logistic", "svm", "tree", "prejudice_remover", "reduction"])
@pytest.mark.oldest
def test_a_sparse_matrix_gives_the_same_model(name, monkeypatch):
    train, test = people(), with_cells(people(seed=1), (slice(5), 3), 3)
    settings = {"tree_depth": 2} if name == "tree" else {}
    dense = fitted(classifier(name, **settings), train).predict(test).score
    monkeypatch.setattr(inputs, "_SPARSE_FROM", 0)
    monkeypatch.setattr(inputs, "_SMALL", 0)
    sparse = fitted(classifier(name, **settings), train).predict(test).score
    np.testing.assert_allclose(sparse, dense, atol=1e-3)


@pytest.mark.parametrize("name", those("differentiable"))
@pytest.mark.parametrize(("classes", "absent"), [(2, None), (2, 0), (3, None), (3, 0)])
def test_layers_give_the_models_answers(name, classes, absent):
    train = with_cells(people(150, classes=classes), (slice(None), 1), 7)
    test = people(50, seed=1, classes=classes)
    model = fitted(classifier(name), train.take(train.y != absent))
    values = model.encoder.encode(test.x)
    *hidden, last = model.layers()
    for weights, bias in hidden:
        assert model.activation == "relu"
        values = np.maximum(values @ weights + bias, 0)
    logits = values @ last[0] + last[1]
    assert logits.shape[1] == (1 if classes == 2 else 3)
    np.testing.assert_allclose(softmax(logits)[:, 1], model.predict(test).score, atol=1e-9)


def test_boosting_takes_more_categories_than_scikit_learn_does():
    codes = np.r_[np.arange(400), np.arange(2000) % 4]
    rows = rows_of(codes[:, None], codes % 2, levels={0: 400})
    labels = fitted(classifier("boosting"), rows).predict(rows).label
    np.testing.assert_array_equal(labels[400:], rows.y[400:])
