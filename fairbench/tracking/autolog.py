"""Keeping MLflow's autologging away from our fits. It would store models, and rows with them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_autolog() -> Iterator[None]:
    # It can be on only where the user has imported MLflow.
    switches = sys.modules.get("mlflow.utils.autologging_utils")
    # MLflow's switch does not nest: its end turns autologging on.
    if switches is None or switches._AUTOLOGGING_GLOBALLY_DISABLED:
        yield
        return
    with switches.disable_autologging():
        yield
