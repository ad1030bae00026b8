"""Trying a choice of columns on a sample of a file: how well does the list confirm the addresses that it gives?"""

from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.match import passes
from cbr.address.match.finder import CandidateFinder, Effort
from cbr.address.output.formatting import typed_texts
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
    candidates = passes.first_pass(finder, texts, Effort.THOROUGH)
    best = candidates.first_of(np.flatnonzero(candidates.row >= 0))
    best_faults = candidates.evidence.get(best)

    cost = (best_faults & ~_NOT_COUNTED) @ finder.costs
    is_confirmed = (best >= 0) & ~best_faults.has(faults.VETOES & ~_NOT_COUNTED)
    return Trial(
        fit=np.where(is_confirmed, np.exp(-cost / _COST_SCALE), 0),
        has_unit_doubt=best_faults.has(faults.UNIT_OPEN | faults.UNIT_UNVERIFIED),
    )
