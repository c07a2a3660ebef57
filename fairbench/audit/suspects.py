"""The columns that may lie behind a gap. They name its cause, and never make it a finding."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairbench.audit.profile import Comparison, Profile
from fairbench.metrics.intervals import Estimate
from fairbench.metrics.multiplicity import ALPHA, holm


@dataclass(frozen=True)
class Blanks:
    """A column that the harmed side lacks more often, and that so says less about it."""

    share: Comparison
    power: Comparison | None  # among those who have it; None if they are too few
    weakness: float  # how far the harmed side's AUC is behind, with the blanks
    cost: float  # the part of that which is gone among those who have it

    @property
    def is_main_weakness(self) -> bool:
        return self.cost > self.weakness / 2


def weak_columns(profile: Profile, gap: Estimate) -> list[Comparison]:
    """Those that predict the harmed side worse, even among people who have them."""
    return _weaker(profile.power, gap)


def costly_blanks(profile: Profile, gap: Estimate) -> list[Blanks]:
    """The costliest first."""
    lacked = {
        each.column: each
        for each in profile.missing
        if each.stands_out and each.gap.value * gap.value < 0
    }
    power = {each.column: each for each in profile.power}
    found = []
    for whole in _weaker([c for c in profile.power_with_blanks if c.column in lacked], gap):
        own, weakness = power.get(whole.column), abs(whole.gap.value)
        share_left = max(own.gap.value / whole.gap.value, 0) if own else 0
        if share_left < 1:
            found.append(Blanks(lacked[whole.column], own, weakness, weakness * (1 - share_left)))
    return sorted(found, key=lambda each: -each.cost)


def _weaker(power: Sequence[Comparison], gap: Estimate) -> list[Comparison]:
    weaker = [each for each in power if each.gap.value * gap.value > 0]
    # The gap itself is established by now, so its direction is known and halves each p.
    adjusted = holm([each.gap.p / 2 for each in weaker])
    return [each for each, p in zip(weaker, adjusted, strict=True) if p < ALPHA]
