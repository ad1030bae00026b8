"""Trying a choice of columns on a sample of a file: how well does the list confirm the addresses that it gives?"""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.column_texts import typed_texts
from cbr.address.parse.column_parts import parts_of
from cbr.address.parse.columns import Layout

# Repairs of this cost make a row count for about a third.
_COST_SCALE = 8
_NOT_COUNTED = faults.of_field("unit") | faults.RETIRED | faults.OUTDONE


class Trial(NamedTuple):
    """For each row: its `fit` to the list, from 0 for none to 1, and whether its best case leaves a unit in doubt."""

    fit: np.ndarray
    has_unit_doubt: np.ndarray


def try_layout(finder: CandidateFinder, table: pl.DataFrame, layout: Layout) -> Trial:
    """Search the list for each row of a table, read with a layout."""
    texts = typed_texts(parts_of(table, layout)).fill_null("")
    fits = []
    unit_doubts = []
    with finder.index.lookups.held():
        for text in texts:
            best = next((candidate for candidate in finder.find(text).candidates if candidate.address), None)
            counted = best.faults & ~_NOT_COUNTED if best else 0
            is_confirmed = best is not None and not counted & faults.VETOES
            fits.append(math.exp(-finder.costs[counted] / _COST_SCALE) if is_confirmed else 0)
            unit_doubts.append(best is not None and bool(best.faults & (faults.UNIT_OPEN | faults.UNIT_UNVERIFIED)))
    return Trial(np.array(fits, dtype=float), np.array(unit_doubts, dtype=bool))
