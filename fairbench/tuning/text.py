"""A tuner's result for a terminal."""

from collections import Counter

from fairbench.core.naming import RATE_NAMES, short
from fairbench.core.wording import points
from fairbench.reports.text import aligned, printable, ruled_table, wrap
from fairbench.tuning.results import Trial, Tuning, flaw_of

_STOPS = {
    "trials": "",
    "timeout": ", stopped by the timeout",
    "space": ", after which no new setting was found",
}


def describe(tuning: Tuning) -> str:
    blocks = [_title(tuning), _front(tuning), _importances(tuning), _remarks(tuning)]
    blocks.append(_recommendation(tuning))
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _title(tuning: Tuning) -> list[str]:
    task = tuning.default.validation.params
    axes = ("disparity", "handler", "classifier", "attack")
    about = ", ".join(f"{axis} {task[axis]}" for axis in axes if task[axis] != "none")
    return [
        wrap(
            f"Tuning {tuning.tuner} on {task['dataset']}: {about}. Trials: {len(tuning.trials)}"
            f"{_STOPS[tuning.stopped]}. The Pareto front of "
            f"{'robust ' * (task['attack'] != 'none')}accuracy and the gap in "
            f"{RATE_NAMES[tuning.settings.metric]}, in percentage points:"
        )
    ]


def _front(tuning: Tuning) -> list[str]:
    def cells(trial: Trial) -> list[str]:
        found = trial.as_json()
        marks = ["default"] * (trial.number == 0) + ["recommended"] * (trial is tuning.recommended)
        low, high = found.get("test_signed_gap_low"), found.get("test_signed_gap_high")
        return [
            " ".join([str(trial.number), *marks]),
            *(short(trial.params[name]) for name in tuning.space),
            points(trial.accuracy, signed=False),
            points(trial.signed_gap),
            points(found.get("test_accuracy"), signed=False),
            points(found.get("test_signed_gap")),
            "–" if low is None else f"{points(low)} to {points(high)}",
        ]

    on_front = any(trial.number == 0 for trial in tuning.front)
    shown = [*tuning.front, *([] if on_front else [tuning.default])]
    above = [""] * (1 + len(tuning.space)) + ["valid.", "", "test", "", ""]
    below = ["trial", *tuning.space, "acc.", "gap", "acc.", "gap", "95% interval"]
    key = (
        "gap: privileged minus unprivileged; its size is what is tuned. Validation scores flatter "
        "the settings that they chose, so quote the test scores."
    )
    key += " The default is not on the front." * (not on_front)
    return [*ruled_table([above, below], list(map(cells, shown))), "", wrap(key)]


def _importances(tuning: Tuning) -> list[str]:
    found = tuning.importances
    if not found:
        return []
    rows = [[name, *(f"{shares[name]:.0%}" for shares in found.values())] for name in tuning.space]
    return aligned([["importance for", *found], *rows], left=1)


def _remarks(tuning: Tuning) -> list[str]:
    flaws = Counter(trial.flaw for trial in tuning.trials if trial.flaw)
    remarks = [f"{n} of the trials left out, {flaw}" for flaw, n in flaws.most_common(5)]
    for trial in tuning.front:
        if trial.test and (flaw := flaw_of(trial.test, trial.metric)):
            remarks.append(f"On the test rows, trial {trial.number} is flawed, {flaw}")
    shown = (tuning.recommended or tuning.default).validation
    if (majority := shown.metrics.get("majority/accuracy")) is not None:
        remarks.append(
            f"Always giving the most common answer scores {points(majority, signed=False)} on the "
            "validation rows"
        )
    if shown.uses_group:
        remarks.append("This setting uses the group")
    return [wrap(f"- {remark.rstrip('.')}.", "  ") for remark in [*remarks, *shown.notes]]


def _recommendation(tuning: Tuning) -> list[str]:
    trial, settings = tuning.recommended, tuning.settings
    if trial is None:
        return ["No trial is feasible, so none is recommended."]
    setting = ", ".join(f"{name}={short(value)}" for name, value in trial.params.items())
    said = wrap(
        f"Recommended: trial {trial.number} ({setting}). It has the smallest gap at a validation "
        f"accuracy of {points(tuning.least_accuracy, signed=False)} or more (max_accuracy_loss "
        f"{settings.max_accuracy_loss:g}). This reruns its test scores:"
    )
    rerun = tuning.command or 'fairbench.run("custom", **tuning.options)'
    return [said, "", printable(rerun)]
