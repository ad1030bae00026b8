"""Putting an output in its place: whole or not at all, and only where the guard allows."""

import errno
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from cbr.errors import InputError, is_closed_pipe
from cbr.files.guard import OutputGuard, require_writable
from cbr.source import STANDARD_STREAM


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft that takes the place of `path`, or goes to standard output, only once it is complete.

    The guard is asked first, and again at the end, since someone may have saved the file meanwhile.
    """
    guard = OutputGuard.current()
    with _drafted(path, guard.check) as draft:
        yield draft


@contextmanager
def replacing_internal(path: Path) -> Iterator[IO[bytes]]:
    """Yield a draft of a file that cbr names and keeps for itself, such as its note on an upload."""
    with _drafted(path, require_writable) as draft:
        yield draft


@contextmanager
def _drafted(path: Path, check: Callable[[Path], None]) -> Iterator[IO[bytes]]:
    try:
        is_device_or_pipe = path.exists() and not path.is_file()
        if str(path) == STANDARD_STREAM or is_device_or_pipe:
            yield from _copied_to_stream(path)
        else:
            yield from _renamed_into_place(path, check)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _renamed_into_place(path: Path, check: Callable[[Path], None]) -> Iterator[IO[bytes]]:
    check(path)
    target = path.resolve()
    draft = target.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        check(path)
        try:
            draft.replace(target)
        except PermissionError:
            require_writable(path)
            raise
    finally:
        # A draft that cannot be removed must not hide why the writing failed.
        with suppress(OSError):
            draft.unlink()


def _copied_to_stream(path: Path) -> Iterator[IO[bytes]]:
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
