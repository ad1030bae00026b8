"""Cutting a long list into pages."""

import math
from typing import NamedTuple, TypedDict

# One line of a page, as JSON has it.
PageRow = dict[str, object]


class Page(TypedDict):
    """Some `rows`, their `page` counted from 1, and the `total` of rows and of `pages`."""

    rows: list[PageRow]
    page: int
    pages: int
    total: int


class PagePlace(NamedTuple):
    """Where one page lies in a list."""

    number: int
    pages: int
    start: int
    stop: int


def place_of_page(wanted: int, total: int, page_size: int) -> PagePlace:
    """Return the place of the wanted page, or of the nearest one that exists. An empty list has one page."""
    pages = max(math.ceil(total / page_size), 1)
    number = min(max(wanted, 1), pages)
    return PagePlace(number, pages, (number - 1) * page_size, number * page_size)
