"""What a reader must be told about a table: setting, protocol, repeats, sign and test."""

from collections.abc import Iterable
from dataclasses import replace

from fairbench.core.parts import KINDS
from fairbench.core.wording import counted, first_few
from fairbench.leaderboard.measures import GAPS
from fairbench.leaderboard.names import METHODS, assignments
from fairbench.leaderboard.pooled import Pool
from fairbench.leaderboard.runs import Run
from fairbench.leaderboard.tables import Table

_MOST_LISTED = 8


def some_of(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), _MOST_LISTED)


def caption(table: Table) -> str:
    measure = table.measure
    data = f" on {table.title}" if "dataset" in table.setting else ""
    if isinstance(table, Pool):
        data = f" on {_extent(table)}"
    ranked = (
        f"size of the {measure.words}" if measure.by_size else f"{measure.kind} {measure.words}"
    )
    ranked = measure.words if measure.kind == "amplification" else ranked
    if any(entry.has(measure.of("privileged")) for entry in table.entries):
        ranked += f"; a group's column holds its own {replace(measure, kind='').words}"
    return _sentences(
        f"{_subject(table)}{data}, ranked by the {ranked}.", _conditions(table), *_terms(table)
    )


def of_breakdown(pool: Pool, noun: str) -> str:
    measures = (f"size of the {m.words}" if m.by_size else m.words for m in pool.measures)
    return _sentences(
        f"{_subject(pool)} by {noun}, in their pooled order, on {_extent(pool)}: "
        f"{'; '.join(measures)}, ± the longer arm of its 95% interval.",
        _conditions(pool),
        *_terms(pool),
    )


def _extent(pool: Pool) -> str:
    data, scenarios = pool.columns, list(pool.parts("scenario"))
    parts = [f"{len(data)} tables ({some_of(data)})" if data[1:] else data[0]]
    if scenarios[1:]:
        parts.append(f"{len(scenarios)} scenarios ({first_few(scenarios, _MOST_LISTED, '; ')})")
    return f"{' and '.join(parts)}, with equal weights"


def _terms(table: Table) -> list[str]:
    setting = table.setting
    if not any(measure.kind in GAPS for measure in table.measures):
        return ["Values are multiplied by 100."]
    groups = ""
    if "privileged" in setting and "group" in setting:
        groups = f" ({setting['group']}: {setting['privileged']})"
    return [
        f"A gap is the privileged group's rate{groups} minus the unprivileged group's. Values are "
        "multiplied by 100, so gaps are in percentage points.",
        _control(table),
    ]


def _sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _subject(table: Table) -> str:
    names = [f"{name}s" if name in KINDS else f"values of {name}" for name in table.by]
    return " and ".join(names).replace("datasets", "data sets").capitalize()


def _conditions(table: Table) -> str:
    tables = table.tables if isinstance(table, Pool) else [table]
    setting = table.setting
    parts = [f"Study {setting['study']}"]
    parts += [
        f"{kind} {setting[kind]}"
        for kind in ("disparity", "attack")
        if setting.get(kind, "none") != "none"
    ]
    kinds = [kind for kind in METHODS if kind not in table.by]
    others = kinds[0] if len(kinds) == 1 else "pipeline"
    if names := sorted({name for entry in table.entries[:1] for name in table.cells(entry)}):
        if len(names) > 1:
            parts.append(f"mean over the {others}s {some_of(names)}")
        elif names != ["none"]:
            parts.append(f"{others} {names[0]}")
    if "protocol" in setting:
        parts.append(f"{setting['protocol']} protocol")
    design = []
    if "repeats" in tables[0].setting:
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
