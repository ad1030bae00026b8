"""A text file's lines, unpacked and decoded as they are needed."""

import gzip
import io
from collections.abc import Generator, Iterator
from functools import cached_property
from typing import IO

from charset_normalizer import from_bytes

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.formats import MAX_LINE, MAX_UNPACKED_BYTES, MAX_WHOLE_BYTES, format_of
from cbr.files.table_file import TableFile

BYTE_ORDER_MARK = "\ufeff"
_BLOCK = 65_536


class TextFile(TableFile):
    """A table that is stored as text, gzipped or not."""

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user has named, or else the one that the bytes are in."""
        if self.source.encoding:
            return self.source.encoding
        known = ["utf_8", "utf_16", "cp1252"]
        found = from_bytes(self._bytes(), cp_isolation=known, threshold=1, preemptive_behaviour=False).best()
        if found is None:
            raise InputError(advised("it is not text in UTF-8, UTF-16 or Windows-1252.", "encoding"))
        return found.encoding

    def blocks(self) -> Generator[str, None, None]:
        """Yield the text in blocks that end with a line."""
        with self.open() as stream, io.TextIOWrapper(stream, encoding=self.encoding, newline="") as text:
            size = 0
            while start := text.read(_BLOCK):
                if len(end := text.readline(MAX_LINE)) == MAX_LINE:
                    raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
                yield (start if size else start.removeprefix(BYTE_ORDER_MARK)) + end
                size += len(start) + len(end)
                if size > MAX_UNPACKED_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1024**3} GB")

    def open(self) -> IO[bytes]:
        """Open the file's unpacked bytes."""
        path = self.source.path
        return gzip.open(path) if format_of(path)[1] else path.open("rb")  # type: ignore[return-value]

    def _bytes(self) -> bytes:
        with self.open() as stream:
            # A small gzip file can unpack to more than the memory holds, so its size is counted first.
            if format_of(self.source.path)[1] and stream.seek(MAX_WHOLE_BYTES + 1) > MAX_WHOLE_BYTES:
                raise InputError(advised(f"it unpacks to more than {MAX_WHOLE_BYTES // 1024**3} GB.", "unpacks_large"))
            stream.seek(0)
            return stream.read()


def lines(block: str) -> Iterator[str]:
    """Return the lines of a block, with their ends."""
    return io.StringIO(block, newline="")
