"""Which of the sure gaps are findings, with what cause, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairbench.audit.adjustment import adjusted_gap
from fairbench.audit.estimates import Interval
from fairbench.audit.examination import Examination
from fairbench.audit.experiments import Cause, Experiments
from fairbench.audit.finding import Finding
from fairbench.audit.harms import Harm
from fairbench.audit.words import as_spoken, capital, group_name, joined, people, percent, size_of
from fairbench.core.wording import points
from fairbench.metrics.rates import SIDES

MOST_FINDINGS = 5
_TITLES = {
    "selection_rate": "{} are selected less often",
    "tpr": "{} are wrongly refused more often",
    "fpr": "{} are wrongly favored less often",
    "auc": "The scores rank {} less well",
    "base_rate": "In the data itself, {} have the favorable outcome less often",
}
_RATES = {
    "selection_rate": "{own} of them are selected, against {other}.",
    "tpr": "Of those with {outcome}, {own} are refused, against {other}.",
    "fpr": "Of those without {outcome}, {own} are selected, against {other}.",
    "auc": "At any cutoff, the scores sort their good outcomes from their bad ones {own} of the "
    "time (AUC), against {other}.",
    "base_rate": "{own} of them have {outcome}, against {other}.",
}
_NOISIER_ERRORS = 3  # a gap in one error rate is taken to follow from one in AUC up to this ratio
_LAST = -1.0


@dataclass(frozen=True)
class Found:
    finding: Finding
    harm: Harm
    rank: float  # the sure size of the harm that it states or explains


def observed(seen: Examination) -> list[Found]:
    """The largest sure harm comes first, and a cause just ahead of the gap that it explains."""
    gaps = sorted(_gaps(seen), key=lambda each: -each.rank)
    found = [*_with_causes(seen, gaps), *_base_rate(seen)]
    return most_important(seen, found)


def most_important(seen: Examination, found: Sequence[Found]) -> list[Found]:
    """In order. Where there are too many, an attribute's second gap gives way."""
    ranked = sorted(found, key=lambda each: -each.rank)
    plain = [each for each in ranked if each.finding.cause == "model"]
    attributes = [seen.groups[each.harm.group].attribute for each in plain]
    spare = [each for at, each in enumerate(plain) if attributes[at] in attributes[:at]]
    for each in reversed(spare):
        if len(ranked) > MOST_FINDINGS:
            ranked.remove(each)
    return ranked[:MOST_FINDINGS]


def stated(
    seen: Examination,
    harm: Harm,
    cause: str,
    title: str,
    evidence: str,
    columns: Sequence[str] = (),
) -> Finding:
    group, other = seen.groups[harm.group], seen.groups[harm.other]
    upper = seen.groups[seen.groups.sides[group.attribute][1]].members
    side = SIDES[bool(group.attribute.privileged) and group.members[0] in upper]
    return Finding(
        "observed", cause, title, evidence, tuple(columns), group.condition, side,
        other.condition, harm.rate, *harm.gap,
    )  # fmt: skip


def _who(seen: Examination, place: int) -> str:
    return people(seen.groups[place].condition)


def _rates(seen: Examination, harm: Harm) -> str:
    own, other = (
        percent(as_spoken(harm.rate, seen.rate(harm.rate, each)))
        for each in (harm.group, harm.other)
    )
    outcome = seen.table.outcome and seen.table.outcome.words
    other += f" for {_who(seen, harm.other)}"
    return _RATES[harm.rate].format(own=own, other=other, outcome=outcome)


def _plain(seen: Examination, harms: Sequence[Harm], cause: str = "model") -> Found:
    """The first of these, which names the others of its attribute."""
    harm, groups = harms[0], seen.groups
    said = [_rates(seen, harm)]
    if harm.rate == "selection_rate":
        impact = seen.rates[harm.rate].ratio(harm.group, harm.other).value
        said.append(f"That is an impact ratio of {impact:.2f}.")
    also = {
        groups[each.group].label: each.gap.value
        for each in harms[1:]
        if groups[each.group].attribute is groups[harm.group].attribute
    }
    if also:
        name = groups[harm.group].attribute.name
        listed = [
            f"{group_name(name, label)} ({size_of(gap)} points)" for label, gap in also.items()
        ]
        said.append(f"Such a gap is also sure for {joined(listed, most=4)}.")
    title = capital(_TITLES[harm.rate].format(_who(seen, harm.group)))
    return Found(
        replace(stated(seen, harm, cause, title, " ".join(said)), also=also), harm, harm.sure
    )


