"""A pool of Dask workers. The client reads and writes; each worker opens the case base once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from cbr.errors import CbrError
from cbr.jobs.helper import Task, prepare, work
from cbr.jobs.workers import WorkerPool, as_frame
from cbr.schema import Queries

if TYPE_CHECKING:
    import distributed

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
# So that a thread has its next chunk at hand when it ends one.
_CHUNKS_PER_THREAD = 2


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

        def submit(queries: Queries) -> _DaskResults:
            future = client.submit(work, task, queries.columns, queries.count, queries.points, pure=False)
            return _DaskResults(client, future)

        threads = sum(client.nthreads().values())
        yield WorkerPool(submit, _CHUNKS_PER_THREAD * threads)


@dataclass(frozen=True)
class _DaskResults:
    """A future that fails when the cluster has no workers left, where Dask would wait for ever."""

    client: "distributed.Client"
    future: "distributed.Future"

    def result(self) -> pl.DataFrame:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        while True:
            try:
                return as_frame(self.future.result(timeout=CONNECT_SECONDS))
            except TimeoutError:
                _require_workers(self.client)
            except (KilledWorker, FutureCancelledError, OSError) as error:
                raise CbrError(f"The Dask cluster failed: {error}. Nothing was written.") from None


def _require_workers(client: "distributed.Client") -> None:
    deadline = time.monotonic() + CONNECT_SECONDS
    while client.status != "running" or not client.nthreads():
        if time.monotonic() > deadline:
            raise CbrError("The Dask scheduler is gone or has no workers. Nothing was written.")
        time.sleep(_POLL_SECONDS)
