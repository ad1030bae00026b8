"""Puerto Rico's urbanizations. Two of them in one town and ZIP may each have the same street and number."""

import re
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from cbr.address.parse.cleaning import comparable
from cbr.bundled import settings


def urbanization_column(names: Iterable[str]) -> str | None:
    """Return the column that holds the urbanization, if there is one."""
    return next((name for name in names if name.lower() in settings("layouts")["urbanization"][0]), None)


def urbanization_key(name: str) -> str:
    """Return the form in which two spellings are equal: `Urb. Las Flores` gives `FLORES`."""
    if not name:
        return ""
    return re.sub(r"^URB\w* |\b(?:EL|LA|LAS|LOS|DE|DEL) | ", "", comparable(name))


def urbanization_meant(typed: str, listed_keys: Sequence[str]) -> str:
    """Return the key of the listed urbanization that a typed one is, or a slip of. Failing that, its own key."""
    key = urbanization_key(typed)
    most_slips = 1 if len(key) > 6 else 0
    nearest = extractOne(key, listed_keys, scorer=OSA.distance, score_cutoff=most_slips)
    return nearest[0] if nearest else key
