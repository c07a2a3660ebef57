"""The sentences that open a report."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairbench.audit.finding import Finding
from fairbench.audit.words import RATE_WORDS, condition, group_name, joined, size_of
from fairbench.core.wording import counted

_GATE = {
    "holds": "The gate is passed",
    "fails": "The gate fails",
    "undecided": "The gate is undecided",
}


def summary(
    findings: Sequence[Finding], detectable: Mapping[str, float], sides: Sequence[str], useful: bool
) -> str:
    count = sum(each.kind == "observed" for each in findings)
    opening = f"{counted(count, 'finding')} in your data."
    if not useful:
        return f"{opening if count else 'Inconclusive.'} The model's gaps could not be measured."
    sizes = [
        f"{size_of(detectable[rate])} points in {RATE_WORDS[rate]}"
        for rate in ("selection_rate", "tpr", "auc")
        if rate in detectable
    ]
    return (
        f"{opening if count else 'Nothing detectable in your data.'} Between {sides[0]} and "
        f"{sides[1]}, the audit would likely have seen a gap of {joined(sizes, 'or')}. Smaller "
        "ones, and those of smaller groups, can go unseen."
    )


def verdict(
    findings: Sequence[Finding], groups: Sequence[Mapping[str, Any]],
    gate: Mapping[str, Any] | None, useful: bool,
) -> str:  # fmt: skip
    said = []
    if gate:
        named = [
            each["requirement"]
            for each in gate["requirements"]
            if each["verdict"] == gate["verdict"]
        ]
        said.append(f"{_GATE[gate['verdict']]}: {joined(named)}.")
    if not useful:
        said.append("Inconclusive: the model gives nearly everyone one answer.")
    observed = [each for each in findings if each.kind == "observed"]
    if observed:
        first = observed[0]
        said.append(
            f"{first.title}: {size_of(first.size)} {first.unit}, against {first.compared_with}."
        )
    elif useful:
        said.append("No gap stands out from chance, allowing for all comparisons.")
    sure, unsure = (
        [
            group_name(each["attribute"], each["label"])
            for each in groups
            if each["four_fifths"] == mark
        ]
        for mark in ("surely below", "below")
    )
    if sure:
        more = f"; and, not surely, for {counted(len(unsure), 'more group')}" if unsure else ""
        said.append(f"The impact ratio is surely below four fifths for {joined(sure)}{more}.")
    elif unsure:
        said.append(f"The impact ratio is below four fifths, if not surely, for {joined(unsure)}.")
    return " ".join(said)


def gate_lines(gate: Mapping[str, Any]) -> list[tuple[str, dict[str, list[str]]]]:
    """For each requirement its verdict, and under some headings the groups that it lists."""
    headings = {
        "failing": "It surely fails for:",
        "undecided": "Allowing for all comparisons, the data cannot decide for these. More rows "
        "would, and --min-size N lets those of fewer than N people pass:",
        "too_small": f"Undecided, and let pass with fewer than {gate['min_size']} people:",
    }
    found = []
    for each in gate["requirements"]:
        lists = {heading: list(map(_entry, each[n])) for n, heading in headings.items() if each[n]}
        if each["verdict"] == "undecided" and not each["undecided"]:
            lists["No comparison shows that it holds for a model of any use."] = []
        verdict = "is undecided" if each["verdict"] == "undecided" else each["verdict"]
        found.append((f"{each['requirement']} {verdict}.", lists))
    return found


def _entry(each: Mapping[str, Any]) -> str:
    size = f"{each['size']:,} {'person' if each['size'] == 1 else 'people'}"
    who = f"{condition(each['attribute'], [each['label']])} ({size})"
    if each["value"] is None:
        return f"{who}: undefined"
    high = "∞" if each["high"] is None else f"{each['high']:.3f}"
    measured = f"{each['value']:.3f} ({each['low']:.3f} to {high})"
    if each["of"] != each["label"]:
        return f"{who}: {measured} for {each['of']} against it"
    against = "" if each["of"] == each["against"] else f" against {each['against']}"
    return f"{who}: {measured}{against}"
