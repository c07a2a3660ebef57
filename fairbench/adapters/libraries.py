"""What particular libraries need in order to run beside today's scikit-learn, and on workers."""

import io
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import Any

_CATBOOST_LOGGING = {"verbose", "silent", "logging_level", "verbose_eval"}


def comes_from(value: Any, *packages: str) -> bool:
    """Whether it or its class, or a base of that, is defined there."""
    kind = value if isinstance(value, type) else type(value)
    return any(base.__module__.startswith(packages) for base in kind.__mro__)


def make_ready(part: Any) -> None:
    if comes_from(part, "fancyimpute"):
        for name, module in list(sys.modules.items()):
            if name.startswith("fancyimpute.") and hasattr(module, "check_array"):
                vars(module)["check_array"] = _check_array
    elif comes_from(part, "aif360.sklearn.postprocessing") and hasattr(part, "_more_tags"):
        type(part)._get_tags = type(part)._more_tags  # scikit-learn 1.7 removed it
    elif comes_from(part, "catboost") and hasattr(part, "fit"):
        # By default every fit prints a thousand lines, and all write to one folder.
        given = part.get_params()
        wanted = {"allow_writing_files": False, "thread_count": 1}
        wanted |= {} if given.keys() & _CATBOOST_LOGGING else {"verbose": False}
        part.set_params(**{name: value for name, value in wanted.items() if name not in given})


def _check_array(x: Any, force_all_finite: bool = True) -> Any:
    """scikit-learn 1.8 removed the argument that fancyimpute passes."""
    from sklearn.utils import check_array

    return check_array(x, ensure_all_finite=force_all_finite)


def quiet(parts: Iterable[Any]) -> AbstractContextManager[Any]:
    """fancyimpute prints every step by default."""
    is_noisy = any(comes_from(part, "fancyimpute") for part in parts)
    return redirect_stdout(io.StringIO()) if is_noisy else nullcontext()
