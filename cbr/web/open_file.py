"""One uploaded file with its answers: its counts, its rows, its review, its map and its results file."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from cbr.advice import on_page
from cbr.casebase import CaseBase
from cbr.cycle.answers import results_of, studied
from cbr.cycle.kept import NOTHING_KEPT
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.revise import Retained
from cbr.files.reading import table_file
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.batch import Job
from cbr.jobs.checking import RowCheck
from cbr.jobs.downloads import kept_in_download, tidied
from cbr.jobs.pending import PendingDecisions
from cbr.jobs.result_maps import FileMap
from cbr.jobs.review import ReviewQueue
from cbr.jobs.row_pages import RowPages
from cbr.jobs.workers import local_pool
from cbr.store import checks
from cbr.web.uploads import Upload, UploadFolder

_CHUNK_ROWS = 10_000
_NOT_APPLIED = "The file's own cbr_decision is not applied yet. You can do so above its rows."


class OpenFile:
    """A file that has been read and answered. `advance` gets each step, with the rows done and their total."""

    def __init__(self, base: CaseBase, folder: UploadFolder, advance: Callable[[str, int, int], None]) -> None:
        upload = folder.require()
        self._base = base
        self._folder = folder
        self._edition = base.view.edition
        advance("Reading the file", 0, 0)
        self._file = table_file(folder.source, base.domain.query_reader.file_hints)
        table = self._file.table()
        upload.keep_columns_for(base.domain)
        study = studied(base.domain, table, upload.columns or None, crs=self._file.crs_of_columns).study
        self._answered = AnsweredTable(
            base, table, study, upload.accept, upload.level, lambda done: advance("Answering", done, table.height)
        )
        self.rows = RowPages(self._answered)
        self._pending = PendingDecisions(self._answered, upload.added, upload.edition)
        upload.answered_at = None
        self.summary()

    @property
    def is_current(self) -> bool:
        """Whether the list is still the one against which the file was studied."""
        return self._edition == self._base.view.edition

    @cached_property
    def review(self) -> ReviewQueue:
        """The review of its doubtful rows."""
        return ReviewQueue(self._answered, f"review of {self._folder.require().name}", self._folder.id)

    @cached_property
    def check(self) -> RowCheck:
        """The check of its accepted rows."""
        return RowCheck(self.review)

    def checked(self) -> str | None:
        """Return what a checked sample says of its accepted rows, if there is one."""
        return self.check.sample().sentence if checks.read(self._base.view.database) else None

    def verdicts(self) -> pl.DataFrame:
        """Return each row's status and answer, by which to tell what a step has changed."""
        return self._answered.answers(whole=False).select("status", "label")

    def summary(self) -> Upload:
        """Return the upload with its counts as of now."""
        upload = self._folder.require()
        domain = self._answered.domain
        if upload.answered_at == domain.view.version:
            return upload

        tally = self._answered.tally()
        sentences = domain.review_hints.reasons
        upload.notes = [on_page(note) for note in (tally.warning, *self._file.notes, *tally.notes) if note]
        upload.reasons = [(reason, rows, sentences[reason]) for reason, rows in tally.commonest_reasons]
        upload.learned = [(rule.kind, rule.typed, rule.meant, rows) for rule, rows in tally.learned]
        upload.rows = tally.rows
        upload.statuses = dict(tally.statuses)
        upload.located = dict(tally.located)
        upload.repaired = self.rows.repaired_counts()
        upload.areas = {counts.counted.full_name: counts.rows for counts in tally.areas}
        upload.pending = self._pending.count()
        upload.columns = dict.fromkeys(domain.query_reader.query_fields, "") | tally.columns
        if not upload.form.columns:
            # The form starts from the columns that the whole file has shown.
            upload.form.columns = None if upload.draft else upload.columns
        upload.answered_at = domain.view.version
        self._folder.save()
        return upload

    def retain(self) -> Retained:
        """Keep the decisions in the file's own `cbr_decision`."""
        return self._pending.retain(self._folder.require().name)

    def map(self) -> str | None:
        """Return the map of its located rows, if it has any."""
        domain = self._answered.domain
        places = FileMap()
        places.add(self._answered.as_results())
        return places.svg(domain, NOTHING_KEPT.counted_fields(domain))

    def write(self, advance: Callable[[int], None] = lambda _: None) -> list[str]:
        """Write the results file unless it is current, and return what the user should know of it."""
        upload = self._folder.require()
        domain = self._answered.domain
        notes = [_NOT_APPLIED] if self._pending.count() else []
        if upload.written_at == domain.view.version and self._folder.results.exists():
            return notes

        kept = kept_in_download(domain, keeps_all=upload.download.keeps_all)
        options = QueryOptions(accept=upload.accept)
        keeps_layout = not upload.download.suffix
        job = Job.guarded(domain, self._file, self._folder.results, _CHUNK_ROWS, keeps_layout)
        pool = local_pool(lambda queries: tidied(domain, results_of(domain, queries, kept.columns, options)))
        tally = job.run(pool, kept, lambda so_far: advance(so_far.rows))
        upload.written_at = domain.view.version
        self._folder.save()
        notes_of_writing = [on_page(note) for note in tally.notes]
        return notes + [note for note in notes_of_writing if note not in upload.notes]
