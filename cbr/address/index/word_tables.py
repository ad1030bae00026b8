"""Lines that are filed by a word, such as a street's name. Words that begin alike are stored together.

Most words that are looked up are in no list, and this way they need no reading of their own.
"""

from functools import lru_cache

from cbr.store.lookups import Lookups

_LETTERS_PER_KEY = 3


def filed(table: str, word: str, line: str) -> tuple[str, str]:
    """Return the key and the stored line that file a line under a word of a table."""
    return table + word[:_LETTERS_PER_KEY], f"{word}\t{line}"


class WordTable:
    """Reads one such table."""

    def __init__(self, lookups: Lookups, table: str) -> None:
        self._lookups = lookups
        self._table = table
        self._beginning_with = lru_cache(maxsize=10_000)(self._read)

    def lines(self, word: str) -> list[str]:
        """Return the lines under a word."""
        return self._beginning_with(word[:_LETTERS_PER_KEY]).get(word, [])

    def _read(self, beginning: str) -> dict[str, list[str]]:
        lines_by_word: dict[str, list[str]] = {}
        for stored_line in self._lookups.lines(self._table + beginning):
            word, _, line = stored_line.partition("\t")
            lines_by_word.setdefault(word, []).append(line)
        return lines_by_word
