"""Choosing the columns of a typed file's street line: the whole address, or the number and the street's parts."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import polars as pl

from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import Layout
from cbr.address.study.contents import Column
from cbr.address.study.sample import Sample, street_column
from cbr.address.study.trials import try_layout
from cbr.bundled import settings

_PARTS = list(settings("layouts"))
LINE_PARTS = _PARTS[_PARTS.index("address") : _PARTS.index("building")]
_PLACE_PARTS = ("city", "alt_city", "state", "zip")
# The parts that may extend a line, each with what its values look like.
_AFFIXES = {
    "street_type": "street_type",
    "predirectional": "direction",
    "postdirectional": "direction",
    "number_suffix": None,
}
_MOST_TRIED = 6

# Another choice must fit this much better than that of the headers, or this well where they give none.
_CLEAR_GAIN = 0.05
_LEAST_FIT = 0.15
# Where the headers' choice fits this well, no number and street are tried.
_GOOD_FIT = 0.75
_ROUNDING = 1e-9

# A column with no telling header holds house numbers if nearly all of enough rows fit, or far more than by chance.
_FEWEST_ROWS = 8
_NEARLY_ALL = 0.9
_OVER_CHANCE = 1.5


class LineChooser:
    """Chooses the street line's columns.

    Args:
        user_layout: the columns that the user has named, or left out with a blank. They are never changed.
        header_layout: the columns of all parts, by the user's word and by the headers.
    """

    def __init__(self, sample: Sample, user_layout: Mapping[str, str], header_layout: Layout) -> None:
        self._sample = sample
        self._user_parts = set(user_layout)
        self.by_headers = {part: name for part, name in header_layout.items() if part in LINE_PARTS}
        self._fixed = {part: name for part, name in header_layout.items() if part in user_layout}
        self._free_columns = sample.unused_columns(self._fixed)

    def choose(self) -> Layout:
        """Return the line that the list confirms best. That of the headers wins unless another is clearly better."""
        best = self.by_headers
        if self._headers_suffice():
            return best
        fit_to_beat = self._sample.fit(best) + _CLEAR_GAIN if street_column(best) else _LEAST_FIT
        for bare_line in self._plausible_lines():
            line = self._with_affixes(bare_line)
            fit = self._sample.fit(line)
            if fit > fit_to_beat:
                best = line
                fit_to_beat = fit
        return best

    def _headers_suffice(self) -> bool:
        """Say whether a header names a column of whole addresses, and no other column looks like part of a street."""
        address = self.by_headers.get("address")
        if not address or "address" not in self._sample.columns[address].value_parts:
            return False
        others = [column for column in self._free_columns if column.name not in self.by_headers.values()]
        street_parts = {"address", "street", "direction", "street_type"}
        return all(column.value_parts.isdisjoint(street_parts) for column in others)

    def _plausible_lines(self) -> Iterator[Layout]:
        """Yield the line of the headers, then those of a whole address, then those of a number and a street."""
        yield self.by_headers
        fixed_street = street_column(self._fixed)
        if not fixed_street:
            yield from map(self._whole_address, self._columns_for("address"))
        if self._sample.fit(self.by_headers) >= _GOOD_FIT:
            return
        streets = [fixed_street] if fixed_street else self._columns_for("street")
        for street, number in product(streets, self._columns_for("number")):
            line = self._number_and_street(number, street)
            is_named = "number" in self._fixed or self._sample.columns[number].header_part == "number"
            if is_named or self._numbers_beat_chance(line):
                yield line

    def _columns_for(self, part: str) -> list[str]:
        """Return the columns whose values could be a part, first those whose header says so."""
        if part in self._user_parts:
            return [self._fixed[part]] if part in self._fixed else []
        columns = [column for column in self._free_columns if part in column.value_parts]
        columns = [column for column in columns if column.header_part not in _PLACE_PARTS]
        if part == "number":
            # Any small numbers are found on some street, so a header outweighs the list here.
            columns = [column for column in columns if column.header_part == part] or columns
        return [column.name for column in _first_to_try(columns, part)]

    def _whole_address(self, name: str) -> Layout:
        """Return the line of one column, with the headers' second line if that belongs to the same address."""
        columns = self._sample.columns
        line2 = self.by_headers.get("line2")
        if line2 and line2 != name and columns[line2].role == columns[name].role:
            return {"address": name, "line2": line2}
        return {"address": name}

    def _number_and_street(self, number: str, street: str) -> Layout:
        """Return the line of the headers with these two columns in place of its own, or of its whole address."""
        line = {part: name for part, name in self.by_headers.items() if name not in (street, number)}
        line.pop("address", None)
        return line | {"number": number, "street": street}

    def _numbers_beat_chance(self, line: Layout) -> bool:
        """Say whether a column's numbers nearly all fit their rows' streets, or far more often than other rows'."""
        table = self._sample.table
        numbers = table[line["number"]]
        if _is_row_counter(numbers):
            return False
        fit = self._sample.trial(line).fit
        if len(numbers) >= _FEWEST_ROWS and (fit > 0).mean() >= _NEARLY_ALL:
            return True
        previous_row = np.roll(np.arange(len(numbers)), 1)
        shifted = table.with_columns(numbers.gather(previous_row))
        fit_by_chance = try_layout(self._sample.finder, shifted, line).fit
        return bool(fit.mean() > _OVER_CHANCE * fit_by_chance.mean())

    def _with_affixes(self, line: Layout) -> Layout:
        """Add the columns of types, directionals and number suffixes that make the line fit better."""
        for part in _AFFIXES:
            if part not in line and part not in self._user_parts:
                line = self._with_affix(line, part)
        return line

    def _with_affix(self, line: Layout, part: str) -> Layout:
        unused = [column for column in self._free_columns if column.name not in line.values()]
        columns = [column for column in unused if column.header_part == part or _AFFIXES[part] in column.value_parts]
        # Beside a column for an affix, that of the address holds only the rest of the street.
        as_street = {"street" if key == "address" else key: name for key, name in line.items()}
        for column in _first_to_try(columns, part):
            # A column with the part's own name may be blank in all of the sample, and then wins a tie.
            wins_tie = column.header_part == part and "address" not in line
            fit_to_beat = self._sample.fit(line) + (-_ROUNDING if wins_tie else _ROUNDING)
            extended = as_street | {part: column.name}
            if self._sample.fit(extended) > max(fit_to_beat, 0):
                return extended
        return line


def _first_to_try(columns: list[Column], part: str) -> list[Column]:
    """Return the few columns that are tried for a part, first those whose header names it."""
    return sorted(columns, key=lambda column: column.header_part != part)[:_MOST_TRIED]


def _is_row_counter(cells: pl.Series) -> bool:
    """Say whether a column's numbers are consecutive, in whatever order."""
    numbers = as_text(cells).cast(pl.Int64, strict=False).drop_nulls()
    if len(numbers) <= 2 or numbers.n_unique() < len(numbers):
        return False
    return bool(np.ptp(numbers.to_numpy()) + 1 == len(numbers))
