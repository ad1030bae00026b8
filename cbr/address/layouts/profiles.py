"""What the values of one column look like."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import polars as pl

from cbr.address.layouts import headers
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import own_columns, part_named
from cbr.address.parse.phrases import types_abbreviated_as
from cbr.address.parse.vocabulary import DIRECTIONS, ROAD_TYPES, STATES, TYPES, UNIT_TYPES

DIRECTION = "direction"
TYPE = "type"
SUFFIX = "suffix"

# With fewer values than this, a header is believed whatever they are.
FEW_VALUES = 8
NEARLY_ALL = 0.9
_MOST_VALUES = 400
_LONGEST_VALUE = 120

_DOOR = r"[NSEW]?\d{1,6}(?: ?[A-Z]| \d/\d| ?- ?\d+[A-Z]?| ?[NSEW]\d+)?"
_HOUSE_NUMBER = re.compile(_DOOR)
_LINE = re.compile(rf"{_DOOR} (?=.*[A-Z])(.+)")
_DATE = re.compile(r"\d\d? (?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]* \d\d+\b.*")
_NAME = re.compile(r"[\w'&/#-]+(?: [\w'&/#-]+){0,6}")
_SUFFIX = re.compile(r"[A-Z]|\d/\d|½|REAR")
_UNIT = re.compile(rf"(?:(?:{'|'.join(UNIT_TYPES)}) ?)?(?:[\w&/-]*\d[\w&/-]*|[A-Z&/-]{{1,4}}|\d+ \w{{1,2}})?")
_LONGEST_UNIT = 16
_TOWN = re.compile(r"[^\W\d_][^\d_@/]{2,40}")
_FEWEST_STREETS = 3


class Column:
    """One column of a table, at some `position`.

    Attributes:
        hint: the part that its header suggests.
        standard_part: the part for which its header is a usual name.
        role: whose address its header says that it belongs to.
    """

    def __init__(self, raw_cells: pl.Series, position: int) -> None:
        self._raw_cells = raw_cells
        self.name = raw_cells.name
        self.position = position
        self.hint = headers.hinted_part(self.name)
        self.standard_part = part_named(self.name) or ""
        self.role = headers.role_of(self.name)

    @property
    def has_other_role(self) -> bool:
        """Whether its header says that it belongs to another address than the site's."""
        return self.role not in ("", headers.SITE)

    @cached_property
    def cells(self) -> pl.Series:
        """All its cells in capitals, with no punctuation between words."""
        return _cleaned(self._raw_cells)

    @cached_property
    def values(self) -> list[str]:
        """Some of its filled `cells`, from all over the table."""
        filled = self._raw_cells.drop_nulls()
        if filled.dtype == pl.String:
            filled = filled.filter(filled.str.strip_chars() != "")
        return _cleaned(spread_sample(filled)).drop_nulls().to_list()

    @property
    def is_sparse(self) -> bool:
        """Whether most of its cells are blank."""
        return self.cells.count() < len(self.cells) / 2

    @cached_property
    def distinct_count(self) -> int:
        """The number of its different values."""
        return self.cells.drop_nulls().n_unique()

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of its values that pass a test."""
        return share_of([bool(test(value)) for value in self.values])

    @cached_property
    def holds_lines(self) -> bool:
        """Whether it holds whole addresses, or their first lines."""
        lines = [line for line in map(_LINE.fullmatch, self.values) if line and not _DATE.fullmatch(line[0])]
        if len(lines) <= 0.4 * len(self.values):
            return False
        if self.hint == "address":
            return True
        streets = {line[1] for line in lines}
        has_types = share_of([not ROAD_TYPES.isdisjoint(street.split()[1:]) for street in streets]) >= 0.3
        if self.hint == "street":
            # Numbered streets, such as 5 AVENUE, begin with a number too.
            return has_types or len(lines) == len(self.values) < FEW_VALUES
        if len(streets) < _FEWEST_STREETS:
            return has_types and len(self.values) < FEW_VALUES
        # A code with its meaning, such as `07 RENTALS`, has one number for each text.
        has_many_doors = len({line[0] for line in lines}) >= 2 * len(streets)
        has_words = share_of([bool(re.search(r"[A-Z]{3}|^[NSEW] \d", street)) for street in streets]) >= NEARLY_ALL
        return has_types or (has_many_doors and has_words and len(streets) >= FEW_VALUES)

    @cached_property
    def holds_house_numbers(self) -> bool:
        """Whether its values could be house numbers."""
        if headers.names_other_number(self.name) or self.hint in ("zip", "zip4", "id", "unit", "floor"):
            return False
        return self.share(_HOUSE_NUMBER.fullmatch) >= (0.5 if self.hint == "number" else NEARLY_ALL)

    @cached_property
    def holds_names(self) -> bool:
        """Whether its values could be the names of streets."""
        if self.holds_lines or self.affix_kind or self.holds_states:
            return False
        has_letters = self.share(lambda value: re.search("[A-Z]", value)) >= 0.1
        return (has_letters or self.hint == "street") and self.share(_NAME.fullmatch) >= NEARLY_ALL

    @cached_property
    def holds_whole_streets(self) -> bool:
        """Whether most of its values are a name and a type, as `N MAIN ST` is."""
        return self.holds_names and self.share(lambda value: not ROAD_TYPES.isdisjoint(value.split()[1:])) >= 0.5

    @cached_property
    def affix_kind(self) -> str:
        """`DIRECTION`, `TYPE` or `SUFFIX` if its values are directionals, street types or suffixes of numbers."""
        if self.share(DIRECTIONS.__contains__) >= NEARLY_ALL:
            return DIRECTION
        if self.share(_could_be_type) >= NEARLY_ALL and self.share(_could_be_usual_type) >= 0.5:
            return TYPE
        return SUFFIX if self.share(_SUFFIX.fullmatch) >= 0.8 else ""

    @cached_property
    def holds_units(self) -> bool:
        """Whether its values could be units, such as `4B` and `APT 12`."""
        return self.share(lambda value: len(value) <= _LONGEST_UNIT and _UNIT.fullmatch(value)) >= 0.8

    @cached_property
    def holds_states(self) -> bool:
        """Whether its values are states."""
        return self.share(STATES.__contains__) >= NEARLY_ALL

    @cached_property
    def holds_town_names(self) -> bool:
        """Whether its values could be the names of towns."""
        is_other_part = self.holds_whole_streets or self.affix_kind or "county" in self.name.lower()
        return self.share(_TOWN.fullmatch) >= NEARLY_ALL and not is_other_part


def columns_of(table: pl.DataFrame) -> list[Column]:
    """Return a table's own columns, in order."""
    return [Column(table[name], position) for position, name in enumerate(own_columns(table))]


