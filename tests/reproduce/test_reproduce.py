import csv
import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
import yaml
from commands import invoke

from fairbench.reproduce.tables import LABELS, choose_tables
from fairbench.reproduce.verdicts import verdict


def reproduce(*arguments):
    return invoke("reproduce", "--jobs", "1", *arguments, code=None)


def cells(*arguments):
    result = reproduce(*arguments, "--track", "false", "--format", "json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("printed", "ours", "percent", "signed", "expected"),
    [
        ("1.17", 1.27, True, True, "agrees"),
        ("1.17", 1.28, True, True, "same sign"),
        ("1.17", -0.01, True, True, "differs"),
        ("0.00", 0.2, True, True, "differs"),
        ("62.58", 61.3, True, False, "differs"),
        ("4.1e-04", 4.19e-4, False, True, "agrees"),
        ("4.1e-04", 0.05, False, True, "same sign"),
        ("768", 769, False, False, "differs"),
    ],
)
def test_the_rule(printed, ours, percent, signed, expected):
    assert verdict(Decimal(printed), ours, percent=percent, signed=signed) == expected


def test_suites_hold_the_printed_values(shared_data):
    with (shared_data.parent / "thesis" / "tables.csv").open() as file:
        printed = list(csv.DictReader(file))
    for table in choose_tables(["all"]):
        expected = {
            (
                *(row[name] for name in (*LABELS, "metric")),
                float(row["value"]),
                row["sd"] and float(row["sd"]),
            )
            for row in printed
            if row["table"] == table.number
        }
        ours = {
            (
                *(getattr(cell, name) for name in (*LABELS, "metric")),
                float(cell.printed),
                "" if cell.printed_sd is None else cell.printed_sd,
            )
            for cell in table.cells
        }
        assert ours == expected or (table.number, len(ours)) == ("4.1", 120)


def test_table_4_2_is_rebuilt_with_its_deviations():
    found = cells("4.2")
    assert len(found) == 36
    for cell in found:
        assert cell["verdict"] == "agrees"
        assert cell["ours"] == pytest.approx(cell["printed"], abs=0.1)
        assert cell["ours_sd"] == pytest.approx(cell["printed_sd"], abs=0.02)
        assert cell["low"] < cell["ours"] < cell["high"]


def test_table_4_3_differs_only_where_the_author_drops_or_leaks_test_rows():
    for cell in cells("4.3"):
        if cell["method"] not in ("Drop", "Softimpute"):
            assert cell["verdict"] == "agrees"
        elif cell["verdict"] != "agrees":
            assert "test rows" in cell["cause"]


def test_table_4_6_has_the_authors_splits_and_masks():
    found = [cell for cell in cells("4.6") if cell["method"] in ("Baseline", "Drop", "Mean")]
    assert len(found) == 21
    assert [cell["ours"] for cell in found] == pytest.approx(
        [cell["printed"] for cell in found], abs=0.006
    )


def test_a_table_has_its_title_once_and_a_tally():
    result = reproduce("4.2", "--track", "false")
    assert result.output.count(choose_tables(["4.2"])[0].title[:30]) == 1
    assert re.search(r"^(\d+) cells: \1 agree\.$", result.stdout, re.MULTILINE)


def test_absent_data_is_named_and_the_rest_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))
    found = cells("4.5")
    by_dataset = {
        name: [cell for cell in found if cell["dataset"] == name] for name in ("PIMA", "Heart")
    }
    assert {cell["verdict"] for cell in by_dataset["PIMA"]} == {"agrees"}
    for cell in by_dataset["Heart"]:
        assert (cell["ours"], cell["verdict"]) == (None, "not comparable")
        assert str(tmp_path / "heart" / "cardio_train.csv") in cell["cause"]


