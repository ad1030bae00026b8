"""Finding the spellings that are a few edits from a typed one, by the symmetric-delete method.

If two words are two edits apart, deleting at most two letters from each makes them equal. The first four letters of
what is left lie among the first six of each word. So a name is filed under every such four, and looked for under them.
"""

from functools import lru_cache
from itertools import combinations

from cbr.store.lookups import Lookups

MOST_EDITS = 3
_KEY_LETTERS = 4
_SLIP = "slip "
_MOST_KEYS_HELD = 200_000


def slip_keys(spelling: str, edits: int) -> set[str]:
    """Return the keys that a spelling shares with every other within so many edits. `MAIN` and 1 give `MAI`, `MIN`…"""
    beginning = spelling[: _KEY_LETTERS + edits]
    shortest = max(len(beginning) - edits, 1)
    keys: set[str] = set()
    for length in range(shortest, _KEY_LETTERS + 1):
        keys.update(_SLIP + "".join(letters) for letters in combinations(beginning, length))
    return keys


class SlipIndex:
    """The list's spellings by their `slip_keys`."""

    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups
        self._spellings_by_key: dict[str, list[str]] = {}
        self._with_beginning = lru_cache(maxsize=20_000)(self._read_spellings)

    def spellings_near(self, typed: str, edits: int) -> list[str]:
        """Return every listed spelling within so many edits, among others that merely begin alike."""
        return self._with_beginning(typed[: _KEY_LETTERS + edits], edits)

    def _read_spellings(self, beginning: str, edits: int) -> list[str]:
        if len(self._spellings_by_key) > _MOST_KEYS_HELD:
            self._spellings_by_key = {}
        spellings_by_key = self._spellings_by_key
        keys = slip_keys(beginning, edits)
        unread_keys = [key for key in keys if key not in spellings_by_key]
        if unread_keys:
            texts = self._lookups.texts(unread_keys)
            for key in unread_keys:
                spellings_by_key[key] = texts.get(key, "").split()
        return list(set().union(*map(spellings_by_key.__getitem__, keys)))
