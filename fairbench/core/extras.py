"""What to say when an optional library is not installed."""

import shlex
import sys
from pathlib import Path

from fairbench.core.errors import InputError
from fairbench.core.libraries import installed

_PINS = Path(__file__).parents[2] / "constraints.txt"


class MissingExtraError(InputError):
    """An optional library is absent. The message says how to install it."""


def needs_extra(purpose: str, extra: str, *absent: str) -> str:
    """The command names this very Python, which `mlflow run` may have built for itself."""
    pins = ["-c", str(_PINS)] if _PINS.is_file() else []
    # By name only where pip has it already: it is in no index.
    project = "fairbench-suite" if installed("fairbench-suite") else _PINS.parent
    command = shlex.join([sys.executable, "-m", "pip", "install", *pins, f"{project}[{extra}]"])
    return f"{purpose} needs the {extra} extra (not installed: {', '.join(absent)}). Run: {command}"
