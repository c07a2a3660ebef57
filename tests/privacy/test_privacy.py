"""No cell of a user's table, and no folder of theirs, is in anything that a command writes."""

import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from commands import ROOT, environment, invoke, stored_runs
from matplotlib.text import Text
from sklearn.naive_bayes import GaussianNB

import fairbench

FOLDER = "marked-folder"
MARKS = ("Markville", "Markton", "987654", FOLDER)
ROLES = ["--target=y", "--favorable=1", "--group=g", "--privileged=a"]
QUICK = [*ROLES, "--repeats=2", "--jobs=1"]
METHODS = """
import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from fairbench import InputError

# scikit-learn quotes the text that it cannot take as a number.
quoting = make_pipeline(ColumnTransformer([], remainder="passthrough"), GaussianNB())


class Complaining(SimpleImputer):
    def fit(self, X, y=None):
        raise InputError(f"Cannot use {X[:9].tolist()}")


class Unweighted(GaussianNB):
    def fit(self, X, y, sample_weight=None):
        if sample_weight is not None:
            raise ValueError(f"Cannot weigh {np.asarray(X)[:9].tolist()}")
        return super().fit(X, y)
"""


def marked_table(rows=240):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return pd.DataFrame(
        {
            "income": 9876543 + rng.normal(y, 1).round(2),
            "debt": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(-y, 1).round(2)),
            "town": rng.choice(MARKS[:2], rows),
            "g": rng.choice(["a", "b"], rows),
            "y": y,
        }
    )


@pytest.fixture
def table(store, tmp_path_factory, monkeypatch):
    """The file and the user's code, in a marked folder outside the working directory."""
    folder = tmp_path_factory.mktemp(FOLDER)
    marked_table().to_csv(folder / "loans.csv", index=False)
    (folder / "leaky.py").write_text(METHODS)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("FAIRBENCH_CACHE", str(Path.cwd() / "cache"))
    yield folder / "loans.csv"
    sys.modules.pop("leaky", None)


def leaks():
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert len(files) > 3
    return [(path, mark) for path in files for mark in MARKS if mark.encode() in path.read_bytes()]


def test_no_command_writes_a_cell_or_a_folder(table, monkeypatch):
    drawn, set_text = [], Text.set_text  # a figure's words cannot be found in its file
    monkeypatch.setattr(Text, "set_text", lambda me, s: drawn.append(str(s)) or set_text(me, s))
    own = [f"--dataset={table}", *QUICK]
    grids = {
        "missing_values": ["--handler=mean,knn", "--classifier=nb"],
        "feature_disparity": ["--feature-noise=1", "--classifier=nb"],
        "label_noise": ["--scale=smoke", "--noise=0.2", "--per-group=false", "--width=2,8,32"],
        "adversarial": ["--attack=fgsm"],
    }
    for study, options in grids.items():
        invoke("run", study, *own, *options)
    tune = ["tune", "complexity", f"--dataset={table}", *ROLES, "--trials=3", "--jobs=1"]
    assert str(table) in invoke(*tune).stdout
    audit = ["audit", table, *ROLES, "--jobs=1"]
    invoke(*audit, "--out=report.html")

    failures = [
        ["run", "custom", *own, "--classifier=leaky:quoting"],
        ["run", "missing_values", *own, "--handler=mean,leaky:Complaining", "--classifier=nb"],
        [*tune, "--disparity=missing", "--handler=leaky:Complaining"],
        [*audit, "--stress=false", "--classifier=leaky:quoting"],
        [*audit, "--stress=false", "--classifier=leaky:Unweighted", "--out=failed.html"],
    ]
    for command in failures:  # an audit outlasts a failed side trial
        shown = invoke(*command, code=0 if "--out=failed.html" in command else 1).stderr
        assert any(mark in shown for mark in MARKS[:3]), shown
    invoke("leaderboard", "--bundle=stored", "--out=table.tex")
    fresh = fairbench.run(
        "missing_values", dataset=table, target="y", favorable=1, group="g", privileged="a",
        handler="mean,leaky:Complaining", classifier="nb", repeats=2, jobs=1,
    )  # fmt: skip
    fresh.leaderboard(bundle="fresh")

    assert "FAILED" in {status for _, status in stored_runs("mlflow.db")}
    assert "InputError (leaky.py" in Path("stored/leaderboard.md").read_text()
    assert leaks() == []
    assert drawn and not [text for text in drawn for mark in MARKS if mark in text]


