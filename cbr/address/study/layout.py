"""Choosing a typed file's columns: by their headers, and by which choice the list confirms best on a sample."""

from collections.abc import Iterator, Mapping

import polars as pl

from cbr.address.layouts.guess import guess_layout, typed_layout
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import Layout, named_layout
from cbr.address.parse.masking import zip_key
from cbr.address.parse.vocabulary import STATES
from cbr.address.study.contents import Column
from cbr.address.study.sample import Sample, street_column
from cbr.address.study.street_line import LINE_PARTS, LineChooser
from cbr.advice import advised
from cbr.bundled import settings
from cbr.errors import InputError

# A column with no telling header needs these shares of states, ZIPs or units that the list has.
_LISTED_STATES = 0.8
_LISTED_ZIPS = 0.5
_LISTED_UNITS = 0.6
_FEWEST_UNITS = 3
# With such a column as their city or ZIP, the rows must keep this share of their fit.
_KEPT_FIT = 0.4
# A file whose street lines alone fit so well lies in the list's area.
_LOCAL_FIT = 0.8
_ROWS_GUESSED_FROM = 5_000
_PLACE_PARTS = ("city", "state", "zip")


class LayoutChooser:
    """Finds the columns of one file. Those in `user_layout` are never changed."""

    def __init__(self, finder: CandidateFinder, sample: pl.DataFrame, user_layout: Mapping[str, str] | None) -> None:
        self._vocabulary = finder.vocabulary
        self._sample = Sample(finder, sample)
        self._rows = sample.head(_ROWS_GUESSED_FROM)
        self._user_layout = dict(user_layout or {})

    def choose(self) -> tuple[Layout, list[str]]:
        """Return each part's column, and notes on the columns that were passed over."""
        layout = self._first_choice()
        chooser = LineChooser(self._sample, self._user_layout, layout)
        line = chooser.choose()
        street = street_column(line)
        if not street:
            return typed_layout(self._sample.table, self._user_layout), []
        if line != chooser.by_headers:
            no_line = dict.fromkeys(LINE_PARTS, "")
            layout = self._by_headers(self._user_layout | no_line | line)

        role = self._sample.columns[street].role
        for part in (*_PLACE_PARTS, "unit"):
            if part not in self._user_layout:
                layout = self._with_best_column(layout, part, role)
        layout = self._without_parts_of_others(layout, line)
        layout = {part: layout[part] for part in settings("layouts") if part in layout}
        return layout, list(self._notes(layout, street))

    def _by_headers(self, fixed: Mapping[str, str]) -> Layout:
        return named_layout(list(self._sample.columns), fixed, is_list=False)

    def _first_choice(self) -> Layout:
        """Return the layout of the headers, completed by the values. It stands where the list confirms few rows."""
        by_headers = self._by_headers(self._user_layout)
        if self._user_layout.get("address"):
            return by_headers
        try:
            by_values = guess_layout(self._rows, self._user_layout, is_list=False).layout
        except InputError:
            return by_headers
        if street_column(by_headers) not in (None, *by_values.values()):
            return by_headers
        no_line = dict.fromkeys(LINE_PARTS, "")
        line = {part: name for part, name in by_values.items() if part in LINE_PARTS}
        return self._by_headers(no_line | line | self._user_layout)

    def _with_best_column(self, layout: Layout, part: str, role: str) -> Layout:
        """Choose a part's column anew, or drop it. Columns with the street's `role`, such as `mail`, come first."""
        current = layout.get(part)
        rest = {key: name for key, name in layout.items() if key != part}
        columns = [
            column
            for column in self._sample.unused_columns(rest)
            if column.role in ("", role) and column.header_part in ("", part)
        ]
        columns.sort(key=lambda column: (column.role != role, column.name != current, not column.header_part))
        fitting = (
            column
            for column in columns
            if self._is_part(column, part, rest, has_standard_header=column.name == current)
        )
        best = next(fitting, None)
        if best is None:
            return rest
        rivals = list(fitting) if part == "unit" else []
        if rivals:
            # A header such as `Unit ID` may stand over a key, beside the column of the units themselves.
            best = next((column for column in (best, *rivals) if self._has_listed_units(column, rest)), best)
        return rest | {part: best.name}

    def _without_parts_of_others(self, layout: Layout, line: Layout) -> Layout:
        """Drop the second line and the place of another address, as in `site, address1, address2, city`."""
        try:
            after_others = guess_layout(self._rows, line, is_list=False).after_others
        except InputError:
            return layout
        doubted = [part for part in ("line2", "unit", *_PLACE_PARTS) if layout.get(part) in after_others]
        dropped = set(doubted) - set(self._user_layout)
        # A place may serve both addresses, and it keeps strangers out. So only a local file goes without.
        if dropped and self._sample.fit(line) < _LOCAL_FIT:
            dropped -= set(_PLACE_PARTS)
        return {part: name for part, name in layout.items() if part not in dropped}

    def _is_part(self, column: Column, part: str, layout: Layout, *, has_standard_header: bool) -> bool:
        """A header is enough unless the values speak against it. With none, the list must confirm the values."""
        if has_standard_header or column.header_part == part:
            is_checked = part == "state" or (part == "zip" and not has_standard_header)
            if is_checked and column.values:
                return part in column.value_parts
            return True
        if part not in column.value_parts or "county" in column.name.lower():
            return False
        if part == "state":
            return column.share(lambda value: STATES.get(value) in self._vocabulary.states) >= _LISTED_STATES
        if part == "unit":
            return self._has_listed_units(column, layout)
        if part == "zip" and column.share(self._is_listed_zip) < _LISTED_ZIPS:
            return False
        fit_before = self._sample.trial(layout).fit.sum()
        fit_after = self._sample.trial(layout | {part: column.name}).fit.sum()
        return bool(fit_before > 0 and fit_after >= _KEPT_FIT * fit_before)

    def _is_listed_zip(self, value: str) -> bool:
        return (zip_key(value) or value.zfill(5)) in self._vocabulary.zips

    def _has_listed_units(self, column: Column, layout: Layout) -> bool:
        """Say whether most of a column's values are units that the list has at their rows' addresses."""
        cells = as_text(self._sample.table[column.name])
        # Row numbers are units in some buildings too.
        if cells.null_count() == 0 and cells.is_unique().all():
            return False
        without_unit = self._sample.trial(layout)
        with_unit = self._sample.trial(layout | {"unit": column.name})
        is_tested = cells.is_not_null().to_numpy() & (without_unit.fit > 0)
        is_listed = is_tested & (with_unit.fit > 0) & ~with_unit.has_unit_doubt
        return is_listed.sum() >= max(_FEWEST_UNITS, _LISTED_UNITS * is_tested.sum())

    def _notes(self, layout: Layout, street: str) -> Iterator[str]:
        """Yield a note for each other column of addresses, and one for all unused columns that look like parts."""
        role = self._sample.columns[street].role
        like_parts = []
        for column in self._sample.unused_columns(layout):
            if self._is_address(column):
                note = f"Of the addresses {street!r} and {column.name!r}, {street!r} was taken."
                yield advised(note, "other_address", column=column.name)
            elif column.values and column.role in ("", role):
                part = _likeliest_part(column)
                if part:
                    like_parts.append(f"{column.name!r} ({part.replace('_', ' ')})")
        if like_parts:
            yield advised(f"Not used, though like part of an address: {', '.join(like_parts)}.", "unused_columns")

    def _is_address(self, column: Column) -> bool:
        if "address" not in column.value_parts:
            return False
        return bool(column.header_part) or self._sample.fit({"address": column.name}) > 0


def _likeliest_part(column: Column) -> str:
    """Return the part that a column's header suggests, or else its values, or nothing."""
    if column.header_part and (column.header_part != "state" or "state" in column.value_parts):
        return column.header_part
    telling_parts = ("city", "direction", "street_type", "street")
    return next((part for part in telling_parts if part in column.value_parts), "")
