"""Check the store, or create it, before `mlflow run` does: that would migrate an older one."""

import sys

from fairbench.core.errors import InputError
from fairbench.tracking.store import Store

try:
    Store().client  # noqa: B018  (connects)
except InputError as error:
    sys.exit(f"Error: {error}")
