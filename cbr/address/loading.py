"""A case base's address search. Added addresses go on top of the settled cases' search data where they can."""

from collections.abc import Iterable

import polars as pl

from cbr.address.index import adding, tables
from cbr.address.index.address_index import AddressIndex
from cbr.address.locate.points import ListPoints
from cbr.address.match.finder import CandidateFinder
from cbr.cycle.view import View
from cbr.schema import KEY
from cbr.store import snapshot


def cases_of(view: View) -> pl.DataFrame:
    """Return the cases in the order of the search's rows, in which those on top come last."""
    return view.index.cases if view.has_only_additions else view.cached("cases", view.snapshot.current)


def rows_of(view: View, ids: Iterable[str]) -> dict[str, int]:
    """Return the row in `cases_of` of each id that has one, by bisection in each ordered part."""
    parts = [view.snapshot.settled, view.snapshot.recent] if view.has_only_additions else [cases_of(view)]
    wanted_ids = list(ids)
    rows_by_id = {}
    first_row = 0
    for part in parts:
        part_ids = part[KEY]
        for row in snapshot.rows_of(part, wanted_ids):
            rows_by_id[part_ids[row]] = first_row + row
        first_row += part.height
    return rows_by_id


def order_of(view: View) -> str:
    """Return what the name of search data needs, to say that its rows are in the order of `cases_of`."""
    return f" after {view.snapshot.settled_at}" if view.has_only_additions and view.snapshot.recent.height else ""


def finder_of(view: View) -> CandidateFinder:
    """Return the list's search, with the default costs and no rules."""
    return view.cached(tables.NAME, lambda: _new_finder(view))


def points_of(view: View) -> ListPoints:
    """Return the list's coordinates."""
    settled = None
    if view.has_only_additions:
        settled = view.cached("points", lambda: ListPoints(_settled_finder(view).index), of_settled=True)
    return view.cached("points", lambda: ListPoints(finder_of(view).index, settled))


def _new_finder(view: View) -> CandidateFinder:
    cases = cases_of(view)
    name = tables.NAME
    if view.has_only_additions:
        settled = _settled_finder(view)
        if view.snapshot.recent.is_empty():
            return settled
        if parts := adding.with_added(settled.index, view.snapshot.recent):
            return CandidateFinder.of(AddressIndex(cases, parts, settled.index), settled)
        # Under a name of their own, so that the settled cases' tables stay for after an undo.
        name = f"added-{name}{order_of(view)}"
    return CandidateFinder.of(AddressIndex(cases, view.search_data(name, lambda: tables.derive(cases))))


def _settled_finder(view: View) -> CandidateFinder:
    def made() -> CandidateFinder:
        cases = view.snapshot.settled
        parts = view.search_data(tables.NAME, lambda: tables.derive(cases), of_settled=True)
        return CandidateFinder.of(AddressIndex(cases, parts))

    return view.cached(tables.NAME, made, of_settled=True)
