"""Names for groups and rates that need no background."""

from collections.abc import Sequence

from fairbench.core.naming import RATE_NAMES

# After "points of", or "the gap in". A gap in `tpr` is as large as that in wrong refusals.
RATE_WORDS = RATE_NAMES | {
    "tpr": "wrong refusals",
    "fnr": "wrong refusals",
    "fpr": "wrong favors",
    "precision": "precision",
    "auc": "AUC",
    "base_rate": "favorable outcomes",
}
REPAIRS = {
    "mean": "filling blanks with the mean",
    "median": "filling blanks with the median",
    "mode": "filling blanks with the commonest value",
    "hot_deck": "filling blanks from a random other person",
    "group_mean": "filling blanks with the group's own mean",
    "indicator": "filling blanks with the mean and marking them",
    "drop": "dropping incomplete rows from training",
    "native": "leaving blanks to the model",
    "softimpute": "filling blanks by matrix completion",
    "mice": "predicting blanks from the other columns",
    "knn": "filling blanks from the most similar people",
}


def repair_title(name: str) -> str:
    title = REPAIRS.get(name, f"repairing blanks with {name}")
    return title if title.endswith(name) else f"{title} ({name})"


def joined(names: Sequence[str], last: str = "and", most: int = 3) -> str:
    shown = [*names[:most], *([f"{len(names) - most} more"] if names[most:] else [])]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if shown[1:] else "".join(shown)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def people(condition: str) -> str:
    return f"people with {condition}"


def condition(column: str, values: Sequence[str]) -> str:
    is_bound = len(values) == 1 and values[0][0] in "<>" and "+" not in column
    return f"{column} {'' if is_bound else '= '}{joined(values, 'or')}"


def group_name(attribute: str, label: str) -> str:
    """A code says nothing without its column."""
    return label if any(map(str.isalpha, label)) else condition(attribute, [label])


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


def size_of(gap: float) -> str:
    """In percentage points, without its sign."""
    return f"{100 * abs(gap):.1f}"


def as_spoken(rate: str, value: float) -> float:
    """A rate as `RATE_WORDS` names it."""
    return 1 - value if rate == "tpr" else value
