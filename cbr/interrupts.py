"""A request to stop, such as Ctrl-C, which the command line turns into an exception at a safe moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# A shell reports a process that a signal has ended by this number plus the signal's.
_SIGNAL_EXIT_CODE = 128
_received_signals: list[int] = []
_thread_state = threading.local()


def request_stop(signal_number: int) -> None:
    """Raise the signal's exception: now, or at the end of the `deferred` block that this thread is in."""
    _received_signals.append(signal_number)
    if not getattr(_thread_state, "is_deferring", False):
        raise_if_stopped()


def raise_if_stopped() -> None:
    """Stop now if a signal has come.

    Compiled code may swallow the exception, or raise another in its place. The signal still counts.
    """
    if not _received_signals:
        return
    if _received_signals[0] == signal.SIGINT:
        raise KeyboardInterrupt from None
    raise SystemExit(_SIGNAL_EXIT_CODE + _received_signals[0]) from None


def reset() -> None:
    """Forget the signals that have come."""
    _received_signals.clear()


@contextmanager
def deferred() -> Iterator[None]:
    """Put off a stop until the block ends. The blocks do not nest.

    An exception within a call to an executor or a future can leave its lock held, and the pool would never shut down.
    """
    _thread_state.is_deferring = True
    try:
        yield
    finally:
        _thread_state.is_deferring = False
    raise_if_stopped()
