"""From an official list, in whatever layout, to cases."""

import polars as pl

from cbr.address.fields import DOOR_FIELDS, FIELDS, STREET_FIELDS
from cbr.address.importing.splitting import split_addresses, split_streets
from cbr.address.index.retired import marking_columns, retired_rows
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.output.formatting import STREET_PARTS, join, marked
from cbr.address.parse.columns import Layout, as_text, parts_of
from cbr.address.parse.vocabulary import UNIT_TYPES
from cbr.advice import Caution, advised
from cbr.bundled import CONFIG
from cbr.errors import InputError
from cbr.schema import KEY, ROW, Listing, Schema, typed_cases
from cbr.store import cases

# These go into the fields only in part, so the list's own column is carried along too.
_KEPT_AS_WELL = {"address", "line2", "hash", "building", "floor", "address_levels", "urbanization", "status"}
_KEPT_AS_WELL |= {"whole_number", "whole_unit", "room", "subaddress", "structure"}
_LOOKS_TYPED = Caution(
    "This looks like typed addresses, as only some rows name their city or state. "
    "Mistakes in a list count as right, so use the official one."
)
_DESIGNATOR = rf"(?i)^((?:{'|'.join(word for word in UNIT_TYPES if word != '#')})\.?|#) +(\S+)$"


def listed_cases(table: pl.DataFrame, layout: Layout, given: Schema | None) -> Listing:
    """Turn a list into cases. Its unused columns are carried along. A `given` schema supplies the fields' settings."""
    parts = parts_of(table, layout)
    if "address" in layout:
        parts = _from_one_column(parts, "address")
    elif "number" not in layout:
        parts = _from_one_column(parts, "street")
    fields = address_fields(parts)
    if not (fields["street"].is_not_null() & fields["number"].is_not_null()).any():
        raise InputError(advised("No row of the list has both a house number and a street.", "no_doors"))
    ids = parts[KEY].fill_null(parts["hash"])
    is_by_hash = "hash" in layout and ids.drop_nulls().is_duplicated().any()
    if is_by_hash:
        ids = parts["hash"].set(~parts["hash"].is_first_distinct(), None)
    used = {name for part, name in layout.items() if part not in _KEPT_AS_WELL and not (part == KEY and is_by_hash)}
    carried = _carried(table, [name for name in table.columns if name not in used and name != ROW])
    carried += _for_index(parts, layout, [column.name for column in carried])
    usual = Schema.load(CONFIG / "address.toml")
    schema = (given if given and given.fields.keys() == usual.fields.keys() else usual).changed(
        carried=[column.name for column in carried]
    )
    numbers = [table[ROW]] if ROW in table.columns else []
    typed, _ = typed_cases(schema, fields.with_columns(ids.alias(KEY), *carried, *numbers))
    listed = cases.numbered(typed)
    lost = cases.in_order(listed.filter(pl.col("number").is_null() | pl.col("street").is_null()))[KEY]
    note = f"Rows with no house number or no street are kept, but never matched: {len(lost):,}, such as id "
    notes = [f"{note}{', '.join(lost.head(5))}."] if len(lost) else []
    notes += [_LOOKS_TYPED] * ("address" in layout and _is_uneven(listed))
    is_retired = retired_rows(listed)
    for name in marking_columns(listed.columns):
        current = ", ".join(listed[name].filter(~is_retired).drop_nulls().unique().sort().head(8))
        kept = f"Retired addresses are kept but never accepted: {is_retired.sum():,}."
        notes.append(f"{kept} In the column {name}, these count as current: {current or 'blank cells'}.")
    return Listing(schema, listed, layout, notes, cases.counted_ids(typed))


def _is_uneven(listed: pl.DataFrame) -> bool:
    """An official list names the place of all its rows or of none."""
    return any(0.1 < listed[name].count() / listed.height < 0.9 for name in ("city", "state"))


def _for_index(parts: pl.DataFrame, layout: Layout, carried: list[str]) -> list[pl.Series]:
    """Return the status and the urbanization under the names that the index looks for, unless they have one."""
    has = {"status": layout.get("status") in marking_columns(carried), "urbanization": urbanization_column(carried)}
    names = {"status": "address_status", "urbanization": "urbanization"}
    return [
        parts[p].alias(name) for p, name in names.items() if parts[p].count() and not has[p] and name not in carried
    ]


