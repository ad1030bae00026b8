"""The one guard that decides whether a path may be written. Every output passes it, in `outputs.replacing`.

It refuses an input of the run, a case base, a file that a base was imported from, and a file with decisions that are
not retained yet. A job that knows its inputs and its base makes a guard, and writes within `OutputGuard.writing`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.decision_tables import decision_tables, has_decisions_of
from cbr.files.header import Hints
from cbr.source import STANDARD_STREAM
from cbr.store import imported_files
from cbr.store.imported_files import is_case_base, is_same_file

TableTest = Callable[[pl.DataFrame], bool]
_ANY_WRITE_PERMISSION = 0o222
_HELD_OPEN = "it is open in another program, such as Excel. Close it there, or name another output"
_active_guard: ContextVar["OutputGuard | None"] = ContextVar("active_guard", default=None)


def _never(_: pl.DataFrame) -> bool:
    return False


@dataclass
class OutputGuard:
    """What one run must not write over.

    Attributes:
        inputs: the files that the run reads.
        db: its case base. With none, the imported files are those of the bases nearby: see `_nearby_bases`.
        is_retained: says whether the base holds all of a table's decisions.
        is_carried: says whether the run copies the decisions of an old output's main table into the new output.
        hints: how to find the header and the main table of an old output.
    """

    inputs: Sequence[Path] = ()
    db: Path | None = None
    is_retained: TableTest = _never
    is_carried: TableTest = _never
    hints: Hints = field(default_factory=Hints)
    # Each approved file as it was then, so that it is read again only if someone saves it during the run.
    _approved: dict[Path, tuple[int, int]] = field(default_factory=dict)

    @staticmethod
    def current() -> "OutputGuard":
        """Return the guard of the job under way, or else one that knows no inputs and no base."""
        return _active_guard.get() or OutputGuard()

    def keeping_decisions_of(self, table: pl.DataFrame) -> "OutputGuard":
        """Return the guard for writing `table`, which may replace a file whose decided rows all stand in it."""
        return replace(self, is_carried=partial(has_decisions_of, table))

    @contextmanager
    def writing(self, *outputs: Path | None) -> Iterator[None]:
        """Check the outputs at once, before any long work, and guard all that is written within."""
        for output in outputs:
            if output is not None:
                self.check(output)
        token = _active_guard.set(self)
        try:
            yield
        finally:
            _active_guard.reset(token)

    def check(self, output: Path, *, is_reproducible: bool = False) -> None:
        """Raise an `InputError` that names the cause and the way out, unless `output` may be written.

        A file `is_reproducible` if cbr wrote it from this base and nobody has edited it. Its content then is no loss.
        """
        if str(output) == STANDARD_STREAM:
            return
        try:
            self._check_file(output, is_reproducible)
        except OSError as error:
            raise InputError(f"Cannot write {output}: {error.strerror or error}.") from None

    def _check_file(self, output: Path, is_reproducible: bool) -> None:
        if self.db and is_same_file(output, self.db):
            raise _case_base_refusal(output)
        _require_no_input(output, self.inputs)
        if not output.is_file():
            return
        status = output.stat()
        state = (status.st_size, status.st_mtime_ns)
        approved_state = self._approved.get(output)
        if approved_state == state:
            return
        if is_case_base(output):
            raise _case_base_refusal(output)
        require_writable(output)
        self._require_not_imported(output, by_content=not is_reproducible)
        if not is_reproducible:
            # Decisions that were typed during the run came too late to be carried over.
            self._require_decisions_safe(output, may_carry=approved_state is None)
        self._approved[output] = state

    def _require_not_imported(self, output: Path, *, by_content: bool) -> None:
        bases = [self.db] if self.db and self.db.exists() else _nearby_bases(output)
        for db in bases:
            for file in imported_files.read(db):
                if file.is_at(output, db) or (by_content and file.has_content_of(output)):
                    raise InputError(
                        f"The output would overwrite {output}, which {db} was imported from. "
                        "Name another output, or delete that file first if you do not need it."
                    )

    def _require_decisions_safe(self, output: Path, *, may_carry: bool) -> None:
        for decisions in decision_tables(output, self.hints):
            if decisions.table is None:
                raise InputError(
                    f"{output} has a column cbr_decision, but cannot be read, so it may hold decisions that are "
                    "not yet retained. Name another output, or delete that file first if you do not need it."
                )
            if may_carry and decisions.part is None and self.is_carried(decisions.table):
                continue
            if not self.is_retained(decisions.table):
                raise self._decisions_refusal(output, decisions.part)

    def _decisions_refusal(self, output: Path, part: str | None) -> InputError:
        place = f" in {part!r}" if part else ""
        if self.db is None:
            return InputError(
                f"{output} holds decisions{place}, which may be not yet retained. Nothing was written. "
                "Name another output, or delete that file once `cbr retain` has kept them."
            )
        problem = f"{output} holds decisions{place} that are not yet retained. Nothing was written."
        cause = "unretained_in_part" if part else "unretained"
        return InputError(advised(problem, cause, db=self.db, output=output, part=part))


def _require_no_input(output: Path, inputs: Sequence[Path]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    for source in inputs:
        if str(source) != STANDARD_STREAM and is_same_file(output, source):
            raise InputError(f"The output {output} would overwrite {source}, which this run needs. Name another file.")


def require_writable(path: Path) -> None:
    """Refuse a file that is read-only, or that another program holds open, as Excel does on Windows."""
    if not path.is_file():
        return
    if not (os.access(path, os.W_OK) and path.stat().st_mode & _ANY_WRITE_PERMISSION):
        raise InputError(f"Cannot write {path}: it is read-only.")
    try:
        path.open("r+b").close()
    except PermissionError:
        raise InputError(f"Cannot write {path}: {_HELD_OPEN}.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _case_base_refusal(output: Path) -> InputError:
    return InputError(f"The output would overwrite {output}, which is a case base. Name another file.")


def _nearby_bases(output: Path) -> list[Path]:
    """Return $CBR_DB, and the `.db` files in the working folder and beside the output."""
    bases = [*Path().glob("*.db"), *output.resolve().parent.glob("*.db")]
    if os.environ.get("CBR_DB"):
        bases.append(Path(os.environ["CBR_DB"]))
    return [db for db in bases if db.is_file()]
