"""Users' own imputers, and how users' code is told apart and carried to workers."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from tables import DRAW, hide, people

import fairbench
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.handlers import HANDLERS

SOURCE = """
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from fairbench.handlers.imputer import Filler
from fairbench.handlers.simple import Mean

OFFSETS = {"a": 0.0}

def value():
    return 1.0 + OFFSETS["a"] if "b" in {"b", "c", "d"} else 0

class Ones(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.where(np.isnan(X), value(), X)

class OwnHandler(Mean):
    def learn(self, train, draw):
        return Filler(lambda rows: value())
"""


def filled(spec, rows=None, draw=DRAW):
    return HANDLERS.get(spec).fit(rows or hide(people()), draw).train.x


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "my_methods.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path / "my_methods.py"
    sys.modules.pop("my_methods", None)


def python(code, folder, stdin=b""):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "7"}
    done = subprocess.run(
        [sys.executable, "-c", code], input=stdin, cwd=folder, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


@pytest.mark.parametrize(
    ("spec", "built_in"),
    [
        (SimpleImputer, "mean"),
        ("sklearn.impute:SimpleImputer", "mean"),
        (SimpleImputer(strategy="median"), "median"),
        (SimpleImputer(add_indicator=True), "indicator"),
        (make_pipeline(StandardScaler(), SimpleImputer()), "mean"),
        (
            make_column_transformer(
                (SimpleImputer(strategy="most_frequent"), ["x4", "x3"]),
                (SimpleImputer(), ["x2", "x0", "x1"]),
            ),
            "mean",
        ),
    ],
)
def test_scikit_learns_imputers_equal_ours(spec, built_in):
    np.testing.assert_allclose(filled(spec), filled(built_in))


def test_labels_tell_settings_apart():
    specs = [KNNImputer(), KNNImputer(n_neighbors=3)]
    specs += [make_pipeline(KNNImputer(n_neighbors=k)) for k in (1, 2)]
    handlers = [HANDLERS.get(spec) for spec in specs]
    assert [each.label for each in handlers[:2]] == ["KNNImputer", "KNNImputer(n_neighbors=3)"]
    assert len({each.label for each in handlers}) == len(set(handlers)) == 4
    for each in handlers[:2]:
        assert HANDLERS.get(each.own_code.import_path) == HANDLERS.get(each.label) == each
    assert HANDLERS.get(KNNImputer().fit([[1.0]])) == handlers[0]


def test_an_imputer_is_copied_seeded_and_given_no_label():
    class Noisy(TransformerMixin, BaseEstimator):
        def __init__(self, random_state=None):
            self.random_state = random_state

        def fit(self, X, y=None):
            assert y is None
            self.value_ = np.random.default_rng(self.random_state).normal() + np.random.normal()
            return self

        def transform(self, X):
            return np.nan_to_num(X, nan=self.value_, copy=False)

    imputer, rows = Noisy(), hide(people())
    np.testing.assert_array_equal(filled(imputer, rows), filled(imputer, rows))
    assert (filled(imputer, rows) != filled(imputer, rows, Draw(1, 0))).any()
    assert vars(imputer) == {"random_state": None} and rows.has_missing


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("no_such_module:Imputer", "Cannot import no_such_module:Imputer"),
        ("sklearn.impute:Nothing", "Cannot import"),
        ("sklearn.naive_bayes:GaussianNB", "is no imputer"),
        ("sklearn.pipeline:FeatureUnion", "without arguments"),
        (make_pipeline(SimpleImputer(), PCA(2)), "must return the 8 columns"),
        (make_pipeline(SimpleImputer(), QuantileTransformer(n_quantiles=9)), "changes observed"),
        (StandardScaler(), "fills nothing"),
        ("maen", "Did you mean 'mean'"),
    ],
)
def test_what_is_no_imputer_gets_a_clear_error(spec, message):
    with pytest.raises(InputError, match=message):
        filled(spec)


@pytest.mark.parametrize("name", ["Ones", "OwnHandler"])
@pytest.mark.parametrize(
    "edit", [("1.0 +", "2.0 +"), ('"a": 0.0', '"a": 1.0'), ("value()", "value2()")]
)
def test_an_edit_changes_the_identity_in_a_file_and_in_a_notebook(module, name, edit):
    def in_notebook(source):
        cell = {"__name__": "__main__"}
        exec(source, cell)
        return HANDLERS.get(cell[name])

    assert in_notebook(SOURCE).revision == in_notebook("\n# moved\n" + SOURCE).revision
    assert in_notebook(SOURCE).revision != in_notebook(SOURCE.replace(*edit)).revision

    before = HANDLERS.get(f"my_methods:{name}")
    module.write_text(SOURCE.replace(*edit))
    still_loaded = HANDLERS.get(f"my_methods:{name}")
    del sys.modules["my_methods"]
    after = HANDLERS.get(f"my_methods:{name}")
    assert before.label == after.label == name
    # The old code must not store its results under the new file's key.
    assert after.revision not in (before.revision, still_loaded.revision)


def test_identity_is_the_same_after_use_and_in_another_process(module):
    specs = ["my_methods:Ones", "my_methods:OwnHandler"]
    revisions = [HANDLERS.get(spec).revision for spec in specs]
    for spec in specs:
        filled(spec)
        pickle.dumps(HANDLERS.get(spec))
    assert [HANDLERS.get(spec).revision for spec in specs] == revisions
    code = f"from fairbench.handlers import *\nfor s in {specs}: print(HANDLERS.get(s).revision)"
    assert python(code, module.parent) == revisions


def test_users_code_reaches_a_worker_that_lacks_its_file(module):
    handlers = [HANDLERS.get("my_methods:Ones"), replace(HANDLERS.get("my_methods:OwnHandler"))]
    sent = pickle.dumps(handlers)
    module.unlink()
    code = (
        "import pickle, sys, tables\n"
        "for handler in pickle.load(sys.stdin.buffer):\n"
        "    rows = tables.rows_of([[float('nan')], [5]])\n"
        "    print(handler.revision, handler.fit(rows, tables.DRAW).train.x[0, 0])"
    )
    expected = [word for handler in handlers for word in (handler.revision, "1.0")]
    assert python(code, module.parent, sent) == expected


def test_own_handlers_run_in_a_grid(module):
    handlers = ["mean", SimpleImputer(), "my_methods:Ones", "my_methods:OwnHandler"]
    frame = fairbench.run(
        "missing_values", dataset="pima", handler=handlers, classifier="nb", repeats=2, jobs=1,
        track=False,
    ).frame  # fmt: skip
    gaps = frame.set_index("handler")["induced/selection_rate"]
    assert gaps["SimpleImputer"] == gaps["mean"] != gaps["Ones"] == gaps["OwnHandler"]
