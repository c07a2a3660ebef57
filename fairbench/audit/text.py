"""The report as it is printed."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from fairbench.audit.finding import HEADINGS, Finding
from fairbench.audit.verdict import gate_lines
from fairbench.audit.words import percent, size_of
from fairbench.core.wording import printable
from fairbench.reports.text import aligned, wrap

COLUMNS = {
    "selection_rate": "selected",
    "fnr": "wrongly refused",
    "fpr": "wrongly favored",
    "precision": "precision",
    "auc": "AUC",
}
MARKS = {"surely below": " !!", "below": " ! ", "met": "   ", None: "   "}
_LONGEST_LABEL = 32


def people_and_rows(subject: Mapping[str, Any]) -> str:
    rows = f" in {subject['rows']:,} rows" if subject["rows"] > subject["people"] else ""
    return f"{subject['people']:,} people{rows}"


def performance(audit: Mapping[str, Any]) -> str:
    overall, favorable = audit["pipeline"], audit["subject"]["favorable"]
    selected = f"{percent(overall['selection_rate'])} are selected"
    if not favorable:
        return f"{selected}. With no true outcomes, accuracy and errors are unknown."
    area = "" if overall["auc"] is None else f", AUC {percent(overall['auc'])}"
    return (
        f"{selected}, and {percent(overall['base_rate'])} have {favorable}. Accuracy "
        f"{percent(overall['accuracy'])}, balanced accuracy "
        f"{percent(overall['balanced_accuracy'])}{area}."
    )


def text(audit: Mapping[str, Any]) -> str:
    subject = audit["subject"]
    lines = [
        wrap(f"Audit of {subject['model']}."),
        wrap(f"{subject['dataset']}: {people_and_rows(subject)}. {performance(audit)}"),
        *(wrap(f"Warning: {warning}") for warning in audit["warnings"]),
        "",
        wrap(audit["verdict"]),
        "",
        *_groups(audit["groups"]),
    ]
    for verdict, lists in gate_lines(audit["gate"]) if audit["gate"] else ():
        lines += ["", verdict]
        for heading, entries in lists.items():
            lines += [
                wrap(f"  {heading}", "  "),
                *(wrap(f"    {each}", "      ") for each in entries),
            ]
    lines += [
        "",
        wrap(audit["summary"]),
        *_findings(audit["findings"], bool(audit["alternatives"])),
    ]
    notes = [wrap(f"Note: {note}", "  ") for note in audit["notes"]]
    return "\n".join([*lines, *([""] if notes else []), *notes])


def _groups(groups: Sequence[Mapping[str, Any]]) -> list[str]:
    selection, *others = rates = [rate for rate in COLUMNS if rate in groups[0]]
    words = [COLUMNS[rate].rpartition(" ") for rate in others]
    table = [["", "", "", "impact   ", "95%", *(f"{first} " for first, _, _ in words)]]
    for attribute, rows in groupby(groups, lambda each: each["attribute"]):
        table += [] if len(table) == 1 else [[""] * len(table[0])]
        table.append(
            [
                attribute,
                "people",
                "selected ",
                "ratio   ",
                "interval",
                *(f"{w} " for *_, w in words),
            ]
        )
        for row in rows:
            cells = {r: percent(row[r]) + ("*" if r in row["stands_out"] else " ") for r in rates}
            label = (
                row["label"]
                if len(row["label"]) <= _LONGEST_LABEL
                else f"{row['label'][:14]}…{row['label'][-17:]}"
            )
            impact, low, high = (
                ratio_text(row[f"impact_ratio{end}"]) for end in ("", "_low", "_high")
            )
            interval = (
                "reference"
                if row["is_reference"]
                else ""
                if impact == "–"
                else f"{low}-{high.replace('–', '∞')}"
            )
            table.append(
                [
                    f"  {label}",
                    f"{row['size']:,}",
                    cells.pop(selection),
                    impact + MARKS[row["four_fifths"]],
                    interval,
                    *cells.values(),
                ]
            )
    key = "* surely worse than another group's; ! below four fifths; !! surely so"
    return [*aligned(table, left=1), key]


def ratio_text(value: float | None) -> str:
    """What is below four fifths never rounds up to it."""
    if value is None:
        return "–"
    return "0.79" if 0.79 < round(value, 12) < 0.8 else f"{value:.2f}"


def _findings(findings: Sequence[Finding], any_tried: bool) -> list[str]:
    lines, kind, said = [], None, set()
    for number, finding in enumerate(findings, 1):
        if finding.kind != kind:
            kind = finding.kind
            lines += ["", HEADINGS[kind]]
        size = f"{size_of(finding.size)} {finding.unit} ({finding.interval})"
        lines += [
            wrap(f"{number}. {finding.title}: {size}.", "   "),
            wrap(f"   {finding.evidence}", "   "),
        ]
        if not any_tried or finding.advice in said:
            continue
        said.add(finding.advice)
        lines.append(wrap(f"   Best alternative tried: {finding.advice}", "   "))
        if finding.costlier:
            lines.append(wrap(f"   At a cost in accuracy: {finding.costlier.outcome}", "   "))
        if kind == "observed" and finding.remedy and finding.remedy.command not in said:
            said.add(finding.remedy.command)
            lines.append(f"   Confirm it: {printable(finding.remedy.command)}")
    return lines
