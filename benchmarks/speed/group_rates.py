"""Group metrics with intervals, against fairlearn's bootstrap."""

import numpy as np
from fairlearn import metrics
from sklearn.metrics import accuracy_score
from timing import cpu_seconds

from fairbench import group_metrics

RATES = {
    "accuracy": accuracy_score,
    "selection_rate": metrics.selection_rate,
    "fpr": metrics.false_positive_rate,
}


def intervals(quick):
    rng = np.random.default_rng(0)
    count, draws, calls = 2000, 100 if quick else 1000, 20
    group = rng.choice(["a", "b"], count, p=[0.7, 0.3])
    truth = rng.integers(2, size=count)
    answer = (rng.random(count) < 0.2 + 0.5 * truth + 0.15 * (group == "a")).astype(int)

    def bootstrap():
        frame = metrics.MetricFrame(
            metrics=RATES, y_true=truth, y_pred=answer, sensitive_features=group,
            n_boot=draws, ci_quantiles=[0.025, 0.975], random_state=0,
        )  # fmt: skip
        return frame.difference_ci()

    (low, high), baseline_seconds = cpu_seconds(bootstrap)
    results, seconds = cpu_seconds(
        lambda: [group_metrics(truth, answer, group, privileged="a") for _ in range(calls)]
    )
    # fairlearn's differences have no sign, so only gaps that are clear of 0 compare.
    apart = 100 * max(
        abs(results[0][f"gap/{rate}_{end}"] - bound[rate])
        for rate in ("selection_rate", "fpr")
        for end, bound in (("low", low), ("high", high))
    )
    return {
        "work": f"Group metrics with intervals, {count:,} rows",
        "baseline": f"`MetricFrame`, {draws:,} bootstrap draws",
        "baseline_seconds": baseline_seconds,
        "seconds": seconds / calls,
        "target": 100,
        "agreement": f"interval ends within {apart:.2f} points",
        "agrees": apart < (3 if quick else 1),
    }
