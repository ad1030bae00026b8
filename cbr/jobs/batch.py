"""Answering a whole file, a chunk at a time, so that memory does not grow with it."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from cbr.casebase import CaseBase
from cbr.errors import InputError
from cbr.files import Source, read_chunks, require_distinct, table_writer
from cbr.files.frames import beside
from cbr.files.grid import Headless
from cbr.files.reading import CHUNK_ROWS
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


def correct_file(
    db: str | PathLike[str],
    source: Source | str | PathLike[str],
    output: str | PathLike[str],
    *,
    columns: Columns = None,
    keep: Sequence[str] = (),
    accept: float | None = None,
    chunk_rows: int = CHUNK_ROWS,
    workers: int | None = None,
    scheduler: str | None = None,
    worker_db: str | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Correct a file, or a folder of parts. With `scheduler`, Dask's workers do it, each from `worker_db` or `db`."""
    with CaseBase.open(db) as base:
        desk = AddressDesk(base, accept)
        keep = desk.corrector._kept(keep)
        if scheduler:
            from cbr.jobs.cluster import Order, dask_crew

            order = Order(worker_db or str(base.path.resolve()), base._view().version, columns, keep, accept)
            crew = dask_crew(scheduler, order)
        else:
            crew = threads(lambda chunk: desk.results(chunk, columns, keep), workers)
        job = Job(Source.of(source), Path(output), base.path, desk.headless, chunk_rows)
        return job.run(crew, lambda chunk: desk.columns_used(chunk, columns), progress)


@contextmanager
def threads(work: Callable[[pl.DataFrame], pl.DataFrame], count: int | None) -> Iterator[Crew]:
    """Beyond a few threads, they only wait for Python's lock."""
    count = min(os.cpu_count() or 1, 3) if count is None else count
    if count < 1:
        raise InputError(f"The number of workers must be at least 1, not {count}.")
    pool = ThreadPoolExecutor(count)
    try:
        yield Crew(lambda chunk: pool.submit(work, chunk), count)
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


def _in_order(chunks: Iterable[pl.DataFrame], crew: Crew) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    waiting: deque[tuple[pl.DataFrame, Pending]] = deque()
    for chunk in chunks:
        waiting.append((chunk, crew.submit(chunk)))
        if len(waiting) > crew.size:
            chunk, pending = waiting.popleft()
            yield chunk, pending.result()
    for chunk, pending in waiting:
        yield chunk, pending.result()
