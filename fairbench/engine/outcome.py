"""From a task's repeats to its record."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairbench.core.data import Array, Schema
from fairbench.core.results import Numbers, Predictions, Record
from fairbench.core.wording import first_few
from fairbench.engine.failures import Failure
from fairbench.engine.plan import Planned
from fairbench.engine.schedule import Computed
from fairbench.metrics.estimates import without_intervals
from fairbench.metrics.measure import measure

_MOST_NAMED = 5


def record_of(computed: Computed) -> Record:
    planned, repeats = computed.planned, computed.repeats
    if not isinstance(repeats, Failure):
        try:
            repeats = _all_pairs_or_none(repeats, planned)
            control = computed.control and _all_pairs_or_none(computed.control, planned)
            task, study = planned.task, planned.task.study
            found = measure(repeats, control, own=study.own_metrics, private=task.dataset.private)
            found.update(study.measure(task, repeats, control))
        except Exception as error:
            repeats = Failure.of(error)
        else:
            if len(repeats) == 1:
                found.metrics = without_intervals(found.metrics)
                found.details.pop("intervals", None)
                found.notes.append("One repeat gives no intervals.")
            whole = [replace(each, halves=(), probed={}) for each in repeats]
            details = found.details
            return replace(
                planned.record("finished"),
                metrics=Numbers(found.metrics), undefined=found.undefined, flags=found.flags,
                labels=found.labels | _roles(whole[0].schema), notes=found.notes,
                sketches=found.sketches, seconds=sum(each.seconds for each in whole),
                hardware=_hardware(whole), details=lambda: details,
                predictions=lambda: predictions_frame(whole),
            )  # fmt: skip
    trace = repeats.trace
    reason = repeats.safe_message if planned.task.dataset.private else repeats.message
    failed = planned.record("failed", reason)
    return replace(
        failed, error=repeats.message, seconds=repeats.seconds, details=lambda: {"traceback": trace}
    )


def _roles(schema: Schema) -> dict[str, str]:
    others = [name for at, name in enumerate(schema.groups) if at not in schema.privileged]
    names = {
        "privileged": [schema.groups[at] for at in schema.privileged],
        "unprivileged": others,
        "favorable": [schema.classes[at] for at in schema.favorable],
    }
    return {role: first_few(each, _MOST_NAMED) for role, each in names.items()}


def _all_pairs_or_none(repeats: Sequence[Predictions], planned: Planned) -> Sequence[Predictions]:
    """A task and its control are compared pair by pair."""
    if all(each.halves for each in repeats[: planned.task.pairs]):
        return repeats
    return [replace(each, halves=()) for each in repeats]


def _hardware(repeats: Sequence[Predictions]) -> dict[str, str]:
    """On a cluster, a task's repeats may have run on several kinds of machine."""
    return {
        name: "; ".join(sorted({each.hardware[name] for each in repeats}))
        for name in repeats[0].hardware
    }


def predictions_frame(repeats: Sequence[Predictions]) -> pd.DataFrame:
    def columns(repeat: int, each: Predictions) -> dict[str, Array]:
        own = {
            "repeat": np.full(len(each.row), repeat),
            "row": each.row,
            "group": each.group,
            "privileged": each.privileged.astype(np.int8),
            "y_true": each.y_true,
            "y_pred": each.y_pred,
            "score": each.score,
        }
        if each.clean:
            own |= {"clean_y_pred": each.clean.y_pred, "clean_score": each.clean.score}
        if each.person is not None:
            own["person"] = each.person
        if each.case_weight is not None:
            own["weight"] = each.case_weight
        return own | dict(each.columns)

    parts = [columns(repeat, each) for repeat, each in enumerate(repeats)]
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    names = pd.array(repeats[0].schema.groups, dtype="str")
    return pd.DataFrame(joined | {"group": names.take(joined["group"])}, copy=False)
