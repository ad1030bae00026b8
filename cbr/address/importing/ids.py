"""Each case's id: from the list's own column where it has one, and else counted."""

import re
from typing import NamedTuple

import polars as pl

from cbr.address.fields import plain_header
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import Layout, own_columns
from cbr.schema import KEY, ROW, GivenRows
from cbr.schema.rows import require_distinct_ids
from cbr.store.cases import numbered
from cbr.store.spool import Spool

# The headers of ids, from the address's own to its parcel's and the GIS file's.
_ID_HEADERS = [
    r"id|addressid|nguid|uuid",
    r".*(?:add|addr|address|site|point|pt|mar|ngu|sub)(?:pt|point)?(?:id|key|guid|uid)",
    r"objectid\d?|oid",
    r"pid|pin|apn|upi|bbl|gpin|(?:.*parcel|account|acct|prop|property)(?:id|no|num|number)",
    r".*(?:id|guid|key)",
]
_CODE = r"^\S{1,80}$"
_FRACTION = r"^-?\d+\.\d+$"
# A column `ID` with fewer different values than this is no id, as in the shapefiles that have 0 in every row.
_LEAST_DISTINCT_SHARE = 0.5


class Ids(NamedTuple):
    """The id of each row of a list, and those of them that were counted off for rows that had none."""

    all: pl.Series
    counted: pl.Series


def id_column(tables: Spool, layout: Layout, earlier_column: str | None) -> str | None:
    """Return the list's column of ids, if it has one.

    A new edition has the `earlier_column`, which is blank where the last had none. It takes no other but by a usual
    header, so that the base keeps its ids.
    """
    first_table = next(iter(tables))
    names = [name for name in own_columns(first_table) if name not in layout.values() or name == layout.get(KEY)]
    if earlier_column in names:
        return earlier_column
    by_header = layout.get(KEY)
    if by_header and (earlier_column is not None or "hash" in layout or _serves_as_id(tables, by_header)):
        return by_header
    if earlier_column is not None or "hash" in layout:
        return None

    candidates = [name for pattern in _ID_HEADERS for name in names if re.fullmatch(pattern, plain_header(name))]
    if own_columns(first_table)[0] in names and _holds_codes(as_text(first_table[names[0]])):
        candidates.append(names[0])
    return next((name for name in dict.fromkeys(candidates) if _names_each_row(tables, name)), None)


def ids_of(given: pl.DataFrame, *, may_repeat: bool) -> Ids:
    """Return the ids of rows, given their numbers, their own ids and perhaps OpenAddresses' hashes.

    Where ids `may_repeat`, only the first row keeps one.
    """
    ids = given[KEY]
    if may_repeat:
        ids = ids.set(~ids.is_first_distinct(), None)
    if "hash" in given.columns:
        ids = ids.fill_null(given["hash"])
        if ids.drop_nulls().n_unique() < ids.count():
            ids = given["hash"].set(~given["hash"].is_first_distinct(), None).alias(KEY)
    require_distinct_ids(GivenRows(given.select(ROW, KEY)), ids)
    all_ids = numbered(ids.to_frame())[KEY]
    return Ids(all_ids, all_ids.filter(ids.is_null()))


def _serves_as_id(tables: Spool, name: str) -> bool:
    """Say whether a column with a usual header is the id. A few repeats in `id` itself are an error to report."""
    hashes = _hashes(tables, name)
    least_share = _LEAST_DISTINCT_SHARE if plain_header(name) == KEY else 1
    return not hashes.is_empty() and hashes.n_unique() >= least_share * len(hashes)


def _names_each_row(tables: Spool, name: str) -> bool:
    return _hashes(tables, name).n_unique() == tables.height


def _hashes(tables: Spool, name: str) -> pl.Series:
    """Return a hash of each filled cell of a column."""
    return pl.concat(as_text(table[name]).drop_nulls().hash() for table in tables)


def _holds_codes(cells: pl.Series) -> bool:
    """Say whether the values could be ids, as coordinates and names could not."""
    are_codes = cells.str.contains(_CODE) & cells.str.contains(r"\d") & ~cells.str.contains(_FRACTION)
    return bool(are_codes.all())
