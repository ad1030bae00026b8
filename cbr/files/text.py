"""A text file's lines, unpacked and decoded as they are needed."""

import gzip
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import cached_property
from typing import IO, cast

from charset_normalizer import CharsetMatch, from_bytes

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.formats import GIGABYTE, MAX_LINE, MAX_WHOLE_BYTES, format_of, require_unpackable
from cbr.files.table_file import TableFile

_BYTE_ORDER_MARK = "\ufeff"
_BLOCK_CHARACTERS = 65_536
_DETECTED_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OPENING_FENCE = re.compile(r"\s*(```+ *\w* *)(?=[\r\n])")


class TextFile(TableFile):
    """A table that is stored as text, gzipped or not."""

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user has named, or else the one that the bytes are in."""
        if self.source.encoding:
            return self.source.encoding
        matches = from_bytes(self._bytes(), cp_isolation=_DETECTED_ENCODINGS, threshold=1, preemptive_behaviour=False)
        # The matches are in order of likelihood, but in a short file one rare sign can rank UTF-8 below Windows-1252.
        best = max(matches, key=_is_utf8_beyond_ascii, default=None)
        if best is None:
            raise InputError(advised("it is not text in UTF-8, UTF-16 or Windows-1252.", "encoding"))
        return best.encoding

    def blocks(self, *, whole_lines: bool = True) -> Generator[str, None, None]:
        """Yield the text in blocks, less a Markdown code fence around it.

        With `whole_lines`, each block ends with a line, and a line beyond the limit is refused.
        """
        with closing(self._decoded_blocks(whole_lines)) as blocks:
            block = next(blocks, "")
            fence = _OPENING_FENCE.match(block)
            if fence:
                # The line end stays, so that rows keep their numbers.
                block = block.replace(fence[1], "", 1)
                for following in blocks:
                    yield block
                    block = following
                yield _without_closing_fence(block)
            elif block:
                yield block
                yield from blocks

    def open(self) -> IO[bytes]:
        """Open the file's unpacked bytes."""
        if self._is_gzipped:
            return cast(IO[bytes], gzip.open(self.source.path))
        return self.source.path.open("rb")

    @property
    def _is_gzipped(self) -> bool:
        return format_of(self.source.path)[1]

    def _decoded_blocks(self, whole_lines: bool) -> Generator[str, None, None]:
        with self.open() as stream, io.TextIOWrapper(stream, encoding=self.encoding, newline="") as text:
            size = 0
            while block := text.read(_BLOCK_CHARACTERS):
                if whole_lines:
                    block += _rest_of_line(text)
                yield block if size else block.removeprefix(_BYTE_ORDER_MARK)
                size += len(block)
                require_unpackable(size)

    def _bytes(self) -> bytes:
        with self.open() as stream:
            # A small gzip file can unpack to more than the memory holds, so its size is counted first.
            if self._is_gzipped and stream.seek(MAX_WHOLE_BYTES + 1) > MAX_WHOLE_BYTES:
                raise InputError(advised(f"it unpacks to more than {MAX_WHOLE_BYTES // GIGABYTE} GB.", "unpacks_large"))
            stream.seek(0)
            return stream.read()


def lines(block: str) -> Iterator[str]:
    """Return the lines of a block, with their ends."""
    return io.StringIO(block, newline="")


def _rest_of_line(text: IO[str]) -> str:
    rest = text.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise InputError(f"a line is longer than the limit of {MAX_LINE:,} characters")
    return rest


def _without_closing_fence(last_block: str) -> str:
    text = last_block.rstrip()
    return text.rstrip("`") if text.endswith("```") else last_block


def _is_utf8_beyond_ascii(match: CharsetMatch) -> bool:
    """Say whether bytes are valid UTF-8 with a character beyond ASCII, which hardly happens by chance."""
    return match.encoding == "utf_8" and match.multi_byte_usage > 0
