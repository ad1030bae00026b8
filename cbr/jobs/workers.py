"""The threads and processes that answer a file's chunks. Another process opens the case base once."""

import io
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Protocol

import polars as pl

from cbr import interrupts
from cbr.casebase import CaseBase
from cbr.cycle.answers import results
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.study import Study
from cbr.errors import CbrError, InputError, StoreError
from cbr.schema import Columns

_opening = threading.Lock()


@dataclass(frozen=True)
class Task:
    """What another process needs to answer a chunk. `version` is that of the base from which the job answers."""

    db: str
    keep: Sequence[str]
    accept: float | None
    version: tuple[str, int] | None
    study: Study = Study()
    level: str | None = None


@dataclass(frozen=True)
class Packed:
    """A frame to send to another process, where it arrives unpacked. It has a fifth of the size of Polars' pickle."""

    frame: pl.DataFrame

    def __reduce__(self) -> tuple[Callable[[bytes], pl.DataFrame], tuple[bytes]]:
        buffer = io.BytesIO()
        self.frame.write_ipc(buffer, compression="lz4")
        return pl.read_ipc, (buffer.getvalue(),)


Work = Callable[[pl.DataFrame], pl.DataFrame | Packed]


class PendingResults(Protocol):
    """The `cbr_` columns of a chunk that a worker has been given."""

    def result(self) -> pl.DataFrame:
        """Wait for them."""


@dataclass(frozen=True)
class WorkerPool:
    """`size` workers, to which `submit` hands a chunk."""

    submit: Callable[[pl.DataFrame], PendingResults]
    size: int


@dataclass(frozen=True)
class _LocalResults:
    future: Future[pl.DataFrame | Packed]

    def result(self) -> pl.DataFrame:
        # The stop comes no later for this: a pool that shuts down waits for its running chunk too.
        with interrupts.deferred():
            columns = self.future.result()
        # A helper that is a thread hands its frame over still packed.
        return columns.frame if isinstance(columns, Packed) else columns


@contextmanager
def local_pool(work_here: Work, helpers: Sequence[tuple[Executor, Work]] = ()) -> Iterator[WorkerPool]:
    """Yield one thread, which takes turns with the `helpers`. More threads would only wait for Python's lock."""
    thread = ThreadPoolExecutor(1)
    turns = cycle([*helpers, (thread, work_here)])

    def submit(chunk: pl.DataFrame) -> PendingResults:
        executor, answer_chunk = next(turns)
        with interrupts.deferred():
            return _LocalResults(executor.submit(answer_chunk, chunk))

    try:
        yield WorkerPool(submit, 1 + len(helpers))
    except BrokenExecutor:
        raise CbrError("A helping process died, perhaps for lack of memory. Try --workers 1.") from None
    finally:
        thread.shutdown(cancel_futures=True)


def start_on_each(helpers: Sequence[Executor], preparation: Callable[[], None]) -> None:
    """Let each helper run a function, without waiting for it."""
    with interrupts.deferred():
        for helper in helpers:
            helper.submit(preparation)


def work(task: Task, chunk: pl.DataFrame) -> Packed:
    """Answer one chunk in another process."""
    prepare(task)
    domain = _opened(task.db, task.version).for_file(task.study, task.level)
    return Packed(results(domain, chunk, task.keep, QueryOptions(accept=task.accept)))


def warm_up(task: Task, rows: pl.DataFrame, columns: Columns) -> None:
    """Search for a file's first rows in another process while the file is studied, which fills its caches."""
    prepare(task)
    domain = _opened(task.db, task.version)
    # The study may yet find the columns that the headers do not show.
    with suppress(InputError):
        domain.matcher.batch_candidates(domain.query_reader.queries(rows, columns), QueryOptions())


def prepare(task: Task) -> None:
    """Open the case base in another process, and check that it is the right one."""
    with _opening:
        _opened(task.db, task.version).matcher.prepare()


@lru_cache(maxsize=1)
def _opened(db: str, version: tuple[str, int] | None) -> Domain:
    """Return the domain of one moment, which a later change to the base leaves as it is."""
    domain = CaseBase.open(db).domain
    if domain.view.version != version:
        raise StoreError(
            f"A worker's {db} is another revision of the case base. Nothing was written. "
            "If it was changed just now, run again. On a cluster, copy the current file to every worker."
        )
    return domain
