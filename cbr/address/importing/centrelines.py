"""From a file of street centrelines with address ranges, in whatever layout, to the tables that a base keeps."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address.fields import STREET_FIELDS
from cbr.address.importing.centreline_columns import NAME_PARTS, find_columns, visible_columns
from cbr.address.importing.centreline_sides import RANGE_ENDS, read_side
from cbr.address.importing.parts import address_fields
from cbr.address.locate.geometry import PIECE_COLUMNS, Lines, coordinate_fault, distances, pieces_of, valid
from cbr.address.locate.intersections import intersections
from cbr.address.locate.network import street_codes
from cbr.address.output.column_texts import join, written_number
from cbr.address.parse.column_parts import as_text, parts_of
from cbr.address.parse.columns import Layout
from cbr.advice import advised, preceded
from cbr.cycle.protocols.locating import Streets
from cbr.errors import InputError
from cbr.files.geo_json import line_text
from cbr.files.geometry import in_degrees
from cbr.schema import ROW

# A longer straight piece is a fault of the file.
_LONGEST_METRES = 50_000
_ROWS_SHOWN = 5
_MOST_COLUMNS_NAMED = 60


def read_centrelines(table: pl.DataFrame, user_layout: Mapping[str, str] | None, crs: str | None) -> Streets:
    """Return the tables `pieces`, `sides` and `meetings`. `crs` is that of a column of well-known text."""
    layout = find_columns(table, user_layout or {})
    _require_lines_and_names(table, layout)
    pieces = _sound_pieces(as_text(table[layout["geometry"]]), crs)
    name_layout = {part: layout[part] for part in NAME_PARTS if part in layout} or {"street": layout["name"]}
    names = address_fields(parts_of(table, name_layout)).select(STREET_FIELDS)

    has_line = pl.Series(np.isin(np.arange(table.height), pieces["line"].to_numpy()))
    is_kept = has_line & names["street"].is_not_null()
    if not is_kept.any():
        raise InputError(advised("No row has both a line and a street's name.", "street_name"))
    notes = _notes_on_lost_rows(table[ROW].filter(~has_line))
    table = table.filter(is_kept)
    names = names.filter(is_kept)
    # The lines that are kept get numbers from 0 again.
    pieces = pieces.filter(is_kept.gather(pieces["line"])).with_columns(pl.col("line").rle_id())

    sides = pl.concat(read_side(table, layout, side).hstack(names) for side in ("left", "right"))
    if not sides["from"].count():
        notes.append(advised("No address ranges were found, so only corners are placed.", "street_ranges"))
    tables = {"pieces": pieces, "sides": sides, "meetings": intersections(Lines(pieces), street_codes(names))}
    used_columns = {part: name for part, name in layout.items() if not name.startswith("cbr_")}
    return Streets(tables, table.height, used_columns, notes, _preview(sides, pieces))


def _require_lines_and_names(table: pl.DataFrame, layout: Layout) -> None:
    if "geometry" not in layout:
        raise InputError(
            "The file has no lines. Use GeoJSON, a GeoPackage, a shapefile, or a column of well-known text."
        )
    if "name" not in layout and "street" not in layout:
        columns = ", ".join(visible_columns(table)[:_MOST_COLUMNS_NAMED])
        raise InputError(advised(f"No column holds the street's name. The columns are: {columns}.", "street_name"))


def _sound_pieces(texts: pl.Series, crs: str | None) -> pl.DataFrame:
    """Return the pieces of lines in degrees, without the lines that have an impossible point or too long a piece."""
    pieces = pieces_of(texts)
    if pieces.is_empty():
        kinds = texts.str.extract(r"^[A-Za-z]+", 0).str.to_lowercase().drop_nulls()
        commonest_kind = kinds.mode().min() if len(kinds) else "missing"
        raise InputError(advised(f"The file has no sound lines. Its geometry is {commonest_kind!s}.", "no_lines"))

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
    geometry = pl.Series("geometry", _line_texts(tables["pieces"]))
    return names.with_columns(*_written_side(left, "left"), *_written_side(right, "right"), geometry)


def _written_side(rows: pl.DataFrame, side: str) -> pl.DataFrame:
    """Return one side's numbers and place as text, in columns such as `left_from`."""
    ends = {end: written_number(pl.col(end)) for end in RANGE_ENDS}
    parity = pl.col("parity").replace_strict({0: "E", 1: "O"}, default="B")
    written = rows.with_columns(**ends, parity=parity).select(*RANGE_ENDS, "parity", "zip", "city", "alt_city")
    return written.select(pl.all().name.prefix(f"{side}_"))


def _line_texts(pieces: pl.DataFrame) -> list[str]:
    """Join pieces into the well-known text of each line. A piece that does not continue the last begins a new part."""
    parts_by_line: dict[int, list[list[tuple[float, float]]]] = {}
    for line, x, y, x2, y2 in pieces.iter_rows():
        parts = parts_by_line.setdefault(line, [])
        continues_last = bool(parts) and parts[-1][-1] == (x, y)
        if not continues_last:
            parts.append([(x, y)])
        parts[-1].append((x2, y2))
    return [line_text(parts) for parts in parts_by_line.values()]
