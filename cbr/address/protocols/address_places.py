"""What a map shows of an address base."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.address.importing import centrelines
from cbr.files.svg_map import Background, Bounds

if TYPE_CHECKING:
    from cbr.address.domain import Addresses


@dataclass(frozen=True)
class AddressPlaces:
    """The list's points, and its centrelines if it has any."""

    domain: "Addresses"

    def points(self, rows: np.ndarray) -> np.ndarray:
        return self.domain.locator.of_cases(rows)

    def background(self, bounds: Bounds) -> Background:
        return self.domain.locator.background(bounds)

    def streets_table(self) -> pl.DataFrame | None:
        lines = self.domain.view.layer_tables
        return centrelines.as_table(lines) if lines else None
