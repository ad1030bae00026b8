"""From the many parts that a list may have to the fields of a case."""

import polars as pl

from cbr.address.fields import DOOR_FIELDS, FIELDS, STREET_FIELDS
from cbr.address.importing.splitting import split_addresses, split_streets
from cbr.address.output.formatting import STREET_PARTS, join, marked
from cbr.address.parse.vocabulary import UNIT_TYPES

_DESIGNATED_UNIT = rf"(?i)^((?:{'|'.join(word for word in UNIT_TYPES if word != '#')})\.?|#) +(\S+)$"
_ROOM_WORD = r"(?i)^(?:ROOM|RM)\b\.? *"
_LEVEL_WORD = r"(?i)^(?:FLOOR|FLR?|BUILDING|BLDG)\b\.? *| *(?:FLOOR|FLR?)$"


def with_split_address(parts: pl.DataFrame, source: str) -> pl.DataFrame:
    """Take the number and the street from the part that holds whole addresses, and also whatever else is blank."""
    split = split_addresses(parts[source], has_places=not parts["city"].count())
    filled = [parts[name].fill_null(split[name]) for name in ("unit", "city", "state", "zip", "urbanization")]
    return parts.with_columns(split["number"], split["number_suffix"], split["street"], *filled)


def address_fields(parts: pl.DataFrame) -> pl.DataFrame:
    """Combine the parts that a list has into the fields of a case."""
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
    parts = _with_room(parts)
    parts = _with_level(parts, "floor", "FL")
    parts = _with_level(parts, "building", "BLDG")
    return _with_unit_type(parts).select(*FIELDS, "alt_city")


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


def _with_level(parts: pl.DataFrame, level: str, designator: str) -> pl.DataFrame:
    """A floor or a building joins the unit only where it tells two rows apart. Elsewhere nobody types it."""
    if not parts[level].count():
        return parts
    levels_at_address = pl.col(level).n_unique().over(*DOOR_FIELDS, *STREET_FIELDS, "unit", "city", "zip")
    tells_apart = pl.col(level).is_not_null() & (levels_at_address > 1)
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
