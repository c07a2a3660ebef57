"""A user's table, and what their estimator gives on it inside fairbench and outside."""

import copy

import numpy as np
import pandas as pd

import fairbench

ROLES = {"target": "y", "group": "sex", "privileged": "m"}
QUICK = {"repeats": 1, "jobs": 1, "track": False, "progress": False, "consistency_neighbors": 0}


def applicants(n=300, seed=0, labels=(0, 1)):
    """A 0/1 column mostly decides who gets `labels[1]`."""
    rng = np.random.default_rng(seed)
    sex = rng.choice(["f", "m"], n)
    owner, income = rng.integers(2, size=n), rng.normal(size=n) + (sex == "m")
    job = rng.choice(["clerk", "nurse", "pilot"], n)
    good = 2 * owner + 0.7 * income + 0.5 * (job == "pilot") + 0.6 * rng.normal(size=n) > 1.4
    columns = {"income": income, "sex": sex, "owner": owner, "job": job}
    columns |= {"y": np.array(labels)[good.astype(int)], "age": rng.integers(18, 80, n)}
    return pd.DataFrame(columns)


def run(frame, study="custom", favorable=1, **options):
    results = fairbench.run(study, dataset=frame, favorable=favorable, **ROLES | QUICK | options)
    assert [each.error for each in results.records if each.error] == []
    return results


def rows_of(record):
    """The training rows in their order, and the test rows, of its first repeat."""
    task = record.task
    split = task.dataset.split(task.dataset.load(), task.design.test_share, task.design.draws()[0])
    return split.train.row, split.test.row


def assert_as_outside(estimator, frame, favorable=1, without=(), fit=lambda rows: {}, **options):
    record = run(frame, classifier=estimator, favorable=favorable, **options).records[-1]
    train, test = (frame.iloc[rows] for rows in rows_of(record))
    taken_out = ["y", "sex", *without]
    model = copy.deepcopy(estimator).fit(train.drop(columns=taken_out), train["y"], **fit(train))
    x = test.drop(columns=taken_out)
    inside = record.predictions().query("repeat == 0")
    selected = np.ravel(model.predict(x)).astype(str) == str(favorable)
    if frame["y"].dtype == bool:  # XGBoost answers 0 and 1
        selected |= np.ravel(model.predict(x)).astype(str) == str(int(favorable))
    np.testing.assert_array_equal(inside["y_pred"], selected)
    scores = model.predict_proba(x)[:, sorted(frame["y"].unique()).index(favorable)]
    np.testing.assert_allclose(inside["score"], scores, atol=1e-6)
    return record
