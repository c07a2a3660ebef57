"""What a run says about itself in the MLflow UI, in Markdown."""

import re
from collections.abc import Mapping, Sequence

from fairbench.core.naming import RATE_NAMES, as_typed
from fairbench.core.parts import AXES
from fairbench.core.results import Record
from fairbench.core.study import Conclusion, Study
from fairbench.core.wording import (
    counted,
    first_few,
    plus_minus,
    points,
    printable,
    short,
    with_interval,
)
from fairbench.reports import findings, summary

# MLflow's Markdown knows few backslash escapes, and makes links and emoji of plain text.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!:@¨]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|^[-+=]", re.I)
_LONGEST = 8000  # what a tag can hold
_CUT = "\n\nThe rest is in this run's artifacts."


def run_address(experiment_id: str, run_id: str) -> str:
    """Within the UI. Without the last part it opens in its mode for generative models."""
    return f"#/experiments/{experiment_id}/runs/{run_id}?workflowType=machine_learning"


def describe_task(record: Record, control: Record | None, parent_id: str, experiment: str) -> str:
    assert record.task
    rates, record = record.task.study.headline, as_typed(record)
    params = record.params
    used = ", ".join(f"{axis} {params[axis]}" for axis in AXES[1:] if params[axis] != "none")
    about = f"{params['study']} on {params['dataset']}: {used}, "
    about += f"{counted(params['repeats'], 'repeat')}. {summary.groups_of(record)}"
    links = f"[The whole grid]({run_address(experiment, parent_id)})."
    if control and control.run_id:
        address = run_address(experiment, control.run_id)
        links = f"[Open its control]({address}): {_text(_difference(record, control))}. {links}"
    # The UI folds all but the first lines away, and no link can be clicked where it fades.
    blocks = [f"{links}\n**{_text(findings.of_task(record, rates))}**", _text(about)]
    if record.measured:
        key = (
            "Rates are in percent, and gaps in points ± their 95% interval. A gap is privileged "
            "minus unprivileged; the induced gap is that gap minus the control's."
        )
        blocks += [_table([_rates(record, rate) for rate in rates]), key]
    remarks = summary.remarks_on(record) if record.measured else []
    return _fitting([*blocks, _bullets(remarks)])


def describe_grid(
    study: Study, records: Sequence[Record], conclusion: Conclusion, experiment: str
) -> str:
    rows = []
    for record, cells in summary.gap_rows(study, records):
        row = {heading: _text(cell) for heading, cell in cells.items()}
        address = run_address(experiment, record.run_id or "")
        rows.append(row | {"task": f"[{row['task']}]({address})"})
    blocks = [f"**{_text(each)}**" for each in summary.conclusions(study, records, conclusion)]
    blocks += map(_text, summary.heading(study, records))
    blocks += [_text(" ".join(summary.key(records))), _table(rows)] if rows else []
    return _fitting([*blocks, _bullets(summary.remarks(records))])


def as_printed(text: str) -> str:
    """For a command whose summary is its description."""
    return _fitting(["\n".join(f"    {printable(line)}" for line in text.splitlines())])


def _difference(record: Record, control: Record) -> str:
    own, other = record.params, as_typed(control).params
    changed = [
        f"{name} {short(value)}"
        for name, value in other.items()
        if own.get(name, value) != value and name != "control"
    ]
    return f"the same task with {first_few(changed, 4)}"


def _rates(record: Record, rate: str) -> dict[str, str]:
    metrics = record.metrics
    row = {"Rate": RATE_NAMES[rate]}
    for side in ("privileged", "unprivileged"):
        row[side.capitalize()] = points(metrics.get(f"{side}/{rate}"), signed=False)
    for heading, name in {"Gap": f"gap/{rate}", "Induced gap": f"induced/{rate}"}.items():
        row[heading] = plus_minus(*with_interval(metrics, name)) if name in metrics else "–"
    return row


def _text(text: str) -> str:
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", printable(text))


def _bullets(sentences: Sequence[str]) -> str:
    return "\n".join(f"- {_text(each.rstrip('.'))}." for each in sentences)


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    # The UI leaves no room between columns, so each cell ends in a wide space.
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    head, *body = ("|" + "&emsp;|".join(line) + "|" for line in lines)
    return "\n".join([head, "|" + "---|" * len(rows[0]), *body])


def _fitting(blocks: Sequence[str]) -> str:
    text = "\n\n".join(filter(None, blocks))
    if len(text) <= _LONGEST:
        return text
    return text[: _LONGEST - len(_CUT)].rpartition("\n")[0] + _CUT
