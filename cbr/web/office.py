"""What a running server holds: the case base, the user's files, and the one long task that may be under way."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cbr.address.layouts import census_header, find_layout
from cbr.bundled import settings
from cbr.casebase import CaseBase
from cbr.errors import CbrError, InputError, StoreError
from cbr.files import Source, read_chunks, read_table
from cbr.jobs.batch import Job, Tally, local_crew
from cbr.jobs.desk import Desk, desk_for
from cbr.jobs.general_desk import GeneralDesk
from cbr.jobs.importing import Plan, import_file
from cbr.jobs.review import Review
from cbr.schema.rows import ROW, text_frame
from cbr.web.uploads import Slot

_SAMPLE_ROWS = 3
_CHUNK_ROWS = 10_000


@dataclass
class Progress:
    step: str = "Starting"
    done: int = 0
    total: int = 0
    running: bool = True
    error: str | None = None
    notes: tuple[str, ...] = ()


class Office:
    def __init__(self, db: Path) -> None:
        self._db = db
        self._desk = desk_for(CaseBase.open(db)) if db.exists() else None
        self.list, self.file = Slot(db, "list"), Slot(db, "typed")
        self.progress = Progress(running=False)
        self._review: Review | None = None
        self._turn = threading.RLock()

    @property
    def has_base(self) -> bool:
        return self._desk is not None or self._db.exists()

    @property
    def desk(self) -> Desk:
        if not self.has_base:
            raise StoreError("There is no case base yet. Import one on the page, or with `cbr import`.")
        self._desk = self._desk or desk_for(CaseBase.open(self._db))
        return self._desk

    @property
    def is_fresh(self) -> bool:
        return self.file.require().answered_at == self.desk.base._view().version

    @contextmanager
    def idle(self) -> Iterator[None]:
        """The file and its review serve one request at a time, and none while a task runs."""
        with self._turn:
            if self.progress.running:
                raise StoreError("A file is being worked on. Wait for it to finish.")
            yield

    def start(self, work: Callable[[Progress], None]) -> None:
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

    def preview(self, source: Source, *, is_list: bool) -> dict[str, Any]:
        """The first rows, and the columns that would be used, or why they must be chosen."""
        desk = None if is_list else self.desk
        with closing(read_chunks(source, _SAMPLE_ROWS, desk.headless if desk else census_header)) as chunks:
            head = next(chunks)
        try:
            mapping, doubt = desk.columns_used(head, None) if desk else find_layout(head, None, is_list=True), None
        except InputError as error:
            mapping, doubt = {}, str(error)
        sample = text_frame(head).drop(ROW)
        return {
            "name": str(source),
            "fields": list(desk.base.schema.compared if isinstance(desk, GeneralDesk) else settings("layouts")),
            "sample": [{"column": column.name, "values": column.to_list()} for column in sample],
            "mapping": mapping,
            "doubt": doubt,
        }

    def import_list(self, plan: Plan, progress: Progress) -> None:
        imported = import_file(self.list.source, self._db, plan, lambda step: setattr(progress, "step", step))
        progress.notes = (f"Imported {imported.cases:,} cases.", *imported.notes)
        self.list.clear()

    def answer_file(self, progress: Progress) -> None:
        desk, upload = self.desk, self.file.require()
        progress.step, version = "Reading the file", desk.base._view().version
        progress.total = upload.rows or sum(c.height for c in read_chunks(self.file.source, headless=desk.headless))
        progress.step = "Answering the rows"

        def advance(so_far: Tally) -> None:
            progress.done = so_far.rows

        tally = Job(self.file.source, self.file.results, self._db, desk.headless, _CHUNK_ROWS).run(
            local_crew(lambda chunk: desk.results(chunk, upload.columns)),
            lambda chunk: desk.columns_used(chunk, upload.columns),
            advance,
        )
        upload.rows, upload.statuses, upload.answered_at = tally.rows, dict(tally.statuses), version
        self.file.save()

    def review(self) -> Review:
        if self._review is None:
            upload, table = self.file.require(), read_table(self.file.source, self.desk.headless)
            self._review = Review.of(self.desk, table, upload.columns, f"review of {upload.name}")
        return self._review

    def forget_review(self) -> None:
        self._review = None
