"""Rules that hide the values of single columns, as users write them."""

import operator
import re
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array, Rows
from fairbench.core.errors import InputError, unknown
from fairbench.disparities.columns import column_named

_NUMBER = r"\d*\.?\d+"
_RULE = re.compile(
    rf"""(?P<column>.+?) \s*:\s*
    (?P<mechanism>mcar|mar|mnar)? \s*
    (?: (?P<first>{_NUMBER}) (?:\s+ (?P<second>{_NUMBER}))? )? \s*
    (?: by \s+ (?P<driver>.+?) )? \s*
    (?: \b if \s+ (?P<subject>.+?) \s* (?P<sign><=|>=|!=|<|>|==?) \s* (?P<value>.+) )?""",
    re.VERBOSE | re.IGNORECASE,
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    value: str  # after = and !=, several may be joined by |

    def holds(self, rows: Rows) -> Array:
        from fairbench.datasets.reading.values import match_key

        at = column_named(rows.schema, self.column)
        cells, categories = rows.x[:, at], rows.schema.columns[at].categories
        if self.sign in _ORDERS:
            if categories is not None:
                raise InputError(f"{self.column} has categories, so a rule needs = or != for it.")
            return _ORDERS[self.sign](cells, self._number(self.value))
        values = [value.strip() for value in self.value.split("|")]
        if categories is None:
            wanted = list(map(self._number, values))
        else:
            codes = {match_key(name): code for code, name in enumerate(categories)}
            if absent := [value for value in values if match_key(value) not in codes]:
                raise unknown(f"value of {self.column}", absent[0], categories)
            wanted = [codes[match_key(value)] for value in values]
        return np.isin(cells, wanted, invert=self.sign == "!=")

    def _number(self, text: str) -> float:
        if not re.fullmatch(rf"[-+]?{_NUMBER}([eE][-+]?\d+)?", text):
            raise InputError(f"A rule compares {self.column} with {text!r}, which is no number.")
        return float(text)


@dataclass(frozen=True)
class Rule:
    """What is None comes from the disparity's own settings."""

    column: str
    mechanism: str | None
    rates: tuple[float, float] | None  # privileged, unprivileged
    driver: str | None
    condition: Condition | None


def read_rules(text: str) -> list[Rule]:
    return [_rule(each.strip()) for each in text.strip("; ").split(";")]


def _rule(text: str) -> Rule:
    if not (found := _RULE.fullmatch(text if ":" in text else f"{text}:")):
        raise InputError(
            f"Cannot read the rule {text!r}. Write 'COLUMN: [mcar|mar|mnar] [RATE [RATE]] "
            "[by COLUMN] [if COLUMN > VALUE]', and join rules by ';'."
        )
    first, second = found["first"], found["second"] or found["first"]
    rates = (float(first), float(second)) if first else None
    if rates and max(rates) > 1:
        raise InputError(f"The rates in the rule {text!r} must be between 0 and 1.")
    mechanism = (found["mechanism"] or "").lower() or ("mar" if found["driver"] else None)
    if found["driver"] and mechanism != "mar":
        raise InputError(f"In the rule {text!r}, 'by' names a driver, which only mar has.")
    condition = Condition(*found.group("subject", "sign", "value")) if found["sign"] else None
    return Rule(found["column"], mechanism, rates, found["driver"], condition)
