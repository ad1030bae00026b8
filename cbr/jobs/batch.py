"""Answering a whole file, a chunk at a time, so that memory does not grow with it."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from cbr.casebase import CaseBase
from cbr.errors import CbrError, InputError
from cbr.files import Source, read_chunks, require_distinct, table_writer
from cbr.files.frames import beside
from cbr.files.grid import Headless
from cbr.files.reading import CHUNK_ROWS
from cbr.jobs import orders
from cbr.jobs.address_desk import AddressDesk
from cbr.jobs.desk import Columns


class Pending(Protocol):
    def result(self) -> Any: ...


@dataclass(frozen=True)
class Crew:
    """Whatever works on chunks: `submit` gives a chunk's `cbr_` columns in due course."""

    submit: Callable[[pl.DataFrame], Pending]
    size: int


@dataclass
class Tally:
    """`columns` is the mapping that was used."""

    rows: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)


Progress = Callable[[Tally], None]
Work = Callable[[pl.DataFrame], pl.DataFrame | orders.Packed]


def correct_file(
    db: str | PathLike[str],
    source: Source | str | PathLike[str],
    output: str | PathLike[str],
    *,
    columns: Columns = None,
    keep: Sequence[str] = (),
    accept: float | None = None,
    chunk_rows: int = CHUNK_ROWS,
    helpers: Sequence[Executor] = (),
    scheduler: str | None = None,
    worker_db: str | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Correct a file, or a folder of parts. `helpers` are process pools that take turns with this process.

    With `scheduler`, Dask's workers do all of it, each from `worker_db` or `db`.
    """
    with CaseBase.open(db) as base:
        desk = AddressDesk(base, accept)
        keep = desk.corrector._kept(keep)
        order = orders.Order(str(base.path.resolve()), columns, keep, accept)
        if scheduler:
            from cbr.jobs.cluster import dask_crew

            crew = dask_crew(scheduler, replace(order, db=worker_db or order.db, version=base._view().version))
        else:
            for helper in helpers:
                helper.submit(orders.prepare, order)
            others = [(helper, partial(orders.work, order)) for helper in helpers]
            crew = local_crew(lambda chunk: desk.results(chunk, columns, keep), others)
        job = Job(Source.of(source), Path(output), base.path, desk.headless, chunk_rows)
        return job.run(crew, lambda chunk: desk.columns_used(chunk, columns), progress)


@contextmanager
def local_crew(work: Work, others: Sequence[tuple[Executor, Work]] = ()) -> Iterator[Crew]:
    """One thread works while this one reads and writes. More would only wait for Python's lock."""
    pool = ThreadPoolExecutor(1)
    turns = cycle([*others, (pool, work)])

    def submit(chunk: pl.DataFrame) -> Pending:
        worker, task = next(turns)
        return worker.submit(task, chunk)

    try:
        yield Crew(submit, 1 + len(others))
    except BrokenExecutor:
        raise CbrError("A helping process died, perhaps for lack of memory. Try --workers 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Job:
    source: Source
    output: Path
    db: Path
    headless: Headless | None = None
    chunk_rows: int = CHUNK_ROWS

    def run(
        self,
        hire: AbstractContextManager[Crew],
        mapping: Callable[[pl.DataFrame], dict[str, str]],
        progress: Progress | None,
    ) -> Tally:
        if self.chunk_rows < 1:
            raise InputError(f"A chunk needs at least 1 row, not {self.chunk_rows}.")
        require_distinct(self.output, self.db, *(part.path for part in self._parts()))
        tally = Tally()

        def mapped() -> Iterator[pl.DataFrame]:
            for chunk in self._chunks():
                tally.columns = tally.columns or mapping(chunk)
                yield chunk

        with table_writer(self.output) as write, hire as crew:
            for chunk, results in _in_order(mapped(), crew):
                results = results.frame if isinstance(results, orders.Packed) else results
                write(beside(chunk, results))
                tally.rows += chunk.height
                if "cbr_status" in results.columns:
                    tally.statuses.update(dict(results["cbr_status"].value_counts().iter_rows()))
                if progress:
                    progress(tally)
        return tally

    def _parts(self) -> list[Source]:
        if not self.source.path.is_dir():
            return [self.source]
        paths = sorted(path for path in self.source.path.iterdir() if path.is_file() and path.name[0] not in "._")
        if not paths:
            raise InputError(f"The folder {self.source} holds no files.")
        return [replace(self.source, path=path) for path in paths]

    def _chunks(self) -> Iterator[pl.DataFrame]:
        first = None
        for part in self._parts():
            for chunk in read_chunks(part, self.chunk_rows, self.headless):
                first = first or chunk.schema
                if chunk.schema != first:
                    raise InputError(f"{part} has other columns than the parts before it.")
                yield chunk


def _in_order(chunks: Iterable[pl.DataFrame], crew: Crew) -> Iterator[tuple[pl.DataFrame, Any]]:
    waiting: deque[tuple[pl.DataFrame, Pending]] = deque()
    for chunk in chunks:
        waiting.append((chunk, crew.submit(chunk)))
        if len(waiting) > crew.size:
            chunk, pending = waiting.popleft()
            yield chunk, pending.result()
    for chunk, pending in waiting:
        yield chunk, pending.result()
