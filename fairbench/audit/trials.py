"""What the audit tries. Each choice is written as the options that would audit it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairbench.audit.words import REPAIRS, repair_title
from fairbench.core.data import Rows
from fairbench.core.specs import split
from fairbench.core.task import Task
from fairbench.disparities import DISPARITIES
from fairbench.handlers import HANDLERS

CHOICES = ("repair", "training", "model_size")  # the kinds that can be an alternative
_MODEL_SIZES = {
    "using a small boosted-tree model": "boosting(boosting_rounds=30, boosting_leaves=4)",
    "using a large boosted-tree model": "boosting(boosting_rounds=60, boosting_leaves=63)",
}
_FAIR_MODELS = {
    "a logistic model with a threshold for each group": "threshold",
    "a logistic model held to equal selection rates": "reduction",
}
# These repairs grow faster than the table does: the most rows and columns that each is tried on.
_LIMITS = {"knn": (10_000, 100), "mice": (None, 100), "softimpute": (None, 100)}
_FEWEST_COMPLETE_ROWS = 50
_MOST_CONSTRAINED_GROUPS = 10
_REWEIGHING = "reweighing the training rows"


@dataclass(frozen=True)
class Trial:
    """One change to the audited pipeline."""

    kind: str  # one of CHOICES, or the name of a stress test
    title: str
    options: Mapping[str, Any] = field(default_factory=dict)
    stress: Mapping[str, Any] = field(default_factory=dict)  # `disparity` or `budget`
    remedy: str | None = None  # what the options change, against the stress

    def stressed(self, task: Task) -> Task:
        if "budget" in self.stress:
            return replace(task, design=replace(task.design, **self.stress, cutoff=None))
        if not self.stress:
            return task
        # A repair acts on the new blanks only if it comes after the disparity.
        steps = (task.reference, *task.handlers) if self.kind == "more_missing" else task.handlers
        return replace(task, disparity=self.stress["disparity"], handlers=steps)


def untried_repairs(rows: Rows) -> dict[str, str]:
    """The repairs that do not suit this table, each with its reason."""
    untried = {}
    for name, (most_rows, most_columns) in _LIMITS.items():
        if most_rows and len(rows) > most_rows:
            untried[name] = f"it is slow on more than {most_rows:,} rows"
        elif rows.x.shape[1] > most_columns:
            untried[name] = f"it is slow on more than {most_columns} columns"
    if (~np.isnan(rows.x).any(axis=1)).sum() < _FEWEST_COMPLETE_ROWS:
        untried["drop"] = f"fewer than {_FEWEST_COMPLETE_ROWS} rows are complete"
    return untried


class Trials:
    def __init__(self, audited: Task, handler: str | None, rows: Rows) -> None:
        self._audited, self._rows = audited, rows
        self._chain = split(handler or "", "+")
        self._steps = self._chain[len(self._chain) - len(audited.handlers) :]  # after the repair

    def _repaired(self, name: str) -> dict[str, Any]:
        return {"handler": "+".join([name, *self._steps])}

    def _reweighed(self) -> list[dict[str, Any]]:
        """No options if it is so already."""
        if HANDLERS.get("reweighing").name in [each.name for each in self._audited.handlers]:
            return []
        return [{"handler": "+".join([*self._chain, "reweighing"])}]

    def other_choices(self) -> Iterator[Trial]:
        """The same classifier, on the data as it is."""
        audited = self._audited
        if self._rows.has_missing:
            left_out = {audited.design.reference, *untried_repairs(self._rows)}
            if not audited.classifier.accepts_missing:
                left_out.add("native")
            for name in REPAIRS:
                if name not in left_out:
                    yield Trial("repair", repair_title(name), self._repaired(name))
        yield from (Trial("training", _REWEIGHING, each) for each in self._reweighed())
        if not audited.design.per_group:
            yield Trial("training", "one model for each group", {"per_group": True})

    def other_models(self) -> Iterator[Trial]:
        schema = self._rows.schema
        if len(schema.classes) > 2:
            return
        for title, name in _MODEL_SIZES.items():
            yield Trial("model_size", title, {"classifier": name})
        # They take no blanks, and need no weights to be fair.
        repair = self._audited.design.reference
        handler = repair if self._chain != self._steps and repair != "native" else None
        for title, name in _FAIR_MODELS.items():
            too_many = name == "reduction" and len(schema.groups) > _MOST_CONSTRAINED_GROUPS
            if name != self._audited.classifier.name and not too_many:
                yield Trial("training", title, {"classifier": name, "handler": handler})

    def stress_tests(self, unprivileged: str) -> Iterator[Trial]:
        hidden = DISPARITIES.get(
            "missing(rate_privileged=0.1, rate_unprivileged=0.4, test_missing=true)"
        )
        title = f"40% of {unprivileged} had blanks, against 10% of the others"
        trial = Trial("more_missing", title, stress={"disparity": hidden})
        yield trial
        for name in ("indicator", "softimpute"):
            if name not in (self._audited.design.reference, *untried_repairs(self._rows)):
                yield replace(trial, options=self._repaired(name), remedy=repair_title(name))

        flipped = DISPARITIES.get("label_noise(noise=0, noise_unprivileged=0.2)")
        title = f"20% of the training labels of {unprivileged} were wrong"
        yield from self._also_reweighed(Trial("label_noise", title, stress={"disparity": flipped}))

        rows = self._rows
        base_rate = np.average(rows.favorable, weights=rows.case_weight)
        for share in (base_rate / 2, (1 + base_rate) / 2) if len(rows.schema.classes) == 2 else ():
            share = min(max(round(float(share), 2), 0.01), 0.99)
            title = f"exactly the top {share:.0%} by score were selected"
            yield from self._also_reweighed(Trial("budget", title, stress={"budget": share}))

    def _also_reweighed(self, trial: Trial) -> Iterator[Trial]:
        yield trial
        yield from (replace(trial, options=each, remedy=_REWEIGHING) for each in self._reweighed())
