"""From a file of street centrelines with address ranges, in whatever layout, to the tables that a base keeps."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl
import shapely

from cbr.address.fields import STREET_FIELDS, plain_header
from cbr.address.importing.centreline_columns import NAME_PARTS, find_columns, visible_columns
from cbr.address.importing.centreline_sides import RANGE_ENDS, read_side
from cbr.address.importing.parts import address_fields
from cbr.address.index.retired import DATE_COLUMNS, Retires
from cbr.address.index.state_boxes import is_outside_state
from cbr.address.locate.geometry import PIECE_COLUMNS, Lines, coordinate_fault, distances, pieces_of, valid
from cbr.address.locate.intersections import intersections
from cbr.address.locate.network import street_codes
from cbr.address.output.column_texts import join, written_number
from cbr.address.parse.column_parts import as_text, parts_of
from cbr.address.parse.columns import Layout
from cbr.advice import advised, preceded
from cbr.cycle.protocols.locating import Streets
from cbr.earth import Point
from cbr.errors import InputError
from cbr.files.geometry import commonest_kind, in_degrees, parsed_shapes
from cbr.schema import ROW

# A longer straight piece is a fault of the file.
_LONGEST_METRES = 50_000
# By a column's plain header, what its cell says of a line that is no road. TIGER's classes of road begin with S.
_IS_NO_ROAD: dict[str, Retires] = {"mtfcc": re.compile(r"[A-RT-Z]\d{4}").match, "roadflg": re.compile("N").match}
_ALIAS = "cbr_alias"
_ROWS_SHOWN = 5
_MOST_COLUMNS_NAMED = 60


def read_centrelines(table: pl.DataFrame, user_layout: Mapping[str, str] | None, crs: str | None) -> Streets:
    """Return the tables `pieces`, `sides` and `meetings`. `crs` is that of a column of well-known text."""
    layout = find_columns(table, user_layout or {})
    _require_lines_and_names(table, layout)
    table, notes = _roads_in_use(table)
    table = _with_alias_rows(table, layout)
    pieces = _sound_pieces(table[layout["geometry"]], crs)
    names = _names(table, layout)

    has_line = pl.Series(np.isin(np.arange(table.height), pieces["line"].to_numpy()))
    is_kept = has_line & names["street"].is_not_null()
    if not is_kept.any():
        raise InputError(advised("No row has both a line and a street's name.", "street_name"))
    notes += _notes_on_lost_rows(table[ROW].filter(~has_line).unique(maintain_order=True))
    table = table.filter(is_kept)
    names = names.filter(is_kept)
    # The lines that are kept get numbers from 0 again.
    pieces = pieces.filter(is_kept.gather(pieces["line"])).with_columns(pl.col("line").rle_id())

    sides = pl.concat(read_side(table, layout, side).hstack(names) for side in ("left", "right"))
    _require_own_state(sides, pieces)
    if not sides["from"].count():
        notes.append(advised("No address ranges were found, so only corners are placed.", "street_ranges"))
    tables = {"pieces": pieces, "sides": sides, "meetings": intersections(Lines(pieces), street_codes(names))}
    used_columns = {part: name for part, name in layout.items() if not name.startswith("cbr_")}
    return Streets(tables, table.height, used_columns, notes, _preview(sides, pieces))


def _roads_in_use(table: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Return the table without creeks, railways and borders, and without expired lines, with notes on those."""
    notes = []
    for name in table.columns:
        header = plain_header(name)
        if header in _IS_NO_ROAD:
            is_left_out, cause = _IS_NO_ROAD[header], "are no roads"
        elif header in DATE_COLUMNS:
            is_left_out, cause = DATE_COLUMNS[header], "are not in effect"
        else:
            continue
        cells = as_text(table[name])
        values_left_out = [value for value in cells.drop_nulls().unique() if is_left_out(value)]
        kept = table.filter(~cells.is_in(values_left_out).fill_null(False))
        if kept.is_empty() and table.height:
            raise InputError(f"By the column {name!r}, all the lines {cause}. Nothing was stored.")
        if kept.height < table.height:
            notes.append(f"Lines that {cause} by the column {name!r} are left out: {table.height - kept.height:,}.")
        table = kept
    return table, notes


