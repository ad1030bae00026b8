"""How the cycle reaches the address search."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from cbr.address.locate.locator import Locator
from cbr.address.match.candidates import Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.stages import Judge, judged_search
from cbr.address.output.answers import AddressAnswer, result_columns
from cbr.cycle.acceptance import Verdict
from cbr.store.decisions import Case


class AddressMatcher:
    """The `LineMatcher` of addresses. `by_building` accepts a building whose unit is in doubt."""

    def __init__(
        self, finder: CandidateFinder, locator: Locator, shown: Callable[[Case], dict[str, Any]], *, by_building: bool
    ) -> None:
        self._finder = finder
        self._locator = locator
        self._shown = shown
        self._by_building = by_building

    def reading(self) -> AbstractContextManager[object]:
        return self._finder.index.lookups.held()

    def search(self, text: str, judge: Judge) -> tuple[Search, Verdict]:
        return judged_search(self._finder, text, judge)

    def answer(self, search: Search, verdict: Verdict) -> AddressAnswer:
        return AddressAnswer(search, verdict, self._finder, self._by_building, self._shown)

    def complete(self, answers: Sequence[AddressAnswer]) -> None:
        self._locator.locate(answers)

    def result_columns(self, keep: Sequence[str]) -> dict[str, type]:
        return result_columns(keep)
