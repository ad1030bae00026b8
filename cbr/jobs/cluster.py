"""A pool of Dask workers. The client reads and writes; each worker opens the case base once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from cbr.errors import CbrError
from cbr.jobs.workers import Task, WorkerPool, prepare, work

CONNECT_SECONDS = 10


@contextmanager
def dask_pool(scheduler: str, task: Task) -> Iterator[WorkerPool]:
    """Yield the workers of a Dask scheduler, each with the case base open."""
    from distributed import Client

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CbrError(f"Cannot reach a Dask scheduler at {scheduler}: {error}. Nothing was written.") from None
    with client:
        _require_workers(client)
        client.run(prepare, task)

        def submit(chunk: pl.DataFrame) -> _Watched:
            return _Watched(client, client.submit(work, task, chunk, pure=False))

        yield WorkerPool(submit, 2 * sum(client.nthreads().values()))


@dataclass(frozen=True)
class _Watched:
    """Dask would wait for ever for a worker to come back."""

    client: Any
    future: Any

    def result(self) -> pl.DataFrame:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        while True:
            try:
                return self.future.result(timeout=CONNECT_SECONDS)
            except TimeoutError:
                _require_workers(self.client)
            except (KilledWorker, FutureCancelledError, OSError) as error:
                raise CbrError(f"The Dask cluster failed: {error}. Nothing was written.") from None


def _require_workers(client: Any) -> None:
    deadline = time.monotonic() + CONNECT_SECONDS
    while client.status != "running" or not client.nthreads():
        if time.monotonic() > deadline:
            raise CbrError("The Dask scheduler is gone or has no workers. Nothing was written.")
        time.sleep(0.2)
