"""`fairbench list`."""

import json
from dataclasses import asdict
from typing import Any

import click

from fairbench.catalog import AXES
from fairbench.cli.options import format_option
from fairbench.core.components import Component
from fairbench.core.errors import unknown
from fairbench.core.options import flag
from fairbench.core.parameters import UNSET, parameters_of
from fairbench.core.registry import Registry, entry_points
from fairbench.core.task import Design, Task
from fairbench.core.wording import short
from fairbench.reports.text import wrap
from fairbench.studies import STUDIES

_KINDS: dict[str, Registry[Any]] = {
    "datasets": AXES["dataset"],
    "disparities": AXES["disparity"],
    "handlers": AXES["handler"],
    "classifiers": AXES["classifier"],
    "attacks": AXES["attack"],
    "studies": STUDIES,
}


def _list(kind: str | None, name: str | None, format: str) -> None:
    if kind == "tasks":
        _tasks(name, format)
        return
    if kind not in (None, "design", *_KINDS):
        raise unknown("kind", kind, [*_KINDS, "design", "tasks"])
    entries = [_entry(kind, Design())] if kind == "design" else []
    entries += [
        _entry(each, registry.get(spec))
        for each, registry in _KINDS.items()
        if kind in (None, each)
        for spec in ([name] if name else [*registry, *entry_points(registry.kind)])
    ]
    if format == "json":
        click.echo(json.dumps(entries, indent=1))
    elif name or kind == "design":
        click.echo("\n".join(_in_full(entries[0])))
    else:
        for each in dict.fromkeys(entry["kind"] for entry in entries):
            click.echo(each.capitalize())
            for entry in entries:
                if entry["kind"] == each:
                    click.echo(wrap(f"  {entry['name']:<26}{entry['description']}", " " * 28))
        click.echo("`fairbench list KIND NAME` gives one's parameters and card.", err=True)


def _entry(kind: str, component: Component) -> dict[str, Any]:
    entry = {
        "kind": kind,
        "name": component.label,
        "description": (type(component).__doc__ or "").strip().partition("\n")[0],
        "uses_group": component.uses_group,
        "parameters": {
            name: {"default": parameter.default, "help": parameter.help}
            | ({"choices": parameter.choices} if parameter.choices else {})
            | ({} if parameter.thesis is UNSET else {"thesis": parameter.thesis})
            for name, parameter in parameters_of(type(component)).items()
        },
    }
    return entry | ({"card": asdict(component.card)} if hasattr(component, "card") else {})


def _in_full(entry: dict[str, Any]) -> list[str]:
    lines = [f"{entry['name']}: {entry['description']}"]
    lines += [f"{part.capitalize()}: {text}" for part, text in entry.get("card", {}).items()]
    for name, parameter in entry["parameters"].items():
        defaults = [] if parameter["default"] is None else [short(parameter["default"])]
        defaults += [f"thesis: {short(parameter['thesis'])}"] if "thesis" in parameter else []
        shown = f" [{'; '.join(defaults)}]" if defaults else ""
        choices = f" One of: {', '.join(parameter['choices'])}." if "choices" in parameter else ""
        lines.append(f"{flag(name)}{shown}: {parameter['help']}{choices}")
    return [wrap(line, "    ") for line in lines]


def _tasks(study: str | None, format: str) -> None:
    """The default grids. They need no data, so their skips are left to `run --dry-run`."""
    from fairbench.core.naming import task_names
    from fairbench.engine.grid import expand
    from fairbench.engine.plan import Planned

    listed: list[dict[str, Any]] = []
    for name in [study] if study else STUDIES:
        roles: dict[Task, bool] = {}
        for task in expand(name, {}):
            control = task.study.control_for(task)
            roles |= {task: control == task, **({control: True} if control else {})}
        records = [
            Planned(task, str(key), "", is_control, None, None).record("finished")
            for key, (task, is_control) in enumerate(roles.items())
        ]
        names = task_names(records, whole=True)
        listed += [
            {"name": names[each.key], "is_control": each.is_control, "params": each.params}
            for each in records
        ]
    lines = (f"{each['params']['study']}: {each['name']}" for each in listed)
    click.echo(json.dumps(listed) if format == "json" else "\n".join(lines))


command = click.Command(
    "list",
    callback=_list,
    help=f"List KIND: {', '.join(_KINDS)}, design (repeats and scoring), or tasks "
    "(the studies' default grids).\n\n"
    "With a NAME, show that one's parameters, and a data set's card.",
    params=[
        click.Argument(["kind"], required=False),
        click.Argument(["name"], required=False),
        format_option("table", "json"),
    ],
)
