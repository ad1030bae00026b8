"""A file's rows beside their answers, filtered and a page at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from cbr.jobs.answered import AnsweredTable
from cbr.jobs.headings import answer_lines, typed_line
from cbr.jobs.word_diff import marked, without_completions
from cbr.schema import ROW, text_frame

PAGE_ROWS = 50


@dataclass(frozen=True)
class RowFilter:
    """The rows of a `status` and a `reason` that have all the words of a `search`. A blank one allows any."""

    status: str = ""
    reason: str = ""
    search: str = ""


class RowPages:
    """The pages of one answered table."""

    def __init__(self, answered: AnsweredTable) -> None:
        self._answered = answered

    def page(self, wanted: RowFilter, page: int) -> dict[str, Any]:
        """Return a page's `rows`, its number `page` from 1, and the `total` of rows and `pages` that fit."""
        answered = self._answered
        found = answered.answers().with_row_index("row").with_columns(cells=self._cells if wanted.search else None)
        found = found.filter(True, **{name: own for name in ("status", "reason") if (own := getattr(wanted, name))})
        for word in wanted.search.lower().replace(",", " ").split():
            texts = pl.col("cells"), pl.col("label").str.to_lowercase(), pl.col("id").str.to_lowercase()
            found = found.filter(pl.any_horizontal(own.str.contains(word, literal=True) for own in texts))
        pages = max(-(-found.height // PAGE_ROWS), 1)
        page = min(max(page, 1), pages)
        rows = found.slice((page - 1) * PAGE_ROWS, PAGE_ROWS).drop("cells").to_dicts()
        domain = answered.domain
        lines = (typed_line(domain, answered.queries.row(own["row"])) for own in rows)
        pairs = list(zip(lines, answer_lines(domain, rows), strict=True))
        numbers = answered.table.get_column(ROW, default=None)
        for own, (typed, listed) in zip(rows, marked(domain, pairs), strict=True):
            own |= {"number": own["row"] + 1 if numbers is None else numbers[own["row"]], "typed": typed}
            own["listed"] = without_completions(typed, listed) if domain.text_field else listed
        return {"rows": rows, "page": page, "pages": pages, "total": found.height}

    @cached_property
    def _cells(self) -> pl.Series:
        """Each row's own cells as one text to search in."""
        table = self._answered.table
        cells = text_frame(pl.DataFrame([table[name] for name in self._answered.own_columns])).drop(ROW)
        return cells.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True).str.to_lowercase()).to_series()
