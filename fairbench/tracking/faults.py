"""Turning the store's faults into one-line errors, and outlasting a server's absence."""

import logging
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from fairbench.core.errors import InputError, RunError, patience
from fairbench.core.interrupts import uninterrupted
from fairbench.tracking.location import without_passwords

_RETRY_SECONDS = 2
# A proxy whose server is away, as urllib3, MLflow and requests word it; and a busy SQLite file.
_PASSING = re.compile(
    r"too many 50[234] error|error code 50[234] |^50[234] Server Error|database is locked"
)
T = TypeVar("T")
log = logging.getLogger(__name__)
# MLflow logs a traceback for a database fault that it also raises.
logging.getLogger("mlflow.store.db.utils").addFilter(lambda record: not record.exc_info)


def _faults() -> tuple[type[Exception], ...]:
    """A function, so that these are imported only once something has been raised."""
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    return MlflowException, SQLAlchemyError, sqlite3.Error, OSError


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _root_cause(error: BaseException) -> str:
    *_, root = _causes(error)
    text = without_passwords(str(root).strip() or type(root).__name__)
    return text.splitlines()[0][:300].rstrip(".")


def _got_no_answer(error: BaseException) -> bool:
    from requests.exceptions import ChunkedEncodingError, ConnectionError, Timeout

    silences = (ConnectionError, Timeout, ChunkedEncodingError)
    return any(isinstance(each, silences) or _PASSING.search(str(each)) for each in _causes(error))


@contextmanager
def before_any_work(store: str, *, write: bool) -> Iterator[None]:
    """A fault now is bad input."""
    try:
        with uninterrupted():
            yield
    except Exception as error:
        if not isinstance(error, (*_faults(), RunError)):
            raise
        action = "write to" if write else "read"
        raise InputError(f"Cannot {action} the store {store}: {_root_cause(error)}.") from error


def patiently(store: str, step: Callable[[], T]) -> T:
    """Take a step that is safe to repeat, waiting for a server that has gone away.

    Ctrl-C inside a database call would leave tracebacks, so it waits its turn.
    """
    deadline = time.monotonic() + patience()
    while True:
        try:
            with uninterrupted():
                return step()
        except Exception as error:
            if not isinstance(error, _faults()):
                raise
            if not _got_no_answer(error) or time.monotonic() >= deadline:
                raise RunError(
                    f"The store {store} failed: {_root_cause(error)}. Finished tasks are kept, "
                    "and the same command does the rest."
                ) from error
        log.warning("Waiting for the store %s to answer.", store)
        time.sleep(_RETRY_SECONDS)