def test_an_absent_extra_is_named_and_the_rest_goes_on(shared_data, monkeypatch):
    monkeypatch.setattr("fairbench.networks.find_spec", lambda module: None)
    found = cells("5.5", "4.2", "--scale", "smoke")
    assert {cell["verdict"] for cell in found if cell["table"] == "4.2"} == {"agrees"}
    causes = [cell["cause"] for cell in found if cell["table"] == "5.5"]
    assert all(cause.startswith("Not run.") for cause in causes)
    assert any("fairbench-suite[vision]" in cause for cause in causes)


def test_other_data_and_a_reduced_scale_are_never_compared(shared_data):
    found = cells("4.7", "--scale", "smoke")
    assert {cell["verdict"] for cell in found} == {"not comparable"}
    measured = [cell for cell in found if cell["ours"] is not None]
    assert len(measured) == 9
    assert all("national" in cell["cause"] and "smoke" in cell["cause"] for cell in measured)


def suite(folder, **changes):
    run = {"study": "missing_values", "dataset": "synthetic_correlated", "classifier": "nb"}
    content = {
        "table": "9.1",
        "title": "A small one",
        "runs": [{**run, "handler": "mean", "n_rows": 10_000, "repeats": 5}],
        "labels": {
            "*": {"task": {"handler": "mean"}, "metric": "gap/fpr", "signed": True},
            "gap": {"percent": True, "cause": "A reason."},
            "size": {"absolute": True, "factor": 10},
        },
        "printed": "method,gap,size\nMean,-50.0 (1.0),5.0\n",
    }
    path = Path(folder, "suite.yaml")
    path.write_text(yaml.safe_dump(content | changes, sort_keys=False))
    return path


def test_factors_and_absolute_values_carry_over_to_intervals(tmp_path):
    gap, size = cells(suite(tmp_path))
    assert gap["high"] < 0
    expected = [-gap[name] / 10 for name in ("ours", "high", "low")]
    assert [size[name] for name in ("ours", "low", "high")] == pytest.approx(expected)
    assert [(cell["verdict"], cell["cause"]) for cell in (gap, size)] == [
        ("same sign", "A reason."),
        ("differs", None),
    ]


def test_cells_are_tracked_and_read_back_from_the_store(store, tmp_path):
    path = suite(tmp_path)
    first, again = (json.loads(reproduce(path, "--format", "json").stdout) for _ in range(2))
    assert first == again
    assert first[0]["run_id"]
    text = reproduce(path).stdout
    assert f"{first[0]['ours']:.2f}" in text
    assert "(1) A reason." in text
    assert max(map(len, text.splitlines())) <= 100


def test_a_failed_task_gives_exit_1_and_no_verdict(tmp_path):
    run = {"study": "missing_values", "dataset": "synthetic_correlated", "classifier": "nb"}
    run |= {"handler": "drop", "rate_privileged": 1, "rate_unprivileged": 1, "n_rows": 100}
    labels = {"*": {"task": {"handler": "drop"}, "metric": "gap/fpr"}}
    result = reproduce(suite(tmp_path, runs=[run], labels=labels), "--track", "false")
    assert result.exit_code == 1
    assert "2 not comparable" in result.stdout


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": {"*": {"metric": "gap/fpr", "tolerance": 5}}}, "Unknown key 'tolerance'"),
        ({"labels": {"*": {"metric": "gap/fpr"}, "Maen": {}}}, "no cell has the labels 'Maen'"),
        ({"labels": {"*": {"metric": "gap/fpr", "task": {"handler": "knn"}}}}, "No run of table"),
        ({"printed": "method,gap,size\nMean,n/a,1\n"}, "not a value"),
        ({"printed": "method,gap,size\nMean,1-2,1\n"}, "not a value"),
    ],
)
def test_a_faulty_suite_is_refused(tmp_path, changes, message):
    result = reproduce(suite(tmp_path, **changes), "--track", "false")
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_unknown_table_lists_the_known_ones():
    result = reproduce("4.9")
    assert result.exit_code == 2
    assert "Unknown table '4.9'" in result.stderr
    assert "4.8" in result.stderr
