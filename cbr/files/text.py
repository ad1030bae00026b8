"""A text file's lines, unpacked and decoded as they are needed."""

import gzip
import io
from collections.abc import Iterator
from typing import IO

from charset_normalizer import from_bytes

from cbr.errors import InputError
from cbr.files.formats import MAX_LINE, MAX_UNPACKED_BYTES

_BLOCK = 65_536
_SAMPLE_BYTES = 16 * 1024**2


def blocks(file: IO[bytes], *, packed: bool, encoding: str | None) -> Iterator[str]:
    """Yield a file's text in blocks that end with a line."""
    stream: IO[bytes] = gzip.GzipFile(fileobj=file) if packed else file  # type: ignore[assignment]
    text = io.TextIOWrapper(stream, encoding=encoding or _encoding(stream), newline="")
    size = 0
    while start := text.read(_BLOCK):
        if len(end := text.readline(MAX_LINE)) == MAX_LINE:
            raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
        yield (start if size else start.removeprefix("\ufeff")) + end
        size += len(start) + len(end)
        if size > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1024**3} GB")


def lines(block: str) -> Iterator[str]:
    """Return the lines of a block, with their ends."""
    return io.StringIO(block, newline="")


def _encoding(stream: IO[bytes]) -> str:
    sample = stream.read(_SAMPLE_BYTES)
    stream.seek(0)
    if len(sample) == _SAMPLE_BYTES:
        # End on a whole character, in UTF-8 and in UTF-16.
        sample = sample[: sample.rfind(b"\n") // 2 * 2]
    best = from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, preemptive_behaviour=False
    ).best()
    if best is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding")
    return best.encoding
