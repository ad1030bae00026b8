"""What a domain supplies if it learns from a whole file before it answers any row."""

from typing import Protocol

import polars as pl

from cbr.cycle.study import Study
from cbr.schema import Columns


class FileStudy(Protocol):
    """Finds what a file shows as a whole, such as its columns and its own names for places."""

    def study_sample(self, sample: pl.DataFrame, columns: Columns, *, learn: bool, crs: str | None = None) -> Study:
        """Return what a sample of a file shows. `columns` is the user's own choice. Without `learn`, only choose.

        `crs` is the coordinate system of any coordinates in its columns.
        """