def _with_alias_rows(table: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Repeat each line that has an alias, with that in the column `_ALIAS`. TIGER gives other names so itself."""
    own_rows = table.with_columns(pl.lit(None, pl.String).alias(_ALIAS))
    if "alias" not in layout:
        return own_rows
    alias_rows = table.with_columns(as_text(table[layout["alias"]]).alias(_ALIAS)).drop_nulls(_ALIAS)
    return pl.concat([own_rows, alias_rows])


def _names(table: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Return the `STREET_FIELDS` of each row. The rows of aliases come last."""
    name_layout = {part: layout[part] for part in NAME_PARTS if part in layout} or {"street": layout["name"]}
    is_alias = table[_ALIAS].is_not_null()
    parts = [parts_of(table.filter(~is_alias), name_layout)]
    if is_alias.any():
        parts.append(parts_of(table.filter(is_alias), {"street": _ALIAS}))
    return pl.concat(address_fields(own_parts).select(STREET_FIELDS) for own_parts in parts)


def _require_own_state(sides: pl.DataFrame, pieces: pl.DataFrame) -> None:
    """Refuse lines of which most lie outside their own state."""
    starts = pieces.unique("line", keep="first").select("line", "x", "y")
    places = sides.filter("is_left").join(starts, on="line").select("x", "y", "state", "zip")
    outside_count = sum(is_outside_state(Point(x, y), state, zip_code) for x, y, state, zip_code in places.iter_rows())
    if outside_count > places.height / 2:
        raise InputError(advised("The lines lie outside their own state. Nothing was stored.", "wrong_crs"))


def _require_lines_and_names(table: pl.DataFrame, layout: Layout) -> None:
    if "geometry" not in layout:
        raise InputError(
            "The file has no lines. Use GeoJSON, a GeoPackage, a shapefile, or a column of well-known text."
        )
    if "name" not in layout and "street" not in layout:
        columns = ", ".join(visible_columns(table)[:_MOST_COLUMNS_NAMED])
        raise InputError(advised(f"No column holds the street's name. The columns are: {columns}.", "street_name"))


def _sound_pieces(cells: pl.Series, crs: str | None) -> pl.DataFrame:
    """Return the pieces of lines in degrees, without the lines that have an impossible point or too long a piece."""
    shapes = parsed_shapes(cells)
    pieces = pieces_of(shapes)
    if pieces.is_empty():
        raise InputError(advised(f"The file has no sound lines. Its geometry is {commonest_kind(shapes)}.", "no_lines"))

    points = pieces.select(PIECE_COLUMNS).to_numpy().reshape(-1, 2)
    if crs:
        points = np.column_stack(in_degrees(crs, *points.T))
    fault = coordinate_fault(points)
    if fault:
        raise InputError(preceded("The lines cannot be placed: ", fault))

    ends = valid(points).reshape(-1, 4)
    is_sound = distances(ends[:, :2], ends[:, 2:]) < _LONGEST_METRES
    pieces = pieces.with_columns(pl.DataFrame(ends, PIECE_COLUMNS, orient="row")).with_columns(is_sound=is_sound)
    return pieces.filter(pl.col("is_sound").all().over("line")).drop("is_sound")


def _notes_on_lost_rows(rows: pl.Series) -> list[str]:
    if rows.is_empty():
        return []
    examples = ", ".join(map(str, rows.head(_ROWS_SHOWN)))
    return [f"Rows whose geometry is missing, damaged or no line are left out: {len(rows):,}, such as row {examples}."]


def _preview(sides: pl.DataFrame, pieces: pl.DataFrame) -> pl.DataFrame:
    """Return the first lines as an import shows them."""
    left = sides.filter(is_left=True).head(_ROWS_SHOWN)
    right = sides.filter(is_left=False).head(_ROWS_SHOWN)
    starts = pieces.unique("line", keep="first", maintain_order=True).head(_ROWS_SHOWN)
    numbers = pl.concat_str(written_number(pl.col("from")), written_number(pl.col("to")), separator=" to ")
    return left.select(
        street=join(*STREET_FIELDS),
        left_side=numbers,
        right_side=right.select(numbers).to_series(),
        city="city",
        zip="zip",
        latitude=starts["y"].round(4),
        longitude=starts["x"].round(4),
    )


def as_table(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Return stored centrelines as a table from which `read_centrelines` makes them again."""
    left = tables["sides"].filter(is_left=True)
    right = tables["sides"].filter(is_left=False)
    names = left.select("state", name=join(*STREET_FIELDS))
    geometry = pl.Series("geometry", shapely.to_wkt(Lines(tables["pieces"]).shapes, rounding_precision=-1).tolist())
    return names.with_columns(*_written_side(left, "left"), *_written_side(right, "right"), geometry)


def _written_side(rows: pl.DataFrame, side: str) -> pl.DataFrame:
    """Return one side's numbers and place as text, in columns such as `left_from`."""
    ends = {end: written_number(pl.col(end)) for end in RANGE_ENDS}
    parity = pl.col("parity").replace_strict({0: "E", 1: "O"}, default="B")
    written = rows.with_columns(**ends, parity=parity).select(*RANGE_ENDS, "parity", "zip", "city", "alt_city")
    return written.select(pl.all().name.prefix(f"{side}_"))
