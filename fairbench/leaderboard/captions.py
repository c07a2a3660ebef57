"""What a reader must be told about a table: setting, protocol, repeats, sign and test."""

from collections.abc import Iterable, Sequence
from typing import Any

from fairbench.core.naming import RATE_NAMES
from fairbench.core.parameters import parameters_of
from fairbench.core.task import Design
from fairbench.leaderboard.across import Across
from fairbench.leaderboard.facts import KINDS, MARKS, METHODS, assignments, components_of
from fairbench.leaderboard.question import Measure
from fairbench.leaderboard.runs import Run
from fairbench.leaderboard.tables import Table
from fairbench.reports.text import points

_TOLD_APART = ("protocol", "repeats", "seed", "control", "target", "favorable", "privileged")
_MOST_LISTED = 8
_RANKS = (
    "Methods of one rank cannot be told apart by the test (paired, at 5%, with Holm's correction), "
    "and each is beaten by at least one of the rank above. Bold is the best rank."
)


def quantity(measure: Measure) -> str:
    rate = ("clean " if measure.prefix else "") + RATE_NAMES[measure.rate]
    return f"{'induced ' * (measure.kind == 'induced')}{rate} gap"


def listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + f" and {more} more" * (more > 0)


def of_table(table: Table) -> str:
    setting, kinds = table.setting, table.runs[0].owners
    data = f" on {setting['dataset']}{_details(table, 'dataset')}" if "dataset" in setting else ""
    groups = ""
    if "privileged" in setting and "group" in setting:
        groups = f" ({setting['group']}: {setting['privileged']})"
    favorable = ""
    if "favorable" in setting and "target" in setting and "dataset" in kinds["target"]:
        favorable = f"The favorable outcome is {setting['target']}: {setting['favorable']}."
    return _sentences(
        f"{_subject(table)}{data}, ranked by the size of the {quantity(table.measure)}.",
        _conditions([table]),
        f"A gap is the privileged group's rate{groups} minus the unprivileged group's, in "
        "percentage points.",
        favorable,
        _control(table),
    )


def of_across(summary: Across) -> str:
    table = summary.tables[0]
    return _sentences(
        f"{_subject(table)} on {len(summary.tables)} data sets: their rank by the size of the "
        f"{quantity(table.measure)} on each, and means over the data sets.",
        _conditions(summary.tables),
        "A gap is the privileged group's rate minus the unprivileged group's, in percentage "
        "points.",
        _control(table) * (table.measure.kind == "induced"),
    )


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _subject(table: Table) -> str:
    names = [f"{name}s" if name in KINDS else f"values of {name}" for name in table.by]
    return " and ".join(names).replace("datasets", "data sets").capitalize()


def _details(table: Table, kind: str) -> str:
    """A component's parameters: all that define the experiment, and of the rest the unusual."""
    run = table.runs[0]
    owner: list[Any] = [Design()] if kind == "design" else components_of(run.record.params, kind)
    usual = {n: p.default for each in owner if each for n, p in parameters_of(type(each)).items()}
    kinds = run.owners
    is_generated = kind == "dataset" and "target" not in run.record.params
    in_full = is_generated or kind in ("disparity", "attack")
    shown = [
        (name, value)
        for name, value in run.setting
        if kind in kinds.get(name, ())
        and not (name in KINDS or name in MARKS or name in (*_TOLD_APART, "group"))
        and (value != usual.get(name) or (in_full and value is not False and value != "default"))
    ]
    return f" ({assignments(shown)})" * bool(shown)


def _conditions(tables: Sequence[Table]) -> str:
    table = tables[0]
    setting = table.setting
    parts = [f"Study {setting['study']}"]
    parts += [
        f"{kind} {setting[kind]}{_details(table, kind)}"
        for kind in ("disparity", "attack")
        if setting.get(kind, "none") != "none"
    ]
    cells = [each.cells(each.entries[0]) for each in tables if each.entries]
    kinds = [kind for kind in METHODS if kind not in table.by]
    others = kinds[0] if len(kinds) == 1 else "pipeline"
    if names := sorted({name for each in cells for name in each}):
        if len(names) > 1:
            parts.append(f"mean over the {others}s {listed(names)}")
            if any(len(each) < len(names) for each in cells):
                parts[-1] += ", where all methods have it"
        elif names != ["none"]:
            parts.append(f"{others} {names[0]}")
    if "protocol" in setting:
        parts.append(f"{setting['protocol']} protocol")
    design = []
    if "repeats" in setting:
        design.append(f"{setting['repeats']} repeat{'s' * (setting['repeats'] > 1)}")
    if "seed" in setting and "repeat_seeds" not in setting:
        design.append(f"seed {setting['seed']}")
    parts.append(", ".join(design) + _details(table, "design"))
    return "; ".join(filter(None, parts)) + "."


