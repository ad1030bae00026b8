"""From a file of street centrelines with address ranges, in whatever layout, to the tables that a base keeps."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address.fields import STREET_FIELDS
from cbr.address.importing.listed_addresses import address_fields
from cbr.address.index.tables import street_codes
from cbr.address.locate.geometry import Lines, coordinate_fault, distances, pieces_of, valid
from cbr.address.locate.intersections import intersections
from cbr.address.output.formatting import door_parts, join, written_number
from cbr.address.parse.columns import Layout, as_text, named_layout, parts_of, plain_header
from cbr.advice import advised, preceded
from cbr.bundled import settings
from cbr.cycle.case_reader import Streets
from cbr.errors import InputError, unknown
from cbr.files.geo_json import line_text
from cbr.files.geometry import in_degrees
from cbr.schema import ROW

_NAME_PARTS = ("premodifier", "pretype", "preseparator", "postmodifier", *STREET_FIELDS)
_NUMBERS = ("from", "to", "possible_from", "possible_to")
_OF_SIDE = (*_NUMBERS, "parity", "zip", "city", "alt_city")
# A longer straight piece, or a wider range, is a fault of the file.
_LONGEST_METRES, _WIDEST_RANGE = 50_000, 100_000
_SHOWN = 5


def read_centrelines(table: pl.DataFrame, given: Mapping[str, str] | None, crs: str | None) -> Streets:
    """Return the tables `pieces`, `sides` and `meetings`. `crs` is that of a column of well-known text."""
    layout = find_columns(table, dict(given or {}))
    if "geometry" not in layout:
        raise InputError(
            "The file has no lines. Use GeoJSON, a GeoPackage, a shapefile, or a column of well-known text."
        )
    if not layout.keys() & {"name", "street"}:
        own = ", ".join(name for name in table.columns[:60] if not name.startswith("cbr_"))
        raise InputError(advised(f"No column holds the street's name. The columns are: {own}.", "street_name"))
    pieces = _pieces(as_text(table[layout["geometry"]]), crs)
    name_layout = {part: layout[part] for part in _NAME_PARTS if part in layout} or {"street": layout["name"]}
    names = address_fields(parts_of(table, name_layout)).select(STREET_FIELDS)
    has_line = pl.Series(np.isin(np.arange(table.height), pieces["line"].to_numpy()))
    is_kept = has_line & names["street"].is_not_null()
    if not is_kept.any():
        raise InputError(advised("No row has both a line and a street's name.", "street_name"))
    notes = []
    if len(lost := table[ROW].filter(~has_line)):
        rows = ", ".join(map(str, lost.head(5)))
        notes.append(
            f"Rows whose geometry is missing, damaged or no line are left out: {len(lost):,}, such as row {rows}."
        )
    pieces = pieces.filter(is_kept.gather(pieces["line"])).with_columns(pl.col("line").rle_id())
    table, names = table.filter(is_kept), names.filter(is_kept)
    sides = pl.concat(_side(table, layout, side).hstack(names) for side in ("left", "right"))
    if not sides["from"].count():
        notes.append(advised("No address ranges were found, so only corners are placed.", "street_ranges"))
    tables = {"pieces": pieces, "sides": sides, "meetings": intersections(Lines(pieces), street_codes(names))}
    used = {part: name for part, name in layout.items() if not name.startswith("cbr_")}
    return Streets(tables, table.height, used, notes, _first_lines(sides, pieces))


def _first_lines(sides: pl.DataFrame, pieces: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.concat_str(written_number(pl.col("from")), written_number(pl.col("to")), separator=" to ")
    left, right = (sides.filter(is_left=is_left).head(_SHOWN) for is_left in (True, False))
    starts = pieces.unique("line", keep="first", maintain_order=True).head(_SHOWN)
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
    left, right = (tables["sides"].filter(is_left=is_left) for is_left in (True, False))
    parity = pl.col("parity").replace_strict({0: "E", 1: "O"}, default="B")
    numbers = [
        own.with_columns(parity, *(written_number(pl.col(n)).alias(n) for n in _NUMBERS)).select(
            pl.col(_OF_SIDE).name.prefix(f"{side}_")
        )
        for side, own in (("left", left), ("right", right))
    ]
    parts: dict[int, list[list[tuple[float, float]]]] = {}
    for line, x, y, *stop in tables["pieces"].iter_rows():
        own = parts.setdefault(line, [])
        own += [] if own and own[-1][-1] == (x, y) else [[(x, y)]]
        own[-1].append((stop[0], stop[1]))
    geometry = pl.Series("geometry", list(map(line_text, parts.values())))
    return left.select("state", name=join(*STREET_FIELDS)).with_columns(*numbers[0], *numbers[1], geometry)


def find_columns(table: pl.DataFrame, given: dict[str, str]) -> Layout:
    """Return the column of each part that the table has. What is `given` comes first, and a blank leaves one out."""
    known: dict[str, list[str]] = settings("streets")
    columns = {plain_header(name): name for name in reversed(table.columns) if name != ROW}
    for part, name in given.items():
        if part not in (*known, *_NAME_PARTS):
            raise InputError(unknown("field", part, [*known, *_NAME_PARTS]))
        if name and plain_header(name) not in columns:
            raise InputError(unknown("column", name, [own for own in table.columns if not own.startswith("cbr_")]))
    given = {part: name and columns[plain_header(name)] for part, name in given.items()}
    layout = {part: next((columns[own] for own in names if own in columns), "") for part, names in known.items()}
    for part in ("city", "zip"):
        # One named column serves both sides.
        if given.get(f"left_{part}") and not given.get(f"right_{part}", layout[f"right_{part}"]):
            given[f"right_{part}"] = given[f"left_{part}"]
    parts, _ = named_layout(
        [*columns.values()], {"address": ""} | {p: given[p] for p in _NAME_PARTS if p in given}, is_list=True
    )
    has_whole = bool(given.get("name") or layout["name"] and "street" not in given)
    layout |= {"name": ""} | {part: parts[part] for part in _NAME_PARTS if part in parts} if not has_whole else {}
    layout = {part: name for part, name in (layout | given).items() if name and not (has_whole and part in _NAME_PARTS)}
    if not has_whole or layout["name"] != parts.get("street") or len(parts.keys() & set(_NAME_PARTS)) == 1:
        return layout
    # A column called Street, beside one for the type, may hold the name with its type or without.
    words = as_text(table[layout["name"]]).str.contains(" ")
    is_whole = "name" in given or 2 * words.sum() > words.count()
    return (
        layout
        if is_whole
        else {p: n for p, n in layout.items() if p != "name"} | {p: parts[p] for p in _NAME_PARTS if p in parts}
    )


def _pieces(texts: pl.Series, crs: str | None) -> pl.DataFrame:
    pieces = pieces_of(texts)
    if pieces.is_empty():
        kinds = texts.str.extract(r"^[A-Za-z]+", 0).str.to_lowercase().drop_nulls()
        held = f"Its geometry is {kinds.mode().min()!s}" if len(kinds) else "Its geometry is missing"
        raise InputError(advised(f"The file has no sound lines. {held}.", "no_lines"))
    points = pieces.select("x", "y", "x2", "y2").to_numpy().reshape(-1, 2)
    if crs:
        points = np.column_stack(in_degrees(crs, *points.T))
    if fault := coordinate_fault(points):
        raise InputError(preceded("The lines cannot be placed: ", fault))
    ends = valid(points).reshape(-1, 4)
    is_sound = pl.lit(pl.Series(distances(ends[:, :2], ends[:, 2:]) < _LONGEST_METRES)).alias("is_sound")
    pieces = pieces.with_columns(is_sound, **dict(zip(("x", "y", "x2", "y2"), ends.T, strict=True)))
    return pieces.filter(pl.col("is_sound").all().over("line")).drop("is_sound")


def _side(table: pl.DataFrame, layout: Layout, side: str) -> pl.DataFrame:
    def text(part: str) -> pl.Series:
        blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
        return as_text(table[layout[part]]) if part in layout else blank

    places = {part: layout[own] for part in ("city", "alt_city", "zip") if (own := f"{side}_{part}") in layout}
    found = parts_of(table, places | {part: layout[part] for part in ("state",) if part in layout})
    found = found.select("city", "alt_city", "state", pl.col("zip").str.extract(r"^\d{5}", 0).replace("00000", None))
    texts = pl.DataFrame({part: text(f"{side}_{part}") for part in (*_NUMBERS, "parity")})
    prefix = door_parts(pl.coalesce("from", "possible_from"))[0]
    # Files write -1 or 0 for no number. A range whose ends begin differently is known only at its start.
    numbers = (
        pl.when(own[0] == prefix).then(own[1]).alias(name) for name in _NUMBERS for own in [door_parts(pl.col(name))]
    )
    texts = texts.with_columns(*numbers, prefix=prefix)
    ranges: dict[str, pl.Expr] = {}
    for start, stop in (_NUMBERS[:2], _NUMBERS[2:]):
        first, last = pl.col(start), pl.col(stop)
        has_numbers = (pl.max_horizontal(first, last) > 0) & ((first - last).abs() < _WIDEST_RANGE).fill_null(True)
        ranges |= {
            start: pl.when(has_numbers).then(first.fill_null(last)),
            stop: pl.when(has_numbers).then(last.fill_null(first)),
        }
    first, last = pl.coalesce("from", "possible_from"), pl.coalesce("to", "possible_to")
    said = pl.col("parity").str.to_uppercase().str.head(1)
    by_numbers = pl.when(first % 2 == last % 2).then(first % 2).when(first * last == 0).then((first + last) % 2)
    parity = pl.when(said == "O").then(1).when(said == "E").then(0).when(said == "B").then(None).otherwise(by_numbers)
    texts = texts.with_columns(**ranges).with_columns(parity=parity.cast(pl.Int64))
    line = pl.int_range(pl.len(), dtype=pl.UInt32)
    return found.hstack(texts).with_columns(line=line, is_left=side == "left")
