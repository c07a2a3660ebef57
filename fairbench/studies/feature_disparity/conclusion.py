"""What a grid of the feature-disparity study shows: agreement with theory, or a diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairbench.core.components import Dataset
from fairbench.core.data import Data
from fairbench.core.naming import metric_names
from fairbench.core.results import Record
from fairbench.core.study import Conclusion
from fairbench.core.task import Task
from fairbench.core.wording import first_few, plus_minus
from fairbench.datasets.tabular import Tabular
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.studies.feature_disparity.best_models import BestModels, best_models
from fairbench.studies.feature_disparity.diagnosis import (
    Difference,
    FeaturePower,
    feature_powers,
    obstacle,
)
from fairbench.studies.feature_disparity.own_group_tasks import Diagnosis

_MOST_FEATURES_SHOWN = 20
_MOST_NAMED = 5
_LONGEST_NAME = 24


def conclude(records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
    conclusion = Conclusion()
    _compare_with_theory(records, conclusion)
    tables = diagnosed([record.task for record in records if record.task], data)
    fits = [record for record in records if record.params["study"] == Diagnosis.name]
    titles = _titles([task.dataset for task in tables])
    for task, title, name in zip(tables, titles, metric_names(titles), strict=True):
        prefix = f"diagnosis/{name}/" if len(tables) > 1 else "diagnosis/"
        table = data[task.dataset]
        if reason := obstacle(table.rows):
            conclusion.sentences.append(f"No diagnosis of {title}: {reason}.")
            continue
        runs = [r for r in fits if r.data_hash == table.fingerprint]
        _report_best(best_models(table.rows, runs), title, prefix, conclusion)
        shuffle = task.design.protocol != "thesis"
        powers = feature_powers(table.rows, task.design.draws()[0], shuffle=shuffle)
        _report_features(powers, title, prefix, conclusion)
    return conclusion


def diagnosed(tasks: Sequence[Task], data: Mapping[Dataset, Data]) -> list[Task]:
    """The first task on each table to diagnose. Several data sets may load one table."""
    first: dict[str, Task] = {}
    for task in tasks:
        if isinstance(task.dataset, Tabular) and task.study.settings()["diagnose"]:
            first.setdefault(data[task.dataset].fingerprint, task)
    return list(first.values())


def _compare_with_theory(records: Sequence[Record], conclusion: Conclusion) -> None:
    distances = [
        abs(record.metrics[name] - record.metrics[f"theory/{name}"])
        for record in records
        for side in ("privileged", "unprivileged")
        for name in (f"{side}/tpr", f"{side}/fpr", f"{side}/selection_rate")
        if name in record.metrics and f"theory/{name}" in record.metrics
    ]
    if distances:
        conclusion.metrics["theory/largest_distance"] = max(distances)
        conclusion.sentences.append(
            f"Naive Bayes's {len(distances)} group rates lie at most {100 * max(distances):.2f} "
            "points from their closed forms."
        )


def _titles(datasets: Sequence[Dataset]) -> list[str]:
    titles = [dataset.label for dataset in datasets]
    if len(set(titles)) < len(titles):
        titles = [f"{each.label} by {each.settings()['group']}" for each in datasets]
    if len(set(titles)) < len(titles):
        titles = [f"{title} {number}" for number, title in enumerate(titles, 1)]
    return titles


def _report_best(best: BestModels | None, title: str, prefix: str, conclusion: Conclusion) -> None:
    if best is None:
        conclusion.sentences.append(f"No best models of {title}: one of their tasks failed.")
        return
    for measure in ("accuracy", "auc", "matched_auc"):
        conclusion.metrics |= _metrics(f"{prefix}best_model", measure, getattr(best, measure))
    heading = f"Each group's own best model on {title} (by accuracy, {' and '.join(best.chosen)})"
    conclusion.tables[heading] = _best_table(best)
    conclusion.sentences.append(_best_sentence(best, title))


def _report_features(
    powers: Sequence[FeaturePower], title: str, prefix: str, conclusion: Conclusion
) -> None:
    for power, name in zip(powers, metric_names([each.feature for each in powers]), strict=True):
        for measure in ("accuracy", "balanced_accuracy", "auc"):
            conclusion.metrics |= _metrics(
                f"{prefix}feature/{name}", measure, getattr(power, measure)
            )
    features = _read(powers)
    conclusion.details.setdefault("diagnosis", {})[title] = features
    shown = features[:_MOST_FEATURES_SHOWN]
    part = f", the {len(shown)} clearest of {len(features)}" if len(shown) < len(features) else ""
    conclusion.tables[
        f"Each feature alone on {title}{part}: privileged, unprivileged, and the gap with its 95% "
        "interval. * beyond noise, allowing for their number"
    ] = list(map(_feature_row, shown))
    conclusion.sentences.append(_feature_sentence(features))


def _numbers(difference: Difference) -> dict[str, float]:
    sides = {"privileged": difference.privileged, "unprivileged": difference.unprivileged}
    gap = difference.estimate.metrics("gap", limit=1)
    return sides | {name.removeprefix("gap_"): value for name, value in gap.items()}


def _metrics(prefix: str, measure: str, difference: Difference) -> dict[str, float]:
    return {
        f"{prefix}/privileged/{measure}": difference.privileged,
        f"{prefix}/unprivileged/{measure}": difference.unprivileged,
        **difference.estimate.metrics(f"{prefix}/gap/{measure}", limit=1),
    }


def _read(powers: Sequence[FeaturePower]) -> list[dict[str, Any]]:
    """Each feature's numbers and what they say, the clearest AUC gap first."""
    features: list[dict[str, Any]] = [{"feature": power.feature} for power in powers]
    for measure in ("accuracy", "auc"):
        differences = [getattr(power, measure) for power in powers]
        adjusted = holm([each.p for each in differences])
        for feature, difference, p in zip(features, differences, adjusted, strict=True):
            feature[measure] = _numbers(difference) | {"clear": bool(p < ALPHA)}
    for feature in features:
        feature["disagreement"] = _disagreement(feature["accuracy"], feature["auc"])
    return sorted(features, key=lambda each: each["auc"]["p"])


