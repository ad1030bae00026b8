"""The threads and processes that answer a file's chunks."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Protocol

import polars as pl

from cbr import interrupts
from cbr.cycle.line_batch import frame_of_rows
from cbr.cycle.lines import ResultRows
from cbr.errors import CbrError
from cbr.jobs import helper
from cbr.jobs.helper import Task
from cbr.schema import Queries


class PendingResults(Protocol):
    """The `cbr_` columns of some queries that a worker has been given."""

    def result(self) -> pl.DataFrame:
        """Wait for them."""


@dataclass(frozen=True)
class WorkerPool:
    """`size` workers, to which `submit` hands a chunk's queries."""

    submit: Callable[[Queries], PendingResults]
    size: int


@dataclass(frozen=True)
class _LocalResults:
    future: Future[pl.DataFrame | ResultRows]

    def result(self) -> pl.DataFrame:
        # The stop comes no later for this: a pool that shuts down waits for its running chunk too.
        with interrupts.deferred():
            results = self.future.result()
        return as_frame(results)


def as_frame(results: pl.DataFrame | ResultRows) -> pl.DataFrame:
    """Return what `helper.work` gives as a frame."""
    return frame_of_rows(results) if isinstance(results, ResultRows) else results


@contextmanager
def local_pool(
    work_here: Callable[[Queries], pl.DataFrame], helpers: Sequence[Executor] = (), task: Task | None = None
) -> Iterator[WorkerPool]:
    """Yield one thread, which takes turns with a task's `helpers`. More threads would only wait for Python's lock."""
    thread = ThreadPoolExecutor(1)
    turns = cycle([*helpers, thread])

    def submit(queries: Queries) -> PendingResults:
        executor = next(turns)
        with interrupts.deferred():
            if executor is thread or task is None:
                return _LocalResults(thread.submit(work_here, queries))
            return _LocalResults(executor.submit(helper.work, task, queries.columns, queries.count, queries.points))

    try:
        yield WorkerPool(submit, 1 + len(helpers))
    except BrokenExecutor:
        raise CbrError("A helping process died, perhaps for lack of memory. Try --workers 1.") from None
    finally:
        thread.shutdown(cancel_futures=True)


def start_on_each(helpers: Sequence[Executor], preparation: Callable[[], None]) -> None:
    """Let each helper run a function, without waiting for it."""
    with interrupts.deferred():
        for executor in helpers:
            executor.submit(preparation)
