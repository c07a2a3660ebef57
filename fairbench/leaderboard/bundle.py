"""The files that let a reader check a leaderboard, and run it again."""

import json
import shlex
from collections import Counter
from collections.abc import Sequence

from fairbench.catalog import built_in
from fairbench.core.options import flag
from fairbench.leaderboard import rerun
from fairbench.leaderboard.outputs import BUNDLE_TITLE
from fairbench.leaderboard.per_repeat import per_repeat
from fairbench.leaderboard.question import Question
from fairbench.leaderboard.runs import Run
from fairbench.leaderboard.versions import versions_of
from fairbench.reports.text import csv_table, markdown_text
from fairbench.tracking.provenance import library_versions

_README = """\
{title}

| File | Holds |
|---|---|
| `leaderboard.*` | The tables, as Markdown, CSV, JSON, LaTeX and HTML |
| `figures/` | The figures, as PDF and PNG |
| `repeats.csv` | Each run's and each control's rates in each repeat, as fractions |
| `versions.json` | The libraries and the components that made the runs |
| `CITATIONS.md` | Sources, terms and citations of the data |
| `suite.yaml` | The runs, with every parameter written out |

With the libraries of `versions.json`, these give the same numbers on another store:

    fairbench run --suite suite.yaml
    {command}
"""


def supporting_files(runs: Sequence[Run], question: Question) -> dict[str, str]:
    """All of a bundle but its tables and figures."""
    again = [run for run in runs if run.record.measured and not run.older_parts]
    return {
        "README.md": _readme(runs, again, question),
        "suite.yaml": rerun.suite(again),
        "repeats.csv": csv_table(list(per_repeat(runs))),
        "versions.json": json.dumps(_versions(runs), indent=1, ensure_ascii=False) + "\n",
        "CITATIONS.md": _citations(runs),
    }


def _readme(runs: Sequence[Run], again: Sequence[Run], question: Question) -> str:
    options = [f"{flag(name)}={value}" for name, value in question.options().items()]
    command = " ".join(shlex.join(["fairbench", "leaderboard", *options]).splitlines())
    remarks = rerun.to_fill_in(again)
    if left_out := len(runs) - len(again):
        remarks.append(
            f"The suite leaves out {left_out} runs that failed, were skipped, or used a version "
            "of a component that is no longer current."
        )
    listed = "".join(f"- {markdown_text(remark)}\n" for remark in remarks)
    readme = _README.format(title=BUNDLE_TITLE, command=command)
    return f"{readme}\nBefore you run it:\n\n{listed}" if listed else readme


def _versions(runs: Sequence[Run]) -> dict[str, object]:
    """The runs' own libraries, which need not be those installed now."""
    records = [run.record for run in runs if run.record.measured]
    here = json.dumps(library_versions())
    environments = Counter(record.libraries or here for record in records)
    components: dict[str, set[str]] = {}
    for record in records:
        for kind, version in versions_of(record).items():
            components.setdefault(kind, set()).add(version)
    return {
        "environments": [
            {"runs": count, "libraries": json.loads(text)}
            for text, count in environments.most_common()
        ],
        "components": {kind: sorted(each - {"none"}) for kind, each in components.items()},
        "data": {record.data_hash: record.params["dataset"] for record in records},
    }


def _citations(runs: Sequence[Run]) -> str:
    blocks = [
        "# Citations",
        "The studies follow Haider, Identifying Induced Bias in Machine Learning, 2024.",
    ]
    for label in sorted({str(run.record.params["dataset"]) for run in runs}):
        blocks.append(f"## {markdown_text(label)}")
        if dataset := built_in("dataset", label):
            card = dataset.card
            parts = {"Cite": card.citation, "Source": card.source, "Terms": card.terms}
            blocks.append("\n".join(f"- {k}: {markdown_text(v)}" for k, v in parts.items()))
        else:
            blocks.append("Private data: add its source here.")
    return "\n\n".join(blocks) + "\n"
