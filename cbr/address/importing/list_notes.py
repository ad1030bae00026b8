"""What an import says of a list: how its rows were read, what it covers, and which rows are never accepted."""

from collections import Counter

import polars as pl

from cbr.address.fields import FIELDS, plain_header
from cbr.address.index.case_points import PointReader
from cbr.address.index.retired import DATE_COLUMNS, marking_columns
from cbr.address.output import formatting
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import Layout
from cbr.advice import Caution, advised, count
from cbr.earth import Point
from cbr.schema import KEY
from cbr.store.cases import in_order

_LOOKS_TYPED = Caution(
    "This looks like typed addresses, as only some rows name their city or state. "
    "Mistakes in a list count as right, so use the official one."
)
_ROWS_SHOWN = 3
_LONGEST_CELL_SHOWN = 60
_MOST_TOWNS_NAMED = 5
_POINTS_SAMPLED = 5_000
_MOST_IDS_NAMED = 5
_MOST_STATUSES_NAMED = 8


class ListNotes:
    """Counts a list's cases, part by part."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._case_count = 0
        self._examples: list[str] = []
        self._unmatchable_count = 0
        self._unmatchable_ids: list[str] = []
        self._filled_counts = Counter[str]()
        self._town_counts = Counter[str]()
        self._corners: list[Point] = []
        self._retired_count = 0
        self._current_statuses: dict[str, set[str]] = {}

    def add(self, table: pl.DataFrame, cases: pl.DataFrame) -> None:
        """Count some more rows, with the cases that they became."""
        self._case_count += cases.height
        self._examples = self._examples or _examples(table, cases, self._layout)
        unmatchable = cases.filter(pl.col("number").is_null() | pl.col("street").is_null())
        self._unmatchable_count += unmatchable.height
        self._unmatchable_ids += in_order(unmatchable)[KEY].head(_MOST_IDS_NAMED).to_list()
        self._filled_counts.update({name: cases[name].count() for name in ("city", "state")})
        self._town_counts.update(dict(cases["city"].drop_nulls().value_counts().iter_rows()))
        self._corners += _corners(cases)

        is_retired = pl.repeat(False, cases.height, eager=True)
        tests_by_column = marking_columns(cases.columns)
        for name, retires in tests_by_column.items():
            retiring_values = [value for value in cases[name].drop_nulls().unique() if retires(value)]
            is_retired |= cases[name].is_in(retiring_values).fill_null(False)
        self._retired_count += int(is_retired.sum())
        for name in tests_by_column:
            if plain_header(name) not in DATE_COLUMNS:
                statuses = cases[name].filter(~is_retired).drop_nulls().unique().sort()
                self._current_statuses.setdefault(name, set()).update(statuses.head(_MOST_STATUSES_NAMED))

    def written(self) -> list[str]:
        """Return the notes on all the cases so far."""
        notes = [*self._examples, self._id_note(), self._area_note()]
        if self._unmatchable_count:
            examples = ", ".join(self._unmatchable_ids[:_MOST_IDS_NAMED])
            notes.append(
                "Rows with no house number or no street are kept, but never matched: "
                f"{self._unmatchable_count:,}, such as id {examples}."
            )
        # An official list names the place of all its rows or of none.
        has_uneven_places = any(0.1 < filled / self._case_count < 0.9 for filled in self._filled_counts.values())
        if "street" not in self._layout and has_uneven_places:
            notes.append(_LOOKS_TYPED)

        retired = f"Retired addresses are kept but never accepted: {self._retired_count:,}."
        for name, statuses in self._current_statuses.items():
            current = ", ".join(sorted(statuses)[:_MOST_STATUSES_NAMED]) or "blank cells"
            notes.append(f"{retired} In the column {name}, these count as current: {current}.")
        if self._retired_count and not self._current_statuses:
            notes.append(f"{retired} They have expired, or are not yet in effect.")
        return notes

    def _id_note(self) -> str:
        column = self._layout.get(KEY) or self._layout.get("hash")
        if column:
            return f"The ids are those of the column {column!r}."
        return advised("No column is taken for the id, so the rows are numbered from 1.", "no_id")

    def _area_note(self) -> str:
        extent = ""
        if self._corners:
            lons, lats = zip(*self._corners, strict=True)
            extent = f" Its points lie at latitudes {min(lats):.2f} to {max(lats):.2f}"
            extent += f" and longitudes {min(lons):.2f} to {max(lons):.2f}."
        if not self._town_counts:
            return advised(f"The list names no town, so a typed one cannot be checked.{extent}", "no_town")
        towns = ", ".join(town for town, _ in self._town_counts.most_common(_MOST_TOWNS_NAMED))
        unnamed_count = len(self._town_counts) - _MOST_TOWNS_NAMED
        others = f" and {count(unnamed_count, 'more town')}" if unnamed_count > 0 else ""
        return f"The list covers: {towns}{others}.{extent}"


def _examples(table: pl.DataFrame, cases: pl.DataFrame, layout: Layout) -> list[str]:
    """Return a few rows as they were published, beside how they were read. Rows with more parts come first."""
    rows = cases.select(FIELDS).with_row_index("position").drop_nulls(["number", "street"])
    rows = rows.with_columns(shape=pl.concat_str(pl.col(FIELDS).is_not_null().cast(pl.UInt8)))
    first_of_shape = rows.group_by("shape", maintain_order=True).agg(pl.col("position").first(), pl.len())
    positions = [*first_of_shape.sort("len", descending=True, maintain_order=True)["position"], *rows["position"][:3]]
    columns = [name for name in table.columns if name in layout.values() and name != layout.get(KEY)]

    examples = []
    for position in list(dict.fromkeys(positions))[:_ROWS_SHOWN]:
        cells = [as_text(table[name].slice(position, 1))[0] for name in columns]
        published = " | ".join(cell[:_LONGEST_CELL_SHOWN] for cell in cells if cell)
        examples.append(f'The row "{published}" is read as "{formatting.address(cases.row(position, named=True))}".')
    return examples


def _corners(cases: pl.DataFrame) -> list[Point]:
    """Return the south-west and the north-east corner of some cases' points, if they have any."""
    reader = PointReader.of(cases.columns)
    if reader is None:
        return []
    rows = cases.select(*reader.columns).gather_every(cases.height // _POINTS_SAMPLED + 1)
    points = [point for point in map(reader.point_of, rows.iter_rows(named=True)) if point]
    if not points:
        return []
    lons, lats = zip(*points, strict=True)
    return [Point(min(lons), min(lats)), Point(max(lons), max(lats))]
