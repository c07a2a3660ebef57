"""Names for groups and rates that need no background."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairbench.core.data import Schema
from fairbench.core.naming import RATE_NAMES

RATE_WORDS = RATE_NAMES | {"base_rate": "favorable outcomes"}
RATE_MEANINGS = {
    "balanced_accuracy": "how often the model is right, with each outcome counted equally",
    "selection_rate": "how often the model gives the favorable answer",
    "tpr": "how often it gives the favorable answer when that is right",
    "fpr": "how often it gives the favorable answer when that is wrong",
}


def joined(names: Sequence[str], last: str = "and", most: int = 3) -> str:
    shown = [*names[:most], *([f"{len(names) - most} more"] if names[most:] else [])]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if shown[1:] else "".join(shown)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


@dataclass(frozen=True)
class Names:
    schema: Schema
    target: str
    group: str

    def outcome(self) -> str:
        return _condition(self.target, [self.schema.classes[i] for i in self.schema.favorable])

    def members(self, privileged: bool) -> list[str]:
        groups = enumerate(self.schema.groups)
        return [name for index, name in groups if (index in self.schema.privileged) == privileged]

    def side(self, privileged: bool) -> str:
        """As in "sex = female", "age >25" or "race ≠ White"."""
        own, others = self.members(privileged), self.members(not privileged)
        if len(own) > 2 and len(others) == 1:
            return f"{self.group} ≠ {others[0]}"
        return _condition(self.group, own)

    def one_group(self, index: int) -> str:
        return _condition(self.group, [self.schema.groups[index]])


def people(condition: str) -> str:
    return f"people with {condition}"


def _condition(column: str, values: Sequence[str]) -> str:
    is_bound = len(values) == 1 and values[0][0] in "<>" and "+" not in column
    return f"{column} {'' if is_bound else '= '}{joined(values, 'or')}"
