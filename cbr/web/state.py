"""What a running server holds: the case base, the user's files, and the one long task that may be under way."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from cbr.advice import advised, count, on_page
from cbr.casebase import CaseBase
from cbr.cycle.answers import corrections
from cbr.cycle.duplicate_rule import DuplicateRule
from cbr.errors import CbrError, InputError, StoreError
from cbr.jobs.checking import PairCheck
from cbr.jobs.import_layers import import_areas, import_streets
from cbr.jobs.pair_review import PairQueue
from cbr.schema import ImportOptions
from cbr.source import Source
from cbr.web.open_file import OpenFile
from cbr.web.uploads import UploadFolder, Uploads

# A file's answers take about as much memory as the file, so only those in recent use are held.
_MOST_OPEN = 3


@dataclass
class Progress:
    """How far the long task has come, and at its end its `error`, or its `notes` and `result`."""

    step: str = "Starting"
    done: int = 0
    total: int = 0
    running: bool = True
    error: str | None = None
    notes: tuple[str, ...] = ()
    result: object = None

    def show_step(self, step: str) -> None:
        """Name the step that is under way."""
        self.step = step

    def advance(self, step: str, done: int, total: int) -> None:
        """Name the step that is under way, and how many of its rows are done."""
        self.step = step
        self.done = done
        self.total = total


class ServerState:
    """The case base, the uploaded files and the long task of one server."""

    def __init__(self, db: Path) -> None:
        self.db = db
        self._base = CaseBase.open(db) if db.exists() else None
        self.uploads = Uploads(db)
        self.progress = Progress(running=False)
        self._open: dict[str, OpenFile] = {}
        self._turn = threading.RLock()

    @property
    def has_base(self) -> bool:
        """Whether a case base exists yet."""
        return self.db.exists()

    @property
    def base(self) -> CaseBase:
        """The case base."""
        if not self.has_base:
            raise StoreError(advised("There is no case base yet.", "no_base", path=self.db))
        self._base = self._base or CaseBase.open(self.db)
        return self._base

    def correct(self, texts: Sequence[str | None]) -> list[object]:
        """Correct lines of text."""
        domain = self.base.domain
        if not domain.can_correct:
            raise InputError("This case base holds no address list. Use retrieve or solve on it.")
        return corrections(domain, texts)

    def import_streets(self, source: Source, options: ImportOptions) -> tuple[str, ...]:
        """Store centrelines in place of any others, and return what to tell the user."""
        streets, _ = import_streets(source, self.db, replace(options, replace=True))
        return f"Imported {count(streets.lines, 'centreline')}.", *map(on_page, streets.notes)

    def import_areas(self, source: Source) -> tuple[str, ...]:
        """Store a layer of areas in place of any of its name, and return what to tell the user."""
        layer, notes, _ = import_areas(source, self.db, replace=True)
        return f"Imported {count(layer.table.height, 'area')} as the layer {layer.name}.", *map(on_page, notes)

    def effects_of(self, change: Callable[[], object]) -> list[str]:
        """Make a change to the base, and say how many rows of each open file it has changed."""
        with self._turn:
            folders = [folder for folder in self.uploads.files if self.is_open(folder) and not self.progress.running]
            before = [self._open[folder.id].verdicts() for folder in folders]
            change()
            effects = []
            for folder, earlier in zip(folders, before, strict=True):
                if self.is_open(folder):
                    now = self._open[folder.id].verdicts()
                    changed_count = now.to_struct().ne_missing(earlier.to_struct()).sum()
                    effects.append(f"That changed {count(int(changed_count), 'row')} of {folder.require().name}.")
            return effects

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Hold the files and their reviews for one request, or refuse while a task runs."""
        with self._turn:
            if self.progress.running:
                raise StoreError("A file is being worked on. Wait for it to finish.")
            yield

    def start(self, work: Callable[[Progress], object]) -> None:
        """Run a long task in the background."""

        def run(progress: Progress) -> None:
            try:
                work(progress)
            except CbrError as error:
                progress.error = on_page(error)
            except Exception:
                progress.error = "This failed unexpectedly. The window in which cbr was started has the details."
                raise
            finally:
                progress.running = False

        with self.idle():
            self.progress = Progress()
            threading.Thread(target=run, args=[self.progress], daemon=True).start()

    def is_open(self, folder: UploadFolder) -> bool:
        """Say whether a file's answers are at hand."""
        file = self._open.get(folder.id)
        return file is not None and file.is_current

    def opened(self, folder: UploadFolder, progress: Progress | None = None) -> OpenFile:
        """Return a file with its answers, which takes a while unless it is open."""
        progress = progress or Progress()
        file = self._open[folder.id] if self.is_open(folder) else OpenFile(self.base, folder, progress.advance)
        # The files are kept in the order of their last use.
        self.close(folder)
        by_last_use = [*self._open.items(), (folder.id, file)]
        self._open = dict(by_last_use[-_MOST_OPEN:])
        return file

    def close(self, folder: UploadFolder) -> None:
        """Drop a file's answers."""
        self._open.pop(folder.id, None)

    def close_base(self) -> None:
        """Let go of the case base, so that another file can take its place."""
        if self._base:
            self._base.close()
        self._base = None
        self._open = {}
        vars(self).pop("pairs", None)
        self.restart_pair_check()

    def restart_pair_check(self) -> None:
        """Let the next check of merged cases draw from the groups as they are then."""
        vars(self).pop("pair_check", None)

    def choose_rule(self, rule: DuplicateRule) -> None:
        """Take another rule for duplicates, unless the base cannot be grouped by it."""
        pairs = PairQueue(self.base, rule)
        pairs.groups()
        self.pairs = pairs
        self.restart_pair_check()

    @cached_property
    def pairs(self) -> PairQueue:
        """The review of the base's duplicates."""
        return PairQueue(self.base)

    @cached_property
    def pair_check(self) -> PairCheck:
        """The check of its merged cases, since the groups were last shown."""
        return PairCheck(self.pairs)