def paired(*columns: Column) -> list[tuple[str, ...]]:
    """Return the cells of some rows in which all these columns are filled."""
    cells = pl.DataFrame([column.cells.alias(str(number)) for number, column in enumerate(columns)]).drop_nulls()
    return cells.gather_every(cells.height // _MOST_VALUES + 1).rows()


def spread_sample(cells: pl.Series) -> pl.Series:
    """Return a few hundred cells, evenly spaced."""
    return cells.gather_every(len(cells) // _MOST_VALUES + 1)


def share_of(outcomes: Sequence[bool]) -> float:
    """Return the share that is true, which is 0 of none."""
    return sum(outcomes) / max(len(outcomes), 1)


def _cleaned(cells: pl.Series) -> pl.Series:
    capitals = as_text(cells).str.head(_LONGEST_VALUE).str.to_uppercase()
    as_typed = capitals.str.replace(r"^(\d+)\.0+$", "$1")
    return as_typed.str.replace_all(r"[\s.,;:]+", " ").str.strip_chars().replace("", None)


def _could_be_type(value: str) -> bool:
    return value in TYPES or (1 < len(value) <= 4 and value.isalpha() and bool(types_abbreviated_as(value)))


def _could_be_usual_type(value: str) -> bool:
    return value in ROAD_TYPES
