"""The entities that have duplicates, searched and a page at a time."""

from collections.abc import Sequence

import polars as pl

from cbr.jobs.paging import Page, PageRow, place_of_page
from cbr.schema import ROW, text_frame

PAGE_GROUPS = 20
_MOST_CASES_SHOWN = 30


def groups_page(groups: pl.DataFrame, columns: Sequence[str], search: str, page: int) -> Page:
    """Return a page of those `Duplicates.groups` in which one case has all the words of a search.

    Each has its `size`, and for its first cases the `cells` of these columns and the `confidence`.
    """
    duplicated = groups.filter(pl.col("cbr_size") > 1)
    cells = text_frame(duplicated[list(columns)]).drop(ROW)
    texts = cells.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True).str.to_lowercase()).to_series()
    entities = duplicated["cbr_entity"]
    is_found = pl.repeat(True, len(texts), eager=True)
    for word in search.lower().split():
        is_found &= texts.str.contains(word, literal=True)
    found_entities = entities.filter(is_found).unique(maintain_order=True)

    place = place_of_page(page, len(found_entities), PAGE_GROUPS)
    rows: list[PageRow] = []
    for entity in found_entities[place.start : place.stop]:
        members = (entities == entity).arg_true()
        cases = [
            {"cells": cells.row(member), "confidence": duplicated["cbr_confidence"][member]}
            for member in members[:_MOST_CASES_SHOWN]
        ]
        rows.append({"size": len(members), "cases": cases})
    return Page(rows=rows, page=place.number, pages=place.pages, total=len(found_entities))
