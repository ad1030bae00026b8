"""Answering a whole file, a chunk at a time, so that memory does not grow with it."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle import answers
from cbr.cycle.acceptance import Status, require_threshold
from cbr.cycle.domain import Domain
from cbr.errors import InputError
from cbr.files import Source, read_chunks, require_distinct, table_writer
from cbr.files.frames import with_results
from cbr.files.reading import CHUNK_ROWS
from cbr.jobs import workers
from cbr.jobs.cluster import dask_pool
from cbr.jobs.workers import Packed, Task, WorkerPool, local_pool
from cbr.schema import Columns


@dataclass
class Tally:
    """The rows that a job has answered, their count by status, and the column that it used for each field."""

    rows: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)
    meanings: Mapping[str, Status] = field(default_factory=dict, repr=False, compare=False)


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
    helpers: Sequence[Executor] = (),
    scheduler: str | None = None,
    worker_db: str | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Correct a file, or a folder of parts, and write it to `output` with the `cbr_` columns added.

    Args:
        columns: the file's column for each field whose header is not recognised.
        keep: more of the cases' columns to add.
        accept: the least confidence at which a row is accepted.
        helpers: process pools that take turns with this process.
        scheduler: the address of a Dask scheduler, whose workers then do all of it.
        worker_db: where those workers find the case base.
        progress: called after each chunk.
    """
    with CaseBase.open(db) as base:
        if not (domain := base.domain).can_correct:
            raise answers.holds_no_list(domain)
        require_threshold(accept)
        task = Task(str(base.path.resolve()), columns, answers.kept_columns(domain, keep), accept)
        if scheduler:
            pool = dask_pool(scheduler, replace(task, db=worker_db or task.db, version=domain.view.version))
        else:
            for helper in helpers:
                helper.submit(workers.prepare, task)
            others = [(helper, partial(workers.work, task)) for helper in helpers]
            pool = local_pool(lambda chunk: answers.results(domain, chunk, columns, keep, accept), others)
        return Job(domain, Source.of(source), Path(output), columns, chunk_rows).run(pool, progress)


@dataclass(frozen=True)
class Job:
    """One file to answer."""

    domain: Domain
    source: Source
    output: Path
    columns: Columns
    chunk_rows: int = CHUNK_ROWS

    def run(self, workers: AbstractContextManager[WorkerPool], progress: Progress | None) -> Tally:
        """Read, answer and write the chunks in order."""
        if self.chunk_rows < 1:
            raise InputError(f"A chunk needs at least 1 row, not {self.chunk_rows}.")
        require_distinct(self.output, self.domain.view.database.path, *(part.path for part in self._parts()))
        tally = Tally(meanings=self.domain.statuses)

        def mapped() -> Iterator[pl.DataFrame]:
            for chunk in self._chunks():
                tally.columns = tally.columns or self.domain.query_columns(chunk, self.columns)
                yield chunk

        with table_writer(self.output) as write, workers as pool:
            for chunk, results in _in_order(mapped(), pool):
                results = results.frame if isinstance(results, Packed) else results
                write(with_results(chunk, results))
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
            for chunk in read_chunks(part, self.chunk_rows, self.domain.header_of):
                first = first or chunk.schema
                if chunk.schema != first:
                    raise InputError(f"{part} has other columns than the parts before it.")
                yield chunk


def _in_order(chunks: Iterable[pl.DataFrame], pool: WorkerPool) -> Iterator[tuple[pl.DataFrame, Any]]:
    waiting: deque[tuple[pl.DataFrame, Any]] = deque()
    for chunk in chunks:
        waiting.append((chunk, pool.submit(chunk)))
        if len(waiting) > pool.size:
            chunk, pending = waiting.popleft()
            yield chunk, pending.result()
    for chunk, pending in waiting:
        yield chunk, pending.result()
