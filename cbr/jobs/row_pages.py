"""A file's rows beside their answers, filtered and a page at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from cbr.jobs.answered import AnsweredTable
from cbr.jobs.headings import answer_lines, typed_line
from cbr.jobs.paging import Page, place_of_page
from cbr.jobs.word_diff import marked, without_completions
from cbr.schema import ROW, text_frame

PAGE_ROWS = 50
NOWHERE = "nowhere"


@dataclass(frozen=True)
class RowFilter:
    """Which rows to show, and in what order. A blank allows any.

    Attributes:
        repaired: a part that was repaired.
        located: how the place was found, or `NOWHERE`.
        search: words that a row has all of.
        order: a column to sort by, from the least, or with a minus before it from the greatest.
    """

    status: str = ""
    reason: str = ""
    repaired: str = ""
    located: str = ""
    search: str = ""
    order: Literal["", "typed", "label", "status", "confidence", "-confidence", "-distance"] = ""


class RowPages:
    """The pages of one answered table."""

    def __init__(self, answered: AnsweredTable) -> None:
        self._answered = answered

    def page(self, wanted: RowFilter, page: int) -> Page:
        """Return one page of the rows that pass a filter. Each has its answer, and its `typed` and `listed` words."""
        passing = self._sorted(self._filtered(wanted), wanted.order)
        place = place_of_page(page, passing.height, PAGE_ROWS)
        answers = passing[place.start : place.stop].to_dicts()

        domain = self._answered.domain
        typed_lines = [typed_line(domain, self._answered.queries.row(answer["row"])) for answer in answers]
        line_pairs = list(zip(typed_lines, answer_lines(domain, answers), strict=True))
        numbers_in_file = self._answered.table.get_column(ROW, default=None)
        for answer, (typed, listed) in zip(answers, marked(domain, line_pairs), strict=True):
            row = answer["row"]
            answer["number"] = row + 1 if numbers_in_file is None else numbers_in_file[row]
            answer["typed"] = typed
            answer["listed"] = without_completions(typed, listed) if domain.text_field else listed
        return Page(rows=answers, page=place.number, pages=place.pages, total=passing.height)

    @property
    def has_distances(self) -> bool:
        """Whether the rows have coordinates of their own."""
        return self._answered.queries.points is not None

    def repaired_counts(self) -> dict[str, int]:
        """Return how many accepted rows had each part repaired, the commonest first."""
        parts = self._answered.answers()["repaired"].drop_nulls().str.split("\n").explode(empty_as_null=False)
        return dict(parts.value_counts().sort("count", "repaired", descending=[True, False]).rows())

    def _sorted(self, answers: pl.DataFrame, order: str) -> pl.DataFrame:
        """Sort rows. Texts go by their words, so that a street's doors stand together, and then by their numbers."""
        if not order:
            return answers
        name = order.removeprefix("-")
        if name not in ("typed", "label"):
            return answers.sort(name, descending=order != name, nulls_last=True, maintain_order=True)
        text = pl.col("label") if name == "label" else pl.lit(self._typed_lines.gather(answers["row"]))
        words = text.str.to_lowercase().str.replace(r"^\W*\d+\S* ", "")
        number = text.str.extract(r"^\W*([0-9]{1,9})").cast(pl.Int64)
        return answers.sort(words, number, nulls_last=True, maintain_order=True)

    @cached_property
    def _typed_lines(self) -> pl.Series:
        domain = self._answered.domain
        return pl.Series([typed_line(domain, query) for query in self._answered.queries.rows()], dtype=pl.String)

    def _filtered(self, wanted: RowFilter) -> pl.DataFrame:
        answers = self._answered.answers().with_row_index("row")
        answers = answers.with_columns(cells=self._cells if wanted.search else None)
        if wanted.status:
            answers = answers.filter(status=wanted.status)
        if wanted.reason:
            answers = answers.filter(reason=wanted.reason)
        if wanted.repaired:
            answers = answers.filter(pl.col("repaired").str.split("\n").list.contains(wanted.repaired))
        if wanted.located:
            answers = answers.filter(pl.col("located").fill_null(NOWHERE) == wanted.located)
        searched = [pl.col("cells"), pl.col("label").str.to_lowercase(), pl.col("id").str.to_lowercase()]
        for word in wanted.search.lower().replace(",", " ").split():
            has_word = pl.any_horizontal(text.str.contains(word, literal=True) for text in searched)
            answers = answers.filter(has_word)
        return answers.drop("cells")

    @cached_property
    def _cells(self) -> pl.Series:
        """Each row's own cells as one text to search in."""
        users_columns = [self._answered.table[name] for name in self._answered.own_columns]
        texts = text_frame(pl.DataFrame(users_columns)).drop(ROW)
        joined = pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)
        return texts.select(joined.str.to_lowercase()).to_series()
