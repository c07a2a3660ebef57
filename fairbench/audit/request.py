"""The options of an audit, checked and sorted by what they concern."""

import os
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from fairbench.audit.fitted import Fitted, FittedModel, fitted_model
from fairbench.audit.gate import Requirement, check_measurable, read_requirements
from fairbench.audit.pipeline import pipeline_task
from fairbench.audit.subject import Column, Subject
from fairbench.audit.table import AuditedTable, Roles, read
from fairbench.audit.thresholds import EQUALIZED, Thresholded
from fairbench.audit.trained import Trained
from fairbench.catalog import AXES
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import flag
from fairbench.core.parameters import parameters_of
from fairbench.core.task import Design
from fairbench.datasets.tabular import Tabular

DESIGN = ("seed", "cutoff", "per_group")  # all else of it is fixed
_ROLES = ("group", "privileged", "group_labels", "decision", "selected")
_OWN = ("refit", "thresholds", "adjust_for", "require", "min_size", "stress", "alternatives")


@dataclass(frozen=True, eq=False)
class Request:
    dataset: object  # as it was given, as are the options
    options: Mapping[str, Any]  # without those that were left at their defaults
    source: Tabular
    pipeline: Mapping[str, Any]  # what `pipeline_task` takes
    model: FittedModel | None
    requirements: list[Requirement]

    @classmethod
    def of(cls, dataset: object, options: Mapping[str, Any]) -> "Request":
        options = {name: value for name, value in options.items() if value is not None}
        if fixed := options.keys() & {*parameters_of(Design), *AXES, "max_rows"} - {
            *DESIGN,
            "classifier",
            "handler",
        }:
            raise InputError(f"An audit sets {', '.join(sorted(fixed))} itself.")
        source = AXES["dataset"].get(dataset)
        if not isinstance(source, Tabular):
            raise InputError(f"An audit needs a table of real people, and {source.label} is not.")
        declared = parameters_of(type(source))
        settings = options.keys() & declared.keys() - {*_ROLES}
        source = replace(source, **{name: declared[name].parse(options[name]) for name in settings})
        pipeline = {n: v for n, v in options.items() if n not in (*declared, *_ROLES, *_OWN)}
        model = None
        if "classifier" in pipeline:
            pipeline["classifier"], model = fitted_model(pipeline["classifier"])
        request = cls(
            dataset, options, source, pipeline, model, read_requirements(options.get("require"))
        )
        request._check()
        return request

    def _check(self) -> None:
        options = self.options
        if "decision" in options and (unused := sorted(self.pipeline.keys() - {"seed"})):
            pipeline_task(self.source, self.pipeline)  # names a misspelt option
            raise InputError(f"With decision no model is trained, so {unused[0]} has no effect.")
        if "selected" in options and self.kind not in ("decisions", "fitted"):
            raise InputError(
                "selected needs decision, or a fitted model that is not trained again."
            )
        if options.get("thresholds", "fnr") not in EQUALIZED:
            raise unknown("rate for thresholds", options["thresholds"], EQUALIZED)
        if "min_size" in options and not (self.requirements and str(options["min_size"]).isdigit()):
            raise InputError("min_size is a number of people, and goes with require.")

    @property
    def kind(self) -> str:
        if "decision" in self.options:
            return "decisions"
        changes_training = self.pipeline.keys() - {"classifier", "seed"}
        return (
            "fitted"
            if self.model and not (self.options.get("refit") or changes_training)
            else "trained"
        )

    @property
    def seed(self) -> int:
        return int(parameters_of(Design)["seed"].parse(self.options.get("seed", 0)))

    @property
    def stress(self) -> bool:
        return bool(self.options.get("stress", True))

    def read(self) -> tuple[AuditedTable, Subject]:
        source, model, get = self.source, self.model, self.options.get
        task = pipeline_task(source, self.pipeline) if self.kind == "trained" else None
        columns = partial(model.columns, source.features, source.ignore) if model else None
        roles = Roles(*map(get, _ROLES))
        table = read(source, roles, trains=bool(task), model_columns=columns)
        attribute = table.attribute(get("adjust_for"))
        subject: Subject
        if task:
            subject = Trained(task, table, attribute)
        else:
            subject = Fitted(model, table, roles.selected, attribute) if model else Column(table)
        has_scores = bool(task) or subject.decisions.score is not None
        check_measurable(self.requirements, labels=bool(table.outcome), scores=has_scores)
        if rate := get("thresholds"):
            subject = Thresholded(subject, table, attribute, rate, self.seed)
        return table, subject

    def changes_for(self, trial: Mapping[str, Any]) -> dict[str, Any]:
        """Another classifier does not take the audited one's parameters."""
        own = self.pipeline.keys() - {"handler", *DESIGN} if "classifier" in trial else ()
        return {**dict.fromkeys(sorted(own)), **trial}

    def pipeline_with(self, trial: Mapping[str, Any]) -> dict[str, Any]:
        return {**self.pipeline, **self.changes_for(trial)}

    def shown(self, changes: Mapping[str, Any], *, folders: bool) -> dict[str, Any]:
        """The file and the options. A data frame or a model is None."""
        given = {"file": self.dataset, **self.options, **changes}
        return {
            name: _path(value, folders) if name in ("file", "classifier") else _plain(value)
            for name, value in given.items()
            if value is not None
        }

    def command(self, changes: Mapping[str, Any], *, folders: bool) -> str:
        """What audits the same table with these changes: for a shell, or else for Python."""
        shown = self.shown({**changes, "alternatives": False, "stress": None}, folders=folders)
        if all(map(_can_be_typed, shown.values())):
            words = ["fairbench", "audit", shown.pop("file")]
            for name, value in shown.items():
                text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
                text = text.casefold() if isinstance(value, bool) else text
                words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
            return shlex.join(words)
        variables = {"file": "data", "classifier": "model"}
        texts = {n: variables[n] if value is None else repr(value) for n, value in shown.items()}
        arguments = [texts.pop("file"), *(f"{name}={text}" for name, text in texts.items())]
        return f"audit({', '.join(arguments)})"


def _path(value: Any, folders: bool) -> str | None:
    if not isinstance(value, str | os.PathLike):
        return None
    is_file = os.path.exists(os.path.expanduser(value))
    return Path(value).name if is_file and not folders else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(_plain, sorted(value, key=str) if isinstance(value, set) else value))
    return value if isinstance(value, bool | int | float) else str(value)


def _can_be_typed(value: Any) -> bool:
    if isinstance(value, list):
        return not any("," in str(each) for each in value)
    return value is not None and not isinstance(value, dict)
