"""A grid's results for a terminal of 100 columns."""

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
    records = list(map(as_typed, records))
    measured = sorted((each for each in records if each.measured), key=lambda r: not r.is_control)
    blocks: list[list[str]] = []
    if measured:
        blocks += [
            _title(study, measured) + _roles(measured),
            _gaps(study, measured),
            _key(measured),
        ]
        if extra := {
            heading: metric
            for heading, metric in study.columns.items()
            if any(metric in record.metrics for record in measured)
        }:
            blocks.append(_extra(measured, extra))
        blocks += [
            [wrap(title), *plain_table(rows)] for title, rows in conclusion.tables.items() if rows
        ]
    blocks.append(_remarks(records))
    if measured:
        said = [findings.sentence(measured, study.headline), *conclusion.sentences]
        blocks += [[wrap(sentence) for sentence in said], findings.example(study, measured)]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _title(study: Study, records: Sequence[Record]) -> list[str]:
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
    return [wrap(f"{study.label} on {shown('dataset')}: {about}. In percentage points.")]


def _roles(records: Sequence[Record]) -> list[str]:
    """Who is privileged and what is favorable. Generated data has no such choices."""
    several = len({record.params["dataset"] for record in records}) > 1
    lines = dict.fromkeys(
        (f"{params['dataset']}. " if several else "")
        + f"Privileged: {_condition(params['group'], params['privileged'])}. "
        + f"Favorable: {_condition(params['target'], params['favorable'])}."
        for params in (record.params for record in records)
        if {"group", "privileged", "target", "favorable"} <= params.keys()
    )
    return [wrap(line) for line in lines]


def _condition(column: object, value: object) -> str:
    return f"{column} {'' if str(value).startswith(('<', '>')) else '= '}{value}"


def _gaps(study: Study, records: Sequence[Record]) -> list[str]:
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

    above, below = [""], ["acc."]
    for rate in study.headline:
        above += ["", f"{_HEADINGS.get(rate, rate)} "]
        below += ["gap", "induced "]
    return _table(records, [above, below], cells)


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


def _key(records: Sequence[Record]) -> list[str]:
    terms = "gap: privileged minus unprivileged. induced: gap minus the control's"
    marks = _marks(records)
    if any(record.params["repeats"] > 1 for record in records):
        terms, marks = f"{terms}, ± its 95% interval", ["*", *marks]
    return [f"{terms}.", *filter(None, ["  ".join(f"{m} {_MEANINGS[m]}." for m in marks)])]


def _remarks(records: Sequence[Record]) -> list[str]:
    """Each distinct remark once, with the tasks that it concerns."""
    names = task_names(records)
    concerned: dict[str, list[str]] = {}
    for record in sorted(records, key=lambda each: (each.measured, not each.flags)):
        remarks = [f"{record.status.capitalize()}: {record.reason}"] if record.reason else []
        remarks += [
            f"{flag.replace('_', ' ').capitalize()}: {reason}"
            for flag, reason in record.flags.items()
            if not flag.startswith("clean/")
        ]
        remarks += [
            f"No {name}: {reason}"
            for name, reason in record.undefined.items()
            if name.startswith("gap/")
        ]
        for remark in dict.fromkeys([*remarks, *record.notes]):
            concerned.setdefault(remark.rstrip("."), []).append(names[record.key])
    measured = sum(record.measured for record in records)
    lines = []
    for remark, tasks in concerned.items():
        everyone = len(tasks) == measured and not remark.startswith(("Failed", "Skipped"))
        who = "" if everyone else f" ({first_few(tasks, 2, '; ')})"
        lines.append(wrap(f"- {remark}{who}.", "  "))
    if len(lines) > _MOST_LINES:
        more = counted(len(lines) - _MOST_LINES, "more remark")
        lines[_MOST_LINES:] = [f"- --format json has {more}."]
    return lines
