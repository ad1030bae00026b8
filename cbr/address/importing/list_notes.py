"""What an import says of unmatchable rows, of a list that looks typed, and of retired addresses."""

from collections import Counter

import polars as pl

from cbr.address.index.retired import marking_columns
from cbr.address.parse.columns import Layout
from cbr.advice import Caution
from cbr.schema import KEY
from cbr.store.cases import in_order

_LOOKS_TYPED = Caution(
    "This looks like typed addresses, as only some rows name their city or state. "
    "Mistakes in a list count as right, so use the official one."
)
_MOST_IDS_NAMED = 5
_MOST_STATUSES_NAMED = 8


class ListNotes:
    """Counts a list's cases, part by part."""

    def __init__(self, layout: Layout) -> None:
        self._has_whole_addresses = "address" in layout
        self._case_count = 0
        self._unmatchable_count = 0
        self._unmatchable_ids: list[str] = []
        self._filled_counts = Counter[str]()
        self._retired_count = 0
        self._current_statuses: dict[str, set[str]] = {}

    def add(self, cases: pl.DataFrame) -> None:
        """Count some more cases."""
        self._case_count += cases.height
        unmatchable = cases.filter(pl.col("number").is_null() | pl.col("street").is_null())
        self._unmatchable_count += unmatchable.height
        self._unmatchable_ids += in_order(unmatchable)[KEY].head(_MOST_IDS_NAMED).to_list()
        self._filled_counts.update({name: cases[name].count() for name in ("city", "state")})

        patterns_by_column = marking_columns(cases.columns)
        is_retired = pl.repeat(False, cases.height, eager=True)
        for name, pattern in patterns_by_column.items():
            is_retired |= cases[name].str.contains(f"(?i){pattern}").fill_null(False)
        self._retired_count += int(is_retired.sum())
        for name in patterns_by_column:
            statuses = cases[name].filter(~is_retired).drop_nulls().unique().sort()
            self._current_statuses.setdefault(name, set()).update(statuses.head(_MOST_STATUSES_NAMED))

    def written(self) -> list[str]:
        """Return the notes on all the cases so far."""
        notes = []
        if self._unmatchable_count:
            examples = ", ".join(self._unmatchable_ids[:_MOST_IDS_NAMED])
            notes.append(
                "Rows with no house number or no street are kept, but never matched: "
                f"{self._unmatchable_count:,}, such as id {examples}."
            )
        # An official list names the place of all its rows or of none.
        has_uneven_places = any(0.1 < count / self._case_count < 0.9 for count in self._filled_counts.values())
        if self._has_whole_addresses and has_uneven_places:
            notes.append(_LOOKS_TYPED)
        for name, statuses in self._current_statuses.items():
            current = ", ".join(sorted(statuses)[:_MOST_STATUSES_NAMED]) or "blank cells"
            notes.append(
                f"Retired addresses are kept but never accepted: {self._retired_count:,}. "
                f"In the column {name}, these count as current: {current}."
            )
        return notes
