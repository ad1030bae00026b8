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

from cbr import interrupts
from cbr.cli.options import Command

_RESEND_SECONDS = 0.25
_SIGNAL_OF_EXCEPTION: dict[type, signal.Signals] = {KeyboardInterrupt: signal.SIGINT, SystemExit: signal.SIGTERM}
_is_committing = threading.Event()


@contextmanager
def as_exceptions() -> Iterator[None]:
    """Make Ctrl-C raise `KeyboardInterrupt`, and a polite kill `SystemExit`."""
    _is_committing.clear()
    _set_handler(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        _set_handler(signal.SIGINT, _stop)
    try:
        with _resending_dropped_signals():
            yield
    except Exception:
        interrupts.raise_if_stopped()
        raise
    finally:
        interrupts.reset()
        # Once the process is ending, there is nothing left to stop.
        atexit.register(_set_handler, signal.SIGINT, signal.SIG_IGN)


def take_interrupts() -> None:
    """Import Polars, and then restore Python's handler of Ctrl-C.

    Importing Polars adds a handler that raises a second interrupt, which would break off the clean-up.
    """
    import polars  # noqa: F401

    _set_handler(signal.SIGINT, signal.getsignal(signal.SIGINT))


def stoppable(command: Command) -> Command:
    """Wrap a command so that Ctrl-C stops it cleanly."""

    @wraps(command)
    def run(**options: object) -> None:
        take_interrupts()
        command(**options)

    return run


def ends_with_commit(command: Command) -> Command:
    """Wrap a command that makes one change. Once that is being committed, Ctrl-C does not stop it."""

    @wraps(command)
    def run(**options: object) -> None:
        from cbr.store.database import before_commit

        token = before_commit.set(_begin_commit)
        try:
            command(**options)
        finally:
            before_commit.reset(token)

    return run


@contextmanager
def interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C, which reaches every process of a terminal.

    This process gets it afterwards, and one that is started within the block never does.
    """
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


@contextmanager
def _resending_dropped_signals() -> Iterator[None]:
    """Python prints and drops an exception that lands in a finaliser. Send its signal again instead."""
    previous_hook = sys.unraisablehook

    def resend(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type in _SIGNAL_OF_EXCEPTION:
            # `Thread.start` would wait here, where the second exception would be dropped too.
            _thread.start_new_thread(_send_soon, (_SIGNAL_OF_EXCEPTION[dropped.exc_type],))
        else:
            previous_hook(dropped)

    sys.unraisablehook = resend
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook


def _send_soon(number: signal.Signals) -> None:
    time.sleep(_RESEND_SECONDS)
    _thread.interrupt_main(number)


def _begin_commit() -> None:
    interrupts.raise_if_stopped()
    _is_committing.set()


def _stop(number: int, _frame: FrameType | None) -> None:
    if not _is_committing.is_set():
        interrupts.request_stop(number)


def _set_handler(number: signal.Signals, handler: "signal._HANDLER") -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)
