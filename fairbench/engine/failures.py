"""Why a task failed: in full for the terminal, and without private text for the store."""

import traceback
from dataclasses import dataclass, replace
from pathlib import Path

from fairbench.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Failure:
    message: str  # may quote a cell of the data
    safe_message: str  # cannot
    trace: str = ""  # the calls, with no folder, line of source or message
    seconds: float = 0  # until it failed

    @classmethod
    def saying(cls, text: str) -> "Failure":
        return cls(text, text)

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        kind, frames = type(error).__name__, traceback.extract_tb(error.__traceback__)
        calls = [
            f"{Path(each.filename).name}, line {each.lineno}, in {each.name}" for each in frames
        ]
        message = " ".join(f"{kind}: {error}".split())
        # Our own messages name columns and counts only, unless they pass another's on.
        raised_here = bool(frames) and Path(frames[-1].filename).is_relative_to(_PACKAGE)
        if isinstance(error, InputError) and raised_here and not error.__context__:
            return cls(message, message, "\n".join(calls))
        where = f" ({calls[-1]})" if calls else ""
        withheld = f"{kind}{where}. Its message could quote your data, so only the terminal got it."
        return cls(message, withheld, "\n".join(calls))

    def of_control(self) -> "Failure":
        lead = "Its control failed: "
        return replace(self, message=lead + self.message, safe_message=lead + self.safe_message)
