"""From the many parts that a list may have to the fields of a case."""

import polars as pl

from cbr.address.fields import DOOR_FIELDS, FIELDS, STREET_FIELDS
from cbr.address.importing.splitting import split_streets
from cbr.address.output.column_texts import STREET_PARTS, join, marked
from cbr.address.parse.vocabulary import UNIT_TYPES

# The parts that may join a unit, each with its designator.
LEVELS = {"floor": "FL", "building": "BLDG"}
_DESIGNATED_UNIT = rf"(?i)^((?:{'|'.join(word for word in UNIT_TYPES if word != '#')})\.?|#) +(\S+)$"
_ROOM_WORD = r"(?i)^(?:ROOM|RM)\b\.? *"
_LEVEL_WORD = r"(?i)^(?:FLOOR|FLR?|BUILDING|BLDG)\b\.? *| *(?:FLOOR|FLR?)$"


def address_fields(parts: pl.DataFrame) -> pl.DataFrame:
    """Combine the parts of some addresses into the fields of their cases."""
    with_levels = fields_and_levels(parts)
    return with_telling_levels(with_levels, telling_levels(level_keys(with_levels)))


def fields_and_levels(parts: pl.DataFrame) -> pl.DataFrame:
    """Combine the parts that a list has into the fields of a case, with its `LEVELS` still beside them."""
    parts = _with_whole_street(parts)
    if parts["street_type"].count() < parts.height / 2:
        streets = parts.select(join(*STREET_FIELDS)).to_series()
        parts = parts.with_columns(split_streets(streets))

    has_plus_four = pl.col("zip").str.contains(r"^\d{5}$") & pl.col("zip4").str.contains(r"^\d{1,4}$")
    long_zip = pl.col("zip") + "-" + pl.col("zip4").str.zfill(4)
    parts = parts.with_columns(
        zip=pl.when(has_plus_four).then(long_zip).otherwise("zip"),
        unit=pl.col("unit").fill_null(pl.col("line2")),
    )
    return _with_room(parts).select(*FIELDS, "alt_city", *LEVELS)


def level_keys(fields: pl.DataFrame) -> pl.DataFrame:
    """Return a hash of each row's `address` and of each of its `LEVELS`, which is all that `telling_levels` needs."""
    address = join(join(*DOOR_FIELDS, *STREET_FIELDS), pl.col("unit").fill_null(""), "city", "zip", separator="\n")
    levels = [pl.when(pl.col(level).is_not_null()).then(pl.col(level).hash()).alias(level) for level in LEVELS]
    return fields.select(address.hash().alias("address"), *levels)


def telling_levels(keys: pl.DataFrame) -> pl.DataFrame:
    """Say for each row of a whole list whether its floor, and whether its building, tells it from another row."""
    if not any(keys[level].count() for level in LEVELS):
        return keys.select(pl.col(*LEVELS).is_not_null())
    floor_tells = pl.col("floor").is_not_null() & (pl.col("floor").n_unique().over("address") > 1)
    keys = keys.with_columns(floor=pl.when(floor_tells).then("floor"))
    building_tells = pl.col("building").is_not_null() & (pl.col("building").n_unique().over("address", "floor") > 1)
    return keys.select(floor=pl.col("floor").is_not_null(), building=building_tells)


def with_telling_levels(fields: pl.DataFrame, tells_apart: pl.DataFrame) -> pl.DataFrame:
    """Let a floor or a building join the unit only where it tells two rows apart. Elsewhere nobody types it."""
    for level, designator in LEVELS.items():
        if tells_apart[level].any():
            fields = _with_level(fields, level, designator, pl.lit(tells_apart[level]))
    return _with_unit_type(fields).select(*FIELDS, "alt_city")


def _with_whole_street(parts: pl.DataFrame) -> pl.DataFrame:
    """Fold a street's modifiers and leading type into its four fields."""
    has_premodifier = pl.col("premodifier").is_not_null()
    has_postdirectional = pl.col("postdirectional").is_not_null()
    return parts.with_columns(
        # In Old North Main Street the directional stands inside the name.
        street=join("premodifier", pl.when(has_premodifier).then("predirectional"), *STREET_PARTS),
        predirectional=pl.when(~has_premodifier).then("predirectional"),
        street_type=join("street_type", pl.when(~has_postdirectional).then("postmodifier")),
        postdirectional=join("postdirectional", pl.when(has_postdirectional).then("postmodifier")),
    )


def _with_room(parts: pl.DataFrame) -> pl.DataFrame:
    """A room is the unit of a row that has no other, and else follows it: `STE 2 RM 14`."""
    if not parts["room"].count():
        return parts
    room = "RM " + pl.col("room").str.replace(_ROOM_WORD, "")
    unit = marked(join("unit_type", "unit"))
    return parts.with_columns(
        unit=pl.when(room.is_not_null()).then(join(unit, room)).otherwise("unit"),
        unit_type=pl.when(room.is_null()).then("unit_type"),
    )


def _with_level(parts: pl.DataFrame, level: str, designator: str, tells_apart: pl.Expr) -> pl.DataFrame:
    is_bare_unit = pl.col("unit_type").is_null() & pl.col("unit").str.contains(r"^\S+$")
    unit = pl.when(is_bare_unit).then("#" + pl.col("unit")).otherwise(join("unit_type", "unit"))
    unit_with_level = join(pl.lit(designator), pl.col(level).str.replace(_LEVEL_WORD, ""), unit)
    return parts.with_columns(
        unit=pl.when(tells_apart).then(unit_with_level).otherwise("unit"),
        unit_type=pl.when(~tells_apart).then("unit_type"),
    )


def _with_unit_type(parts: pl.DataFrame) -> pl.DataFrame:
    """Split a unit such as `APT 4` into its type and its value, in rows that have no type."""
    unit = pl.col("unit")
    designator = pl.when(pl.col("unit_type").is_null()).then(unit.str.extract(_DESIGNATED_UNIT))
    last_word = unit.str.extract(r"\S+$", 0)
    return parts.with_columns(
        unit_type=pl.col("unit_type").fill_null(designator),
        unit=pl.when(designator.is_not_null()).then(last_word).otherwise(unit),
    )
