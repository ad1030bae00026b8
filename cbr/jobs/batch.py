"""Answering a whole file, a chunk at a time, so that memory does not grow with it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle import answers
from cbr.cycle.acceptance import require_threshold
from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import holds_no_list
from cbr.cycle.kept import Kept
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.retain import retain_rules
from cbr.cycle.sampling import SAMPLE_ROWS, sample
from cbr.cycle.study import Study
from cbr.errors import InputError, require_extra
from cbr.files import Source
from cbr.files.formats import format_of
from cbr.files.guard import OutputGuard
from cbr.files.keep_layout import ResultsWriter
from cbr.files.reading import opened
from cbr.files.table_file import TableFile
from cbr.jobs import helper, workers
from cbr.jobs.cluster import dask_pool
from cbr.jobs.helper import Task
from cbr.jobs.output_guards import output_guard, results_guard
from cbr.jobs.report import report_writer
from cbr.jobs.tally import Tally
from cbr.jobs.typed_decisions import Carrier
from cbr.jobs.workers import PendingResults, WorkerPool, local_pool
from cbr.schema import Columns
from cbr.source import files_of

Progress = Callable[[Tally], None]
CHUNK_ROWS = 10_000
# A helper searches this many rows in about the time that a study takes.
_WARM_UP_ROWS = 2_000


def correct_file(
    db: str | PathLike[str],
    source: Source | str | PathLike[str],
    output: str | PathLike[str],
    *,
    columns: Columns = None,
    keep: Sequence[str] = (),
    accept: float | None = None,
    level: str | None = None,
    learn: bool = True,
    keep_learned: bool = False,
    keep_layout: bool = False,
    report: str | PathLike[str] | None = None,
    chunk_rows: int = CHUNK_ROWS,
    helpers: Sequence[Executor] = (),
    scheduler: str | None = None,
    worker_db: str | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Correct a file, or a folder of parts, and write it to `output` with the `cbr_` columns added.

    Args:
        columns: the file's column for each field whose header is not recognised.
        keep: more of the cases' columns to add, or fields of its areas. `all` adds every one.
        accept: the least confidence at which a row is accepted.
        level: `building` accepts a building when only the unit is in doubt.
        learn: let the file show what its places stand for, and how complete the list is.
        keep_learned: store those places as rules.
        keep_layout: write the same workbook or CSV file with the columns added, in place of a plain table.
        report: where to write one HTML page about the results.
        helpers: process pools that take turns with this process.
        scheduler: the address of a Dask scheduler, whose workers then do all of it.
        worker_db: where those workers find the case base.
        progress: called after each chunk.
    """
    source = Source.of(source)
    with CaseBase.open(db) as base, ExitStack() as stack:
        domain = base.domain
        if not domain.can_correct:
            raise holds_no_list(domain)
        require_threshold(accept)
        if scheduler:
            require_extra("dask", "distributed")
        kept = Kept.named(domain, keep)
        task = Task(str(base.path.resolve()), kept.columns, accept, domain.view.version, level=level)
        # Search data that is missing is made here first, so that each helper need not make its own.
        answers_by_line = domain.line_matcher is not None
        workers.start_on_each(helpers, partial(helper.prepare, task))
        file = stack.enter_context(opened(source, domain.query_reader.file_hints))
        page = None
        if report:
            report_guard = output_guard(domain, [*files_of(source), Path(output)])
            page = stack.enter_context(report_writer(Path(report), report_guard))

        def warm_up(first_rows: pl.DataFrame) -> None:
            if not helpers or not answers_by_line:
                return
            # The study may yet find the columns that the headers do not show.
            with suppress(InputError):
                texts = answers.texts_of(domain, domain.query_reader.queries(first_rows, columns))
                workers.start_on_each(helpers, partial(helper.warm_up, task, texts))

        job = Job.guarded(domain.at_level(level), file, Path(output), chunk_rows, keep_layout)
        job = job.studied(columns, learn=learn, on_first_rows=warm_up)
        task = replace(task, study=job.domain.study)
        if scheduler:
            pool = dask_pool(scheduler, replace(task, db=worker_db or task.db))
        else:
            work_here = partial(answers.results_of, job.domain, keep=kept.columns, options=QueryOptions(accept=accept))
            pool = local_pool(work_here, helpers, task)
        tally = job.run(pool, kept, progress, observe=partial(page.add, job.domain) if page else None)
        if base.view.edition != domain.view.edition:
            tally.notes.append(
                "The list got a new edition during this run. Every row is answered from the earlier one."
            )
        if keep_learned:
            learned_rules = [rule for rule, _ in tally.learned]
            tally.kept = retain_rules(domain, learned_rules, Path(str(source)).name)
        if page:
            page.write(str(source), tally, job.domain)
        return tally