def _gaps(seen: Examination) -> Iterator[Found]:
    """For each attribute, the largest gap in who is selected and the largest in errors."""
    distinct = {rate: seen.harms.distinct(rate) for rate in ("selection_rate", "tpr", "fpr")}
    for attribute in seen.groups.attributes:
        selection, refused, favored = (
            [harm for harm in each if seen.groups[harm.group].attribute is attribute]
            for each in distinct.values()
        )
        if selection:
            yield _plain(seen, selection)
        if refused:
            yield _plain(seen, refused)
        elif favored:  # a favor to others harms only through selection, so it never goes first
            found = _plain(seen, favored)
            yield replace(found, rank=min([found.rank, *(each.sure for each in selection[:1])]))


def _base_rate(seen: Examination) -> Iterator[Found]:
    if harms := seen.harms.distinct("base_rate"):
        found = _plain(seen, harms, "base_rate")
        note = "This comes before any model, and the audit cannot tell whether it is justified."
        # The labels are the subject only where the model is our own.
        yield _saying(
            replace(found, rank=found.rank if seen.subject.kind == "stand_in" else 0), note
        )


def _saying(found: Found, sentence: str, **changes: object) -> Found:
    evidence = f"{found.finding.evidence} {sentence}"
    return replace(found, finding=replace(found.finding, evidence=evidence, **changes))  # type: ignore[arg-type]


def _with_causes(seen: Examination, gaps: list[Found]) -> list[Found]:
    """Experiments on the two pairs of groups that matter most: in decisions, and in ranking."""
    ranking = seen.harms.distinct("auc")
    leads = [*(each.harm for each in gaps[:1]), *ranking[:1]]
    experiments = {(harm.group, harm.other): Experiments(seen, harm) for harm in leads}
    missing = next(filter(None, (_missing(seen, *each) for each in experiments.items())), None)
    causes = [missing] if missing else []
    if ranking:
        harm = ranking[0]
        pair = experiments[harm.group, harm.other]
        blanks = pair.blanks(harm) if missing and missing.harm.group == harm.group else None
        if not blanks or blanks.closes < harm.gap.value * 2 / 3:
            causes += _ranking(seen, pair, ranking, has_blanks=bool(blanks))
    if gaps and not (missing and missing.harm == gaps[0].harm):
        lead = gaps[0].harm
        gaps = [_explained(seen, gaps[0], experiments[lead.group, lead.other]), *gaps[1:]]
    return [*causes, *gaps]


def _ahead_of_errors(seen: Examination, harm: Harm) -> float:
    """The rank of a cause of worse ranking, from which the group's gaps in errors follow."""
    errors = (seen.harms.of(rate, harm.group) for rate in ("tpr", "fpr"))
    limit = _NOISIER_ERRORS * harm.gap.value
    return max([harm.sure, *(each.sure for each in errors if each and each.gap.value <= limit)])


def _missing(seen: Examination, pair: tuple[int, int], experiments: Experiments) -> Found | None:
    harms = [h for h in seen.harms.all if (h.group, h.other) == pair and h.rate != "base_rate"]
    explained = [(harm, cause) for harm in harms if (cause := experiments.blanks(harm))]
    if not explained:
        return None

    def rank(harm: Harm, cause: Cause) -> float:
        if cause.closes < harm.gap.value / 2:
            return harm.sure * cause.closes / harm.gap.value
        return _ahead_of_errors(seen, harm) if harm.rate == "auc" else harm.sure

    harm, cause = max(explained, key=lambda each: rank(*each))
    own, other = cause.shown
    evidence = (
        f"{cause.columns[0]} is blank for {own:.0%} of them and {other:.0%} of the others. "
        f"{_rates(seen, harm)} Hiding {'them' if cause.columns[1:] else 'it'} as often from the "
        f"others closes {_closes(cause, harm)}."
    )
    title = f"Blanks in {joined(cause.columns)} hurt {_who(seen, harm.group)}"
    part = Interval(
        cause.closes, *(float(np.clip(end, 0, harm.gap.high)) for end in cause.interval)
    )
    own_part = replace(harm, gap=part) if cause.closes < harm.gap.value else harm
    finding = stated(seen, own_part, "missing", title, evidence, cause.columns)
    return Found(replace(finding, explained=cause.closes), harm, rank(harm, cause))


