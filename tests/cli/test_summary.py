"""What the summary of a run says about its rows."""

import pytest
from commands import invoke, studied, untracked

from fairbench.core.wording import points

QUICK = {"dataset": "german", "classifier": "nb", "repeats": 1, "consistency_neighbors": 0}


def row_labels(results):
    lines = repr(results).split("-\n", 1)[1].split("\n\n")[0].splitlines()
    return [line.partition(".")[0].rsplit(maxsplit=1)[0] for line in lines]


@pytest.mark.parametrize(
    "options",
    [
        {"disparity": "label_noise"},
        {"disparity": "label_noise", "handler": "reweighing"},
        {"disparity": "none,label_noise", "handler": "reweighing"},
        {"disparity": "missing", "handler": "mean"},
    ],
)
def test_rows_are_told_apart_and_the_disparity_is_named(options):
    results = untracked("custom", **QUICK, **options)
    assert len(set(row_labels(results))) == len(results.records)
    assert options["disparity"].split(",")[-1] in repr(results).split("gap: privileged")[0]


def test_the_closing_sentence_is_about_the_task_and_not_its_control():
    options = QUICK | {"repeats": 3, "noise": 0}
    results = untracked("custom", **options, disparity="label_noise", handler="reweighing")
    (task,) = studied(results)
    largest = max((task.metrics[f"induced/{rate}"] for rate in results.study.headline), key=abs)
    sentence = " ".join(repr(results).split("\n\n")[-2].split())
    assert f"the largest is {points(largest)} points" in sentence
    assert "with label_noise / reweighing." in sentence


def test_a_grid_that_finds_nothing_says_what_it_could_and_where_to_see_an_effect(store):
    results = untracked("missing_values", handler="mean", classifier="nb")
    (task,) = studied(results)
    assert task.params["repeats"] == 20
    reaches = [
        task.metrics[f"induced/{rate}_high"] - task.metrics[f"induced/{rate}"]
        for rate in results.study.headline
    ]
    # Bonferroni's 2.39 for three tests, and 0.84 for a power of 80%.
    size = (2.394 + 0.842) * sorted(reaches)[1] / 1.96
    assert f"a true one of about {100 * size:.1f} points" in " ".join(repr(results).split())
    command = repr(results).splitlines()[-1].split()[1:]
    shown = invoke(*command, "--consistency-neighbors", 0, "--jobs", 1).stdout
    assert "* " in shown.split("gap: privileged")[0]
    assert "fairbench run" not in shown


def test_fresh_and_stored_grids_name_the_privileged_group_and_the_favorable_label(store):
    command = [
        "run",
        "custom",
        "--group",
        "age",
        "--privileged",
        ">30",
        "--repeats",
        1,
        "--jobs",
        1,
    ]
    fresh, stored = invoke(*command), invoke(*command)
    assert fresh.stdout == stored.stdout
    assert (
        fresh.stdout.splitlines()[1]
        == "Privileged: age >30. Unprivileged: <=30. Favorable: credit = good."
    )
