"""The result columns by which a reviewed row is tied to its case, its edition and its input."""

import zlib
from collections.abc import Iterable

from cbr.store.decisions import Case

ID = "cbr_id"
SUGGESTED_ID = "cbr_suggested_id"
SOLUTION = "cbr_solution"
EDITION = "cbr_edition"
INPUT_CHECK = "cbr_input_check"
DISTANCE = "cbr_distance"
# The metres by which a row's place may be off. It decides whether the row gets an area, and is not written.
MARGIN = "cbr_margin"
# An export's column, with a copy of what the decision names: its case, the two cases of a pair, or a rule.
CHOSEN = "cbr_chosen"


def shown_id(row: Case) -> str | None:
    """Return the id of the case that a results row shows, accepted or suggested. It is what `ok` means."""
    return row.get(ID) or row.get(SUGGESTED_ID)


def names_a_case(columns: Iterable[str]) -> bool:
    """Say whether these columns are results that show a case, as those of `correct` and `retrieve` do."""
    return not {ID, SUGGESTED_ID}.isdisjoint(columns)


def are_results(columns: Iterable[str]) -> bool:
    """Say whether these columns hold the results of a run, and not only inputs and decisions."""
    return not {ID, SUGGESTED_ID, SOLUTION, EDITION}.isdisjoint(columns)


def input_check(key: str) -> str:
    """Return the checksum of a query's key. It begins with a letter, so that no spreadsheet makes a number of it."""
    return f"i{zlib.crc32(key.encode()):08x}"
