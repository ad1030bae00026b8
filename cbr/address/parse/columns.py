"""Which of a table's columns hold which part of an address."""

import json
import re
from collections.abc import Mapping, Sequence

import polars as pl

from cbr.address.parse.vocabulary import STATES
from cbr.bundled import settings
from cbr.errors import InputError, unknown
from cbr.schema import ROW, cell_text

Layout = dict[str, str]
_CENSUS = ["id", "street", "city", "state", "zip"]
_ROLES = ("mailing", "mail", "site", "situs", "property", "home", "physical", "shipping", "billing", "service")
# Parts that only a list has a use for.
LIST_ONLY = ("id", "hash", "alt_city", "building", "floor", "zip4", "status")


def census_header(first_row: Sequence[str]) -> list[str] | None:
    """Return the names for a Census Bureau batch file, which has no header, or None for any other file."""
    if len(first_row) != len(_CENSUS):
        return None
    _, street, _, state, zip_code = (cell.strip().upper() for cell in first_row)
    is_data = re.fullmatch(r"[\d.-]*", zip_code) and (state in STATES or not state) and re.search(r"\d.* ", street)
    return list(_CENSUS) if is_data else None


def own_columns(table: pl.DataFrame) -> list[str]:
    """Return a table's columns, less those of an earlier run."""
    return [name for name in table.columns if name != ROW and not name.startswith("cbr_")]


def find_layout(table: pl.DataFrame, given: Mapping[str, str] | None, *, is_list: bool) -> Layout:
    """Return each part's column by the headers, or say why they do not settle it."""
    layout, rivals = named_layout(own_columns(table), given, is_list=is_list)
    for part in layout:
        if len(rivals.get(part, ())) > 1:
            first, second = rivals[part][:2]
            raise InputError(
                f"The columns {first!r} and {second!r} could both be the {part}. "
                f'Choose one, as in --map "{part}={first}".'
            )
    if "address" not in layout and "street" not in layout:
        raise InputError(
            f"No column holds the street or the address. The columns are: {', '.join(own_columns(table)[:60])}. "
            "Name one with --map address=COLUMN, or with --map number=COLUMN --map street=COLUMN."
            + (" For a table of other cases, use --schema auto." if is_list else "")
        )
    return layout


def named_layout(
    columns: list[str], given: Mapping[str, str] | None, *, is_list: bool
) -> tuple[Layout, dict[str, list[str]]]:
    """Return each part's column, and all the columns that have its name.

    `given` goes first, and there a blank column name drops a part.
    """
    ranks: dict[str, list[list[str]]] = settings("layouts")
    layout = {part: _named(part, name, columns) for part, name in (given or {}).items()}
    if layout.get("address") and layout.get("number") and not layout.get("street"):
        layout |= {"street": layout["address"], "address": ""}
    is_whole = bool(layout.get("address")) and "street" not in layout
    rivals: dict[str, list[str]] = {}
    plain = _plain_names(columns, layout, ranks)
    for part, names in ranks.items():
        if part in layout or (part in LIST_ONLY and not is_list):
            continue
        free = [name for name in columns if name not in layout.values()]
        found = next((same for rank in names if (same := [name for name in free if plain[name] in rank])), [])
        if found:
            layout[part], rivals[part] = found[0], found
    is_split = bool(layout.get("street") and layout.get("number"))
    # A list's split columns say more than its label. Typed input is read as it was typed.
    if layout.get("address") and (is_whole or not is_split or not (is_list or "street" in (given or {}))):
        parts = list(ranks)
        unused = parts[parts.index("number_prefix") : parts.index("building")]
    else:
        unused = ["address"]
    return {part: layout[part] for part in ranks if layout.get(part) and part not in unused}, rivals


def _plain_names(columns: list[str], given: Layout, ranks: dict[str, list[list[str]]]) -> dict[str, str]:
    """Where the address is a `Mailing Address`, its city is the `Mailing City`, and any plain `City` is another's."""
    plain = {name: plain_header(name) for name in columns}
    lines = {name for part in ("address", "street") for rank in ranks[part] for name in rank}
    chosen = [name for name in (given.get("address"), given.get("street")) if name] or columns
    roles = {role for role in _ROLES for name in chosen if plain[name].removeprefix(role) in lines - {plain[name]}}
    if len(roles) != 1 or any(plain[name] in ranks["address"][0] + ranks["street"][0] for name in chosen):
        return plain
    (role,) = roles
    own = {name: text.removeprefix(role) for name, text in plain.items() if text.startswith(role)}
    return {name: "" if text in own.values() else text for name, text in plain.items()} | own


def parts_of(table: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """A text column for every part, blank where the table lacks it, and with a spreadsheet's harm undone."""
    blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    parts = {part: as_text(table[layout[part]]) if part in layout else blank for part in settings("layouts")}
    if "address_levels" in layout:
        state, town = _levels(parts["address_levels"])
        parts["state"], parts["alt_city"] = parts["state"].fill_null(state), parts["alt_city"].fill_null(town)
    whole_number = {part: pl.col(part).str.replace(r"\.0+$", "") for part in ("number", "unit", "floor", "zip", "zip4")}
    zip_code, city = pl.col("zip"), pl.col("city")
    return (
        pl.DataFrame(parts)
        .with_columns(**whole_number)
        .with_columns(
            zip=pl.when(zip_code.str.contains(r"^\d{3,4}$"))
            .then(zip_code.str.zfill(5))
            .when(zip_code.str.contains(r"^\d{7,8}$"))
            .then(zip_code.str.zfill(9))
            .otherwise(zip_code),
            alt_city=pl.col("alt_city").replace(["Unincorporated", "UNINCORPORATED"], None),
        )
        .with_columns(
            city=city.fill_null(pl.col("alt_city")),
            alt_city=pl.when(city.str.to_uppercase() != pl.col("alt_city").str.to_uppercase()).then("alt_city"),
        )
    )


def as_text(column: pl.Series) -> pl.Series:
    """Return any column as trimmed text."""
    if column.dtype.is_nested():
        column = pl.Series([v if v is None else json.dumps(v, default=str) for v in column.to_list()], dtype=pl.String)
    elif column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    elif column.dtype.is_float() or column.dtype == pl.Object:
        column = pl.Series([cell_text(value) for value in column], dtype=pl.String)
    return column.cast(pl.String).str.strip_chars().replace("", None)


def _levels(levels: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Overture's list of the state and then the municipality."""
    return levels.str.json_path_match("$[0].value"), levels.str.json_path_match("$[1].value")


def plain_header(name: str) -> str:
    """Return a header without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def _named(part: str, name: str, columns: list[str]) -> str:
    if part not in settings("layouts"):
        raise InputError(unknown("field", part, settings("layouts")))
    if not name or name in columns:
        return name
    same = [column for column in columns if plain_header(column) == plain_header(name)]
    if len(same) != 1:
        raise InputError(unknown("column", name, columns))
    return same[0]
