"""What stands under a table: its parameters, how to read it, and reasons for care."""

from collections.abc import Sequence

from fairbench.core.wording import points
from fairbench.leaderboard.across import Across
from fairbench.leaderboard.captions import some_of
from fairbench.leaderboard.names import assignments
from fairbench.leaderboard.paired import has_old_intervals
from fairbench.leaderboard.tables import Table

_IN_WORDS = ("protocol", "repeats", "seed", "target", "favorable", "group", "privileged")
_NO_EFFECT_ON_GAPS = ("consistency_neighbors",)
_RANKS = (
    "Methods of one rank cannot be told apart by the test (paired, at 5%, with Holm's correction), "
    "and each is beaten by at least one of the rank above. Bold is the best rank."
)


def _parameters(table: Table, kinds: Sequence[str]) -> list[str]:
    """All that define the experiment, and of the rest the unusual ones."""
    record, setting = table.runs[0].record, table.setting
    shown = {}
    for part in (part for kind in kinds for part in record.parts_of(kind)):
        is_generated = part.kind == "dataset" and "target" not in record.params
        in_full = is_generated or part.kind in ("disparity", "attack")
        for name in sorted(setting.keys() & set(part.params) - {*_IN_WORDS, *_NO_EFFECT_ON_GAPS}):
            is_telling = in_full and setting[name] is not False and setting[name] != "default"
            if is_telling or name.rpartition(".")[2] in part.changed:
                shown[name] = setting[name]
    return [f"Parameters: {assignments(shown.items())}."] if shown else []


def legend(tables: Sequence[Table], *, amplification: bool = False) -> list[str]:
    """How to read a table; the same for most."""
    entries = [entry for table in tables for entry in table.entries]
    sentences = {
        "Size is the absolute value of the ranked gap.": entries,
        "Sizes are averaged without their signs, which therefore cannot cancel; a mean's "
        "interval is the mean of its runs' intervals, which errs on the wide side.": any(
            len(entry.runs) > 1 for entry in entries
        ),
        "Amplification is how much larger in size the gap is than the control's.": amplification,
        _RANKS: len(entries) > 1,
        "†Uses the group.": any(entry.uses_group for entry in entries),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def of_table(table: Table) -> list[str]:
    entries = table.entries
    setting = table.setting
    notes = _parameters(table, ("dataset", "disparity", "attack", "design"))
    if "favorable" in setting and "target" in setting:
        notes.append(f"The favorable outcome is {setting['target']}: {setting['favorable']}.")
    if len(entries) > 1 and entries[-1].rank == 1:
        notes.append("No two of these can be told apart.")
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
            notes.append(f"{flag.replace('_', ' ').capitalize()} ({some_of(names)}): {reason}.")
    if table.left_out:
        notes.append(
            f"Left out, since not every method has a usable run: {some_of(table.left_out)}."
        )
    if entries and has_old_intervals(entries[0].runs[0].record):
        notes.append(
            "These runs have the old intervals, which leave out most of the luck of the training "
            "rows. Run them again before you quote an interval or a rank."
        )
    elif not table.is_paired:
        notes.append(
            "These runs cannot be paired person by person, so the test allows for any correlation "
            "between them, and tells fewer methods apart."
        )
    if entries and "dataset" not in table.by:
        notes += _against_majority(table)
    notes += [
        f"Run with {version}, which is not the current version."
        for name, version in setting.items()
        if name.startswith("older_")
    ]
    return notes


def _against_majority(table: Table) -> list[str]:
    """A small gap is easy to have for a model that has learned nothing."""
    majority, gap = (table.entries[0].mean(f"majority/{n}") for n in ("accuracy", "gap/accuracy"))
    if majority is None:
        return []
    accuracy = table.measure.accuracy
    worse = [entry.name for entry in table.entries if (entry.mean(accuracy) or 0) <= majority]
    who = "every method" if len(worse) == len(table.entries) else some_of(worse)
    return [
        f"Always giving the commonest label scores {points(majority, signed=False)}, with an "
        f"accuracy gap of {points(gap)}" + (f"; that matches or beats {who}." if worse else ".")
    ]


def of_across(summary: Across) -> list[str]:
    notes = _parameters(summary.tables[0], ("disparity", "attack", "design"))
    notes.append("Differences between mean ranks are not tested.")
    if summary.missing_methods:
        notes.append(f"Not ranked on every data set: {some_of(summary.missing_methods)}.")
    if summary.missing_data:
        notes.append(f"Left out, since they lack some methods: {some_of(summary.missing_data)}.")
    return notes
