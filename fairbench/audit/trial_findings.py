"""Findings that come from the trials: a repair that hurts, and what would widen a gap."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairbench.audit.alternatives import Judge, keeps_accuracy, with_best
from fairbench.audit.attributes import Attribute
from fairbench.audit.estimates import Interval, Rates
from fairbench.audit.examination import Examination
from fairbench.audit.finding import Finding
from fairbench.audit.findings import Found, stated
from fairbench.audit.harms import LEAST_SIZE, Harm
from fairbench.audit.trials import Trial
from fairbench.audit.trying import Tried
from fairbench.audit.words import RATE_WORDS, capital, people, repair_title, size_of
from fairbench.metrics.multiplicity import ALPHA

_RATES = ("balanced_accuracy", "selection_rate", "tpr")


def repair_finding(
    seen: Examination, found: Sequence[Found], tried: Sequence[Tried], repair: str
) -> Iterator[Found]:
    """Whether another repair of the data's own blanks closes much of a gap that was found."""
    repairs = [each for each in tried if each.trial.kind == "repair"]
    for each in found:
        harm = each.harm
        if harm.rate == "base_rate":
            continue
        best = with_best(each.finding, Judge.of(seen, harm).each(repairs)).alternative
        if not (best and best.helps and keeps_accuracy(best)):
            continue
        closed = abs(best.gap_before) - abs(best.gap_after)
        if closed < max(LEAST_SIZE, harm.gap.value / 3):
            continue
        (other,) = (one for one in repairs if one.trial.options == best.options)
        assert other.change
        _, low, high = other.change[harm.rate].gap(harm.other, harm.group)
        part = Interval(closed, *(float(closed + side * (high - low) / 2) for side in (-1, 1)))
        title = f"{capital(repair_title(repair))} hurts {people(each.finding.harmed)}"
        evidence = f"The gap against them is this much smaller when {other.trial.title}."
        finding = stated(
            seen, replace(harm, gap=part), "repair", title, evidence, seen.table.with_blanks
        )
        yield Found(replace(finding, explained=closed, alternative=best), harm, each.rank)
        return


def what_ifs(seen: Examination, tried: Sequence[Tried], attribute: Attribute) -> list[Finding]:
    """For each kind of trial, the surest change that widens a gap between the two sides."""
    lower, upper = seen.groups.sides[attribute]
    trials = [t for t in tried if not t.trial.remedy and t.trial.kind != "training"]
    tests = [
        (t, t.induced, t.change, rate) for rate in _RATES for t in trials if t.induced and t.change
    ]
    found: dict[str, Finding] = {}
    candidates = []
    for each, induced, change, rate in tests:
        value, low, high = induced[rate].gap(lower, upper, ALPHA / len(tests))
        after = seen.rates[rate].gap(lower, upper).value + change[rate].gap(lower, upper).value
        if (low > 0 or high < 0) and abs(after) - abs(after - value) >= LEAST_SIZE:
            # Of all rates, balanced accuracy leaves the least doubt about who is harmed.
            order = rate != _RATES[0], -abs(value) / (high - low)
            pair = (lower, upper) if value > 0 else (upper, lower)
            gap = Interval(*map(float, induced[rate].gap(*pair)))
            candidates.append((order, each, Harm(rate, *pair, gap, 0), abs(after)))
    for _, each, harm, after in sorted(candidates, key=lambda each: each[0]):
        if each.trial.kind not in found:
            found[each.trial.kind] = _what_if(seen, tried, each, harm, after)
    return sorted(found.values(), key=lambda each: -each.size)


def _what_if(
    seen: Examination, tried: Sequence[Tried], cause: Tried, harm: Harm, after: float
) -> Finding:
    trial, who = cause.trial, people(seen.groups[harm.group].condition)
    assert cause.change and cause.induced
    if trial.stress:
        title = f"If {trial.title}, that would hurt {who}"
        remedies = [
            replace(each, change=_minus(each.induced, cause.induced))
            for each in tried
            if each.trial.title == trial.title and each.trial.remedy and each.induced
        ]
    else:
        title = f"{capital(trial.title)} would hurt {who}"
        undone = {rate: each.plus(each, -2) for rate, each in cause.change.items()}
        remedies = [Tried(Trial("training", "keeping the audited pipeline"), False, change=undone)]
    before = after - harm.gap.value
    evidence = (
        f"The gap against them in {RATE_WORDS[harm.rate]} would go from {size_of(before)} points"
        f"{' the other way' if before < 0 else ''} to {size_of(after)}."
    )
    stressed = {rate: seen.rates[rate].value + each.value for rate, each in cause.change.items()}
    judge = Judge(seen, stressed, harm.rate, harm.group, harm.other)
    finding = replace(stated(seen, harm, trial.kind, title, evidence), kind="what_if")
    return with_best(finding, judge.each(remedies))


def _minus(rates: Rates, others: Rates) -> Rates:
    return {rate: each.plus(others[rate], -1) for rate, each in rates.items()}
