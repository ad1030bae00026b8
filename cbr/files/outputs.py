"""Putting an output in its place: whole or not at all, and never over an input."""

import errno
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from cbr.errors import InputError, is_closed_pipe
from cbr.source import STANDARD_STREAM

_HELD_OPEN = "it is open in another program, such as Excel. Close it there, or name another output"


def require_distinct(output: Path, *inputs: Path) -> None:
    """Refuse an output that is one of the inputs."""
    for source in inputs:
        if output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"The output {output} would overwrite {source}. Name another file.")


def require_writable(path: Path) -> None:
    """Refuse a file that is read-only, or that another program holds open, as Excel does on Windows."""
    if not path.is_file():
        return
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise InputError(f"Cannot write {path}: it is read-only.")
    try:
        path.open("r+b").close()
    except OSError as error:
        raise _unwritable(path, error) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A draft that takes the place of `path`, or goes to standard output, only once it is complete."""
    draft = path.resolve().with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        if str(path) == STANDARD_STREAM or (path.exists() and not path.is_file()):
            yield from _streamed(path)
            return
        require_writable(path)
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(path.resolve())
        except PermissionError:
            require_writable(path)
            raise
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        # A draft that cannot be removed must not hide why the writing failed.
        with suppress(OSError):
            draft.unlink()


def _streamed(path: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        try:
            with nullcontext(sys.stdout.buffer) if str(path) == STANDARD_STREAM else path.open("wb") as stream:
                shutil.copyfileobj(file, stream)
                stream.flush()
        except OSError as error:
            if is_closed_pipe(error):
                raise BrokenPipeError(errno.EPIPE, error.strerror) from None
            raise


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {_HELD_OPEN if isinstance(error, PermissionError) else error.strerror}.")
