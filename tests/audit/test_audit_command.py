import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from commands import invoke

ROLES = ["--target=approved", "--favorable=yes", "--group=sex", "--privileged=m"]
QUICK = ["--jobs=1", "--stress=false"]


@pytest.fixture
def unfair(table, tmp_path):
    frame = table(600)
    frame.loc[frame.sex == "f", "score"] -= 1
    frame.assign(town=frame.town + "-secret").to_csv(tmp_path / "loans.csv", index=False)
    return str(tmp_path / "loans.csv")


def command(*arguments):
    return invoke("audit", *arguments, code=None)


def test_json_the_page_and_the_gate_agree(unfair, tmp_path):
    usual = [unfair, *ROLES, *QUICK, "--track=false"]
    passed = command(*usual, "--format=json", "--out", tmp_path / "r.html")
    assert passed.exit_code == 0
    findings = json.loads(passed.stdout)["findings"]
    assert all(finding["title"] in (tmp_path / "r.html").read_text() for finding in findings)
    largest = max(finding["size"] for finding in findings)
    assert command(*usual, "--fail-above", largest + 0.001).exit_code == 0
    failed = command(*usual, "--fail-above", largest - 0.001)
    assert failed.exit_code == 1
    assert "Gate failed" in failed.stderr


def test_an_audit_is_tracked_once_and_keeps_rows_private(unfair, store):
    from mlflow import MlflowClient

    first, again = (
        json.loads(command(unfair, *ROLES, *QUICK, "--format=json").stdout) for _ in "12"
    )
    assert again == first
    client = MlflowClient()
    runs = client.search_runs([each.experiment_id for each in client.search_experiments()])
    parents = [run.data.tags.get("mlflow.parentRunId") for run in runs]
    assert sorted(parents, key=bool) == [None, *[first["run_id"]] * 3]
    assert "report.html" in [file.path for file in client.list_artifacts(first["run_id"])]
    stored = [p for p in Path().rglob("*") if p.is_file() and p.name != "loans.csv"]
    assert "details.json" in [path.name for path in stored]
    assert not [p for p in stored if p.suffix == ".parquet" or b"-secret" in p.read_bytes()]


def test_names_stay_text_in_the_page_and_the_store(table, audited, store):
    odd = "<img src=x onerror=alert(1)>'\"{{7*7}}"
    frame = table(600)
    frame.loc[frame.sex == "f", "score"] -= 1
    frame["sex"] = frame.sex.replace("f", odd).mask(frame.index < 60, "=1+1")
    frame = frame.rename(columns={"score": f"<b>{odd}", "sex": "<script>"})
    result = audited(frame, group="<script>", track=True)
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    parser.feed(result.html())
    assert not tags & {"img", "script", "link"}
    assert f"<b>{odd}" in "".join(text)
    assert result.run_id


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target=aproved"], "Did you mean 'approved'"),
        (["--fail-above=5"], "0.05 is 5 points"),
        (["--out=absent/r.html"], "Cannot write"),
        ([f"--out={__file__}/r.html"], "Cannot write"),
        (["--out=loans.csv"], "must name an .html file"),
    ],
)
def test_bad_input_is_one_line(unfair, arguments, message):
    result = command(unfair, *ROLES, "--track=false", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def test_the_raw_bank_file_needs_no_preparation(shared_data, audited):
    roles = {"target": "y", "group": "age", "privileged": ">=25"}
    result = audited(shared_data / "bank" / "bank-full.csv", **roles, classifier="nb")
    (labels,) = (finding for finding in result.findings if finding.cause == "base_rate")
    assert labels.size == pytest.approx(207 / 809 - 5082 / 44_402)
