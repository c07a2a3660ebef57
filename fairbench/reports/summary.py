"""A grid's results in words and tables, and their layout for a terminal of 100 columns."""

from collections.abc import Callable, Mapping, Sequence

from fairbench.core.naming import as_typed, task_names, telling_apart, varying
from fairbench.core.results import Record
from fairbench.core.study import Conclusion, Study
from fairbench.core.wording import counted, first_few, plus_minus, points, short, with_interval
from fairbench.metrics.multiplicity import standing_out, tested
from fairbench.reports import findings
from fairbench.reports.text import plain_table, ruled_table, wrap

_HEADINGS = {"selection_rate": "selection", "balanced_accuracy": "bal. acc."}
_MEANINGS = {
    "*": "beyond noise, allowing for the number of comparisons",
    "†": "uses the group",
    "!": "collapsed",
}
_MOST_LINES = 12


def summary(study: Study, records: Sequence[Record], conclusion: Conclusion) -> str:
    measured = _measured(records)
    blocks: list[list[str]] = []
    if measured:
        blocks += [list(map(wrap, heading(study, records))), _gaps(study, measured), key(measured)]
        if extra := {
            heading: metric
            for heading, metric in study.columns.items()
            if any(metric in record.metrics for record in measured)
        }:
            blocks.append(_extra(measured, extra))
        blocks += [
            [wrap(title), *plain_table(rows)] for title, rows in conclusion.tables.items() if rows
        ]
    blocks.append([wrap(f"- {remark}", "  ") for remark in remarks(records)])
    blocks.append(list(map(wrap, conclusions(study, records, conclusion))))
    blocks.append(findings.example(study, measured))
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _measured(records: Sequence[Record]) -> list[Record]:
    """Controls come first."""
    return sorted((as_typed(r) for r in records if r.measured), key=lambda r: not r.is_control)


def conclusions(study: Study, records: Sequence[Record], conclusion: Conclusion) -> list[str]:
    measured = _measured(records)
    return [findings.sentence(measured, study.headline), *conclusion.sentences] if measured else []


def heading(study: Study, records: Sequence[Record]) -> list[str]:
    """What was run, and on which groups."""
    if not (records := _measured(records)):
        return []

    def shown(name: str) -> str:
        return ", ".join(dict.fromkeys(str(record.params[name]) for record in records))

    fixed = [
        f"{axis} {shown(axis)}"
        for axis in ("handler", "classifier", "attack")
        if axis not in varying(records) and shown(axis) != "none"
    ]
    disparities = {record.params["disparity"] for record in records} - {"none"}
    if "disparity" not in telling_apart(records):
        fixed[:0] = [f"disparity {name}" for name in disparities if name not in study.label]
    repeats = f"{shown('repeats')} repeat{'' if shown('repeats') == '1' else 's'}"
    about = ", ".join([*fixed, repeats, f"{shown('protocol')} protocol"])
    several = len({record.params["dataset"] for record in records}) > 1
    roles = dict.fromkeys(
        (f"{record.params['dataset']}. " if several else "") + groups_of(record)
        for record in records
        if "group" in record.params
    )
    return [f"{study.label} on {shown('dataset')}: {about}. In percentage points.", *roles]


def groups_of(record: Record) -> str:
    """Who is privileged, who is not, and what is favorable."""
    params, labels = record.params, record.labels
    if {"group", "privileged", "target", "favorable"} <= params.keys():
        privileged = _condition(params["group"], params["privileged"])
        favorable = _condition(params["target"], params["favorable"])
    elif "privileged" in labels:
        privileged, favorable = labels["privileged"], labels["favorable"]
    else:
        return ""
    others = f" Unprivileged: {labels['unprivileged']}." if "unprivileged" in labels else ""
    return f"Privileged: {privileged}.{others} Favorable: {favorable}."


def _condition(column: object, value: object) -> str:
    return f"{column} {'' if str(value).startswith(('<', '>')) else '= '}{value}"


def _gap_cells(study: Study, records: Sequence[Record]) -> Callable[[Record], list[str]]:
    """Accuracy, and then each rate's gap and induced gap."""
    found = standing_out(tested(records, study.headline))
    marked = {(record.key, name) for record, name in found}

    def induced(record: Record, name: str) -> str:
        if name not in record.metrics:
            return "control " if record.is_control else "– "
        mark = "*" if (record.key, name) in marked else " "
        return plus_minus(*with_interval(record.metrics, name)) + mark

    def cells(record: Record) -> list[str]:
        row = [points(record.metrics["accuracy"], signed=False)]
        for rate in study.headline:
            row += [points(record.metrics.get(f"gap/{rate}")), induced(record, f"induced/{rate}")]
        return row

    return cells


