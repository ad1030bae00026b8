"""Learning the costs with no labels: mistype the list's own rows, at times hide the true one, and make it win."""

import random
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.match.candidates import TypedParts
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.masking import extract_parts
from cbr.address.parse.vocabulary import COMMON_TYPES
from cbr.learning.choice import Choices

_EXAMPLES = 6_000
_HIDDEN_NUMBERS, _HIDDEN_STREETS = 0.05, 0.02
_SEED = 0


def examples(finder: CandidateFinder) -> Choices:
    """Return mistyped rows of the list with their candidates, as the learner takes them."""
    index, chance = finder.index, random.Random(_SEED)
    buildings = index.buildings
    chosen = np.array(chance.choices(range(len(buildings.first)), k=min(_EXAMPLES, 10 * len(buildings.first))))
    cases = index.cases[index.row_of(chosen)].select(FIELDS).to_dicts()
    typist = _Typist(chance, [case["zip"] for case in cases])
    luck = np.array([chance.random() for _ in cases])
    no_number, no_street = luck < _HIDDEN_NUMBERS, luck > 1 - _HIDDEN_STREETS
    texts = [typist.type(case, shift_number=shift) for case, shift in zip(cases, no_number, strict=True)]
    candidates, _ = finder.find(extract_parts(pl.Series(texts), index.zips), TypedParts())

    on_street = index.segments.street[candidates.segment] == buildings.street[chosen][candidates.query]
    # A shifted number that the street does have is simply that other address.
    exists = np.bincount(candidates.query, on_street & (candidates.row >= 0), len(cases)) > 0
    is_right = np.where(
        no_number[candidates.query],
        on_street & ~exists[candidates.query],
        candidates.building == chosen[candidates.query],
    )
    shown = np.flatnonzero(~(on_street & no_street[candidates.query]))
    offered = candidates.take(shown).for_cycle(len(cases))
    return offered.examples(is_right[shown], no_street & (offered.first >= 0))


@dataclass(frozen=True)
class _Typist:
    chance: random.Random
    zips: Sequence[str | None]

    def type(self, case: Mapping[str, Any], *, shift_number: bool) -> str:
        parts = {field: (case[field] or "").upper() for field in FIELDS}
        parts["zip"] = parts["zip"][:5]
        if shift_number and parts["number"].isdecimal():
            parts["number"] = str(
                abs(int(parts["number"][:9]) + self.chance.choice([-1, 1]) * self.chance.randint(1, 60))
            )
        for field, rate in (
            ("predirectional", 0.08),
            ("postdirectional", 0.08),
            ("street_type", 0.1),
            ("zip", 0.3),
            ("state", 0.2),
            ("city", 0.1),
        ):
            if self._happens(rate):
                parts[field] = ""
        for field, rate in (("street", 0.15), ("street", 0.05), ("city", 0.05), ("street_type", 0.01)):
            if self._happens(rate):
                parts[field] = self._slip(parts[field])
        if self._happens(0.05):
            parts["street_type"] = self.chance.choice(COMMON_TYPES[:10])
        if self._happens(0.003):
            parts["predirectional"] = self.chance.choice("NSEW")
        if self._happens(0.05):
            parts["zip"] = (self.chance.choice(self.zips) or "")[:5]
        unit = (
            f"{parts['unit_type'] or 'UNIT'} {parts['unit']} {parts['unit_suffix']}"
            if parts["unit"]
            else parts["unit_type"]
        )
        line = " ".join(parts[field] for field in FIELDS[:6])
        return self.chance.choice([", ", " "]).join(
            [f"{line} {unit}", parts["city"], f"{parts['state']} {parts['zip']}"]
        )

    def _happens(self, rate: float) -> bool:
        return self.chance.random() < rate

    def _slip(self, word: str) -> str:
        if len(word) < 4 or not word.replace(" ", "").isalpha():
            return word
        at, letter = self.chance.randrange(len(word) - 1), self.chance.choice(string.ascii_uppercase)
        middle = self.chance.choice([word[at], word[at] + letter, word[at + 1] + word[at], word[at : at + 2] + letter])
        return word[:at] + middle + word[at + 2 :]