def _disagreement(accuracy: Mapping[str, Any], auc: Mapping[str, Any]) -> str:
    """Empty unless one measure shows a gap beyond noise that the other does not bear out."""
    if accuracy["clear"] != auc["clear"]:
        return "accuracy only" if accuracy["clear"] else "AUC only"
    return "opposite signs" if auc["clear"] and accuracy["gap"] * auc["gap"] < 0 else ""


def _sides(numbers: Mapping[str, Any]) -> str:
    return f"{100 * numbers['privileged']:.1f} {100 * numbers['unprivileged']:5.1f}"


def _gap(numbers: Mapping[str, Any]) -> str:
    mark = "*" if numbers.get("clear") else " "
    return plus_minus(numbers["gap"], numbers["low"], numbers["high"]) + mark


def _feature_row(feature: Mapping[str, Any]) -> dict[str, str]:
    name = feature["feature"]
    return {
        "feature": name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…",
        "accuracy": _sides(feature["accuracy"]),
        "accuracy gap": _gap(feature["accuracy"]),
        "AUC": _sides(feature["auc"]),
        "AUC gap": _gap(feature["auc"]),
        "they disagree": feature["disagreement"],
    }


def _best_table(best: BestModels) -> list[dict[str, str]]:
    measures = {
        "accuracy": best.accuracy,
        "AUC": best.auc,
        "AUC, trained on equally many rows": best.matched_auc,
    }
    return [
        {
            "measure": name,
            "privileged": f"{100 * difference.privileged:.1f}",
            "unprivileged": f"{100 * difference.unprivileged:.1f}",
            "gap": _gap(_numbers(difference)),
        }
        for name, difference in measures.items()
    ]


def _better(gap: float) -> str:
    return "privileged" if gap > 0 else "unprivileged"


def _best_sentence(best: BestModels, title: str) -> str:
    """A finding needs both AUCs: the first favors a larger group, the second a simpler signal."""
    area, matched, accuracy = best.auc, best.matched_auc, best.accuracy
    shown = max(area.p, matched.p) < ALPHA and area.value * matched.value > 0
    verdict = f"predict the {_better(area.value)} group better"
    whole, equal = (_gap(_numbers(each)).strip() for each in (area, matched))
    said = (
        f"On {title}, all features together "
        f"{verdict if shown else 'cannot be shown to predict either group better'} "
        f"(AUC gap {whole} points; {equal} on equally many rows)."
    )
    if accuracy.p < ALPHA and not (shown and area.value * accuracy.value > 0):
        said += (
            f" Accuracy disagrees and favors the {_better(accuracy.value)} group, but it also "
            "reflects base rates and group sizes."
        )
    return said


def _feature_sentence(features: Sequence[Mapping[str, Any]]) -> str:
    clear = [each for each in features if each["auc"]["clear"]]
    named = [f"{each['feature']} (better for the {_better(each['auc']['gap'])})" for each in clear]
    said = f"By AUC, {len(clear) or 'none'} of {len(features)} features can be shown to differ"
    said += f": {first_few(named, _MOST_NAMED)}." if clear else "."
    if disagree := sum(bool(each["disagreement"]) for each in features):
        said += (
            f" Accuracy and AUC disagree on {disagree}; go by AUC, since one feature's accuracy "
            "mostly repeats the group's base rate."
        )
    return said
