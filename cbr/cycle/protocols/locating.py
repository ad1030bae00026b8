"""What a domain supplies if its cases have places on a map."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import polars as pl

from cbr.cycle.protocols.list_reader import FieldNotes, ListReader
from cbr.errors import InputError
from cbr.files.svg_map import Background, Bounds
from cbr.schema import ImportOptions


class Streets(NamedTuple):
    """Street centrelines as they were read.

    Attributes:
        tables: what the base keeps of them.
        lines: how many there are.
        columns: the file's column for each field.
        notes: what the user should know of the file.
        first: the first few lines, as a person can check them.
    """

    tables: Mapping[str, pl.DataFrame]
    lines: int
    columns: dict[str, str]
    notes: list[str]
    first: pl.DataFrame


class Locating(Protocol):
    """The places of a base's cases, and the map around them."""

    def points(self, ids: Sequence[str]) -> list[tuple[float, float] | None]:
        """Return the longitude and latitude of the case with each id, or None for one that has no place."""

    def background(self, bounds: Bounds) -> Background:
        """Return what a map shows of the base within some bounds."""

    def notes(self) -> list[str]:
        """Return what an import should say of the cases' points."""

    def streets_table(self) -> pl.DataFrame | None:
        """Return the base's centrelines as `CentrelineReader.read_streets` takes them, if it has any."""


@runtime_checkable
class CentrelineReader(Protocol):
    """A `ListReader` that also reads street centrelines."""

    def street_notes(self) -> FieldNotes:
        """Return how the page presents each field of a centreline."""

    def street_columns(self, table: pl.DataFrame) -> dict[str, str]:
        """Return the table's column for each field of a centreline, where one is found."""

    def read_streets(self, table: pl.DataFrame, options: ImportOptions) -> Streets:
        """Turn a table of centrelines into what the base keeps of them."""


def require_centrelines(reader: ListReader) -> CentrelineReader:
    """Return a domain's reader if it reads centrelines, and else raise `InputError`."""
    if not isinstance(reader, CentrelineReader):
        raise InputError("Only a base of addresses takes street centrelines.")
    return reader
