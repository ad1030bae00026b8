"""What a running server holds: the case base, the user's files, and the one long task that may be under way."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answers import results, studied
from cbr.cycle.domain import domain_type
from cbr.cycle.importing import Watcher
from cbr.cycle.study import sample
from cbr.errors import CbrError, InputError, StoreError
from cbr.files import Source, replacing
from cbr.files.base import TableFile
from cbr.files.reading import table_file
from cbr.files.workbook import Workbook
from cbr.jobs.batch import Job
from cbr.jobs.importing import import_file, import_streets
from cbr.jobs.maps import FileMap
from cbr.jobs.pairs import PairQueue
from cbr.jobs.review import ReviewQueue
from cbr.jobs.tally import Tally
from cbr.jobs.workers import local_pool
from cbr.schema import ROW, ImportOptions, text_frame
from cbr.web.uploads import UploadFolder

_SAMPLE_ROWS = 3
_CHUNK_ROWS = 10_000


@dataclass
class Progress:
    """How far the long task has come."""

    step: str = "Starting"
    done: int = 0
    total: int = 0
    running: bool = True
    error: str | None = None
    notes: tuple[str, ...] = ()


class ServerState:
    """The case base, the uploaded files, the review and the long task of one server."""

    def __init__(self, db: Path) -> None:
        self._db = db
        self._base = CaseBase.open(db) if db.exists() else None
        self.list, self.file = UploadFolder(db, "list"), UploadFolder(db, "typed")
        self.progress = Progress(running=False)
        self._review: ReviewQueue | None = None
        self._turn = threading.RLock()

    @property
    def has_base(self) -> bool:
        """Whether a case base exists yet."""
        return self._db.exists()

    @property
    def base(self) -> CaseBase:
        """The case base."""
        if not self.has_base:
            raise StoreError("There is no case base yet. Import one on the page, or with `cbr import`.")
        self._base = self._base or CaseBase.open(self._db)
        return self._base

    @property
    def is_fresh(self) -> bool:
        """Whether the file's results hold for the base as it is now."""
        return self.file.require().answered_at == self.base.view.version

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Hold the file and its review for one request, or refuse while a task runs."""
        with self._turn:
            if self.progress.running:
                raise StoreError("A file is being worked on. Wait for it to finish.")
            yield

    def start(self, work: Callable[[Progress], None]) -> None:
        """Run a long task in the background."""

        def run(progress: Progress) -> None:
            try:
                work(progress)
            except CbrError as error:
                progress.error = str(error)
            except Exception:
                progress.error = "This failed unexpectedly. The terminal that runs `cbr serve` has the details."
                raise
            finally:
                progress.running = False

        with self.idle():
            self.progress = Progress()
            threading.Thread(target=run, args=[self.progress], daemon=True).start()

    def preview(self, source: Source, list_of: str | None = None) -> dict[str, Any]:
        """Return the first rows, and the columns that would be used. A list is read as one of the domain `list_of`."""
        kind = domain_type(list_of) if list_of else self.base.domain
        file = table_file(source, kind.hints(None) if list_of else self.base.domain.file_hints)
        with closing(file.chunks(_SAMPLE_ROWS)) as chunks:
            head, doubt = next(chunks), None
        try:
            mapping = kind.case_columns(head) if list_of else self._typed_columns(file, head)
        except InputError as error:
            mapping, doubt = {}, str(error)
        cells = text_frame(head).drop(ROW)
        return {
            "name": str(source),
            "fields": kind.case_fields() if list_of else self.base.domain.query_fields,
            "sample": [{"column": column.name, "values": column.to_list()} for column in cells],
            "mapping": mapping,
            "doubt": doubt,
            "notes": file.notes,
            "sheets": list(file.cells.visible) if isinstance(file, Workbook) else [],
            "reading": {"sheet": source.sheet, "all_sheets": source.all_sheets, "header_row": source.header_row},
        }

    def _typed_columns(self, file: TableFile, head: pl.DataFrame) -> dict[str, str]:
        if not (domain := self.base.domain).studies_files:
            return domain.query_columns(head, None)
        study = domain.study_sample(sample(file.chunks()), None, learn=False)
        return domain.query_columns(head, study.columns)

    def import_list(self, options: ImportOptions, progress: Progress) -> None:
        """Import the uploaded list."""
        imported = import_file(
            self.list.source, self._db, options, Watcher(lambda step: setattr(progress, "step", step))
        ).listing
        progress.notes = (f"Imported {imported.cases.height:,} cases.", *imported.notes)
        self.list.clear()

    def answer_file(self, progress: Progress) -> None:
        """Write the results of the uploaded file."""
        domain, upload = self.base.domain, self.file.require()
        progress.step, version = "Reading the file", domain.view.version
        file = table_file(self.file.source, domain.file_hints)
        progress.total = upload.rows or sum(chunk.height for chunk in file.chunks())
        progress.step = "Answering the rows"

        def advance(so_far: Tally) -> None:
            progress.done = so_far.rows

        places = FileMap()
        job = Job(domain, file, self.file.results, _CHUNK_ROWS, keep_layout=True).studied(upload.columns)
        tally = job.run(
            local_pool(lambda chunk: results(job.domain, chunk)), advance, lambda _, found: places.add(found)
        )
        if drawn := places.svg(domain):
            with replacing(self.file.map) as picture:
                picture.write(drawn.encode())
        upload.located = dict(tally.located) if drawn else {}
        upload.notes = [*filter(None, [tally.warning]), *tally.notes]
        upload.reasons = [(reason, rows, domain.reasons[reason]) for reason, rows in tally.commonest_reasons]
        upload.learned = [(rule.kind, rule.typed, rule.meant, rows) for rule, rows in tally.learned]
        upload.rows, upload.statuses, upload.answered_at = tally.rows, dict(tally.statuses), version
        self.file.save()

    def import_streets(self, source: Source) -> list[str]:
        """Store an uploaded file as the base's centrelines, and return what to tell the user."""
        streets, _ = import_streets(source, self._db, ImportOptions(replace=True))
        return [f"Imported {streets.lines:,} centrelines.", *streets.notes]

    def review(self) -> ReviewQueue:
        """Return the review of the uploaded file."""
        if self._review is None:
            upload, table = self.file.require(), table_file(self.file.source, self.base.domain.file_hints).table()
            study = studied(self.base.domain, table, upload.columns).study
            self._review = ReviewQueue(self.base, table, f"review of {upload.name}", study)
        return self._review

    @cached_property
    def pairs(self) -> PairQueue:
        """The review of the base's duplicates."""
        return PairQueue(self.base)

    def forget_review(self) -> None:
        """Drop the review, as its file or columns have changed."""
        self._review = None
