"""What a reader must be told about a table: setting, protocol, repeats, sign and test."""

from collections.abc import Iterable, Sequence

from fairbench.core.naming import RATE_NAMES
from fairbench.core.parts import KINDS
from fairbench.core.wording import counted, first_few
from fairbench.leaderboard.across import Across
from fairbench.leaderboard.names import METHODS, assignments
from fairbench.leaderboard.question import Measure
from fairbench.leaderboard.runs import Run
from fairbench.leaderboard.tables import Table

_MOST_LISTED = 8


def quantity(measure: Measure) -> str:
    rate = ("clean " if measure.prefix else "") + RATE_NAMES.get(measure.rate, measure.rate)
    return f"induced {rate} gap" if measure.kind == "induced" else f"{rate} gap"


def some_of(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), _MOST_LISTED)


def of_table(table: Table) -> str:
    setting = table.setting
    data = f" on {table.title}" if "dataset" in setting else ""
    groups = ""
    if "privileged" in setting and "group" in setting:
        groups = f" ({setting['group']}: {setting['privileged']})"
    return _sentences(
        f"{_subject(table)}{data}, ranked by the size of the {quantity(table.measure)}.",
        _conditions([table]),
        f"A gap is the privileged group's rate{groups} minus the unprivileged group's, in "
        "percentage points.",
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
        _control(table) if table.measure.kind == "induced" else "",
    )


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _subject(table: Table) -> str:
    names = [f"{name}s" if name in KINDS else f"values of {name}" for name in table.by]
    return " and ".join(names).replace("datasets", "data sets").capitalize()


def _conditions(tables: Sequence[Table]) -> str:
    table = tables[0]
    setting = table.setting
    parts = [f"Study {setting['study']}"]
    parts += [
        f"{kind} {setting[kind]}"
        for kind in ("disparity", "attack")
        if setting.get(kind, "none") != "none"
    ]
    cells = [each.cells(each.entries[0]) for each in tables if each.entries]
    kinds = [kind for kind in METHODS if kind not in table.by]
    others = kinds[0] if len(kinds) == 1 else "pipeline"
    if names := sorted({name for each in cells for name in each}):
        if len(names) > 1:
            parts.append(f"mean over the {others}s {some_of(names)}")
            if any(len(each) < len(names) for each in cells):
                parts[-1] += ", where all methods have it"
        elif names != ["none"]:
            parts.append(f"{others} {names[0]}")
    if "protocol" in setting:
        parts.append(f"{setting['protocol']} protocol")
    design = []
    if "repeats" in setting:
        *fewer, most = sorted({each.setting["repeats"] for each in tables})
        design.append((f"{fewer[0]} to " if fewer else "") + counted(most, "repeat"))
    if "seed" in setting and "repeat_seeds" not in setting:
        design.append(f"seed {setting['seed']}")
    parts.append(", ".join(design))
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
    kinds = ("disparity", "dataset")
    of_data = {name for part in run.record.parts if part.kind in kinds for name in part.params}
    if changed := [
        (n, value) for n, value in other.items() if n in of_data and own.get(n) != value
    ]:
        return f"the same run with {assignments(changed)}"
    if own["disparity"] != other["disparity"]:
        return "the same run without the disparity"
    if other["handler"] == "none":
        return "the same run with no handler"
    return f"the same run with the handler {other['handler'].partition('+')[0]}"
