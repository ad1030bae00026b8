"""Ctrl-C and a polite kill each raise one exception, in the main thread, so that drafts are removed."""

import _thread
import atexit
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from types import FrameType
from typing import Any

from cbr.cli.options import Command

_RETRY_SECONDS = 0.25
_SIGNALS: dict[type, signal.Signals] = {KeyboardInterrupt: signal.SIGINT, SystemExit: signal.SIGTERM}
# An exception in these leaves a lock held, and a pool that needs it would never shut down.
_LOCKING = (threading.Condition.__enter__.__code__, threading.Condition.__exit__.__code__)
_received: list[int] = []
_committed = threading.Event()


def take_interrupts() -> None:
    """Restore Python's handler of Ctrl-C.

    Importing Polars adds a handler that raises a second interrupt, which would break off the clean-up.
    """
    import polars  # noqa: F401

    _handle(signal.SIGINT, signal.getsignal(signal.SIGINT))


def stoppable(command: Command) -> Command:
    """Wrap a command so that Ctrl-C stops it cleanly."""

    @wraps(command)
    def run(**options: Any) -> Any:
        take_interrupts()
        return command(**options)

    return run


def ends_with_commit(command: Command) -> Command:
    """Wrap a command that makes one change. Once that is being committed, Ctrl-C no longer stops it."""

    @wraps(command)
    def run(**options: Any) -> Any:
        from cbr.store.database import before_commit

        usual = before_commit.set(_commit)
        try:
            return command(**options)
        finally:
            before_commit.reset(usual)

    return run


@contextmanager
def by_exception() -> Iterator[None]:
    """Make a signal to stop raise an exception.

    Python prints and drops an exception that lands in a finaliser. Its signal is sent again instead.
    """
    usual = sys.unraisablehook
    _received.clear()
    _committed.clear()
    _handle(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        _handle(signal.SIGINT, _stop)

    def send_again(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type in _SIGNALS:
            # `Thread.start` would wait here, where the second exception would be dropped too.
            _thread.start_new_thread(_send_soon, (_SIGNALS[dropped.exc_type],))
        else:
            usual(dropped)

    sys.unraisablehook = send_again
    try:
        yield
    except Exception:
        raise_if_stopped()
        raise
    finally:
        sys.unraisablehook = usual
        # Once the process is ending, there is nothing left to stop.
        atexit.register(_handle, signal.SIGINT, signal.SIG_IGN)


def raise_if_stopped() -> None:
    """Stop now if a signal has come.

    Compiled code may swallow the exception, or raise another in its place. The signal still counts.
    """
    if _received:
        raise (KeyboardInterrupt() if _received[0] == signal.SIGINT else SystemExit(128 + _received[0])) from None


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C.

    Ctrl-C reaches every process of a terminal. This one gets it afterwards, and one started here never does.
    """
    if sys.platform == "win32":
        yield
        return
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _commit() -> None:
    raise_if_stopped()
    _committed.set()


def _stop(number: int, frame: FrameType | None) -> None:
    if _committed.is_set():
        return
    if frame and frame.f_code in _LOCKING:
        _thread.start_new_thread(_send_soon, (signal.Signals(number),))
        return
    _received.append(number)
    raise_if_stopped()


def _send_soon(number: signal.Signals) -> None:
    time.sleep(_RETRY_SECONDS)
    _thread.interrupt_main(number)


def _handle(number: signal.Signals, handler: "signal._HANDLER") -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)
