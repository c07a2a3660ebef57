"""Making Ctrl-C arrive at a safe moment, and making sure that it arrives."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager


def uninterrupted() -> AbstractContextManager[None]:
    """Hold the first Ctrl-C back until the block ends. A second one goes through."""
    return _repeated_at_end(held=1)


def interrupt_survives() -> AbstractContextManager[None]:
    """Let Ctrl-C through, and raise it again if the block swallows it."""
    return _repeated_at_end(held=0)


@contextmanager
def _repeated_at_end(held: int) -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    presses = 0

    def count(*_: object) -> None:
        nonlocal presses
        presses += 1
        if presses > held:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, count)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if presses:
            signal.raise_signal(signal.SIGINT)
