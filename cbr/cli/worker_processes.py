"""Processes that share a long correction. They start first, and load while this process does."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cbr import interrupts
from cbr.cli import signals
from cbr.cli.options import OBJECTS_PER_COLLECTION

_MOST_WORKERS = 8
# Below this size a file is done before a helper is ready.
_LONG_FILE_BYTES = 1024**2


@contextmanager
def helper_pools(source: Path, workers: int | None) -> Iterator[list[Executor]]:
    """Start a pool of one process for each other worker. This process is one of the workers."""
    cores = os.cpu_count() or 1
    if workers is None:
        workers = min(cores, _MOST_WORKERS) if _is_long(source) else 1
    # Correcting needs no matrix products, and OpenBLAS's idle threads would spin on the helpers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if workers > 1:
        os.environ.setdefault("POLARS_MAX_THREADS", str(max(cores // workers, 1)))
    with ExitStack() as stack:
        pools: list[Executor] = []
        for _ in range(workers - 1):
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up_helper)
            stack.callback(pool.shutdown, cancel_futures=True)
            with interrupts.deferred(), signals.interrupts_blocked():
                pool.submit(_import_engine)
            pools.append(pool)
        signals.take_interrupts()
        yield pools


def _is_long(source: Path) -> bool:
    try:
        return source.is_dir() or source.stat().st_size > _LONG_FILE_BYTES
    except OSError:
        return False


def _set_up_helper() -> None:
    """Leave Ctrl-C to the parent, and end with the parent, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    # It has nothing to save, and taking its objects apart would keep the parent waiting.
    atexit.register(os._exit, 0)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _import_engine() -> None:
    import cbr.jobs.helper  # noqa: F401
