"""Errors that are told in one line, with no traceback."""

import os
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

from fairbench.core.wording import first_few, printable

_MOST_CHOICES_SHOWN = 30


class _OneLineError(Exception):
    def __str__(self) -> str:
        return printable(super().__str__())  # it may name the user's columns and groups


class InputError(_OneLineError, ValueError):
    """Bad input. The message is one line that names the cause; commands exit with 2."""


def unknown(kind: str, name: object, choices: Iterable[object]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest one."""
    names = [str(choice) for choice in choices]
    by_folded = {known.casefold(): known for known in names}
    close = get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[close[0]]!r}?" if close else ""
    listed = first_few(names, _MOST_CHOICES_SHOWN)
    return InputError(f"Unknown {kind} {name!r}.{hint} Choices: {listed}.")


class RunError(_OneLineError, RuntimeError):
    """The store or the cluster failed midway. Finished tasks are kept; commands exit with 1."""


def patience() -> float:
    """Seconds to wait for a server or for workers before raising `RunError`."""
    return number_from_environment("FAIRBENCH_WAIT", 1800, "seconds")


def number_from_environment(variable: str, default: float, unit: str) -> float:
    text = os.environ.get(variable) or str(default)
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise InputError(f"{variable} must be a number of {unit}, not {text!r}.")