def test_no_audit_of_scores_or_of_a_fitted_model_writes_a_cell_or_a_folder(table):
    frame = marked_table().assign(ref=[f"Markville{at // 2}" for at in range(240)])
    frame = frame.assign(w=987654.5 + frame.y, g=frame.g.mask(frame.index == 0, "alone"))
    frame.loc[frame.g == "b", "income"] -= 1
    frame["risk"] = (frame.income - frame.income.min()).round() + 0.987654
    frame.to_csv(table, index=False)
    model = table.with_name("model.pkl")
    model.write_bytes(pickle.dumps(GaussianNB().fit(frame[["income"]], frame.y)))
    audit = ["audit", table, *ROLES, "--jobs=1", "--stress=false", "--person=ref", "--weight=w"]
    scores = ["--decision=risk", "--selected=>4", "--features=town,debt"]
    invoke(*audit, *scores, "--require=impact_ratio>=0.1", "--min-size=5", "--out=scores.html")
    assert FOLDER in invoke(*audit, f"--classifier={model}", "--out=model.html").stdout
    frame.assign(income=frame.town).to_csv(table, index=False)
    assert "Mark" in invoke(*audit, f"--classifier={model}", code=2).stderr
    assert leaks() == []


def test_under_mlflow_run_only_mlflows_own_parameter_holds_the_folder(table):
    given = {"dataset": table, "target": "y", "favorable": 1, "group": "g", "privileged": "a"}
    given |= {"repeats": 2, "jobs": 1}
    command = [sys.executable, "-m", "mlflow", "run", ROOT, "--env-manager=local"]
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    subprocess.run(
        [*command, *(f"-P{name}={value}" for name, value in given.items())],
        env=environment(PATH=path), check=True, capture_output=True,
    )  # fmt: skip
    assert leaks() == [(Path("mlflow.db"), FOLDER)]
    with closing(sqlite3.connect("mlflow.db")) as database:
        (row,) = (line for line in database.iterdump() if FOLDER in line)
    assert row.startswith("INSERT INTO \"params\" VALUES('dataset'")


AUTOLOG = """
import mlflow, pandas as pd, fairbench
from pathlib import Path
from sklearn.svm import SVC

mlflow.autolog()
own = dict(target="y", favorable=1, group="g", privileged="a", jobs=1)
table = pd.read_csv({table!r})
fairbench.run("feature_disparity", dataset=table, classifier=SVC(), feature_noise=1, repeats=1,
              track=False, **own)
fairbench.audit.audit(table, stress=False, track=False, **own)
fairbench.tune("complexity", dataset=table, trials=8, track=False, **own)
assert not list(Path().iterdir()), list(Path().iterdir())

fairbench.run("custom", dataset=table, classifier=SVC(), repeats=1, **own)
assert len(mlflow.search_runs()) == 2
mlflow.sklearn.autolog(log_models=False)
SVC().fit([[0], [1]], [0, 1])
assert len(mlflow.search_runs()) == 3, "the user's own autologging must go on"
"""


def test_autologging_sees_none_of_our_fits(table, tmp_path_factory, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))
    script = [sys.executable, "-c", AUTOLOG.format(table=str(table))]
    done = subprocess.run(script, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert leaks() == []


def test_no_terminal_escape_in_a_name_reaches_the_terminal(store):
    escape = "\x1b]0;title\x07\x9b2J\u202e"
    frame = marked_table().rename(columns={"income": f"in{escape}come", "g": f"g{escape}"})
    frame[f"g{escape}"] = np.resize(["a", "b", f"c{escape}"], len(frame))
    frame.to_parquet(f"loans{escape}.parquet")
    file, roles = f"loans{escape}.parquet", [*ROLES[:2], f"--group=g{escape}", "--privileged=a"]
    run = ["run", "missing_values", f"--dataset={file}", "--handler=mean", "--classifier=nb"]
    run += ["--repeats=2", "--jobs=1", "--strategy=top_feature"]
    tune = ["tune", "complexity", f"--dataset={file}", *roles, "--trials=2", "--jobs=1"]
    commands = [
        run,
        [*run, "--target=nothing", "--group=g"],
        [*run, *roles, "--privileged=nobody"],
        *([*run, *roles, f"--format={name}"] for name in ("table", "csv", "json")),
        *([*run, *roles, "--dry-run", f"--format={name}"] for name in ("table", "csv", "json")),
        *(["leaderboard", f"--format={n}"] for n in ("markdown", "csv", "json", "latex", "html")),
        *([*tune, f"--format={name}"] for name in ("table", "csv", "json")),
        *(["audit", file, *roles, "--stress=false", "--jobs=1", f"--format={name}"]
          for name in ("text", "json")),
    ]  # fmt: skip
    for command in commands:
        output = invoke(*command, code=None).output
        assert output and not set(output) & set("\x1b\x07\x9b\u202e"), command