def _closes(cause: Cause, harm: Harm) -> str:
    if size_of(cause.closes) == size_of(harm.gap.value):
        return "the whole gap"
    return f"{size_of(cause.closes)} of the gap's {size_of(harm.gap.value)} points"


def _ranking(
    seen: Examination, experiments: Experiments, harms: Sequence[Harm], has_blanks: bool
) -> Iterator[Found]:
    """The scores' own gap, which no cutoff and no base rate can make."""
    harm, found = harms[0], _plain(seen, harms, "accuracy")
    if cause := experiments.weak_columns(harm):
        own, other = map(percent, cause.shown)
        main, who = cause.columns[0], _who(seen, harm.group)
        sentence = (
            f"Alone, where it is filled in and at equal values, {main} does so {own} of the time "
            f"for them and {other} for the others. Hiding {joined(cause.columns)} from both groups "
            f"closes {_closes(cause, harm)}."
        )
        title = f"{main} says less about {who}, so the scores rank them less well"
        yield _saying(
            replace(found, rank=_ahead_of_errors(seen, harm)), sentence, cause="feature",
            title=title, columns=cause.columns, explained=cause.closes,
        )  # fmt: skip
        return
    if has_blanks:
        return
    matched = experiments.at_equal_scores()
    left = f"Were both groups' scores distributed alike, it would be {_with_interval(matched)}"
    if matched.low > 0 and matched.value >= harm.gap.value * 2 / 3:
        yield _saying(found, f"{left}. No column is shown to cause it.")
    elif not seen.rates["selection_rate"].gap(harm.other, harm.group).low > 0:
        # Else they are the favored group, and a narrow range of scores does them no harm.
        sentence = f"{left}, so it may be that only the distributions differ."
        yield _saying(replace(found, rank=_LAST), sentence, cause="model")


def _with_interval(gap: Interval) -> str:
    value, low, high = (points(each, signed=False) for each in gap)
    return f"{value} points (95% interval {low} to {high})"


def _explained(seen: Examination, found: Found, experiments: Experiments) -> Found:
    """The leading gap in decisions, with the columns in which the two groups differ."""
    harm = found.harm
    if seen.subject.kind == "decisions":
        return _adjusted(seen, found) if harm.rate == "selection_rate" else found
    if not (cause := experiments.distributions(harm)):
        return found
    columns, group = joined(cause.columns), seen.groups[harm.group].attribute.columns
    lead = f"The groups differ in {columns}"
    if read := [name for name in cause.columns if name in group]:
        rest = joined([name for name in cause.columns if name not in group])
        lead = f"The model reads {joined(read)} itself" + (rest and f", and they differ in {rest}")
    elif "auc" in seen.rates and not seen.harms.of("auc", harm.group):
        own, other = (percent(seen.rate("auc", each)) for each in (harm.group, harm.other))
        lead = (
            f"The scores are not shown to rank them worse (AUC {own} against {other}). What "
            f"differs is the groups' distribution of {columns}"
        )
    sentence = f"{lead}: giving them the others' values closes {_closes(cause, harm)}."
    return _saying(found, sentence, columns=cause.columns, explained=cause.closes)


def _adjusted(seen: Examination, found: Found) -> Found:
    if not (adjusted := adjusted_gap(seen, found.harm)):
        return found
    sentence = f"Among people alike in the features, the gap is {_with_interval(adjusted.left)}."
    if adjusted.columns:
        sentence += f" The rest goes mainly with {joined(adjusted.columns)}."
    return _saying(found, sentence, columns=adjusted.columns)
