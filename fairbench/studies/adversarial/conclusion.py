"""What a grid of defenses and attacks shows as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairbench.attacks.gradient import Bim, Fgsm
from fairbench.core.components import Dataset
from fairbench.core.data import Data
from fairbench.core.keys import stage_keys
from fairbench.core.naming import metric_names
from fairbench.core.results import Measures, Record
from fairbench.core.study import Conclusion
from fairbench.core.task import Task
from fairbench.core.wording import plus_minus, short, with_interval
from fairbench.handlers.defenses import Defense
from fairbench.metrics.collapse import collapse_reason
from fairbench.metrics.estimates import put_estimate, without_intervals
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.rates import Tally
from fairbench.studies.adversarial.measures import (
    FEWEST_ROWS_IN_A_COMMON_CLASS,
    TELLING_DIFFERENCE,
    common_class_gap,
)
from fairbench.studies.adversarial.models import Trained, bound_of, task_of, trained_models

_BLACK_BOX = ("Square", "HopSkipJump", "Boundary", "Zoo", "SimBA", "GeoDA", "SignOPT", "Pixel")
_IMAGES_OF_EACH_GROUP = 8


def conclude(records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
    models = trained_models(records)
    conclusion = Conclusion(details={"models": {r.key: m.name for m in models for r in m.records}})
    bounds = sorted({bound_of(record) for model in models for record in model.attacked})
    for bound in bounds:
        _worst_cases(conclusion, models, bound, data, alone=len(bounds) == 1)
    _robustness_bias(conclusion, models)
    if any(_driven_to_zero(record) for record in records if record.is_control):
        conclusion.sentences.append(
            "The ordinary model scores near 0% under attack, so its gap of nearly zero there "
            "means little, and an induced gap against it is just the defended model's own gap. "
            "Read the clean induced gap beside it."
        )
    if weak := [model.name for model in models if _below_majority(model)]:
        conclusion.sentences.append(
            f"Always answering the majority class beats these under attack: {'; '.join(weak)}. "
            "Their gaps may be base rates, so compare the class-balanced ones."
        )
    for model in models:
        signs = list(dict.fromkeys(_signs_of_masking(model)))
        conclusion.metrics[f"masked_gradients/{_metric_name(model, models)}"] = float(bool(signs))
        if signs:
            conclusion.sentences.append(
                f"Masked gradients? For {model.name}, {'; and '.join(signs)}. "
                "Its robust accuracy may be overstated."
            )
    if any(getattr(model.task.study, "log_images", False) for model in models):
        conclusion.details["images"] = _some_images(data)
    return conclusion


def _metric_name(model: Trained, models: Sequence[Trained]) -> str:
    return metric_names([each.name for each in models])[models.index(model)]


def _driven_to_zero(record: Record) -> bool:
    return "collapsed" in record.flags and "clean/collapsed" not in record.flags


def _below_majority(model: Trained) -> bool:
    """For a defended model under a bounded attack; the others are expected to fall."""
    return any(
        record.metrics["accuracy"] <= record.metrics["majority/accuracy"]
        for record in model.attacked
        if not record.is_control and np.isfinite(bound_of(record))
    )


def _shown(metrics: Mapping[str, float], name: str, factor: int = 100, digits: int = 1) -> str:
    if name not in metrics:
        return "–"
    return plus_minus(*with_interval(metrics, name), factor=factor, digits=digits)


def _worst_cases(
    conclusion: Conclusion,
    models: Sequence[Trained],
    bound: float,
    data: Mapping[Dataset, Data],
    *,
    alone: bool,
) -> None:
    """Each person against every attack within `bound`, and each re-weighting against none."""
    scope = "all" if np.isinf(bound) else f"eps_{short(bound)}"
    facing = [model for model in models if model.within(bound)]
    gaps: dict[Any, dict[str, Contrast]] = {}
    found: dict[Trained, Measures] = {}
    without_rare = False
    for model in facing:
        repeats = model.worst_case(bound, data[model.task.dataset].rows.schema)
        if repeats is None:
            note = "The worst case for each person needs their answers: give keep_predictions."
            if note not in conclusion.sentences:
                conclusion.sentences.append(note)
            continue
        tally, found[model] = Tally(repeats), Measures()
        common = common_class_gap(tally, repeats)
        without_rare |= common is not None
        gaps[model.task] = {
            "accuracy": tally.contrast("accuracy"),
            "balanced_accuracy": common or tally.contrast("balanced_accuracy"),
        }
        found[model].metrics["accuracy"] = float(tally.rate("accuracy").mean())
        if collapse_reason(tally, attacked=True):
            found[model].flags["collapsed"] = "!"

    rows = []
    for model, measures in found.items():
        control = model.task.study.control_for(model.task)
        others = {"induced": control, "reweighting": _unweighted(model, facing)}
        for rate, gap in gaps[model.task].items():
            put_estimate(measures, f"gap/{rate}", gap, "")
            for kind, other in others.items():
                if other != model.task and other in gaps:
                    put_estimate(measures, f"{kind}/{rate}", gap - gaps[other][rate], "")
        metrics, first = measures.metrics, model.records[0].metrics
        if model.task.design.repeats == 1:
            metrics = without_intervals(metrics)
        prefix = f"worst_case/{scope}/{_metric_name(model, models)}/"
        conclusion.metrics |= {prefix + name: value for name, value in metrics.items()}
        rows.append(
            {
                "model": model.name + measures.flags.get("collapsed", ""),
                "acc.": f"{100 * metrics['accuracy']:.1f}",
                "gap": _shown(metrics, "gap/accuracy"),
                "by re-weighting": _shown(metrics, "reweighting/accuracy"),
                "bal. gap": _shown(metrics, "gap/balanced_accuracy"),
                "by re-weighting ": _shown(metrics, "reweighting/balanced_accuracy"),
                "majority": f"{100 * first['majority/accuracy']:.1f}, "
                f"{100 * first.get('majority/gap/accuracy', np.nan):+.1f}",
            }
        )
    if not rows or (np.isinf(bound) and not alone and all(m.flags for m in found.values())):
        return  # an unbounded attack that flips everyone leaves nothing to print
    attacks = dict.fromkeys(r.params["attack"] for model in facing for r in model.within(bound))
    title = f"Worst case for each person over {', '.join(attacks)}"
    title += "." if np.isinf(bound) else f", within ε = {short(bound)}."
    title += " 'By re-weighting' is the gap minus the same defense's without weights."
    if without_rare:
        title += (
            f" The balanced gap leaves out classes with under {FEWEST_ROWS_IN_A_COMMON_CLASS} "
            "test rows in a group."
        )
    conclusion.tables[title] = rows


def _unweighted(model: Trained, models: Sequence[Trained]) -> Task | None:
    """The same task without re-weighting, if the grid has it."""
    handlers = tuple(
        replace(each, reweighting="none") if isinstance(each, Defense) else each
        for each in model.task.handlers
    )
    # By key, since the strength of no re-weighting is whatever the grid gave it first.
    wanted = stage_keys(replace(model.task, handlers=handlers), "")
    same_data = (each.task for each in models if each.task.dataset == model.task.dataset)
    return next((task for task in same_data if stage_keys(task, "") == wanted), None)


def _robustness_bias(conclusion: Conclusion, models: Sequence[Trained]) -> None:
    rows = [
        {
            "model": model.name,
            "attack": record.params["attack"],
            "σ": _shown(record.metrics, "robustness_bias", 1, 3),
            "induced": _shown(record.metrics, "induced/robustness_bias", 1, 3),
            "never flipped": f"{100 * record.metrics['attack/never_flipped']:.1f}%",
        }
        for model in models
        for record in model.attacked
        if "attack/never_flipped" in record.metrics
    ]
    if rows:
        title = "Robustness bias σ: how much further from a mistake the privileged are, as a share."
        conclusion.tables[title] = rows


def _signs_of_masking(model: Trained) -> Iterator[str]:
    def accuracy(record: Record) -> float:
        return record.metrics["accuracy"]

    for weak in model.attacked:
        attack, name = task_of(weak).attack, weak.params["attack"]
        if reason := weak.flags.get("masked_gradients"):
            yield reason
        if not (isinstance(attack, Bim) or name == "autoattack"):
            continue
        for strong in model.within(bound_of(weak)):
            other = strong.params["attack"]
            black_box = other.removeprefix("art:").startswith(_BLACK_BOX)
            simpler = black_box or isinstance(task_of(strong).attack, Fgsm)
            if simpler and accuracy(weak) > accuracy(strong) + TELLING_DIFFERENCE:
                yield (
                    f"{name} leaves {100 * accuracy(weak):.1f}% right, but the "
                    f"{'black-box' if black_box else 'one-step'} {other} only "
                    f"{100 * accuracy(strong):.1f}%"
                )
    real = [r for r in model.attacked if bound_of(r) and "clean/collapsed" not in r.flags]
    if len(real) > 1 and all(accuracy(r) == r.metrics["clean/accuracy"] > 0 for r in real):
        yield "no attack changes its accuracy at all"


def _some_images(data: Mapping[Dataset, Data]) -> dict[str, Any]:
    return {
        f"{dataset.label}: {name}": [
            [rows.schema.classes[rows.y[index]], rows.x[index].transpose(1, 2, 0).tolist()]
            for index in np.random.default_rng(0).permutation(members)[:_IMAGES_OF_EACH_GROUP]
        ]
        for dataset, loaded in data.items()
        if (rows := loaded.rows).is_images
        for group, name in enumerate(rows.schema.groups[:10])
        for members in [np.flatnonzero(rows.group == group)]
    }
