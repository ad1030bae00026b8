"""What a batch of typed addresses could mean. A candidate is a listed building, or a street that lacks the number."""

from dataclasses import dataclass

import numpy as np

from cbr.address import faults
from cbr.address.arrays import Codes
from cbr.address.fault_sets import FaultSets
from cbr.address.match.readings import Context
from cbr.learning.chances import Candidates, run_starts

_MOST_WORDS = 256


class TypedParts:
    """The distinct things that a batch's texts were read as."""

    def __init__(self) -> None:
        self.contexts: Codes[Context] = Codes()
        self.phrases: list[str] = []
        # For each search, the query, the phrase and the context of each of its readings.
        self.readings: list[list[np.ndarray]] = []
        self.doors: Codes[str] = Codes()
        self.units: Codes[str] = Codes({"": 0})

    def renumber(self, queries: np.ndarray) -> None:
        """Note that the last search was of these queries of the batch."""
        self.readings[-1][0] = queries[self.readings[-1][0]]

    def meaning_codes(self, phrase: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Return one code for a position in `phrases` and the start and stop of the name among its words."""
        return (phrase * _MOST_WORDS + start) * _MOST_WORDS + stop

    def meaning(self, code: int) -> tuple[str, int, int]:
        """Return the phrase, the start and the stop of such a code."""
        return self.phrases[code // _MOST_WORDS**2], code // _MOST_WORDS % _MOST_WORDS, code % _MOST_WORDS


@dataclass(frozen=True, kw_only=True)
class AddressCandidates:
    """Arrays with one entry per candidate. A rule is a position in `Rules.all`, or -1."""

    query: np.ndarray
    faults: FaultSets
    # Positions in the batch's `TypedParts`.
    context: np.ndarray
    meaning: np.ndarray
    door: np.ndarray
    unit: np.ndarray
    # Positions in the `AddressIndex`. The building and the row are -1 where the street lacks the number.
    segment: np.ndarray
    building: np.ndarray
    row: np.ndarray
    street_rule: np.ndarray
    city_rule: np.ndarray

    def take(self, chosen: np.ndarray) -> "AddressCandidates":
        """Return the chosen candidates."""
        return AddressCandidates(**{name: values[chosen] for name, values in vars(self).items()})

    def __add__(self, other: "AddressCandidates") -> "AddressCandidates":
        arrays = {n: np.concatenate([values, getattr(other, n)]) for n, values in vars(self).items() if n != "faults"}
        return AddressCandidates(**arrays, faults=FaultSets.joined([self.faults, other.faults]))

    def for_cycle(self, count: int, details: object = None) -> Candidates:
        """Return them as the cycle takes them. "None of these" shares the typing habits of a query's best one."""
        first, starts = np.full(count, -1), run_starts(self.query)
        first[self.query[starts]] = np.arange(len(starts))
        habits = (self.faults[starts] & faults.HABITS).adding(faults.UNIT_UNVERIFIED, self.unit[starts] > 0)
        none = habits.get(first).adding(faults.UNLISTED)
        return Candidates(query=self.query, row=self.row, evidence=self.faults, none=none, details=details)
