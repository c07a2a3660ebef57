"""Options that several commands share."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from fairbench.catalog import AXES, declarations, parameter_named
from fairbench.core.options import flag
from fairbench.core.parameters import Parameter, parameters_of
from fairbench.core.task import Design
from fairbench.reports.text import WIDTH

SESSION = ("track", "jobs", "scheduler", "force", "keep_predictions")
_VALUE_OPTIONAL: dict[str, Any] = {"is_flag": False, "flag_value": "true"}
_AXES_HELP = {
    "dataset": "A name from `fairbench list datasets`, or your own file or folder.",
    "handler": "Names from `fairbench list handlers`; a+b is a chain.",
}
COMMON = ("repeats", "seed", "protocol")
_ROLES = ("target", "favorable", "group", "privileged", "person", "weight")
_SETTINGS_HELP = (
    "A component's settings are options too, or stand in its brackets: --knn-neighbors 7, or "
    "--handler 'knn(knn_neighbors=7)'. `fairbench list handlers knn` explains them, as it does for "
    "any data set, disparity, classifier, attack or study. A class of your own is module:Name."
)


class _GridOption(click.Option):
    """An axis or a parameter."""


class GridCommand(click.Command):
    """Takes every axis and parameter, and explains those that most runs need."""

    def explained(self, ctx: click.Context) -> dict[str, Any]:
        """The parameters that its help explains, each with the default to show, if any."""
        return dict.fromkeys((*COMMON, "features", "ignore", "categorical"))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.width = WIDTH
        explained = dict.fromkeys(AXES) | self.explained(ctx)
        lines = {
            option.name: (isinstance(option, _GridOption), line)
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (line := option.get_help_record(ctx))
        }

        def described(name: str) -> tuple[str, str]:
            usage, text = lines[name][1]
            default = explained.get(name)
            return usage, text if default is None else f"{text}  [{default}]"

        sections = {
            "Axes and parameters (a comma list makes a grid)": [
                name for name in explained if name in lines and lines[name][0]
            ],
            "Labels and groups": _ROLES,
            "Options": [name for name, (in_grid, _) in lines.items() if not in_grid],
        }
        for title, names in sections.items():
            if names:
                with formatter.section(title):
                    formatter.write_dl(list(map(described, names)), col_max=27)
        formatter.write_paragraph()
        formatter.write_text(_SETTINGS_HELP)
        others = [name for name in parameters_of(Design) if name in lines and name not in explained]
        if others:
            formatter.write_text(
                f"`fairbench list design` explains {', '.join(map(flag, others))}."
            )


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
        switch("--force", "Compute everything again, whatever is stored."),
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
        _GridOption(
            [f"--{axis}"], metavar="NAMES", help=_AXES_HELP.get(axis, f"{', '.join(names)}.")
        )
        for axis, names in AXES.items()
        if axis not in without
    ]
    for name in declarations():
        if name not in without:
            parameter = parameter_named(name)
            choices = f" One of: {', '.join(parameter.choices)}." if parameter.choices else ""
            options.append(
                _GridOption(
                    [flag(name)],
                    metavar="NAME" if choices else metavar(parameter),
                    help=parameter.help + choices,
                    **(_VALUE_OPTIONAL if parameter.kind is bool else {}),
                )
            )
    return options


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