def split_fields(texts: pl.Series) -> pl.DataFrame:
    """Whole addresses as fields, with no list to guide the reading."""
    return address_fields(_from_one_column(parts_of(texts.to_frame("text"), {"address": "text"}), "address"))


def address_fields(parts: pl.DataFrame) -> pl.DataFrame:
    """Combine the parts that a list has into the fields of a case."""
    has_four = pl.col("zip").str.contains(r"^\d{5}$") & pl.col("zip4").str.contains(r"^\d{1,4}$")
    is_modified = pl.col("premodifier").is_not_null()
    modifier_is_last = pl.col("postdirectional").is_not_null()
    parts = parts.with_columns(
        # In Old North Main Street the directional stands inside the name.
        street=join("premodifier", pl.when(is_modified).then("predirectional"), *STREET_PARTS),
        predirectional=pl.when(~is_modified).then("predirectional"),
        street_type=join("street_type", pl.when(~modifier_is_last).then("postmodifier")),
        postdirectional=join("postdirectional", pl.when(modifier_is_last).then("postmodifier")),
        unit=pl.col("unit").fill_null(pl.col("line2")),
        zip=pl.when(has_four).then(pl.col("zip") + "-" + pl.col("zip4").str.zfill(4)).otherwise("zip"),
    )
    if parts["street_type"].count() < parts.height / 2:
        parts = parts.with_columns(split_streets(parts.select(join(*STREET_FIELDS)).to_series()))
    parts = _with_levels(parts)
    designator = pl.when(pl.col("unit_type").is_null()).then(pl.col("unit").str.extract(_DESIGNATOR))
    return parts.with_columns(
        unit_type=pl.col("unit_type").fill_null(designator),
        unit=pl.when(designator.is_not_null()).then(pl.col("unit").str.extract(r"\S+$", 0)).otherwise("unit"),
    ).select(*FIELDS, "alt_city")


def _from_one_column(parts: pl.DataFrame, source: str) -> pl.DataFrame:
    found = split_addresses(parts[source], has_places=not parts["city"].count())
    own = [found[name] for name in ("number", "number_suffix", "street")]
    return parts.with_columns(
        *own, *(parts[name].fill_null(found[name]) for name in ("unit", "city", "state", "zip", "urbanization"))
    )


def _with_levels(parts: pl.DataFrame) -> pl.DataFrame:
    """A floor or a building joins the unit only where it tells two rows apart. Elsewhere nobody types it.

    A room is the unit of a row that has no other, and else follows it.
    """
    if parts["room"].count():
        room = "RM " + pl.col("room").str.replace(r"(?i)^(?:ROOM|RM)\b\.? *", "")
        unit = pl.when(room.is_not_null()).then(join(marked(join("unit_type", "unit")), room)).otherwise("unit")
        parts = parts.with_columns(unit=unit, unit_type=pl.when(room.is_null()).then("unit_type"))
    for level, designator in (("floor", "FL"), ("building", "BLDG")):
        if parts[level].count():
            door = [*DOOR_FIELDS, *STREET_FIELDS, "unit", "city", "zip"]
            tells_apart = pl.col(level).is_not_null() & (pl.col(level).n_unique().over(door) > 1)
            value = pl.col(level).str.replace(r"(?i)^(?:FLOOR|FLR?|BUILDING|BLDG)\b\.? *| *(?:FLOOR|FLR?)$", "")
            is_bare = pl.col("unit_type").is_null() & pl.col("unit").str.contains(r"^\S+$")
            unit = pl.when(is_bare).then("#" + pl.col("unit")).otherwise(join("unit_type", "unit"))
            parts = parts.with_columns(
                unit=pl.when(tells_apart).then(join(pl.lit(designator), value, unit)).otherwise("unit"),
                unit_type=pl.when(~tells_apart).then("unit_type"),
            )
    return parts


def _carried(table: pl.DataFrame, names: list[str]) -> list[pl.Series]:
    """A column whose name a field has taken gets `list_` before it."""
    taken, columns = {KEY, *FIELDS, "alt_city"}, []
    for name in names:
        free = name
        while free.lower() in taken or free.lower().startswith("cbr_"):
            free = f"list_{free}"
        taken.add(free.lower())
        columns.append(as_text(table[name]).alias(free))
    return columns
