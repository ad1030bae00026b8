"""The columns of a split address's directionals, type and number suffix."""

from cbr.address.layouts import headers, whole_lines
from cbr.address.layouts.profiles import DIRECTION, FEW_VALUES, NEARLY_ALL, SUFFIX, TYPE, Column, paired, share_of
from cbr.address.layouts.site import Site
from cbr.address.parse.vocabulary import ROAD_TYPES

# Each kind's part before the street's name, and after it.
_PARTS = {
    DIRECTION: ("predirectional", "postdirectional"),
    TYPE: ("pretype", "street_type"),
    SUFFIX: ("number_suffix", ""),
}
AFFIX_PARTS = [part for parts in _PARTS.values() for part in parts if part]


def choose_affixes(site: Site) -> None:
    """Give each affix its column: as the whole address shows, or else a header, the columns' order or the rows."""
    # The order is asked twice, as a column that is chosen makes the next one a neighbour.
    for evidence in (_part_by_lines, _part_by_header, _part_by_order, _part_by_order, _part_by_rows):
        for column in site.free_columns():
            part = evidence(site, column)
            if part and part not in site.chosen and not _is_said_already(site, column):
                site.chosen[part] = column


def spare_affixes(site: Site) -> dict[str, str]:
    """Return the unused columns of directionals or types, each with its likeliest part."""
    spare: dict[str, str] = {}
    lines = site.address.lines
    if lines and lines.share(lambda line: not ROAD_TYPES.isdisjoint(line.split())) >= 0.5:
        # Whole addresses with their types show every part, so what they lack is none, such as a side of the road.
        return spare
    for column in site.free_columns():
        is_affix = column.affix_kind in (DIRECTION, TYPE) and not column.holds_states and column.distinct_count > 1
        if is_affix and not site.follows_other_address(column) and not _is_said_already(site, column):
            spare[column.name] = _part_on_side(column, _side_by_default(site, column))
    return spare


def _part_by_lines(site: Site, column: Column) -> str:
    lines = site.address.lines
    streets = site.address.streets
    if not (lines and streets and column.affix_kind):
        return ""
    is_after = whole_lines.stands_after_street(lines, streets, column)
    return "" if is_after is None else _part_on_side(column, is_after)


def _part_by_header(site: Site, column: Column) -> str:
    """A usual header is believed, unless many values speak against it. A hint needs the values to bear it out."""
    if column.standard_part in AFFIX_PARTS:
        is_directional = column.standard_part in _PARTS[DIRECTION]
        is_refuted = is_directional and len(column.values) >= FEW_VALUES and column.affix_kind != DIRECTION
        return "" if is_refuted else column.standard_part
    if column.hint in _PARTS.get(column.affix_kind, ()):
        return column.hint
    is_after = headers.stands_after_street(column.name)
    if column.affix_kind == DIRECTION and is_after is not None:
        return _part_on_side(column, is_after)
    return ""


def _part_by_order(site: Site, column: Column) -> str:
    if column.hint in ("state", "unit", "status") or not site.is_beside(column):
        return ""
    if column.affix_kind not in (DIRECTION, TYPE):
        return "number_suffix" if _could_be_suffix(site, column) else ""
    # CT and NE are states too, and N is a flag.
    is_apart = not site.is_next_to(column, [site.address.streets, site.chosen.get("street_type")])
    if column.distinct_count == 1 and (column.holds_states or is_apart):
        return ""
    return _part_on_side(column, _side_by_default(site, column))


def _could_be_suffix(site: Site, column: Column) -> bool:
    """Say whether a column is seldom filled, and stands between the number and the street."""
    numbers = site.address.numbers
    streets = site.address.streets
    assert numbers is not None and streets is not None
    is_between = numbers.position < column.position < streets.position and site.is_next_to(column, [numbers])
    return is_between and column.is_sparse and (column.affix_kind == SUFFIX or column.holds_units)


def _part_by_rows(site: Site, column: Column) -> str:
    """A column that stands apart counts if it explains why addresses repeat, or if it follows the street."""
    part = spare_affixes(site).get(column.name) if column.affix_kind else None
    if not part:
        return ""
    repeated, told_apart = site.told_apart(column)
    explains_repeats = told_apart > repeated / 2
    follows_street = not site.others and site.share_like_neighbours(column) >= NEARLY_ALL
    return part if explains_repeats or follows_street else ""


def _side_by_default(site: Site, column: Column) -> bool:
    """Say whether a column is after the street's name: by its header, or else by its place in the table."""
    by_header = headers.stands_after_street(column.name)
    if by_header is not None:
        return by_header
    streets = site.address.streets
    is_later = streets is not None and column.position > streets.position
    if column.affix_kind == TYPE:
        return is_later or not column.is_sparse
    return is_later


def _part_on_side(column: Column, is_after: bool) -> str:
    before, after = _PARTS[column.affix_kind]
    return after if is_after else before


def _is_said_already(site: Site, column: Column) -> bool:
    """Say whether the street or the number holds a column's values too, as `N MAIN ST` does `N` and `ST`."""
    streets = site.address.streets
    numbers = site.address.numbers
    assert streets is not None and numbers is not None
    rows = paired(numbers, streets, column)
    if column.affix_kind == SUFFIX:
        return share_of([number.endswith(value) for number, _, value in rows]) >= NEARLY_ALL
    return share_of([value in street.split() and value != street for _, street, value in rows]) >= NEARLY_ALL
