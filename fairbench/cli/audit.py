"""`fairbench audit`."""

import os
import pickle
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairbench.catalog import AXES, declarations
from fairbench.cli import options
from fairbench.core.errors import InputError
from fairbench.core.files import write_files
from fairbench.core.parameters import parameters_of
from fairbench.core.wording import points
from fairbench.datasets.own import OwnTable
from fairbench.reports.text import WIDTH, wrap

if TYPE_CHECKING:
    from fairbench.audit import Audit

_FAILS, _UNDECIDED = 1, 3
_OUTPUTS = {"out": (".html", ".htm"), "out_model": (".pkl", ".joblib", ".pickle")}


def _audit(file: str, format: str, fail_above: float | None, **values: Any) -> None:
    if fail_above is not None and not 0 <= fail_above <= 1:
        raise InputError(f"fail_above is a fraction: 0.05 is 5 points. {fail_above:g} is not one.")
    inputs = [file, values["classifier"] or file]
    out, out_model = (_output(name, values.pop(name), inputs) for name in _OUTPUTS)
    from fairbench.audit import audit

    with redirect_stdout(sys.stderr):
        result = audit(file, **options.session_settings(values), **options.given(values))
        files: dict[Path, bytes | str] = {out: result.html()} if out else {}
        if out_model:
            files[out_model] = pickle.dumps(result.estimator())
    click.echo(result.json() if format == "json" else repr(result))
    write_files(files)
    click.echo(f"\nThe report is in {out}." if out else "\n--out writes the full report.", err=True)
    if code := _gate(result, fail_above):
        sys.exit(code)


def _gate(result: "Audit", fail_above: float | None) -> int:
    """The exit code. Its reasons go to stderr."""
    reasons = []
    if fail_above is not None:
        limit = points(fail_above, signed=False)
        reasons = [
            f"above {limit} points: {each.title}"
            for each in result.observed
            if each.cause != "base_rate" and max([each.size, *each.also.values()]) > fail_above
        ]
        if not result.conclusive:
            reasons.append("the model's gaps could not be measured")
    judged = result.gate["requirements"] if result.gate else []
    reasons += [
        f"{each['requirement']} is not met" for each in judged if each["verdict"] == "fails"
    ]
    undecided = [each["requirement"] for each in judged if each["verdict"] == "undecided"]
    for reason in reasons:
        click.echo(wrap(f"Gate failed, {reason}."), err=True)
    for requirement in undecided:
        click.echo(f"The data cannot decide {requirement}.", err=True)
    return _FAILS if reasons else _UNDECIDED if undecided else 0


def _output(option: str, name: str | None, inputs: list[str]) -> Path | None:
    if not name:
        return None
    out, suffixes = Path(os.path.expanduser(name)), _OUTPUTS[option]
    if out.suffix.casefold() not in suffixes:
        raise InputError(
            f"{option} must name {'an' if option == 'out' else 'a'} {suffixes[0]} file, not {out}."
        )
    if any(out.resolve() == Path(each).expanduser().resolve() for each in inputs):
        raise InputError(f"{option} would replace {out}, which is being audited.")
    writable = os.path.isdir(out.parent) and os.access(out.parent, os.W_OK)
    if not writable or out.is_dir() or (out.exists() and not os.access(out, os.W_OK)):
        raise InputError(f"Cannot write {out}: it is read-only, or its folder is, or is missing.")
    return out


def _unused_parameters() -> list[str]:
    tabular = {
        name
        for name, declared in declarations().items()
        if any(getattr(owner, "accepts_tables", False) for _, owner, _ in declared)
    }
    used = {*parameters_of(OwnTable), "seed", "cutoff", "per_group", *tabular}
    used -= {"protocol", "max_rows", "group", "privileged"}
    return [*AXES, *(name for name in declarations() if name not in used)]


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.width = WIDTH
        records = {each.name: each.get_help_record(ctx) for each in self.get_params(ctx)}
        for title, names in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [line for n in names.split() if (line := records[n])], col_max=27
                )
        formatter.write_paragraph()
        formatter.write_text(
            "A classifier's settings are options too: `fairbench list classifiers tree`."
        )


_SECTIONS = {
    "What to audit": "decision selected classifier target favorable",
    "Groups": "group privileged group_labels",
    "The table": "features ignore categorical person weight missing_marks decimal",
    "The gate": "require min_size fail_above",
    "Other choices": "handler per_group cutoff thresholds adjust_for refit alternatives stress",
    "Output": "out out_model format",
    "Running": "seed jobs scheduler force keep_predictions track",
}


def _option(name: str, metavar: str, help: str, **more: Any) -> click.Option:
    return click.Option([name], metavar=metavar, help=help, **more)


command = _Command(
    "audit",
    callback=_audit,
    help="Find which group the decisions in FILE, or a model, harm: how surely, why, and what "
    "would help.\n\n\b\n"
    "fairbench audit hires.csv --group race,sex --decision hired --selected yes \\\n"
    "    --require 'impact_ratio>=0.8' --out report.html\n"
    "fairbench audit loans.csv --group sex --target repaid --favorable 1 --classifier model.pkl",
    params=[
        click.Argument(["file"]),
        _option("--decision", "COLUMN", "Decisions or scores that are already in the file."),
        _option("--selected", "TEXT", "The good decision: a value, a list or a threshold ('<5')."),
        _option(
            "--classifier", "MODEL",
            "A fitted model, as a pickle or module:object, is audited as it is. A name or an "
            "unfitted model is trained on FILE.  [default: a logistic stand-in]",
        ),
        _option("--group", "COLUMNS", "race,sex audits each, and their intersection race+sex."),
        _option(
            "--privileged", "TEXT",
            "Whom the others are compared with: a value, list, threshold or range; White+Male for "
            "two columns.  [default: the best-off group]",
        ),
        _option("--group-labels", "TEXT", "Names for codes: 'race:5=White,3=Black,sex:1=Male'."),
        _option(
            "--require", "RULE",
            "As 'impact_ratio>=0.8' or 'fnr_gap<=0.05', for every group; repeatable. Exit with 1 "
            "if one surely fails, and with 3 if the data cannot decide.", multiple=True,
        ),
        _option("--min-size", "PEOPLE", "Smaller groups pass where they are undecided.", type=int),
        _option(
            "--fail-above", "FRACTION",
            "Exit with 1 if a gap that was found in the model is larger; 0.05 is 5 points.",
            type=float,
        ),
        _option(
            "--handler", "NAMES",
            "The repair of blanks, and further steps: knn+reweighing.  [default: native if the "
            "classifier takes blanks, else mean]",
        ),
        _option("--thresholds", "RATE", "Thresholds by group, for equal selection_rate or fnr."),
        _option("--adjust-for", "COLUMN", "The attribute for methods that use the group."),
        options.switch("--refit", "Train a clone of the fitted model on FILE, and audit that."),
        options.switch("--alternatives", "With false, nothing else is tried.", default=True),
        options.switch("--stress", "With false, no stress test or other model.", default=True),
        _option("--out", "FILE", "Write the report, one offline HTML page."),
        _option("--out-model", "FILE", "Pickle the audited pipeline, fitted on all rows."),
        options.format_option("text", "json"),
        *options.session_options(),
        *options.grid_options(without=_unused_parameters()),
    ],
)  # fmt: skip
