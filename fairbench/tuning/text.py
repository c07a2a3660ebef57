"""A tuner's result for a terminal, written from its JSON."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from fairbench.core.naming import RATE_NAMES
from fairbench.core.results import Record
from fairbench.core.wording import points, printable, short
from fairbench.reports.text import aligned, ruled_table, wrap

Json = Mapping[str, Any]
_STOPS = {
    "trials": "",
    "timeout": ", stopped by the timeout",
    "space": ", after which no new setting was found",
}


def describe(tuning: Json, shown: Record) -> str:
    """`shown` is the validation run of the recommendation, or else of the default."""
    heads, rows, key = _front(tuning)
    blocks = [_title(tuning), ruled_table(heads, rows), [wrap(key)], _importances(tuning)]
    blocks += [_remarks(tuning, shown), _recommendation(tuning)]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def for_notebook(tuning: Json, shown: Record) -> list[Any]:
    """The same, as paragraphs and a table."""
    (_, below), rows, key = _front(tuning)
    names = [*below[:-5], "validation acc.", "validation gap", "test acc.", "test gap", below[-1]]
    table = [dict(zip(names, row, strict=True)) for row in rows]
    return [*_title(tuning), table, key, *_remarks(tuning, shown), *_recommendation(tuning)]


def aim_of(tuning: Json) -> str:
    """As in `induced gap in accuracy`."""
    aim, metric = tuning["metric"].split("/")
    return f"{'induced gap' if aim == 'induced' else 'gap'} in {RATE_NAMES.get(metric, metric)}"


def _title(tuning: Json) -> list[str]:
    task = tuning["task"]
    axes = ("disparity", "handler", "classifier", "attack")
    about = ", ".join(f"{axis} {task[axis]}" for axis in axes if task[axis] != "none")
    accuracy = "accuracy" if task["attack"] == "none" else "robust accuracy"
    return [
        wrap(
            f"Tuning {tuning['tuner']} on {task['dataset']}: {about}. Trials: "
            f"{len(tuning['trials'])}{_STOPS[tuning['stopped']]}. The Pareto front of {accuracy} "
            f"and the {aim_of(tuning)}, in percentage points:"
        )
    ]


def _front(tuning: Json) -> tuple[list[list[str]], list[list[str]], str]:
    """Its two rows of headings, its rows, and their key."""
    space = tuning["space"]
    marks = {
        name: trial["number"] for name in ("default", "recommended") if (trial := tuning[name])
    }

    def cells(trial: Json) -> list[str]:
        number = trial["number"]
        low, high = trial["test_signed_gap_low"], trial["test_signed_gap_high"]
        return [
            " ".join([str(number), *(name for name in marks if marks[name] == number)]),
            *(short(trial["params"][name]) for name in space),
            points(trial["accuracy"], signed=False),
            points(trial["signed_gap"]),
            points(trial["test_accuracy"], signed=False),
            points(trial["test_signed_gap"]),
            "–" if low is None else f"{points(low)} to {points(high)}",
        ]

    shown = list(tuning["front"])
    above = [""] * (1 + len(space)) + ["valid.", "", "test", "", ""]
    below = ["trial", *space, "acc.", "gap", "acc.", "gap", "95% interval"]
    less = ", less that without the disparity" if tuning["settings"]["aim"] == "induced" else ""
    key = (
        f"gap: privileged minus unprivileged{less}; its size is what is tuned. Validation scores "
        "flatter the settings that they chose, so quote the test scores."
    )
    if all(trial["number"] for trial in shown):
        shown.append(tuning["default"])
        key += " The default is not on the front."
    return [above, below], list(map(cells, shown)), key


def _importances(tuning: Json) -> list[str]:
    found, names = tuning["importances"], tuning["space"]
    rows = [[name, *(f"{shares[name]:.0%}" for shares in found.values())] for name in names]
    return aligned([["importance for", *found], *rows], left=1) if found else []


def _remarks(tuning: Json, shown: Record) -> list[str]:
    flaws = Counter(trial["reason"] for trial in tuning["trials"] if trial["reason"])
    remarks = [f"{n} of the trials left out, {flaw}" for flaw, n in flaws.most_common(5)]
    for trial in tuning["front"]:
        if flaw := trial["test_reason"]:
            remarks.append(f"On the test rows, trial {trial['number']} is flawed, {flaw}")
    if (majority := shown.metrics.get("majority/accuracy")) is not None:
        remarks.append(
            f"Always giving the most common answer scores {points(majority, signed=False)} on the "
            "validation rows"
        )
    if shown.uses_group:
        remarks.append("This setting uses the group")
    return [wrap(f"- {remark.rstrip('.')}.", "  ") for remark in [*remarks, *shown.notes]]


def _recommendation(tuning: Json) -> list[str]:
    if (trial := tuning["recommended"]) is None:
        return ["No trial is feasible, so none is recommended."]
    setting = ", ".join(f"{name}={short(value)}" for name, value in trial["params"].items())
    said = wrap(
        f"Recommended: trial {trial['number']} ({setting}). It has the smallest gap at a "
        f"validation accuracy of {points(tuning['least_accuracy'], signed=False)} or more "
        f"(max_accuracy_loss {tuning['settings']['max_accuracy_loss']:g}). "
        "This reruns its test scores:"
    )
    return [said, "", printable(trial["command"] or 'fairbench.run("custom", **tuning.options)')]
