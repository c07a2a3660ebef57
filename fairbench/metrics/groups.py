"""More than two groups: each group's rates, the worst gap, and γ-subgroup fairness."""

from itertools import combinations

import numpy as np

from fairbench.core.data import Schema
from fairbench.core.naming import metric_names
from fairbench.core.results import Measures
from fairbench.metrics.rates import GROUP_RATES, NEEDS, Tally, mean_defined


def each_group(tally: Tally) -> Measures:
    found = Measures()
    groups = tally.schema.groups
    names = metric_names(groups)
    sizes = tally.size(tally.group, len(groups)).mean(axis=0)
    for name, group, size in zip(names, groups, sizes, strict=True):
        found.metrics[f"group/{name}/size"] = float(size)
        if name != group:
            found.labels[f"group/{name}"] = group
    for rate in GROUP_RATES:
        values = mean_defined(tally.rate(rate, tally.group, len(groups)))
        for name, value in zip(names, values, strict=True):
            found.put(f"group/{name}/{rate}", value, f"the group has no test {NEEDS[rate]}")
        if np.isfinite(values).sum() > 1:
            high, low = np.nanargmax(values), np.nanargmin(values)
            found.metrics[f"worst_gap/{rate}"] = float(values[high] - values[low])
            found.labels[f"worst_gap/{rate}"] = f"{groups[high]} over {groups[low]}"
        else:
            found.undefined[f"worst_gap/{rate}"] = f"fewer than two groups have {NEEDS[rate]}"
    return found


def _subgroups(schema: Schema) -> dict[str, list[int]]:
    """Each group and, for an intersection, each conjunction of fewer of its attributes."""
    subgroups = {name: [group] for group, name in enumerate(schema.groups)}
    for group, values in enumerate(schema.group_values):
        for size in range(1, len(values)):
            for kept in combinations(range(len(values)), size):
                name = "+".join(v if i in kept else "any" for i, v in enumerate(values))
                subgroups.setdefault(name, []).append(group)
    return subgroups


def subgroup_fairness(tally: Tally) -> Measures:
    """γ: the largest share of people times their distance from everyone's rate."""
    found = Measures()
    subgroups = _subgroups(tally.schema)
    groups = len(tally.schema.groups)
    membership = np.array([np.isin(np.arange(groups), each) for each in subgroups.values()])
    members = tally.count(tally.group, groups).sum(axis=0)
    share = membership @ members / members.sum()
    for rate in ("selection_rate", "fpr", "accuracy"):
        hits, total = (part.sum(axis=0) for part in tally.fraction(rate, tally.group, groups))
        if not total.any():
            found.undefined[f"gamma/{rate}"] = f"there are no test {NEEDS[rate]}"
            continue
        sizes = membership @ total
        distance = np.abs(membership @ hits / np.where(sizes, sizes, 1) - hits.sum() / total.sum())
        gamma = np.where(sizes > 0, share * distance, -1)
        found.metrics[f"gamma/{rate}"] = float(gamma.max())
        found.labels[f"worst_subgroup/{rate}"] = list(subgroups)[int(gamma.round(12).argmax())]
    return found
