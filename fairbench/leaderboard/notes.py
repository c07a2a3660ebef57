"""What stands under a table: its parameters, how to read it, and reasons for care."""

from collections.abc import Sequence

from fairbench.core.wording import counted, points
from fairbench.leaderboard.captions import some_of
from fairbench.leaderboard.entries import LESS_ACCURATE, LEVELS_DOWN, MARKS
from fairbench.leaderboard.measures import has_old_intervals
from fairbench.leaderboard.names import assignments
from fairbench.leaderboard.pooled import Pool
from fairbench.leaderboard.tables import Table

_IN_WORDS = ("protocol", "repeats", "seed", "target", "favorable", "group", "privileged")
_NO_EFFECT_ON_GAPS = ("consistency_neighbors",)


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


def legend(table: Table, *, ranked: bool = True) -> list[str]:
    """How to read a table; the same for most."""
    entries = table.entries
    by_size = bool(entries) and any(measure.by_size for measure in table.measures)
    barred = {why for entry in entries for why in entry.barred}
    margin = f"{100 * table.ranking.margin:g}"
    margin += " point" if margin == "1" else " points"
    less_accurate = f"{MARKS[LESS_ACCURATE]}Accuracy is clearly more than {margin} below the best."
    sentences = {
        "A size is a gap without its sign, less what noise adds to it.": by_size,
        "Sizes are averaged, so that opposite gaps cannot cancel.": by_size and entries[0].runs[1:],
        "Range holds the ranks that paired tests leave open (at 5%, with Holm's correction over "
        "all pairs). A leader is bold if it is clearly ahead of some other.": ranked
        and entries[1:],
        "†Uses the group.": any(entry.uses_group for entry in entries),
        f"{MARKS[LEVELS_DOWN]}Levels down: the gap closes because the group that is ahead loses, "
        "while the other gains nothing.": LEVELS_DOWN in barred,
        less_accurate: LESS_ACCURATE in barred,
        "Such methods cannot lead, and follow the others in order of accuracy.": barred,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _tests(table: Table) -> list[str]:
    ranking, notes = table.ranking, []
    if table.pairs > 1:
        notes.append(f"Pairs told apart: {table.told_apart} of {table.pairs}.")
    if ranking.against and table.pairs:
        notes.append(
            f"Difference is a method minus {ranking.against.name}, with its own 95% interval; p "
            f"is corrected for only {counted(len(table.entries) - 1, 'such comparison')}."
        )
    if ranking.baseline and any(LEVELS_DOWN in entry.barred for entry in table.entries):
        notes.append(f"Levelling down is judged against {ranking.baseline.name}.")
    if isinstance(table, Pool) and len(table.columns) > 1:
        notes.append("The tests speak of these tables, not of others.")
        if table.friedman is not None:
            notes.append(
                "Friedman's test, which takes the tables as a sample of others, gives "
                f"p = {table.friedman:.2g} for equal mean ranks."
            )
    return notes


def _absences(table: Table) -> list[str]:
    lists = {
        "Left out, since not every method has a usable run": table.left_out,
        "Not here, since they lack a usable run that the others have": table.incomplete,
    }
    if isinstance(table, Pool):
        lists["Left out for another table of the same data and scenario"] = table.doubles
        lists["Left out, since they are ranked in another way"] = table.elsewhere
    return [f"{why}: {some_of(names)}." for why, names in lists.items() if names]


def of_table(table: Table) -> list[str]:
    entries, setting = table.entries, table.setting
    notes = _parameters(table, ("dataset", "disparity", "attack", "design"))
    if "favorable" in setting and "target" in setting:
        notes.append(f"The favorable outcome is {setting['target']}: {setting['favorable']}.")
    notes += _tests(table)
    flags: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        for run in entry.runs:
            for flag, reason in run.record.flags.items():
                if flag.startswith("clean/") == bool(table.measure.clean):
                    flags.setdefault((flag.removeprefix("clean/"), reason), []).append(entry.name)
    for (flag, reason), names in flags.items():
        if flag == "control_collapsed":
            notes.append(f"The control has collapsed ({reason}), so induced gaps say little.")
        else:
            notes.append(f"{flag.replace('_', ' ').capitalize()} ({some_of(names)}): {reason}.")
    notes += _absences(table)
    if entries and has_old_intervals(entries[0].runs[0].record):
        notes.append(
            "These runs have the old intervals, which leave out most of the luck of the training "
            "rows. Run them again before you quote an interval or a rank."
        )
    elif any(entry.estimate and entry.estimate.low is None for entry in entries):
        notes.append("A value that was logged without an interval cannot be tested.")
    elif not table.ranking.is_paired:
        notes.append(
            "Some runs cannot be paired person by person, so their tests allow for any "
            "correlation, and tell fewer methods apart."
        )
    if entries and "dataset" not in table.by and not isinstance(table, Pool):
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