def gap_rows(study: Study, records: Sequence[Record]) -> list[tuple[Record, dict[str, str]]]:
    """The main table, for pages: each record with its cells by heading."""
    records = _measured(records)
    names, cells = task_names(records), _gap_cells(study, records)
    rates = [_HEADINGS.get(rate, rate) for rate in study.headline]
    headings = ["task", "accuracy", *(f"{r} {kind}" for r in rates for kind in ("gap", "induced"))]
    rows = [[names[each.key] + "".join(_marks([each])), *cells(each)] for each in records]
    return [
        (record, dict(zip(headings, map(str.strip, row), strict=True)))
        for record, row in zip(records, rows, strict=True)
    ]


def _gaps(study: Study, records: Sequence[Record]) -> list[str]:
    above, below = [""], ["acc."]
    for rate in study.headline:
        above += ["", f"{_HEADINGS.get(rate, rate)} "]
        below += ["gap", "induced "]
    return _table(records, [above, below], _gap_cells(study, records))


def _extra(records: Sequence[Record], columns: Mapping[str, str]) -> list[str]:
    def cells(record: Record) -> list[str]:
        return [
            points(record.metrics.get(metric), signed="gap/" in metric or "induced/" in metric)
            for metric in columns.values()
        ] + ["control" if record.is_control else ""]

    return _table(records, [[*columns, ""]], cells)


def _table(
    records: Sequence[Record], heads: list[list[str]], cells: Callable[[Record], list[str]]
) -> list[str]:
    names = telling_apart(records)
    top = [[""] * len(names) + head for head in heads[:-1]] + [names + heads[-1]]
    rows = [_labels(record, names) + cells(record) for record in records]
    titles = [
        [f"{name}={short(record.params[name])}" if name in record.params else "" for name in names]
        for record in records
    ]
    return ruled_table(top, rows, len(names), titles)


def _labels(record: Record, names: Sequence[str]) -> list[str]:
    labels = [short(record.params.get(name, "")) for name in names]
    if record.params.get("equal_rates"):
        labels[-1] += " (equal rates)"
    elif record.is_control and record.control_key:
        labels[-1] += " (control)"
    labels[-1] += "".join(_marks([record]))
    return labels


def _marks(records: Sequence[Record]) -> list[str]:
    apply = {
        "†": any(record.uses_group for record in records),
        "!": any("collapsed" in record.flags for record in records),
    }
    return [mark for mark, applies in apply.items() if applies]


def key(records: Sequence[Record]) -> list[str]:
    terms = "gap: privileged minus unprivileged. induced: gap minus the control's"
    marks = _marks(records)
    if any(record.params["repeats"] > 1 for record in records):
        terms, marks = f"{terms}, ± its 95% interval", ["*", *marks]
    return [f"{terms}.", *filter(None, ["  ".join(f"{m} {_MEANINGS[m]}." for m in marks)])]


def remarks_on(record: Record) -> list[str]:
    """Its failure, flags, undefined gaps and notes, in words."""
    said = [f"{record.status.capitalize()}: {record.reason}"] if record.reason else []
    said += [
        f"{flag.replace('_', ' ').capitalize()}: {reason}"
        for flag, reason in record.flags.items()
        if not flag.startswith("clean/")
    ]
    said += [
        f"No {name}: {why}" for name, why in record.undefined.items() if name.startswith("gap/")
    ]
    return list(dict.fromkeys(each.rstrip(".") for each in (*said, *record.notes)))


def remarks(records: Sequence[Record]) -> list[str]:
    """Each distinct remark once, with the tasks that it concerns."""
    names = task_names(records)
    concerned: dict[str, list[str]] = {}
    for record in sorted(records, key=lambda each: (each.measured, not each.flags)):
        for remark in remarks_on(record):
            concerned.setdefault(remark, []).append(names[record.key])
    measured = sum(record.measured for record in records)
    lines = []
    for remark, tasks in concerned.items():
        everyone = len(tasks) == measured and not remark.startswith(("Failed", "Skipped"))
        who = "" if everyone else f" ({first_few(tasks, 2, '; ')})"
        lines.append(f"{remark}{who}.")
    if len(lines) > _MOST_LINES:
        more = counted(len(lines) - _MOST_LINES, "more remark")
        lines[_MOST_LINES:] = [f"--format json has {more}."]
    return lines
