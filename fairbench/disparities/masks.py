"""The steps of drawing a mask: what each row stands to lose, its risk, and who is hit."""

import numpy as np

from fairbench.core.data import Array, Rows

# Under mar and mnar, the rise in the log odds of a hit for each standard deviation of standing.
MECHANISM_STRENGTH = 2.0


def patterns(lots: Array, *, several: bool) -> Array:
    """What each row loses if hit: its lowest lot and, if `several`, every lot below one half."""
    pattern = lots < 0.5 if several else np.zeros(lots.shape, bool)
    pattern[np.arange(len(lots)), lots.argmin(axis=1)] = True
    return pattern


def apportion(total: int, weights: Array) -> Array:
    """Whole numbers that add up to `total`, in proportion to `weights` (largest remainders)."""
    if total == 0:
        return np.zeros(len(weights), np.intp)
    exact = total * weights / weights.sum()
    counts = exact.astype(np.intp)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts


def quotas(rows: Rows, rates: tuple[float, float]) -> Array:
    """How many rows of each group are hit. `rates` is (unprivileged, privileged)."""
    sizes = np.bincount(rows.group, minlength=len(rows.schema.groups))
    side = np.zeros(len(sizes), np.intp)
    side[list(rows.schema.privileged)] = 1
    return np.round(sizes * np.take(rates, side)).astype(np.intp)


def mixed(risks: list[Array], group: Array, rng: np.random.Generator) -> Array:
    """One risk from those of several mechanisms, under which each hits equally many of a group.

    Each row is dealt to one mechanism, and its risk is its rank among the rows dealt with it.
    """
    if len(risks) == 1:
        return risks[0]
    risk = np.empty(len(group))
    for code in np.unique(group):
        members = rng.permutation(np.flatnonzero(group == code))
        for at, each in enumerate(risks):
            dealt = members[at :: len(risks)]
            risk[dealt[np.argsort(each[dealt])]] = np.arange(len(dealt)) + at / len(risks)
    return risk


def most_at_risk(risk: Array, group: Array, quotas: Array) -> Array:
    """Each group's quota of rows. With logistic noise in `risk`, a logistic model of the hit."""
    hit = np.zeros(len(risk), bool)
    for code in np.flatnonzero(quotas):
        members = np.flatnonzero(group == code)
        spared = len(members) - quotas[code]
        hit[members[np.argpartition(risk[members], spared)[spared:]]] = True
    return hit


def moved(pattern: Array, lots: Array, hit: Array, instead: Array) -> Array:
    """The mask of as many other rows, with exactly as many cells as that of `hit`.

    Rows in both keep their pattern. The newcomers lose their lowest lots, one each at least.
    """
    mask = pattern & (hit & instead)[:, None]
    newcomers = instead & ~hit
    order = np.where(patterns(lots[newcomers], several=False), -1.0, lots[newcomers])
    lost = np.zeros(order.size, bool)
    lost[np.argsort(order, axis=None)[: pattern[hit & ~instead].sum()]] = True
    mask[newcomers] = lost.reshape(order.shape)
    return mask


def standing(rows: Rows, train: Rows, columns: list[int]) -> Array:
    """How high each value is among the training rows, as a standardized mid-rank.

    Ranks keep a few outliers from taking all the risk. Categories have no order, so a rarer one
    stands higher.
    """
    scores = np.zeros((len(rows), len(columns)))
    for place, column in enumerate(columns):
        values, known = rows.x[:, column], train.x[:, column]
        categories = train.schema.columns[column].categories
        if categories is not None:
            counts = np.bincount(known.astype(np.intp), minlength=len(categories))
            rarity = np.argsort(np.argsort(-counts, kind="stable"))
            values, known = rarity[values.astype(np.intp)], rarity[known.astype(np.intp)]
        known = np.sort(known)
        spread = _mid_ranks(known, known).std()
        if spread:
            scores[:, place] = (_mid_ranks(values, known) - len(known) / 2) / spread
    return scores


def _mid_ranks(values: Array, ordered: Array) -> Array:
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def best_predictors(train: Rows) -> list[int]:
    """Columns by the share of the label's variance that each explains alone, best first.

    The share is adjusted for the number of categories, or a column of names would always win.
    """
    label = train.favorable.astype(float)
    label -= label.mean()
    total, count = label @ label, len(label)
    shares = np.full(train.x.shape[1], -np.inf)
    for index, column in enumerate(train.schema.columns):
        values = train.x[:, index]
        if not total or not np.ptp(values):
            continue
        if column.categorical:
            codes = values.astype(np.intp)
            sizes, sums = np.bincount(codes), np.bincount(codes, label)
            explained = (sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum()
            terms = int(np.count_nonzero(sizes))
        else:
            values = values - values.mean()
            explained, terms = (values @ label) ** 2 / (values @ values), 2
        if count > terms:
            shares[index] = 1 - (1 - explained / total) * (count - 1) / (count - terms)
    return np.argsort(-shares, kind="stable").tolist()
