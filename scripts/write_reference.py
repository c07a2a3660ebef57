"""Write docs/reference/ from the declarations of the components and commands."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from fairbench.catalog import components
from fairbench.cli import main
from fairbench.cli.options import grid_options, session_options
from fairbench.core.components import Component
from fairbench.core.parameters import UNSET, Parameter, Range, SearchSpace, parameters_of
from fairbench.core.wording import short

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by scripts/write_reference.py. Edit the declarations, and run it again. -->"
KINDS = {
    "studies.md": ("Studies, repeats and scoring", ("design", "study")),
    "datasets.md": ("Data sets", ("dataset",)),
    "disparities.md": ("Disparities", ("disparity",)),
    "handlers.md": ("Handlers", ("handler",)),
    "classifiers.md": ("Classifiers", ("classifier",)),
    "attacks.md": ("Attacks", ("attack",)),
}
PARAMETERS = (
    "Write a parameter as `--some-name 3` on the command line, `-P some_name=3` under `mlflow run` "
    "or `some_name=3` in Python. A study, data set or scale may change its default; "
    "`--dry-run --format json` shows the values in force."
)
# These are not chosen by a name.
HEADINGS = {
    "design": "Every study",
    "own": "Your own table",
    "own_images": "Your own images",
    "art:": "`art:ClassName`",
}


def pages() -> dict[str, str]:
    """Each page's text, by the name of its file."""
    blocks = {"commands.md": ["# Commands", *_commands()]}
    for name, (title, kinds) in KINDS.items():
        listed = [component for kind, component in components() if kind in kinds]
        blocks[name] = [f"# {title}", PARAMETERS, *_components(listed)]
    return {
        name: "\n\n".join([NOTICE, *filter(None, page)]) + "\n" for name, page in blocks.items()
    }


def _components(listed: Sequence[Component]) -> Iterable[str]:
    # A parameter that several components declare alike has one row, at the end of the page.
    rows = [{n: _row(p) for n, p in parameters_of(type(each)).items()} for each in listed]
    uses = Counter(row for declared in rows for row in declared.values())
    columns = ("Parameter", "Default", "Meaning")
    for component, declared in zip(listed, rows, strict=True):
        yield f"## {HEADINGS.get(component.label, f'`{component.label}`')}"
        about = (type(component).__doc__ or "").strip().partition("\n")[0]
        yield about + (" It uses the group (†)." if component.uses_group else "")
        card = asdict(component.card) if hasattr(component, "card") else {}
        yield "\n".join(f"- **{part.capitalize()}:** {text}" for part, text in card.items())
        yield _table(columns, [row for row in declared.values() if uses[row] == 1])
        if shared := [name for name, row in declared.items() if uses[row] > 1]:
            yield f"[Shared parameters](#shared-parameters): {_values(shared)}."
    if table := _table(columns, [row for row, count in uses.items() if count > 1]):
        yield from ("## Shared parameters", table)


def _row(parameter: Parameter) -> tuple[str, str, str]:
    default = _values([parameter.default])
    if parameter.thesis is not UNSET:
        default += f"; under `protocol=thesis`, {_values([parameter.thesis])}"
    meaning = [parameter.help]
    if parameter.choices:
        meaning.append(f"One of {_values(parameter.choices)}.")
    meaning += [f"`tune {tuner}` tries {_space(of)}." for tuner, of in parameter.search.items()]
    return f"`{parameter.name}`", default, " ".join(meaning)


def _space(space: SearchSpace) -> str:
    return f"{space.low:g} to {space.high:g}" if isinstance(space, Range) else _values(space)


def _values(values: Iterable[Any]) -> str:
    texts = (
        str(each).lower() if each is None or isinstance(each, bool) else short(each)
        for each in values
    )
    return ", ".join(f"`{text}`" for text in texts)


def _commands() -> Iterable[str]:
    context = click.Context(main, info_name="fairbench")
    grid, session = set(_options(grid_options(), context)), _options(session_options(), context)
    for name in main.list_commands(None):
        command = main.get_command(context, name)
        assert command and command.help
        yield f"## `fairbench {name}`"
        for paragraph in command.help.split("\n\n"):
            # click marks the lines that it must not wrap, such as an example's, with \b.
            example = paragraph.removeprefix("\b\n")
            yield paragraph if example == paragraph else f"```text\n{example}\n```"
        rows = _options(command.params, context)
        in_grid = [row for row in rows if row in grid]
        own = [row for row in rows if row not in in_grid and row not in session]
        yield _table(("Option", "Meaning"), own)
        if in_grid:
            links = ", ".join(f"[{title.lower()}]({page})" for page, (title, _) in KINDS.items())
            yield f"Components and their parameters are options too: see {links}."
        if shared := [usage.strip("`").split()[0] for usage, _ in session if usage in dict(rows)]:
            yield f"[Shared options](#shared-options): {_values(shared)}."
    yield from ("## Shared options", _table(("Option", "Meaning"), session))


def _options(params: Iterable[click.Parameter], context: click.Context) -> list[tuple[str, str]]:
    records = (each.get_help_record(context) for each in params if isinstance(each, click.Option))
    return [(f"`{usage}`", " ".join(text.split())) for usage, text in filter(None, records)]


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
