"""The parser of delimited text: the csv module, after carelessly quoted cells have been quoted properly."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from cbr.files.formats import MAX_LINE
from cbr.files.text import lines

# Bounds the search for the end of a cell, which would otherwise be quadratic in a line full of quotation marks.
_MOST_STRAY_PAIRS = 50


def parse_rows(blocks: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Return the rows in blocks of whole lines. A row with a quotation mark that is never closed raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE))
    requoted_blocks = _Requoter(blocks, delimiter).blocks()
    return csv.reader(chain.from_iterable(map(lines, requoted_blocks)), delimiter=delimiter, strict=True)


class _Requoter:
    """Rewrites the cells whose quotation marks break RFC 4180, and copies all other text.

    | in the file       | the cell's text |
    |-------------------|-----------------|
    | `a, "b" ,c`       | `b`             |
    | `"Pizza "N" Pub"` | `Pizza "N" Pub` |
    | `"5" pipe"`       | `5" pipe`       |
    | `"Big" Al`        | `"Big" Al`      |

    Only a properly quoted cell may span lines, so a stray quotation mark never swallows the rows below it.
    """

    def __init__(self, blocks: Iterable[str], delimiter: str) -> None:
        self._blocks = iter(blocks)
        mark = re.escape(delimiter)
        cell_start = rf"(?<![^{mark}\r\n])"
        cell_end = rf"(?![^{mark}\r\n])"
        closing = rf'" *{cell_end}'
        escaped_text = r'[^"]*+(?:""[^"]*+)*+'
        # Text on one line up to a quotation mark, unless that mark opens the next cell.
        words = rf'[^"\r\n]*+(?<!{mark})'
        bare_words = rf'[^"\r\n{mark}]*+'
        # After an odd stray mark, a closing one further on would show that the cell has not ended.
        no_later_closing = rf'(?![^"]*+(?<![{mark}\r\n ]){closing})'

        self._well_formed = re.compile(rf'[^"]*+(?:{cell_start}"{escaped_text}"{cell_end}[^"]*+)*+')
        self._cell_start = re.compile(cell_start)
        self._rest_of_cell = re.compile(rf"[^{mark}\r\n]*")
        self._still_open = re.compile(rf'"{escaped_text}\Z')
        self._padded = re.compile(rf'("{escaped_text}") *{cell_end}')
        self._with_strays = [
            re.compile(rf'"({words}(?:"{words}"{words}){{1,{_MOST_STRAY_PAIRS}}}?){closing}'),
            re.compile(rf'"({words}(?<!{mark} )"{words}){closing}{no_later_closing}'),
            re.compile(rf'("{words}"{bare_words}(?:"{bare_words}"{bare_words})*+){cell_end}'),
        ]

    def blocks(self) -> Iterator[str]:
        """Yield the text as well-formed CSV, in blocks of whole rows."""
        for block in self._blocks:
            yield from self._requoted(block)

    def _requoted(self, text: str) -> Iterator[str]:
        """Yield one block, joined with the following ones for as long as a quoted cell runs on into them."""
        pieces: list[str] = []
        position = 0
        while True:
            quote = _end_of(self._well_formed, text, position)
            if quote == len(text):
                break
            before = text[position:quote].rstrip(" ")
            if not self._cell_start.match(text, position + len(before)):
                # Within an unquoted cell, as in `5" pipe`, the csv module takes the mark as text.
                cell_end = _end_of(self._rest_of_cell, text, quote)
                pieces.append(text[position:cell_end])
                position = cell_end
                continue
            pieces.append(before)
            if continuation := self._continuation(text, quote):
                text = text[quote:] + continuation
                position = 0
                continue
            cell = self._quoted_cell(text, quote)
            if cell is None:
                # The rows before it are still read, so that the caller can tell the number of this one.
                yield "".join(pieces) + '"'
                raise csv.Error("a quotation mark is not closed")
            cell_text, position = cell
            pieces.append(cell_text)
        pieces.append(text[position:])
        yield "".join(pieces)

    def _continuation(self, text: str, quote: int) -> str:
        """Return the next block if the cell that opens at `quote` runs on into it, and is within the limit."""
        if len(text) - quote <= MAX_LINE and self._still_open.match(text, quote):
            return next(self._blocks, "")
        return ""

    def _quoted_cell(self, text: str, quote: int) -> tuple[str, int] | None:
        """Return the cell that opens at `quote`, properly quoted, and where it ends. None if it is never closed."""
        if match := self._padded.match(text, quote):
            return match[1], match.end()
        for pattern in self._with_strays:
            if match := pattern.match(text, quote):
                escaped = match[1].replace('"', '""')
                return f'"{escaped}"', match.end()
        return None


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Return where the text that a pattern matches at `start` ends."""
    match = pattern.match(text, start)
    return match.end() if match else start
