import hashlib
import json
from pathlib import Path

import pytest
from commands import invoke

ROLES = ["--target=approved", "--favorable=yes", "--group=sex", "--privileged=m"]
QUICK = ["--jobs=1", "--stress=false"]
RELEASED_KEYS = {
    "subject": "dataset rows people features favorable privileged unprivileged model",
    "data": "groups missing predictive_power proxies",
    "pipeline": "balanced_accuracy rates gaps_by_group choices stress_tests",
    "detectable": "base_rate balanced_accuracy selection_rate tpr fpr",
}


@pytest.fixture
def loans(unfair, tmp_path):
    frame = unfair(600)
    frame.assign(town=frame.town + "-secret").to_csv(tmp_path / "loans.csv", index=False)
    return str(tmp_path / "loans.csv")


def command(*arguments):
    return invoke("audit", *arguments, code=None)


def test_json_the_page_and_the_gate_agree(loans, tmp_path):
    usual = [loans, *ROLES, *QUICK, "--track=false"]
    passed = command(*usual, "--format=json", "--out", tmp_path / "r.html")
    assert passed.exit_code == 0
    report, page = json.loads(passed.stdout), (tmp_path / "r.html").read_text()
    assert all(set(keys.split()) <= set(report[name]) for name, keys in RELEASED_KEYS.items())
    assert all(finding["title"] in page for finding in report["findings"])
    assert hashlib.sha256(Path(loans).read_bytes()).hexdigest() in page
    largest = max(finding["size"] for finding in report["findings"])
    usual.append("--alternatives=false")
    assert command(*usual, "--fail-above", largest + 0.001).exit_code == 0
    failed = command(*usual, "--fail-above", largest - 0.001)
    assert failed.exit_code == 1
    assert "Gate failed" in failed.stderr


def test_an_audit_is_tracked_once_and_keeps_rows_private(loans, store):
    from mlflow import MlflowClient

    def report(*more):
        return json.loads(command(loans, *ROLES, *QUICK, "--format=json", *more).stdout)

    def parents():
        runs = client.search_runs([each.experiment_id for each in client.search_experiments()])
        return sorted((run.data.tags.get("mlflow.parentRunId") for run in runs), key=bool)

    first, client = report(), MlflowClient()
    assert report() == first
    assert parents() == [None, *[first["run_id"]] * 3]
    gated = report("--require=impact_ratio>=0.1")  # a new report, from the stored trials
    assert parents() == [None, None, *[first["run_id"]] * 3]
    assert gated["pipeline"] == first["pipeline"]
    assert "report.html" in [file.path for file in client.list_artifacts(first["run_id"])]
    stored = [p for p in Path().rglob("*") if p.is_file() and p.name != "loans.csv"]
    assert "details.json" in [path.name for path in stored]
    assert not [p for p in stored if p.suffix == ".parquet" or b"-secret" in p.read_bytes()]


def test_changed_decisions_are_never_served_from_the_store(hires, decided, store):
    first, same, changed = (decided(hires(A=(n, 9), B=(3, 9)), track=True) for n in (3, 3, 4))
    assert first.run_id == same.run_id != changed.run_id
    assert changed.groups[0]["selected"] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target=aproved"], "Did you mean 'approved'"),
        (["--fail-above=5"], "0.05 is 5 points"),
        (["--min-size=5"], "goes with require"),
        (["--out=absent/r.html"], "Cannot write"),
        ([f"--out={__file__}/r.html"], "Cannot write"),
        (["--out=loans.csv"], ".html"),
        (["--classifier=absent.pkl"], "Cannot load"),
        (["--classifier=model.pkl", "--out-model=model.pkl"], "being audited"),
    ],
)
def test_bad_input_is_one_line(loans, arguments, message):
    result = command(loans, *ROLES, "--track=false", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
