"""What is tuned: one task with open parameters, and the tasks that try and score a setting."""

import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairbench.catalog import AXES, declarations
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import Dataset
from fairbench.core.errors import InputError, unknown
from fairbench.core.options import flag
from fairbench.core.parameters import parameters_of
from fairbench.core.parts import describe
from fairbench.core.specs import read_spec, write_spec
from fairbench.core.study import Study
from fairbench.core.task import Task
from fairbench.engine.grid import expand
from fairbench.engine.plan import Plan, Planned
from fairbench.studies.custom import Custom
from fairbench.tuning.own import own_settings, with_own_settings
from fairbench.tuning.space import Dimension, read_search, search_space, several, tunable

TUNERS = ("reweighting", "complexity")


@dataclass(frozen=True)
class Trials(Study):
    """A tuner's tasks. Their name keeps them off the leaderboard."""

    name = "tuning"
    default_dataset = "adult"

    tuner: str = field(default=TUNERS[0], compare=False)
    induced: bool = False

    def control_for(self, task: Task) -> Task | None:
        return Custom().control_for(task) if self.induced else None

    def needs_intervals(self, task: Task) -> bool:
        return not task.design.validation_share

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        every: dict[str, Any] = {"repeats": 3, "validation_share": 0.2, "consistency_neighbors": 0}
        if self.tuner == "complexity":
            # Only width 64 has ImageNet weights, which would decide the search.
            return every | {
                "classifier": "resnet18" if dataset.images else "tree",
                "weights": "none",
            }
        if dataset.images:
            every |= {"handler": "goodfellow", "train_attack": "pgd", "attack": "pgd"}
            return every | {"classifier": "resnet18"}
        classifier = CLASSIFIERS.get(given.get("classifier", "logistic"))
        fair = any(self.tuner in each.search for each in parameters_of(type(classifier)).values())
        return every | {"classifier": "logistic", "handler": "none" if fair else "reweighing"}


class Problem:
    """Checks all input, and loads the data, before any work."""

    def __init__(
        self,
        tuner: str,
        options: Mapping[str, Any],
        search: str | Mapping[str, Any] | None,
        *,
        induced: bool,
    ) -> None:
        if tuner not in TUNERS:
            raise unknown("tuner", tuner, TUNERS)
        self.study = Trials(tuner, induced)
        choices = _choices(options)
        # The untuned default has the first of the user's choices.
        self._options = {**options, **{name: values[0] for name, values in choices.items()}}
        task = self._untuned = self._one_task(self._options)
        if induced and task.disparity is None:
            raise InputError("An induced gap needs a disparity, as in disparity=missing.")
        if not task.design.validation_share:
            raise InputError("validation_share must be above 0: a tuner never sees the test rows.")
        # Or else one repeat would tune on another's test rows.
        if task.design.repeats > 1 and task.design.split_seed is None and not task.dataset.fresh:
            self._options["split_seed"] = task.design.seed
        for name in choices.keys() - tunable(task).keys():
            raise InputError(f"A tuner takes one value of {name}, not a list.")
        inline = {name: label for label, name in task.inline}
        self.space: dict[str, Dimension] = search_space(
            tuner, task, {**options, **inline}, choices | read_search(search)
        )
        for name in self.space.keys() & inline.keys():
            raise InputError(f"{name} cannot be searched: {inline[name]} was given its own.")
        for name, dimension in self.space.items():
            for value in dimension.choices:
                self._task({name: value})
        self.plan = Plan(self.study, self._options)
        self.default = self.trial({})
        if self.default.skip:
            raise InputError(f"This cannot be tuned: {self.default.skip}.")

    def _task(self, params: Mapping[str, Any]) -> Task:
        return self._one_task(with_own_settings({**self._options, **params}, self._untuned))

    def _one_task(self, options: Mapping[str, Any]) -> Task:
        task, *others = expand(self.study, options)
        if others:
            raise InputError("A tuner takes one value in brackets; give choices with search.")
        return task

    def trial(self, params: Mapping[str, Any]) -> Planned:
        """Scored on validation rows. The pipeline drops the test rows at the split."""
        return self.plan.add([self._task(params)])[0]

    def final(self, params: Mapping[str, Any]) -> Planned:
        """Fitted again on all training rows, and scored on the test rows."""
        return self.trial({**params, "validation_share": 0})

    @property
    def default_params(self) -> dict[str, Any]:
        task = self.default.task
        values = {name: value for name, (_, _, value) in own_settings(task).items()}
        for owner in (*task.handlers, task.classifier):
            values |= owner.settings()
        return {name: values[name] for name in self.space}

    def rerun_options(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Options of the `custom` study that give this setting's test scores."""
        task = self.default.task
        defaults = {
            name: value
            for name, value in self.study.defaults(task.dataset, self._options).items()
            if name in describe(task)[0] and name != "consistency_neighbors"
        }
        options = {"dataset": self.study.default_dataset, **defaults, **self._options, **params}
        del options["validation_share"]
        return with_own_settings(options, self._untuned)


def _choices(options: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Options that list several values, which a run would take as a grid."""
    found = {}
    for name, value in options.items():
        if name == "dataset" and isinstance(value, str) and os.path.exists(value):
            continue
        on_grid = name in AXES or any(each.grid for *_, each in declarations().get(name, ()))
        if on_grid and (values := several(value)):
            found[name] = values
    return found


def rerun_command(options: Mapping[str, Any]) -> str | None:
    """None if an option is a Python object, which no command can name."""
    words = ["fairbench", "run", "custom"]
    for name, value in options.items():
        parts = value if isinstance(value, list | tuple) else [value]
        if not all(
            isinstance(p, str | int | float | np.generic | os.PathLike | None) for p in parts
        ):
            return None
        if value is not None:
            words += [flag(name), ",".join(map(str, parts))]
    return shlex.join(words)


def without_folders(options: Mapping[str, Any]) -> dict[str, Any]:
    """For the store, which knows a file by its name alone."""

    def bare(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(bare, value))
        if not isinstance(value, str | os.PathLike):
            return value
        if os.path.exists(path := os.path.expanduser(value)):
            return os.path.basename(os.path.abspath(path))
        name, settings = read_spec(str(value))
        return write_spec(bare(name), without_folders(settings)) if settings else value

    return {n: bare(v) if n in (*AXES, "weights") else v for n, v in options.items()}
