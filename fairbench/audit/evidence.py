"""Which of the audit's many numbers are findings, and in what order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from scipy.special import ndtri

from fairbench.audit.alternatives import best_alternative, keeps_accuracy
from fairbench.audit.finding import Finding
from fairbench.audit.profile import Comparison, Profile, lacking, profile_of
from fairbench.audit.study import RATES
from fairbench.audit.suspects import costly_blanks, weak_columns
from fairbench.audit.trials import Outcome, repair_title
from fairbench.audit.words import RATE_WORDS, Names, capital, joined, people
from fairbench.core.data import Rows
from fairbench.core.naming import metric_names
from fairbench.metrics.intervals import Estimate
from fairbench.metrics.multiplicity import ALPHA, holm
from fairbench.metrics.rates import SIDES

K = TypeVar("K")

MOST_FINDINGS = 5
LEAST_SIZE = 0.01
# The chance of any false observed finding is ALPHA, shared among the five questions asked.
_SHARES = {"feature": 0.42, "base_rate": 0.42, "model": 0.1, "missing": 0.04, "repair": 0.02}
_POWER = 0.8
_ACCURACY = "balanced_accuracy"
_ERROR_RATES = ("selection_rate", "tpr", "fpr")
_LESS_ACCURATE = "and the model is less accurate for them"
_GAP_TITLES = {
    "selection_rate": "The model selects {} less often",
    "tpr": "The model more often wrongly turns down {}",
    "fpr": "The model less often errs in favor of {}",
    _ACCURACY: "The model is less accurate for {}",
}


def _standing_out(tests: Mapping[K, Estimate], share: float = 1) -> list[K]:
    """The tests that pass Holm's correction and are large enough to matter, surest first."""
    adjusted = dict(zip(tests, holm([each.p for each in tests.values()]), strict=True))
    passed = [k for k in tests if adjusted[k] < ALPHA * share and abs(tests[k].value) >= LEAST_SIZE]
    return sorted(passed, key=lambda key: -abs(tests[key].value) / max(tests[key].error, 1e-12))