def _control(table: Table) -> str:
    run = next((run for run in table.runs if run.record.control_key), None)
    if run is None:
        return ""
    return f"The induced gap is the gap minus that of {_control_of(run)}."


def _control_of(run: Run) -> str:
    own = run.record.params
    if own.get("control") == "equal_rates":
        return "the same run with missing values spread evenly"
    if run.control is None:
        return "the control"
    other = run.control.params
    if own["disparity"] == "missing" != other["disparity"]:
        return "the same run on complete data"
    kinds = run.owners
    if changed := [
        (name, value)
        for name, value in other.items()
        if own.get(name) != value
        and name not in KINDS
        and kinds.get(name, set()) & {"disparity", "dataset"}
    ]:
        return f"the same run with {assignments(changed)}"
    if own["disparity"] != other["disparity"]:
        return "the same run without the disparity"
    if other["handler"] == "none":
        return "the same run with no handler"
    return f"the same run with the handler {other['handler'].partition('+')[0]}"


def legend(tables: Sequence[Table], *, amplification: bool = False) -> list[str]:
    """How to read a table; the same for most."""
    entries = [entry for table in tables for entry in table.entries]
    sentences = {
        "Size is the absolute value.": entries,
        "Sizes are averaged without their signs, which therefore cannot cancel; a mean's "
        "interval is the mean of its runs' intervals, which errs on the wide side.": any(
            len(entry.runs) > 1 for entry in entries
        ),
        "Amplification is the size of the gap minus that of the control's.": amplification,
        _RANKS: len(entries) > 1,
        "† Uses the group.": any(entry.uses_group for entry in entries),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def notes_of_table(table: Table) -> list[str]:
    entries = table.entries
    notes = ["No two of these can be told apart."] * (len(entries) > 1 and entries[-1].rank == 1)
    flags: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        for run in entry.runs:
            for flag, reason in run.record.flags.items():
                if flag.startswith("clean/") == bool(table.measure.prefix):
                    flags.setdefault((flag.removeprefix("clean/"), reason), []).append(entry.name)
    for (flag, reason), names in flags.items():
        if flag == "control_collapsed":
            notes.append(f"The control has collapsed ({reason}), so induced gaps say little.")
        else:
            notes.append(f"{flag.replace('_', ' ').capitalize()} ({listed(names)}): {reason}.")
    if table.left_out:
        notes.append(
            f"Left out, since not every method has a usable run: {listed(table.left_out)}."
        )
    if not table.is_paired:
        notes.append(
            "These runs cannot be paired person by person, so the test allows for any correlation "
            "between them, and tells fewer methods apart."
        )
    if table.setting.get("repeats") == 1 and entries:
        notes.append("With one repeat, intervals and ranks cover the sampling of test rows only.")
    if entries and "dataset" not in table.by:
        notes += _against_majority(table)
    notes += [
        f"Run with {version}, which is not the current version."
        for name, version in table.setting.items()
        if name.startswith("older_")
    ]
    return notes


def _against_majority(table: Table) -> list[str]:
    """A small gap is easy to have for a model that has learned nothing."""
    majority, gap = (table.entries[0].mean(f"majority/{n}") for n in ("accuracy", "gap/accuracy"))
    if majority is None:
        return []
    accuracy = f"{table.measure.prefix}accuracy"
    worse = [entry.name for entry in table.entries if (entry.mean(accuracy) or 0) <= majority]
    who = "every method" if len(worse) == len(table.entries) else listed(worse)
    return [
        f"Always giving the commonest label scores {points(majority, signed=False)}, with an "
        f"accuracy gap of {points(gap)}" + f"; that matches or beats {who}" * bool(worse) + "."
    ]


def notes_of_across(summary: Across) -> list[str]:
    notes = ["Differences between mean ranks are not tested."]
    if summary.missing_methods:
        notes.append(f"Not ranked on every data set: {listed(summary.missing_methods)}.")
    if summary.missing_data:
        notes.append(f"Left out, since they lack some methods: {listed(summary.missing_data)}.")
    return notes
