"""A user's object gets the user's table, and so predicts as it does outside."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_samplers
from lightgbm import LGBMClassifier
from outside import QUICK, ROLES, applicants, assert_as_outside, rows_of, run
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import fairbench
from fairbench.engine.plan import make_plan

N = 150
COLUMNS = {
    "float32": lambda rng: rng.normal(size=N).astype("float32"),
    "nullable": lambda rng: pd.array(rng.integers(9, size=N), "Int64"),
    "two numbers": lambda rng: rng.choice([3, 7], N),
    "bool": lambda rng: rng.random(N) < 0.4,
    "customer_id": lambda rng: 10**6 + rng.permutation(N),
    "constant": lambda rng: np.ones(N),
    "spelt": lambda rng: rng.choice(["Yes", "yes", " yes", "no"], N),
    "zip": lambda rng: rng.integers(70, size=N).astype(str),
    "town": lambda rng: np.char.add("t", (np.arange(N) % 70).astype(str)),
    "ordered": lambda rng: pd.Categorical(rng.choice(["lo", "hi"], N), ["lo", "mid", "hi"], True),
}
LABELS = [(0, 1), (1, 0), (False, True), (-1, 1), (2, 1), ("bad", "good"), ("yes", "no")]


def by_type():
    numbers = make_column_selector(dtype_include=["number", "bool"])
    others = make_column_selector(dtype_exclude=["number", "bool"])
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((StandardScaler(), numbers), (one_hot, others))


def text_columns(frame):
    return list(frame.drop(columns=["y", "sex"]).select_dtypes(exclude=["number", "bool"]))


ESTIMATORS = {
    "scikit-learn": lambda frame: make_pipeline(
        by_type(), LogisticRegression(class_weight={frame["y"].min(): 1, frame["y"].max(): 3})
    ),
    "imbalanced-learn": lambda frame: with_samplers(
        by_type(), SMOTE(random_state=0), LogisticRegression()
    ),
    "xgboost": lambda frame: XGBClassifier(
        n_estimators=5, enable_categorical=True, colsample_bytree=0.6, random_state=0, n_jobs=1
    ),
    "lightgbm": lambda frame: LGBMClassifier(
        n_estimators=5, min_child_samples=3, colsample_bytree=0.6, random_state=0, n_jobs=1,
        verbose=-1,
    ),
    "catboost": lambda frame: CatBoostClassifier(
        5, cat_features=text_columns(frame), verbose=False, allow_writing_files=False
    ),
}  # fmt: skip


@pytest.mark.parametrize("library", ESTIMATORS)
@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(
    names=st.lists(st.sampled_from(list(COLUMNS)), min_size=2, unique=True),
    labels=st.sampled_from(LABELS),
    text=st.sampled_from(["str", "object", "category"]),
    config=st.sampled_from([{}, {"transform_output": "pandas"}, {"enable_metadata_routing": True}]),
    seed=st.integers(0, 99),
)
def test_predictions_inside_equal_those_outside(library, names, labels, text, config, seed):
    rng = np.random.default_rng(seed)
    if library == "xgboost" and set(labels) != {0, 1}:  # it takes no others
        labels = (1, 0)
    frame = applicants(N, seed, labels).assign(**{name: COLUMNS[name](rng) for name in names})
    text = "category" if library in ("xgboost", "lightgbm") else text
    frame = frame.astype(dict.fromkeys(set(text_columns(frame)) - {"ordered"}, text))
    frame = frame[rng.permutation(frame.columns)].set_axis(rng.permutation(N) + 5)
    with sklearn.config_context(**config):
        record = assert_as_outside(ESTIMATORS[library](frame), frame, labels[1], person="none")
    assert not any("cannot take the table" in note for note in record.notes)


class Spy(DummyClassifier):
    seen = ()

    def fit(self, X, y):
        Spy.seen += ((X, y),)
        return super().fit(X, y)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def seen_by_spy(frame, **options):
    """The tables of the control's fit and of the task's, and the same rows of `frame`."""
    Spy.seen = ()
    record = run(frame, classifier=Spy(), person="none", **options).records[-1]
    tables, Spy.seen = [x for x, _ in Spy.seen], ()
    expected = frame.iloc[rows_of(record)[0]].drop(columns=["y", "sex"]).reset_index(drop=True)
    return tables[0], tables[-1], expected


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=N), "D")
    return applicants(N).assign(day=dates, **{name: make(rng) for name, make in COLUMNS.items()})


def test_only_hidden_cells_differ_and_a_repair_keeps_the_types(mixed):
    control, hidden, expected = seen_by_spy(mixed, disparity="missing", handler="native")
    pd.testing.assert_frame_equal(control, expected)
    blank = hidden.isna()
    assert set(blank.columns[~blank.any()]) == {"customer_id", "constant"}
    assert ((hidden == expected) | blank).all(axis=None)

    _, repaired, _ = seen_by_spy(mixed, disparity="missing", handler="mode")
    assert repaired.dtypes.equals(expected.dtypes) and not repaired.isna().any(axis=None)
    assert ((repaired == expected) | blank).all(axis=None)
    # A merged category is the mode here, and must not bring the hidden towns back.
    assert repaired["town"][blank["town"]].nunique() == 1


def test_synthetic_rows_have_the_users_columns_and_types(mixed):
    _, enlarged, expected = seen_by_spy(mixed, handler="smote")
    assert len(enlarged) > len(expected) and not enlarged.isna().any(axis=None)
    assert enlarged["job"].dtype == expected["job"].dtype and enlarged["bool"].dtype == bool
    assert (enlarged[: len(expected)] == expected).all(axis=None)


def test_a_file_arrives_as_pandas_reads_it(mixed, tmp_path):
    mixed.drop(columns="spelt").to_csv(path := tmp_path / "mixed.csv", index=False)
    Spy.seen = ()
    record = run(path, classifier=Spy(), person="none", ignore="age").records[0]
    (x, y), Spy.seen = Spy.seen[0], ()
    expected = pd.read_csv(path).iloc[rows_of(record)[0]].reset_index(drop=True)
    pd.testing.assert_frame_equal(x, expected.drop(columns=["y", "sex", "age"]))
    assert y.equals(expected["y"])


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame.assign(customer_id=frame["customer_id"].to_numpy()[::-1]),
        lambda frame: frame.astype({"job": "category"}),
        lambda frame: frame.astype({"y": float}),
        lambda frame: frame.rename(columns={"constant": "one"}),
    ],
)
def test_the_key_holds_all_that_a_users_object_sees(mixed, edit):
    def key(frame, classifier):
        options = {"dataset": frame, "favorable": 1, "classifier": classifier, "person": "none"}
        return list(make_plan("custom", ROLES | options).runs)

    assert key(mixed, GaussianNB()) == key(mixed.copy(), GaussianNB())
    assert key(mixed, GaussianNB()) != key(edit(mixed), GaussianNB())
    assert key(mixed, "nb") == key(edit(mixed), "nb")


def test_two_tables_that_differ_only_in_an_identifier_get_their_own_answers():
    frame = applicants().drop(columns="job")
    telling = frame.assign(row_id=np.argsort(np.argsort(frame["y"], kind="stable")))
    frames = [frame.assign(row_id=np.arange(len(frame))), telling]
    by_id = make_pipeline(make_column_transformer(("passthrough", ["row_id"])), GaussianNB())
    blind, informed = run(frames, classifier=by_id).frame["accuracy"]
    assert blind < 0.7 and informed > 0.9


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("search", [False, True])
def test_a_model_gets_the_case_weights(routing, search):
    frame = applicants().assign(w=np.tile([0.2, 1, 1.8], 100))
    model = make_pipeline(by_type(), LogisticRegression())
    if search:
        frame, model = frame.drop(columns="job"), GridSearchCV(LogisticRegression(), {"C": [1]})
    name = "sample_weight" if search else "logisticregression__sample_weight"
    with sklearn.config_context(enable_metadata_routing=routing):
        inside = run(frame, classifier=model, weight="w").records[0].predictions()
    outside = assert_as_outside(
        model, frame, without=["w"], weight="w", fit=lambda rows: {name: rows.w / rows.w.mean()}
    )
    np.testing.assert_array_equal(inside["score"], outside.predictions()["score"])


def test_global_settings_reach_a_worker():
    pick = FunctionTransformer(lambda scaled: scaled[["standardscaler__owner"]])
    with sklearn.config_context(transform_output="pandas"):
        model = make_pipeline(by_type(), pick, GaussianNB())
        assert_as_outside(model, applicants(), jobs=2, repeats=2)


def test_what_needs_numbers_gets_them():
    frame = applicants(labels=("bad", "good"))
    model = XGBClassifier(n_estimators=5, n_jobs=1)
    record = run(frame, classifier=model, favorable="bad").records[0]
    x = pd.get_dummies(frame[["income", "owner", "job"]]).assign(age=frame["age"])
    train, test = rows_of(record)
    expected = model.fit(x.iloc[train], frame["y"].iloc[train] == "bad").predict(x.iloc[test])
    np.testing.assert_array_equal(record.predictions()["y_pred"], expected)
    assert sum("one-hot" in note or "numbered from 0" in note for note in record.notes) == 2


def test_a_failure_in_every_form_tells_the_cause():
    model = LogisticRegression(class_weight={"absent": 2})
    (record,) = fairbench.run(
        "custom", dataset=applicants(), favorable=1, classifier=model, **ROLES, **QUICK
    ).records
    assert "class_weight" in record.error
    assert not any(job in record.error for job in ("clerk", "nurse", "pilot"))


# Inputs that have broken comparable tools.


@pytest.mark.parametrize("kind", [int, bool])
@pytest.mark.parametrize(
    "select",
    [
        make_column_transformer(("passthrough", make_column_selector(dtype_exclude=str))),
        FunctionTransformer(lambda frame: frame[["owner"]] == 1),
    ],
)
def test_a_flag_that_decides_the_label_arrives_as_it_is(kind, select):
    frame = applicants().astype({"owner": kind})
    record = assert_as_outside(make_pipeline(select, LogisticRegression()), frame)
    assert record.metrics["accuracy"] > 0.75


@pytest.mark.parametrize(
    ("labels", "weights"), [((1, 0), {0: 1, 1: 4}), (("bad", "good"), {"bad": 5, "good": 1})]
)
def test_class_weights_land_on_the_users_classes(labels, weights):
    frame = applicants(labels=labels).drop(columns="job")
    assert_as_outside(LogisticRegression(class_weight=weights), frame, labels[1])


@pytest.mark.parametrize("more", [{}, {"monotonic_cst": {"income": 1, "owner": 1}}])
def test_settings_may_name_columns(more):
    model = HistGradientBoostingClassifier(max_iter=5, categorical_features=["job"], **more)
    assert_as_outside(model, applicants())


def test_columns_keep_their_names_in_a_numeric_matrix():
    model = HistGradientBoostingClassifier(max_iter=5, monotonic_cst={"owner": -1})
    free = HistGradientBoostingClassifier(max_iter=5)
    held, unheld = run(applicants(), classifier=[model, free]).frame["accuracy"]
    assert held < unheld - 0.1


@pytest.mark.parametrize("spec", ["CatBoostClassifier(iterations=5)", "cat_features"])
def test_catboost_runs_quietly_and_leaves_no_file(spec, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = CatBoostClassifier(5, cat_features=["job"]) if spec == "cat_features" else spec
    results = run(applicants(), "missing_values", classifier=model, handler="mean+reweighing")
    assert (results.frame["accuracy"] > 0.75).all()
    assert not list(tmp_path.iterdir()) and not capfd.readouterr().out


def test_reweighing_is_skipped_for_a_sampler_and_works_under_routing():
    sampler = with_samplers(by_type(), SMOTE(), LogisticRegression())
    assert run(applicants(), handler="reweighing", classifier=sampler).records[-1].reason

    def scores(routing, request):
        with sklearn.config_context(enable_metadata_routing=True) if routing else nullcontext():
            last = LogisticRegression()
            last = last.set_fit_request(sample_weight=True) if request else last
            model = make_pipeline(FunctionTransformer(lambda x: x[["income", "owner"]]), last)
            control, task = run(applicants(), handler="reweighing", classifier=model).records
        assert (control.predictions()["score"] != task.predictions()["score"]).all()
        return task.predictions()["score"].tolist()

    assert scores(False, False) == scores(True, False) == scores(True, True)


def test_an_audit_of_a_pipeline_with_a_sampler_ends_well():
    model = with_samplers(by_type(), SMOTE(), LogisticRegression())
    report = fairbench.audit.audit(
        applicants(), favorable=1, classifier=model, **ROLES, stress=False, jobs=1, track=False
    )
    assert not report.failed


@pytest.mark.parametrize("handler", ["mice", "knn", SimpleImputer()])
def test_a_global_output_setting_changes_no_repair(handler):
    def metrics():
        frame = applicants()[["income", "age", "sex", "y"]]
        return run(frame, "missing_values", handler=handler, classifier="nb").records[-1].metrics

    with sklearn.config_context(transform_output="pandas"):
        with_setting = dict(metrics())
    assert with_setting == dict(metrics())


def test_an_indicator_passes_through_a_pipeline_as_a_number():
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    model = make_pipeline(columns, GaussianNB())
    results = run(applicants(), "missing_values", handler="indicator", classifier=model)
    assert (results.frame["accuracy"] > 0.7).all()
    _, seen, _ = seen_by_spy(applicants(), disparity="missing", handler="indicator")
    assert sorted(seen["job missing"].unique()) == [0, 1]


@pytest.mark.parametrize("rare", [1, 2, 5, "german"])
def test_miceforest_takes_rare_categories(rare):
    options = {"handler": "miceforest(miceforest_rounds=1)", "classifier": "nb"}
    if rare == "german":
        results = fairbench.run("missing_values", dataset="german", **options, **QUICK)
    else:
        frame = applicants()
        frame.loc[: rare - 1, "job"] = "judge"
        results = run(frame, "missing_values", **options)
    assert list(results.frame["status"]) == ["finished", "finished"]
