"""What to say when an optional library is not installed."""

from pathlib import Path

from fairbench.core.errors import InputError

_PINS = Path(__file__).parents[2] / "constraints.txt"


class MissingExtraError(InputError):
    """An optional library is absent. The message says how to install it."""


def needs_extra(purpose: str, extra: str, *absent: str) -> str:
    """The command that it names keeps the install as it is: editable, or from a wheel."""
    if _PINS.is_file():
        how = f'In your clone, run: pip install -c constraints.txt -e ".[{extra}]"'
    else:
        how = f'Run: pip install "fairbench-suite[{extra}]"'
    return f"{purpose} needs the {extra} extra (not installed: {', '.join(absent)}). {how}"