def _accuracy_first(keys: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    """Of all rates, balanced accuracy leaves the least doubt about who is harmed."""
    return sorted(keys, key=lambda key: key[1] != _ACCURACY)


@dataclass(frozen=True)
class Evidence:
    rows: Rows
    names: Names
    profile: Profile
    audited: Outcome
    tried: Sequence[Outcome]

    def findings(self) -> list[Finding]:
        """Causes by size, the repair, the labels, the model's gaps, then what-ifs by size."""
        if not self.audited.usable:
            return list(self._base_rate())
        missing, traced = self._missing()
        causes = sorted([*missing, *self._accuracy(traced)], key=lambda each: -each.size)
        observed = [*causes, *self._repair(), *self._base_rate(), *self._model_gaps()]
        return [*observed, *self._what_if()][:MOST_FINDINGS]

    def detectable(self) -> dict[str, float]:
        """The gap in each rate that four audits in five would report."""
        tests = {"base_rate": (self.profile.base_rate.gap, _SHARES["base_rate"])}
        gaps = self._gaps()
        for rate in RATES if self.audited.usable else ():
            if gap := self.audited.estimates.get(f"gap/{rate}"):
                share = _SHARES["feature"] if rate == _ACCURACY else _SHARES["model"] / len(gaps)
                tests[rate] = (gap, share)
        return {
            rate: max(LEAST_SIZE, gap.error * float(ndtri(1 - ALPHA * share / 2) + ndtri(_POWER)))
            for rate, (gap, share) in tests.items()
        }

    def _harmed(self, gap: Estimate) -> str:
        return people(self.names.side(privileged=gap.value < 0))

    def _finding(
        self, cause: str, rate: str, gap: Estimate, title: str, evidence: str,
        columns: Sequence[str] = (),
    ) -> Finding:  # fmt: skip
        low, high = replace(gap, value=abs(gap.value)).interval()
        best = best_alternative(
            self.audited, self._choices(), "selection_rate" if rate == "base_rate" else rate
        )
        return Finding(
            "observed", cause, title, evidence, tuple(columns), self.names.side(gap.value < 0),
            SIDES[gap.value < 0], rate, abs(gap.value), low, high, best,
        )  # fmt: skip

    def _missing(self) -> tuple[list[Finding], int | None]:
        """The part of a gap that lies with people who lack values, and which columns those are."""
        found, traced = self.audited.estimates, self.profile.traced()
        blanks = {each.column: each for each in self.profile.missing}
        tests = {
            (index, rate): test
            for index in range(len(traced))
            for rate in (_ACCURACY, "tpr")
            # If too few have the values to compare with, the whole gap is put down to them.
            if (test := found.get(f"incomplete/{index}/{rate}"))
            or (len(traced[index]) == 1 and (test := found.get(f"gap/{rate}")))
        }
        for index, rate in _accuracy_first(_standing_out(tests, _SHARES["missing"])):
            gap = tests[index, rate]
            columns = [name for name in traced[index] if blanks[name].gap.value * gap.value < 0]
            if not columns:
                continue
            evidence = f"{_blank_shares(blanks[columns[0]])} "
            if complete := found.get(f"complete/{index}/{rate}"):
                whole, rest = (g * _sign(gap) for g in (self.audited.gap(rate), complete.value))
                evidence += (
                    f"Their {RATE_WORDS[rate]} is {_behind(whole)} in all, and {_behind(rest)} "
                    "among people with no such blank."
                )
            else:
                evidence += "Too few have it to rule out other causes of this gap."
            title = f"Blanks in {joined(columns)} hurt {self._harmed(gap)}"
            return [self._finding("missing", rate, gap, title, evidence, columns)], index
        return [], None

    def _accuracy(self, traced: int | None) -> Iterator[Finding]:
        """The gap in accuracy that `_missing` has not claimed, under its likeliest cause."""
        name = "gap" if traced is None else f"complete/{traced}"
        gap = self.audited.estimates.get(f"{name}/{_ACCURACY}")
        if not gap or not _standing_out({name: gap}, _SHARES["feature"]):
            return
        profile, rows, harmed = self.profile, self.rows, self._harmed(gap)
        said = []
        if traced is not None:
            profile = profile_of(rows.take(~lacking(rows, profile.traced()[traced])[rows.row]))
            said.append("This holds among people with no such blanks too.")
        weak, blank = weak_columns(profile, gap), costly_blanks(profile, gap)
        decisive = [each for each in blank if each.is_main_weakness]
        if decisive and (not weak or decisive[0].cost > max(abs(w.gap.value) for w in weak)):
            cause, columns = "missing", [each.share.column for each in decisive]
            title = f"{columns[0]} is blank more often for {harmed}, {_LESS_ACCURATE}"
            said.append(_blank_shares(decisive[0].share))
            if own := decisive[0].power:
                said.append(_sorts(own, gap, "Where it is filled in, it"))
            else:
                said.append("Too few have it to rule out other causes of this gap.")
            weak_too, blank_too = weak, [each for each in blank if each is not decisive[0]]
        elif weak:
            cause, columns = "feature", [each.column for each in weak]
            title = f"{columns[0]} says less about {harmed}, {_LESS_ACCURATE}"
            has_blanks = any(each.column == columns[0] for each in profile.missing)
            used = "Used alone where it is filled in" if has_blanks else "Used alone"
            said.append(_sorts(weak[0], gap, f"{used}, {columns[0]}"))
            weak_too, blank_too = weak[1:], blank
        else:
            cause, columns, title = "accuracy", [], _GAP_TITLES[_ACCURACY].format(harmed)
            said.append("No single cause stands out.")
            weak_too, blank_too = [], blank
        if weak_too:
            said.append(f"Weaker for them too: {joined([each.column for each in weak_too])}.")
        if blank_too:
            lacked = joined([each.share.column for each in blank_too])
            said.append(f"Blanks in {lacked}, which they have more often, may add to the gap.")
        yield self._finding(cause, _ACCURACY, gap, title, " ".join(said), columns)

    def _repair(self) -> Iterator[Finding]:
        """Whether another repair of the data's own blanks leaves a smaller gap."""
        repairs = [each for each in self.tried if each.trial.kind == "repair" and each.usable]
        for outcome, rate, change in self._changes(repairs, _SHARES["repair"]):
            whole = self.audited.estimates[f"gap/{rate}"]
            if (
                self._growth(outcome, rate) <= -LEAST_SIZE
                and whole.p < ALPHA
                and keeps_accuracy(outcome, self.audited)
            ):
                gap = replace(change, value=-change.value)
                own = repair_title(self.audited.trial.task.design.reference)
                title = f"{capital(own)} hurts {self._harmed(gap)}"
                evidence = f"The gap against them is this much smaller when {outcome.trial.title}."
                columns = [each.column for each in self.profile.missing]
                finding = self._finding("repair", rate, gap, title, evidence, columns)
                yield replace(finding, alternative=best_alternative(self.audited, repairs, rate))
                return

    def _base_rate(self) -> Iterator[Finding]:
        labels = self.profile.base_rate
        if _standing_out({"labels": labels.gap}, _SHARES["base_rate"]):
            less, more = sorted((labels.privileged, labels.unprivileged))
            title = f"In the data itself, {self._harmed(labels.gap)} get the favorable outcome less"
            evidence = (
                f"{less:.1%} of them have {self.names.outcome()}, and {more:.1%} of the others. "
                "This comes before any model, and the audit cannot tell whether it is justified."
            )
            if proxies := list(self.profile.proxies):
                evidence += f" A model can tell the groups apart through {joined(proxies)}."
            yield self._finding("base_rate", "base_rate", labels.gap, f"{title} often", evidence)

    def _gaps(self) -> dict[str, Estimate]:
        return {
            name: gap
            for name, gap in self.audited.estimates.items()
            if name.startswith("group/") or name.removeprefix("gap/") in _ERROR_RATES
        }

    def _model_gaps(self) -> list[Finding]:
        """The largest gap in who is selected, and the largest in errors."""
        gaps = self._gaps()

        def harms(name: str) -> bool:
            scope, _, rate = name.rpartition("/")
            # More false positives are a favor only if they come with more selection, not noise.
            if rate == "fpr" and gaps[name].value * gaps[f"{scope}/selection_rate"].value <= 0:
                return False
            return scope == "gap" or gaps[name].value > 0

        passed = list(filter(harms, _standing_out(gaps, _SHARES["model"])))
        # The largest gap that is sure: a small group's noise should not put it first.
        passed.sort(key=lambda name: -min(map(abs, gaps[name].interval())))
        selection = [name for name in passed if name.endswith("selection_rate")]
        errors = [name for name in passed if name not in selection]
        shown = sorted(selection[:1] + errors[:1], key=lambda name: -abs(gaps[name].value))
        return [self._gap_finding(name, gaps[name]) for name in shown]

    def _gap_finding(self, name: str, gap: Estimate) -> Finding:
        *scope, rate = name.split("/")
        favored = self.audited.rate(f"{SIDES[gap.value > 0]}/{rate}")
        evidence = (
            f"Their {RATE_WORDS[rate]} is {favored - abs(gap.value):.1%}, against {favored:.1%} "
            f"for {people(self.names.side(gap.value > 0))}."
        )
        title = _GAP_TITLES[rate].format(self._harmed(gap))
        finding = self._finding("model", rate, gap, title, evidence)
        if scope == ["gap"]:
            return finding
        harmed = self.names.one_group(int(scope[1]))
        group = metric_names(self.rows.schema.groups)[int(scope[1])]
        best = best_alternative(self.audited, self._choices(), rate, group, gap.error)
        title = _GAP_TITLES[rate].format(people(harmed))
        return replace(finding, title=title, harmed=harmed, alternative=best)

    def _what_if(self) -> list[Finding]:
        """For each kind of trial, the surest change that widens a gap."""
        trials = [
            each
            for each in self.tried
            if each.usable and not each.trial.remedy and each.trial.kind != "training"
        ]
        found: dict[str, Finding] = {}
        for outcome, rate, change in self._changes(trials):
            trial = outcome.trial
            if trial.kind in found or self._growth(outcome, rate) < LEAST_SIZE:
                continue
            if trial.kind in ("repair", "model_size"):
                title = f"{capital(trial.title)} would hurt {self._harmed(change)}"
                best = best_alternative(outcome, [self.audited, *self._choices()], rate)
            else:
                title = f"If {trial.title}, that would hurt {self._harmed(change)}"
                remedies = [
                    o for o in self.tried if o.trial.title == trial.title and o.trial.remedy
                ]
                best = best_alternative(outcome, remedies, rate)
            before, after = (o.gap(rate) * _sign(change) for o in (self.audited, outcome))
            evidence = (
                f"Their {RATE_WORDS[rate]} would go from {_behind(before)} to {_behind(after)}."
            )
            finding = self._finding(trial.kind, rate, change, title, evidence)
            found[trial.kind] = replace(finding, kind="what_if", alternative=best)
        return sorted(found.values(), key=lambda each: -each.size)

    def _changes(
        self, outcomes: Sequence[Outcome], share: float = 1
    ) -> list[tuple[Outcome, str, Estimate]]:
        """The changes of a gap, against the audited pipeline, that can be told from noise."""
        tests = {
            (index, rate): change
            for index, outcome in enumerate(outcomes)
            for rate in (_ACCURACY, "selection_rate", "tpr")
            if (change := outcome.estimates.get(f"induced/{rate}"))
        }
        passed = _accuracy_first(_standing_out(tests, share))
        return [(outcomes[index], rate, tests[index, rate]) for index, rate in passed]

    def _growth(self, outcome: Outcome, rate: str) -> float:
        return abs(outcome.gap(rate)) - abs(self.audited.gap(rate))

    def _choices(self) -> list[Outcome]:
        return [o for o in self.tried if o.trial.kind in ("repair", "training", "model_size")]


def _blank_shares(blanks: Comparison) -> str:
    less, more = sorted((blanks.privileged, blanks.unprivileged))
    return f"{blanks.column} is blank for {more:.0%} of them and {less:.0%} of the others."


def _sorts(power: Comparison, gap: Estimate, subject: str) -> str:
    theirs, others = power.unprivileged, power.privileged
    if gap.value <= 0:
        theirs, others = others, theirs
    return (
        f"{subject} sorts good outcomes from bad ones {theirs:.0%} of the time for them and "
        f"{others:.0%} for the others (50% is a coin toss)."
    )


def _sign(gap: Estimate) -> int:
    return 1 if gap.value > 0 else -1


def _behind(gap: float) -> str:
    return f"{100 * abs(gap):.1f} points {'lower' if gap > 0 else 'higher'}"
