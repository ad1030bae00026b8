"""The rows and columns on which a typed file's layout is chosen."""

import polars as pl

from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.columns import Layout, own_columns
from cbr.address.study.contents import Column
from cbr.address.study.trials import Trial, try_layout

_ROWS = 300
# A mailing address loses this share of its fit, so that the site's address wins where the list has both.
_MAILING_MARGIN = 0.65


def street_column(layout: Layout) -> str | None:
    """Return the column of the whole address, or else that of the street."""
    return layout.get("address") or layout.get("street")


class Sample:
    """A file's first rows as a `table`, and its `columns` by name. Each layout is tried on it only once."""

    def __init__(self, finder: CandidateFinder, rows: pl.DataFrame) -> None:
        self.finder = finder
        self.table = rows.head(_ROWS)
        # A column with few filled cells shows what it holds only in all of the rows.
        self.columns = {name: Column(rows[name].drop_nulls().head(_ROWS), finder.index) for name in own_columns(rows)}
        self._trials: dict[tuple[tuple[str, str], ...], Trial] = {}

    def unused_columns(self, layout: Layout) -> list[Column]:
        """Return the columns that a layout gives no part."""
        return [column for name, column in self.columns.items() if name not in layout.values()]

    def trial(self, layout: Layout) -> Trial:
        """Return how well the list confirms each row, read with a layout."""
        key = tuple(layout.items())
        if key not in self._trials:
            self._trials[key] = try_layout(self.finder, self.table, layout)
        return self._trials[key]

    def fit(self, layout: Layout) -> float:
        """Return the rows' mean fit to the list, from 0 to 1, less the margin of a mailing address."""
        street = street_column(layout)
        if not street or self.table.is_empty():
            return 0
        fit = float(self.trial(layout).fit.mean())
        if self.columns[street].role:
            return fit * (1 - _MAILING_MARGIN)
        return fit
