"""Options that several commands share."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from fairbench.core.naming import short
from fairbench.core.options import flag
from fairbench.core.parameters import UNSET, Parameter
from fairbench.engine.catalog import AXES, declarations

SESSION = ("track", "jobs", "scheduler", "force", "keep_predictions")
_VALUE_OPTIONAL: dict[str, Any] = {"is_flag": False, "flag_value": "true"}
_SECTIONS = {
    "design": "Repeats and scoring",
    "study": "Studies",
    "dataset": "Data sets",
    "disparity": "Disparities",
    "handler": "Handlers",
    "classifier": "Classifiers",
    "attack": "Attacks",
}


class _GridOption(click.Option):
    section = "Axes (a comma list makes a grid)"


class SectionedCommand(click.Command):
    """Its help groups the options by what they belong to."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (line := option.get_help_record(ctx)):
                sections.setdefault(getattr(option, "section", "Options"), []).append(line)
        for title, lines in sections.items():
            with formatter.section(title):
                formatter.write_dl(lines)


def switch(name: str, help: str, *, default: bool = False) -> click.Option:
    """A flag that also takes a value, since `mlflow run` can pass only `--force true`."""
    return click.Option(
        [name], type=click.BOOL, is_flag=False, flag_value=True, default=default,
        metavar="[BOOL]", help=help,
    )  # fmt: skip


def format_option(*formats: str) -> click.Option:
    kind = click.Choice(formats, case_sensitive=False)
    return click.Option(["--format"], type=kind, default=formats[0], help="What to print.")


def session_options() -> list[click.Parameter]:
    """The keywords of `Session`; `session_settings` takes their values out again."""
    return [
        click.Option(["--jobs"], type=int, help="Worker processes.  [default: all cores]"),
        click.Option(["--scheduler"], metavar="ADDRESS", help="Run on this Dask scheduler."),
        switch("--force", "Compute tasks again that the store already holds."),
        switch("--keep-predictions", "Store each row's prediction for your own data too."),
        switch("--track", "With false, MLflow is not used.", default=True),
    ]


def session_settings(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values.pop(name) for name in SESSION}


def metavar(parameter: Parameter) -> str:
    kinds = {int: "INTEGER", float: "NUMBER", bool: "[BOOL]"}
    return "|".join(parameter.choices) or kinds.get(parameter.kind, "TEXT")


def grid_options(without: Sequence[str] = ()) -> list[click.Parameter]:
    """Every axis and parameter, as text. None has a default here: the study decides."""
    options: list[click.Parameter] = [
        _GridOption([f"--{axis}"], metavar="NAMES", help=f"{', '.join(registry)}.")
        for axis, registry in AXES.items()
        if axis not in without
    ]
    for name, declared in declarations().items():
        if name in without:
            continue
        kind, _, parameter = declared[0]
        facts = []
        if kind != "design":
            owners = list(dict.fromkeys(owner.label for _, owner, _ in declared))
            facts.append(", ".join(owners[:4]) + ", …" * (len(owners) > 4))
        if parameter.default is not None and len({p.default for *_, p in declared}) == 1:
            facts.append(f"default: {short(parameter.default)}")
        if parameter.thesis is not UNSET:
            facts.append(f"thesis: {short(parameter.thesis)}")
        option = _GridOption(
            [flag(name)],
            metavar=metavar(parameter),
            help=parameter.help + f"  [{'; '.join(facts)}]" * bool(facts),
            **(_VALUE_OPTIONAL if parameter.kind is bool else {}),
        )
        option.section = _SECTIONS[kind]
        options.append(option)
    return options


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
