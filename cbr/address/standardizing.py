"""Addresses in standard form, with no list. Nothing here says that an address exists."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.layouts.guess import typed_layout
from cbr.address.match.without_list import standard_form
from cbr.address.output import formatting
from cbr.address.output.column_texts import typed_texts
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.parse.column_parts import parts_of
from cbr.address.parse.columns import Layout
from cbr.files.frames import with_results
from cbr.files.guard import OutputGuard
from cbr.files.keep_layout import ResultsWriter
from cbr.files.table_file import TableFile
from cbr.schema import Columns, cell_text
from cbr.source import files_of

StandardStatus = Literal["unverified", "guessed", "not_street"]
MESSAGES = {
    "unverified": "Written in standard form. Nothing was verified.",
    "guessed": "The split into street, unit and city is a guess. Nothing was verified.",
    "not_street": "There is no house number with a street, so the text is only tidied.",
}


@dataclass(frozen=True)
class Standardized:
    """An address in the form of USPS Publication 28. It has not been checked against any list.

    Attributes:
        text: the address as it was typed.
        status: `unverified`; `guessed` where the text could be split another way; or `not_street`.
        address: the standard form, as one line.
        fields: the same, part by part.
        message: the status, as a sentence.
    """

    text: str
    status: StandardStatus
    address: str | None
    fields: dict[str, str | None]
    message: str


def standardize(text: str) -> Standardized:
    """Split an address and write it in standard form, with no list.

    Example:
        from cbr.address import standardize

        print(standardize("12 north main street apartment 4, Larkmoor Ohio").address)
    """
    return standardize_many([text])[0]


def standardize_many(texts: Iterable[str | None]) -> list[Standardized]:
    """Standardize several addresses."""
    if isinstance(texts, str):
        texts = [texts]
    return [_standardized(cell_text(text) or "") for text in texts]


def standardize_file(
    file: TableFile, output: Path, columns: Columns, *, keep_layout: bool
) -> tuple[Counter[str], dict[str, str], list[str]]:
    """Write a file with the standard form of each row. Return the count by status, the columns used, and notes."""
    guard = OutputGuard(files_of(file.source))
    guard.check(output)
    counts = Counter[str]()
    layout: Layout = {}
    writer = ResultsWriter(file, output, keep_layout=keep_layout, choices=())
    with guard.writing(), writer.writing() as write:
        for chunk in file.chunks():
            layout = layout or typed_layout(chunk, columns)
            results = _table(typed_texts(parts_of(chunk, layout)))
            counts.update(results["status"])
            write(chunk, with_results(chunk, results.select(pl.all().name.prefix("cbr_"))))
    return counts, layout, [*file.notes, *writer.notes]


def _standardized(text: str) -> Standardized:
    fields, is_guess = standard_form(text)
    if not fields["street"]:
        tidied = comparable(text[:LONGEST])
        return Standardized(text, "not_street", tidied or None, fields, MESSAGES["not_street"])
    status: StandardStatus = "guessed" if is_guess else "unverified"
    return Standardized(text, status, formatting.address(fields), fields, MESSAGES[status])


def _table(texts: pl.Series) -> pl.DataFrame:
    rows = [(row.status, row.address, *row.fields.values(), row.message) for row in standardize_many(texts)]
    return pl.DataFrame(rows, dict.fromkeys(["status", "address", *FIELDS, "message"], pl.String), orient="row")
