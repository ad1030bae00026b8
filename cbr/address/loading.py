"""A case base's address index, and what searches it. Each is made once for a revision of the cases."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from cbr.address.index import entries
from cbr.address.index.address_index import AddressIndex
from cbr.address.match.finder import CandidateFinder
from cbr.cycle.view import View
from cbr.store.decisions import Case, Rule
from cbr.store.lookups import Entries, Lookups

if TYPE_CHECKING:
    from cbr.address.locate.network import StreetNetwork
    from cbr.address.locate.unlisted import UnlistedPlaces


def finder_of(view: View) -> CandidateFinder:
    """Return the list's search, with the default costs and no rules."""
    return view.cached(entries.INDEX_NAME, lambda: CandidateFinder(AddressIndex(_lookups_of(view))))


def empty_finder(view: View) -> CandidateFinder:
    """Return the search of a list with no addresses."""

    def build() -> CandidateFinder:
        from cbr.address.index.writing import all_entries

        return CandidateFinder(AddressIndex(Lookups.built(all_entries(view.cases.columns, lambda _: ()))))

    return view.cached("no addresses", build)


def official_finder(view: View) -> CandidateFinder:
    """Return the list's search, or in a base with no list one that finds none of the addresses added to it."""
    return finder_of(view) if view.has_list else empty_finder(view)


def unlisted_places(view: View, finder: CandidateFinder, rules: Sequence[tuple[Rule, str]]) -> "UnlistedPlaces":
    """Return what finds corners, blocks and ranges, at the costs of the list's `finder` and with its rules."""
    from cbr.address.locate.street_search import StreetIndex
    from cbr.address.locate.unlisted import UnlistedPlaces

    if view.layer is None:
        network = None
        street_finder = view.cached("listed streets", lambda: CandidateFinder(StreetIndex(finder.index.lookups)))
    else:
        network, street_finder = network_of(view)
    return UnlistedPlaces(street_finder.having(finder.costs, rules), network)


def network_of(view: View) -> "tuple[StreetNetwork, CandidateFinder]":
    """Return a base's centrelines, and the search of their streets together with the list's."""
    from cbr.address.locate import network
    from cbr.address.locate.street_search import StreetIndex

    centrelines = view.layer_tables
    assert centrelines is not None
    name = f"{network.NAME} {view.layer}"

    @cache
    def streets() -> network.NetworkStreets:
        return network.NetworkStreets(official_finder(view).index, centrelines["sides"])

    def load() -> "tuple[StreetNetwork, CandidateFinder]":
        parts = view.cases.search_data(name, lambda: {"sides": streets().side_segments()})
        lookups = view.cases.lookups(name, entries.VOCABULARY, lambda: streets().index_entries())
        return network.StreetNetwork(centrelines, parts["sides"]), CandidateFinder(StreetIndex(lookups))

    return view.cached(name, load)


def _lookups_of(view: View) -> Lookups:
    """Return the list's index. What writes one is imported only if it is missing or out of date."""
    cases = view.cases

    def build() -> Entries:
        from cbr.address.index.writing import all_entries

        return all_entries(cases.columns, cases.rows)

    def update(lookups: Lookups, changed_cases: Mapping[str, Case | None]) -> dict[str, str] | None:
        from cbr.address.index.writing import changed_entries

        return changed_entries(lookups, changed_cases)

    return cases.lookups(entries.INDEX_NAME, entries.VOCABULARY, build, update)
