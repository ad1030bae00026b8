"""Processes that share a long correction. They start first, and load while this process does."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cbr.cli import signals
from cbr.cli.options import OBJECTS_PER_COLLECTION

# Each process holds the list in memory.
_MOST_WORKERS = 4
# Below this size a file is done before a helper is ready.
_LONG_FILE_BYTES = 1024**2


@contextmanager
def helpers(source: Path, workers: int | None) -> Iterator[list[Executor]]:
    """Start the other workers' processes. This process is one of the workers."""
    if workers is None:
        workers = 1
        with suppress(OSError):
            if source.is_dir() or source.stat().st_size > _LONG_FILE_BYTES:
                workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    # Correcting needs no matrix products, and OpenBLAS's idle threads would spin on the helpers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if workers > 1:
        os.environ.setdefault("POLARS_MAX_THREADS", str(max((os.cpu_count() or 1) // workers, 1)))
    with ExitStack() as stack:
        pools: list[Executor] = []
        for _ in range(workers - 1):
            pools.append(pool := ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _begin))
            stack.callback(pool.shutdown, cancel_futures=True)
            with signals.interrupts_held():
                pool.submit(_load)
        signals.take_interrupts()
        yield pools


def _begin() -> None:
    """Ctrl-C is the parent's to handle, and a helper ends with it, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    # It has nothing to save, and taking its objects apart would keep the parent waiting.
    atexit.register(os._exit, 0)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _load() -> None:
    import cbr.jobs.workers  # noqa: F401
