"""Ctrl-C and a polite kill each raise one exception, in the main thread, so that drafts are removed."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from cbr.cli.options import Command

_RETRY_SECONDS = 0.05


def take_interrupts() -> None:
    """Importing Polars adds a handler that raises a second interrupt, which would break off the clean-up."""
    import polars  # noqa: F401

    _handle(signal.SIGINT, signal.getsignal(signal.SIGINT))


def stoppable(command: Command) -> Command:
    @wraps(command)
    def run(**options: Any) -> Any:
        take_interrupts()
        return command(**options)

    return run


@contextmanager
def by_exception() -> Iterator[None]:
    """Python prints and drops an exception that lands in a finaliser. An interrupt is sent again instead."""
    usual = sys.unraisablehook
    _handle(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    def send_again(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
        else:
            usual(dropped)

    sys.unraisablehook = send_again
    try:
        yield
    finally:
        sys.unraisablehook = usual


@contextmanager
def children_ignoring_interrupts() -> Iterator[None]:
    """Ctrl-C reaches every process of a terminal. One started here ignores it from its first instruction."""
    usual = signal.getsignal(signal.SIGINT)
    _handle(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        _handle(signal.SIGINT, usual)


def _handle(number: signal.Signals, handler: "signal._HANDLER") -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(number, handler)
