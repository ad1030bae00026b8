"""Which of a table's columns hold which part of an address."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache

import polars as pl

from cbr.address.parse.vocabulary import STATES, TYPES
from cbr.advice import advised
from cbr.bundled import settings
from cbr.errors import InputError, unknown
from cbr.files.frames import duration_text
from cbr.schema import ROW, cell_text

Layout = dict[str, str]
_CENSUS = ["id", "street", "city", "state", "zip"]
_ROLES = ("mailing", "mail", "site", "situs", "property", "home", "physical", "shipping", "billing", "service")
_NO_TOWN = r"(?i)^(?:unincorporated|not stated|n/a|#n/a)$"
# Parts that only a list has a use for.
LIST_ONLY = ("id", "hash", "alt_city", "building", "floor", "zip4", "status", "room", "structure")


def headless_names(first_row: Sequence[str]) -> list[str] | None:
    """Return the column names for a first row that holds an address, or None if it may be a header."""
    cells = [cell.strip().upper() for cell in first_row]
    if len(cells) == len(_CENSUS):
        _, street, _, state, zip_code = cells
        if re.fullmatch(r"[\d.-]*", zip_code) and (state in STATES or not state) and re.search(r"\d.* ", street):
            return list(_CENSUS)
    lines = [at for at, cell in enumerate(cells) if _is_address(cell)]
    return [*[""] * lines[0], "address"] if lines else None


def _is_address(text: str) -> bool:
    words = re.findall(r"[^\s,.]+", text[:200])
    has_type = len(words) > 2 and re.fullmatch(r"\d+(?:-?[A-Z]|-\d+)?", words[0]) and TYPES.keys() & words[2:]
    return bool(has_type or re.match(r"(?:P\.? ?O\.? )BOX \d", text))


def part_named(header: str) -> str | None:
    """Return the part that a header usually stands for."""
    return _parts_by_name().get(plain_header(header))


@cache
def _parts_by_name() -> dict[str, str]:
    return {name: part for part, ranks in reversed(settings("layouts").items()) for rank in ranks for name in rank}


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
                advised(
                    f"The columns {first!r} and {second!r} could both be the {part}.",
                    "rival_columns",
                    part=part,
                    column=first,
                )
            )
    if "address" not in layout and "street" not in layout:
        problem = f"No column holds the street or the address. The columns are: {', '.join(own_columns(table)[:60])}."
        raise InputError(advised(problem, "no_address_in_list" if is_list else "no_address"))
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
    if "number" not in layout and (name := layout.pop("whole_number", None)):
        layout |= {"number": name, "number_prefix": "", "number_suffix": ""}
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
    parts["building"] = parts["building"].fill_null(parts["structure"])
    whole_number = {part: pl.col(part).str.replace(r"\.0+$", "") for part in ("number", "unit", "floor", "zip", "zip4")}
    whole_number["number"] = whole_number["number"].str.replace(r"^(\d{1,3}),(\d{3})$", "$1$2")
    zip_code, city = pl.col("zip"), pl.col("city")
    return (
        pl.DataFrame(parts)
        .with_columns(**whole_number)
        .pipe(_from_whole_parts, layout)
        .with_columns(
            zip=pl.when(zip_code.str.contains(r"^\d{3,4}$"))
            .then(zip_code.str.zfill(5))
            .when(zip_code.str.contains(r"^\d{7,8}$"))
            .then(zip_code.str.zfill(9))
            .otherwise(zip_code),
            **{name: pl.when(~pl.col(name).str.contains(_NO_TOWN)).then(name) for name in ("city", "alt_city")},
        )
        .with_columns(
            city=city.fill_null(pl.col("alt_city")),
            alt_city=pl.when(city.str.to_uppercase() != pl.col("alt_city").str.to_uppercase()).then("alt_city"),
        )
    )


def _from_whole_parts(parts: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Use the columns in which the National Address Database and NENA give a number or a unit in one piece."""
    if layout.keys() & {"number_prefix", "whole_number"}:
        prefix, number, whole = pl.col("number_prefix"), pl.col("number"), pl.col("whole_number")
        # Only the whole number shows the hyphen and the zero of 194-03.
        spelled = whole.str.strip_suffix(pl.col("number_suffix").fill_null("")).str.strip_chars(" -")
        is_spelled = whole.is_not_null() & (prefix.is_not_null() | number.is_null() | spelled.str.contains(r"\d-\d"))
        joined = pl.concat_str(prefix.str.replace(r"^\d+$", "$0-"), number, ignore_nulls=True).replace("", None)
        parts = parts.with_columns(
            number=pl.when(is_spelled).then(spelled).otherwise(joined), number_prefix=pl.lit(None, pl.String)
        )
    if layout.keys() & {"whole_unit", "subaddress"}:
        has_parts = pl.any_horizontal(pl.col("building", "floor", "room").is_not_null())
        whole = pl.coalesce("whole_unit", pl.when(~has_parts).then("subaddress"))
        is_whole = pl.col("unit").is_null() & whole.str.contains(r"\s")
        parts = parts.with_columns(
            unit=pl.coalesce("unit", whole), unit_type=pl.when(~is_whole.fill_null(False)).then("unit_type")
        )
    return parts


def as_text(column: pl.Series) -> pl.Series:
    """Return any column as trimmed text."""
    if column.dtype.is_nested():
        column = pl.Series([v if v is None else json.dumps(v, default=str) for v in column.to_list()], dtype=pl.String)
    elif column.dtype == pl.Duration:
        column = duration_text(column)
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
