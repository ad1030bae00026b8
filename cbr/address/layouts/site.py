"""The site's address among a table's columns: which other columns may belong to it, and what they tell apart."""

from collections.abc import Sequence

import polars as pl

from cbr.address.layouts import whole_lines
from cbr.address.layouts.addresses import Address
from cbr.address.layouts.profiles import Column

# An address's unit, town, state and ZIP follow it within so many columns.
_REACH = 5


class Site:
    """The `address` that is read, beside the table's `others`, and the column that each part has been given so far."""

    def __init__(self, address: Address, others: Sequence[Address], columns: Sequence[Column]) -> None:
        self.address = address
        self.others = others
        self.columns = columns
        self.chosen: dict[str, Column] = {}

    def free_columns(self) -> list[Column]:
        """Return the columns that have no part yet, and whose header gives them to no other address."""
        taken = [column for address in (self.address, *self.others) for column in address.columns]
        taken += self.chosen.values()
        free = [column for column in self.columns if column not in taken]
        return [column for column in free if not column.has_other_role or column.role == self.address.role]

    def has_own_role(self, column: Column) -> bool:
        """Say whether a column's header names this very address, as `Situs City` does beside `Situs Street`."""
        return bool(column.role) and column.role == self.address.role

    def follows_other_address(self, column: Column, reach: int = _REACH) -> bool:
        """Say whether a column stands just after another address, with none of the site's between."""
        own = [self._distance_from(own, column) for own in self.address.columns]
        others = [self._distance_from(other, column) for address in self.others for other in address.columns]
        return min(others, default=float("inf")) <= min(reach, *own) and not self.has_own_role(column)

    def is_next_to(self, column: Column, neighbours: Sequence[Column | None]) -> bool:
        """Say whether only empty columns lie between a column and one of these."""
        for neighbour in filter(None, neighbours):
            low, high = sorted((column.position, neighbour.position))
            if not any(other.values for other in self.columns if low < other.position < high):
                return True
        return False

    def is_beside(self, column: Column) -> bool:
        """Say whether a column stands next to one of the address's."""
        return self.is_next_to(column, [*self.address.columns, *self.chosen.values()])

    def ends_lines(self, column: Column) -> bool:
        """Say whether the whole addresses have a column's values after the street."""
        line_columns = [own for own in self.address.columns if own.holds_lines]
        return any(whole_lines.ends_with_values_of(lines, column) for lines in line_columns)

    def row_keys(self) -> pl.Series:
        """Return for each row a key of its address as chosen so far, or a null if it has no door."""
        own = [column.cells for column in (*self.address.columns, *self.chosen.values()) if column.hint != "id"]
        keys = pl.DataFrame({str(number): cells for number, cells in enumerate(own)}).hash_rows()
        has_door = self.address.doors["number"].is_not_null() & self.address.doors["street"].is_not_null()
        return keys.set(~has_door, None)

    def told_apart(self, column: Column) -> tuple[int, int]:
        """Return how many addresses stand in several rows, and in how many of them a column's values differ."""
        rows = pl.DataFrame({"key": self.row_keys(), "value": column.cells}).drop_nulls("key")
        repeated = rows.group_by("key").agg(pl.len(), pl.col("value").n_unique()).filter(pl.col("len") > 1)
        return repeated.height, int((repeated["value"] > 1).sum())

    def share_like_neighbours(self, column: Column) -> float:
        """Return the share of rows that have the commonest value of a column on their street."""
        rows = pl.DataFrame({"street": self.address.doors["street"], "value": column.cells}).drop_nulls("street")
        counts = rows.group_by("street", "value").len()
        commonest = counts.group_by("street").agg(pl.col("len").max())
        return int(commonest["len"].sum()) / max(rows.height, 1)

    def _distance_from(self, earlier: Column, column: Column) -> float:
        """Return how many columns after another one stands. It is infinite for one that stands before."""
        distance = column.position - earlier.position
        return distance if distance > 0 else float("inf")