@dataclass(frozen=True)
class Job:
    """One file to answer."""

    domain: Domain
    file: TableFile
    output: Path
    guard: OutputGuard
    chunk_rows: int = CHUNK_ROWS
    keep_layout: bool = False
    # The chunks of a short file, which its study has read already.
    cached_chunks: Sequence[pl.DataFrame] = ()

    @classmethod
    def guarded(cls, domain: Domain, file: TableFile, output: Path, chunk_rows: int, keep_layout: bool) -> "Job":
        """Return a job, or refuse at once if its output may not be written."""
        if chunk_rows < 1:
            raise InputError(f"A chunk needs at least 1 row, not {chunk_rows}.")
        guard = results_guard(domain, files_of(file.source))
        guard.check(output)
        format_of(output)
        return cls(domain, file, output, guard, chunk_rows, keep_layout)

    def studied(
        self, columns: Columns, *, learn: bool = True, on_first_rows: Callable[[pl.DataFrame], None] = lambda _: None
    ) -> "Job":
        """Return the job with what the whole file shows, so that no answer depends on how it is cut into chunks.

        `on_first_rows` gets them as soon as they are read.
        """
        domain = self.domain
        if domain.file_study is None:
            return replace(self, domain=domain.for_file(Study(columns), domain.level))
        cached_chunks: list[pl.DataFrame] = []

        def chunks() -> Iterator[pl.DataFrame]:
            rows_read = 0
            for chunk in self.file.chunks(self.chunk_rows):
                if rows_read == 0:
                    on_first_rows(chunk.head(_WARM_UP_ROWS))
                rows_read += chunk.height
                if rows_read <= SAMPLE_ROWS:
                    cached_chunks.append(chunk)
                else:
                    cached_chunks.clear()
                yield chunk

        sampled_rows = sample(chunks())
        study = domain.file_study.study_sample(sampled_rows, columns, learn=learn, crs=self.file.crs_of_columns)
        return replace(self, domain=domain.for_file(study, domain.level), cached_chunks=cached_chunks)

    def run(
        self,
        workers: AbstractContextManager[WorkerPool],
        kept: Kept,
        progress: Progress | None,
        observe: Callable[[pl.DataFrame, pl.DataFrame], None] | None = None,
    ) -> Tally:
        """Read, answer and write the chunks in order. `observe` gets each one with its results."""
        domain = self.domain
        tally = Tally.of(domain, kept)
        carrier = Carrier(domain, self.output, self.file.paths)
        carrier.require_rows_in(self._chunks())
        writer = ResultsWriter(
            self.file, self.output, keep_layout=self.keep_layout, choices=domain.review_hints.decision_words
        )
        with self.guard.writing(), writer.writing() as write, workers as pool:
            for chunk, results in _answered_in_order(domain, self._chunks_noting_columns(tally), pool):
                write(chunk, carrier.joined(chunk, kept.finished(domain, results)))
                tally.add(results)
                if observe:
                    observe(chunk, results)
                if progress:
                    progress(tally)
            carrier.require_all_placed()
        tally.notes = [*self.file.notes, *tally.notes, *carrier.notes, *writer.notes]
        return tally

    def _chunks(self) -> Iterable[pl.DataFrame]:
        return self.cached_chunks or self.file.chunks(self.chunk_rows)

    def _chunks_noting_columns(self, tally: Tally) -> Iterator[pl.DataFrame]:
        """Yield the chunks. The columns are found first, so that a missing one fails before a worker gets it."""
        for chunk in self._chunks():
            if not tally.columns:
                tally.columns = self.domain.query_reader.query_columns(chunk, self.domain.study.columns)
            yield chunk


def _answered_in_order(
    domain: Domain, chunks: Iterable[pl.DataFrame], pool: WorkerPool
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Yield each chunk with its results. Only as many are read ahead as keep the workers busy."""
    waiting: deque[tuple[pl.DataFrame, PendingResults]] = deque()
    for chunk in chunks:
        queries = domain.query_reader.queries(chunk, domain.study.columns)
        waiting.append((chunk, pool.submit(queries)))
        if len(waiting) > pool.size:
            oldest_chunk, pending = waiting.popleft()
            yield oldest_chunk, pending.result()
    for chunk, pending in waiting:
        yield chunk, pending.result()
