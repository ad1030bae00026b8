"""The columns of an address's unit."""

import polars as pl

from cbr.address.layouts.profiles import DIRECTION, FEW_VALUES, NEARLY_ALL, TYPE, Column
from cbr.address.layouts.site import Site
from cbr.address.parse.vocabulary import UNIT_TYPES, UNITS_WITHOUT_VALUE

# The owner's unit follows her street at once.
_REACH = 2
_MOSTLY = 0.7
_FEWEST_UNITS = 4


def choose_unit(site: Site) -> None:
    """Give the unit its column: by a header, by the whole address, or as the one that tells a building's rows apart."""
    if "unit" not in site.chosen or not site.chosen["unit"].values:
        best = max(_candidates(site), key=lambda column: _evidence(site, column), default=None)
        if best and any(_evidence(site, best)):
            site.chosen["unit"] = best
    unit = site.chosen.get("unit")
    if unit and "unit_type" not in site.chosen:
        for column in site.free_columns():
            if _holds_designators(column) and site.is_next_to(column, [unit]):
                site.chosen["unit_type"] = column


def spare_units(site: Site) -> list[Column]:
    """Return the unused columns that look like one more part of a unit, such as its building."""
    candidates = [column for column in _candidates(site) if column.hint == "unit" or site.is_beside(column)]
    return [column for column in candidates if any(_evidence(site, column))]


def _candidates(site: Site) -> list[Column]:
    columns = [column for column in site.free_columns() if column.hint in ("", "unit", "line2", "number")]
    columns = [column for column in columns if column.holds_units and not _holds_designators(column)]
    columns = [column for column in columns if column.hint or column.affix_kind not in (DIRECTION, TYPE)]
    return [column for column in columns if not site.follows_other_address(column, _REACH)]


def _evidence(site: Site, column: Column) -> tuple[bool, bool, float]:
    is_always_filled = column.cells.null_count() == 0 and len(column.values) >= FEW_VALUES
    # A count, or a code that has 0 for none, may have a unit's header.
    is_code = is_always_filled and (column.distinct_count < _FEWEST_UNITS or column.share("0".__eq__) >= 0.5)
    is_hinted = column.hint == "unit" and not is_code
    is_in_lines = not is_always_filled and site.ends_lines(column)
    return is_hinted, is_in_lines, _share_of_telling_rows(site, column)


def _share_of_telling_rows(site: Site, column: Column) -> float:
    """Return the share of a column's cells that tell a row from the others of its building, or 0 if it is no unit.

    A unit is mostly blank in a building with one row, and the same one recurs in many buildings. A parcel's number
    or its value tells rows apart too, but does neither.
    """
    rows = pl.DataFrame({"key": site.row_keys(), "value": column.cells}).drop_nulls("key")
    rows = rows.with_columns(is_shared=pl.col("key").is_duplicated())
    filled = rows.drop_nulls("value")
    single = rows.filter(~pl.col("is_shared"))
    if filled.height < _FEWEST_UNITS or single["value"].count() >= single.height / 2:
        return 0
    never_recurs = filled["key"].n_unique() >= FEW_VALUES and column.distinct_count > NEARLY_ALL * filled.height
    share = filled.filter("is_shared").n_unique() / filled.height
    return share if share >= _MOSTLY and not never_recurs else 0


def _holds_designators(column: Column) -> bool:
    return column.share(lambda value: UNIT_TYPES.get(value, "REAR") not in UNITS_WITHOUT_VALUE) >= _MOSTLY
