"""The addresses that a table's rows have, and which of them is the site's. A tax roll has the owner's too."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from cbr.address.layouts import headers, whole_lines
from cbr.address.layouts.profiles import FEW_VALUES, TYPE, Column

_BOX = r"\b(?:P ?O ?)?BOX\b"
# A whole address's number and street are filled in this share of its rows at least.
_LEAST_FILL = 0.6
# Numbers that differ in every row of a longer table count the rows.
_MOST_ROWS_WITH_OWN_NUMBERS = 200


@dataclass
class Address:
    """One address of each row: in a column of whole `lines`, in columns of `numbers` and `streets`, or in both.

    Attributes:
        repeats: other columns that hold the same address again.
        is_guess: whether only their order says that the numbers and the streets belong together.
    """

    lines: Column | None = None
    numbers: Column | None = None
    streets: Column | None = None
    repeats: list[Column] = field(default_factory=list)
    is_guess: bool = False

    @property
    def columns(self) -> list[Column]:
        """All its columns, the main ones first."""
        return [column for column in (self.streets, self.numbers, self.lines, *self.repeats) if column]

    @property
    def role(self) -> str:
        """Whose address its headers say that it is."""
        return next((column.role for column in self.columns if column.role), "")

    @cached_property
    def doors(self) -> pl.DataFrame:
        """Each row's `number` and `street`. Of a whole address, the street is the two words after the number."""
        if self.numbers and self.streets:
            return pl.DataFrame({"number": self.numbers.cells, "street": self.streets.cells})
        assert self.lines is not None
        pattern = r"^(?<number>[NSEW]?\d\S*) (?<street>(?:[NSEW] |NORTH |SOUTH |EAST |WEST )?\S+(?: \S+)?)"
        return self.lines.cells.str.extract_groups(pattern).struct.unnest()

    @cached_property
    def scatter(self) -> float:
        """Its streets for each door, from near 0 in a list of whole streets to 1 where no two are neighbours."""
        doors = self.doors.drop_nulls().unique()
        return doors["street"].n_unique() / doors.height if doors.height else 1

    @cached_property
    def box_share(self) -> float:
        """The share of rows in which it is a post office box."""
        cells = self.columns[0].cells
        return int(cells.str.contains(_BOX).sum()) / max(len(cells), 1)

    @property
    def site_score(self) -> float:
        """How much it looks like the site's, which keeps to few streets, has no boxes, and seldom repeats."""
        doors = self.doors.drop_nulls()
        distinct_share = doors.n_unique() / max(self.doors.height, 1)
        score = 0.3 * distinct_share - 5 * self.box_share
        if doors.height >= FEW_VALUES:
            score -= 2 * self.scatter
        if self.role:
            score += 0.3 if self.role == headers.SITE else -2
        if any(column.standard_part for column in self.columns):
            score += 0.02
        return score - 0.5 if self.is_guess else score


def addresses_in(columns: Sequence[Column]) -> list[Address]:
    """Return each address that the rows have, with the likeliest site first."""
    # An id may be made of the address.
    columns = [column for column in columns if column.standard_part not in ("id", "hash")]
    line_columns = [column for column in columns if column.holds_lines]
    addresses = []
    while line_columns:
        first = line_columns[0]
        same = [first, *(lines for lines in line_columns[1:] if _may_be_one(first, lines))]
        line_columns = [lines for lines in line_columns if lines not in same]
        fullest, *repeats = sorted(same, key=_most_telling_first)
        addresses.append(_with_confirmed_parts(Address(lines=fullest, repeats=repeats), columns))

    for streets in sorted(columns, key=_likeliest_street_first):
        taken = [column for address in addresses for column in address.columns]
        if streets in taken or not _names_streets(streets, columns):
            continue
        split = split_address(streets, [column for column in columns if column not in taken], columns)
        if split:
            addresses.append(split)
    return sorted(addresses, key=lambda address: -address.site_score)


def _with_confirmed_parts(address: Address, columns: Sequence[Column]) -> Address:
    """Return a whole address with the columns of its number and its street, if the table has both."""
    lines = address.lines
    assert lines is not None
    free = [column for column in columns if column not in address.columns and _share_role(lines, column)]
    free = [column for column in free if column.cells.count() >= lines.cells.count() * _LEAST_FILL]
    numbers = [column for column in free if column.holds_house_numbers and whole_lines.has_numbers_of(lines, column)]
    streets = [column for column in free if column.holds_names and whole_lines.has_streets_of(lines, column)]
    if not numbers or not streets:
        return Address(lines=lines, repeats=[*address.repeats, *numbers, *streets])
    numbers.sort(key=lambda column: (column.standard_part != "number", -column.distinct_count))
    streets.sort(key=_likeliest_street_first)
    return Address(lines, numbers[0], streets[0], [*address.repeats, *numbers[1:], *streets[1:]])


def split_address(streets: Column, free: Sequence[Column], columns: Sequence[Column]) -> Address | None:
    """Return the address of a column of streets, with the numbers that a header or else their place gives it."""
    numbers = [column for column in free if column.holds_house_numbers and _share_role(streets, column)]
    hinted = [column for column in numbers if column.hint in ("number", "whole_number") and not _counts_rows(column)]
    if hinted:
        named = [column for column in hinted if column.standard_part == "number"]
        nearest = min(named or hinted, key=lambda column: abs(column.position - streets.position))
        return Address(numbers=nearest, streets=streets)
    before = [column for column in columns if column.position < streets.position]
    last = next((column for column in reversed(before) if not column.is_sparse and not column.affix_kind), None)
    if last is None or last not in numbers or _counts_rows(last) or headers.names_other_number(last.name):
        return None
    has_many_numbers = last.distinct_count >= min(FEW_VALUES, len(last.values) / 2)
    return Address(numbers=last, streets=streets, is_guess=True) if has_many_numbers else None


def _names_streets(column: Column, columns: Sequence[Column]) -> bool:
    """Say whether a column holds streets: by its header, by the types in it, or by a column of types after it."""
    if not column.holds_names:
        return False
    if column.hint in ("street", "address") or column.holds_whole_streets:
        return True
    following = next((other for other in columns if other.position > column.position and other.values), None)
    return following is not None and following.affix_kind == TYPE and not following.holds_states


def _share_role(one: Column, other: Column) -> bool:
    """Say whether two columns may belong to one address, as an owner's and the site's do not."""
    return one.role == other.role or not (one.has_other_role or other.has_other_role)


def _may_be_one(lines: Column, other_lines: Column) -> bool:
    return _share_role(lines, other_lines) and whole_lines.are_one_address(lines, other_lines)


def _most_telling_first(lines: Column) -> tuple[int, int]:
    return -lines.distinct_count, -sum(map(len, lines.values))


def _likeliest_street_first(streets: Column) -> tuple[bool, int]:
    """A usual header goes first. Then the street in one piece goes before its bare name, as it can lose no part."""
    return streets.standard_part != "street", -sum(map(len, streets.values))


def _counts_rows(column: Column) -> bool:
    """Say whether a column's numbers only name the rows."""
    numbers = column.cells.cast(pl.Int64, strict=False).drop_nulls()
    if column.standard_part == "number" or len(numbers) <= 2 or numbers.n_unique() < len(column.cells):
        return False
    is_consecutive = bool((numbers.sort().diff().drop_nulls() == 1).all())
    return is_consecutive or len(numbers) > _MOST_ROWS_WITH_OWN_NUMBERS
