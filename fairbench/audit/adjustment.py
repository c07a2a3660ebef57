"""How much of a gap in existing decisions goes with other columns, by linear regression.

No model can be asked again here, so this is an association and no experiment.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fairbench.audit.estimates import Interval
from fairbench.audit.examination import Examination
from fairbench.audit.harms import LEAST_SIZE, Harm
from fairbench.datasets.reading.association import GIVES_AWAY, cells, tells_apart

_MOST_ROWS = 50_000  # of each group
_FEWEST_ROWS = 30
_MOST_CELLS = 2000


@dataclass(frozen=True)
class Adjusted:
    columns: tuple[str, ...]  # those that account for the most, largest first
    left: Interval  # the gap among people who are alike in all the features


def adjusted_gap(seen: Examination, harm: Harm) -> Adjusted | None:
    """None without features, or if the rows are too few for them."""
    from scipy.sparse import csr_array, hstack

    rng, features = np.random.default_rng(0), seen.table.features
    members = [np.flatnonzero(seen.groups[each].rows) for each in (harm.group, harm.other)]
    if features is None or min(map(len, members)) < _FEWEST_ROWS:
        return None
    members = [rng.permutation(each)[:_MOST_ROWS] for each in members]
    rows = np.concatenate(members)
    is_other = np.arange(len(rows)) >= len(members[0])
    selected, cases = seen.subject.decisions.selected[rows], seen.table.cases.take(rows)
    if selected.all() or not selected.any():
        return None
    blocks = {}
    for column, values in zip(features.columns, features.x[rows].T, strict=True):
        # A copy of the decision or of the group would explain any gap away.
        if max(tells_apart(values, column, each) for each in (selected, is_other)) < GIVES_AWAY:
            cell = cells(values, column, bins=int(np.clip(len(rows) // 200, 3, 20)))
            cell = np.unique(cell, return_inverse=True)[1]
            blocks[column.name] = csr_array((np.ones(len(rows)), (np.arange(len(rows)), cell)))
    width = sum(each.shape[1] for each in blocks.values())
    if not 0 < width <= min(len(rows) / 5, _MOST_CELLS):
        return None

    x, weight = hstack(list(blocks.values()), format="csr"), cases.weight
    targets = np.column_stack([selected, is_other]).astype(float)
    weighted = x.multiply(weight[:, None]).T
    slopes = np.linalg.lstsq((weighted @ x).toarray(), weighted @ targets, rcond=1e-10)[0]
    decision, group = (targets - x @ slopes).T  # what the features leave of each
    if (spread := weight @ group**2) < 0.05 * weight.sum() * is_other.var():
        return None  # together they tell the groups apart, so nobody is alike
    left = float(weight @ (decision * group) / spread)
    influence = weight * group * (decision - left * group) / spread
    if cases.person is not None:
        influence = np.bincount(cases.person, influence)
    reach = ndtri(0.975) * np.sqrt(influence @ influence * len(rows) / (len(rows) - width))

    own, theirs = (weight[side] @ x[side] / weight[side].sum() for side in (~is_other, is_other))
    parts = (theirs - own) * (slopes[:, 0] - left * slopes[:, 1])
    starts = np.cumsum([0, *(each.shape[1] for each in blocks.values())])[:-1]
    effects = dict(zip(blocks, np.add.reduceat(parts, starts), strict=True))
    least = max(LEAST_SIZE, harm.gap.value / 10)
    named = sorted((name for name in effects if effects[name] >= least), key=lambda n: -effects[n])
    return Adjusted(tuple(named), Interval(left, left - reach, left + reach))
