"""The key of each stage of a task: a hash of the stage before it, and of what it adds.

Workers share stages by these, checkpoints are filed under them, and the store finds runs by them.
"""

from typing import Any, NamedTuple

from fairbench.core.components import Component, Stage
from fairbench.core.draws import digest
from fairbench.core.task import Task

_SPLIT = ("libraries", "seed", "repeat_seeds", "split_seed", "test_share", "validation_share")


class Keys(NamedTuple):
    """Each names its stage in any one repeat."""

    split: str
    original: str  # after the repair of the data's own missing values
    disturbed: str
    handled: tuple[str, ...]  # after each handler that changes the rows
    rows: str  # as they reach the classifier
    fit: str  # serves every attack, budget and control
    attack: str
    measures: str


def stage_keys(task: Task, data_hash: str) -> Keys:
    design = task.design.identity()
    splitting = {name: design[name] for name in _SPLIT if name in design}
    split = _after(data_hash, task.dataset, splitting, task.varies_training)
    original = _after(split, task.first_repair)
    rows = disturbed = _after(original, task.disparity)
    handled = []
    for handler in task.handlers_at(Stage.REPAIR, Stage.PREPARE):
        rows = _after(rows, handler)
        handled.append(rows)
    training = [handler.identity() for handler in task.handlers_at(Stage.TRAINING)]
    fit = _after(rows, task.classifier, training, task.design.per_group)
    attack = _after(fit, task.attack)
    # A chain in the wrong order is skipped, and must not share a key with the right one.
    measures = _after(attack, task.study, design, [handler.stage for handler in task.handlers])
    return Keys(split, original, disturbed, tuple(handled), rows, fit, attack, measures)


def _after(earlier: str, component: Component | None, *more: Any) -> str:
    return digest(earlier, None if component is None else component.identity(), *more)
