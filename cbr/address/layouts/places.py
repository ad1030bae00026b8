"""The columns of an address's town, state and ZIP. The owner's look the same, but roam."""

import re
from collections import Counter
from collections.abc import Callable

from cbr.address.layouts.profiles import FEW_VALUES, NEARLY_ALL, Column, paired, share_of
from cbr.address.layouts.site import Site
from cbr.address.parse.vocabulary import KINDS_OF_TOWN, STATES
from cbr.address.parse.zip_states import states_of_zip

_ZIP = re.compile(r"\d{5}(?:[- ]?\d{4})?")
# A spreadsheet drops a ZIP's leading zeros.
_SHORTENED_ZIP = re.compile(r"\d{3,5}(?:[- ]?\d{0,4})?|[A-Z]\d[A-Z] ?\d[A-Z]\d")
# In fewer rows, or in a list of scattered addresses, the site's places are rare too.
_FEWEST_ROWS_TO_ROAM = 100
_MOST_SCATTER = 0.5
# A column roams if this many of its values stand in only a row or two, and make up this share of the rows.
_FEWEST_RARE_VALUES = 10
_RARE_SHARE = 0.005
_MOST_STATES = 4
_FEWEST_ROWS_PER_PLACE = 5
_FEWEST_REPEATS = 5


def choose_places(site: Site) -> None:
    """Give the state, the ZIP, the city and the town's other name their columns, where the table has them."""
    _choose(site, "state", _is_state)
    _choose(site, "zip", _is_zip)
    _choose(site, "city", _is_town)
    _choose(site, "alt_city", _is_other_name_of_town)


def belongs_elsewhere(site: Site, column: Column) -> bool:
    """Say whether a column of places is another address's than the site's."""
    if site.has_own_role(column) or (column.hint and not site.others):
        return False
    if len(column.cells) < _FEWEST_ROWS_TO_ROAM or site.address.scatter > _MOST_SCATTER:
        return site.follows_other_address(column)
    return _roams(column) or (not column.values and site.follows_other_address(column))


def _choose(site: Site, part: str, fits: Callable[[Site, Column], bool]) -> None:
    if part in site.chosen:
        return
    columns = [column for column in site.free_columns() if fits(site, column) and not belongs_elsewhere(site, column)]

    def rank(column: Column) -> tuple[bool, ...]:
        is_named = column.standard_part == part
        is_own = not site.follows_other_address(column)
        return bool(column.values), site.has_own_role(column), is_own, is_named, column.hint == part

    if columns:
        site.chosen[part] = max(columns, key=rank)


def _roams(column: Column) -> bool:
    """Say whether a column has the long tail of far places in which owners live."""
    places = column.cells.drop_nulls()
    if column.holds_states:
        return column.distinct_count > _MOST_STATES
    if column.share(_SHORTENED_ZIP.fullmatch) >= NEARLY_ALL:
        places = places.str.head(5)
    counts = places.unique_counts()
    rare_counts = counts.filter(counts <= 2)
    return len(rare_counts) >= _FEWEST_RARE_VALUES and int(rare_counts.sum()) >= _RARE_SHARE * len(places)


def _is_state(site: Site, column: Column) -> bool:
    if column.hint == "state":
        is_believed = column.standard_part == "state" and len(column.values) < FEW_VALUES
        return is_believed or column.share(STATES.__contains__) >= 0.5
    if column.hint not in ("", "status") or not column.holds_states:
        return False
    zip_columns = [other for other in site.columns if other.share(_ZIP.fullmatch) >= NEARLY_ALL]
    return site.ends_lines(column) or any(_lie_in(zips, column) for zips in zip_columns) or _follows_town(site, column)


def _follows_town(site: Site, states: Column) -> bool:
    towns = [column for column in site.free_columns() if column.position < states.position and column.holds_town_names]
    return site.is_next_to(states, towns)


def _is_zip(site: Site, column: Column) -> bool:
    if column.hint == "zip":
        return column.standard_part == "zip" or column.share(_SHORTENED_ZIP.fullmatch) >= 0.5
    if column.hint or not _could_be_zip(column):
        return False
    if site.ends_lines(column):
        return True
    if "state" in site.chosen:
        return _lie_in(column, site.chosen["state"])
    rivals = [other for other in site.free_columns() if _could_be_zip(other) and not belongs_elsewhere(site, other)]
    return site.is_beside(column) or (rivals == [column] and column.distinct_count > 1)


def _could_be_zip(column: Column) -> bool:
    """Say whether a column has few values, and nearly all are ZIPs of one state."""
    if column.share(_ZIP.fullmatch) < NEARLY_ALL or not _has_few_values(column.cells.str.head(5).n_unique(), column):
        return False
    counts = Counter(state for value in column.values for state in states_of_zip(value))
    return max(counts.values(), default=0) >= NEARLY_ALL * len(column.values)


def _lie_in(zips: Column, states: Column) -> bool:
    rows = paired(zips, states)
    return share_of([STATES.get(state) in states_of_zip(zip_code) for zip_code, state in rows]) >= NEARLY_ALL


def _is_town(site: Site, column: Column) -> bool:
    if column.hint in ("city", "alt_city"):
        return column.standard_part == "city" or (column.hint == "city" and column.holds_town_names)
    if not column.holds_town_names or not _has_few_values(column.distinct_count, column) or column.is_sparse:
        return False
    if column.hint:
        # Such as `ZIP_NAME`.
        return column.hint == "zip"
    if column.holds_states and not site.chosen.get("state"):
        return False
    later_parts = [site.chosen.get("state"), site.chosen.get("zip")]
    following = [other for other in later_parts if other and other.position > column.position]
    if site.ends_lines(column) or site.is_next_to(column, following) or _names_kinds_of_town(column):
        return True
    if _is_home_of_most_owners(site, column):
        return True
    # The same door on the same street is in another town.
    repeated, told_apart = site.told_apart(column)
    return told_apart >= max(_FEWEST_REPEATS, NEARLY_ALL * repeated) and site.share_like_neighbours(column) >= 0.5


def _is_home_of_most_owners(site: Site, column: Column) -> bool:
    """Say whether a column's commonest value is that of the owners' towns too."""
    owners_towns = [other for other in site.columns if other.holds_town_names and site.follows_other_address(other)]
    return any(_commonest(other) == _commonest(column) for other in owners_towns if other is not column)


def _commonest(column: Column) -> str:
    return Counter(column.values).most_common(1)[0][0]


def _is_other_name_of_town(site: Site, column: Column) -> bool:
    if column.standard_part == "alt_city":
        return True
    return column.holds_town_names and (column.hint in ("city", "alt_city") or _names_kinds_of_town(column))


def _names_kinds_of_town(column: Column) -> bool:
    """Say whether most values are like `ELDRED TWP` or `CITY OF LOGAN`."""

    def names_kind(value: str) -> bool:
        words = value.split()
        return len(words) > 1 and (words[-1] in KINDS_OF_TOWN or (words[0] in KINDS_OF_TOWN and words[1] == "OF"))

    return column.share(names_kind) >= 0.5


def _has_few_values(count: int, column: Column) -> bool:
    return count <= max(column.cells.count() / _FEWEST_ROWS_PER_PLACE, 2)
