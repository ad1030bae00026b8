"""The threads and processes that answer a file's chunks. Another process opens the case base once."""

import io
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answers import results
from cbr.cycle.domain import Domain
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
    """Arrives in another process as the frame itself, at a fifth of the size of Polars' own pickle."""

    frame: pl.DataFrame

    def __reduce__(self) -> tuple[Any, ...]:
        self.frame.write_ipc(buffer := io.BytesIO(), compression="lz4")
        return pl.read_ipc, (buffer.getvalue(),)


@dataclass(frozen=True)
class WorkerPool:
    """`size` workers. `submit` takes a chunk, and returns a future of its `cbr_` columns."""

    submit: Callable[[pl.DataFrame], Any]
    size: int


Work = Callable[[pl.DataFrame], pl.DataFrame | Packed]


@contextmanager
def local_pool(own: Work, others: Sequence[tuple[Executor, Work]] = ()) -> Iterator[WorkerPool]:
    """Yield one thread, which takes turns with the `others`. More threads would only wait for Python's lock."""
    pool = ThreadPoolExecutor(1)
    turns = cycle([*others, (pool, own)])

    def submit(chunk: pl.DataFrame) -> Any:
        worker, task = next(turns)
        return worker.submit(task, chunk)

    try:
        yield WorkerPool(submit, 1 + len(others))
    except BrokenExecutor:
        raise CbrError("A helping process died, perhaps for lack of memory. Try --workers 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def work(task: Task, chunk: pl.DataFrame) -> Packed:
    """Answer one chunk in another process."""
    prepare(task)
    domain = _opened(task.db, task.version).for_file(task.study, task.level)
    return Packed(results(domain, chunk, task.keep, task.accept))


def warm_up(task: Task, rows: pl.DataFrame, columns: Columns) -> None:
    """Search for a file's first rows in another process while the file is studied, which fills its caches."""
    prepare(task)
    domain = _opened(task.db, task.version)
    # The study may yet find the columns that the headers do not show.
    with suppress(InputError):
        domain.batch_candidates(domain.queries(rows, columns))


def prepare(task: Task) -> None:
    """Open the case base in another process, and check that it is the right one."""
    with _opening:
        _opened(task.db, task.version).prepare()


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
