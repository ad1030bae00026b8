"""Learning the costs with no labels: mistype the list's own rows, at times hide the true one, and make it win."""

import random
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import run_starts
from cbr.address.cleaning import peel
from cbr.address.faults import Costs
from cbr.address.gazetteer import FIELDS
from cbr.address.options import Finder, Options, Typed
from cbr.address.standard import COMMON_TYPES
from cbr.address.verdicts import none_faults
from cbr.learning import choice

_EXAMPLES = 6_000
_STIFFNESS = 1.5
# Real typing has faults that practice lacks, so no cost may fall far below its default.
_FLOOR = 0.7
_HIDDEN_NUMBERS, _HIDDEN_STREETS = 0.05, 0.02
_SEED = 0


def choices(options: Options, is_right: np.ndarray, none_is_right: np.ndarray) -> choice.Choices:
    """The queries that have a right option, each with "none of these" added. `none_is_right` is by query."""
    starts = run_starts(options.query)
    query = np.concatenate([options.query, options.query[starts]])
    masks = np.concatenate([options.faults, none_faults(options, starts)])
    right = np.concatenate([is_right, none_is_right[options.query[starts]]])
    kept = np.flatnonzero(np.bincount(query, right)[query] > 0)
    kept = kept[np.argsort(query[kept], kind="stable")]
    return choice.Choices(-faults.features(masks[kept]).astype(np.float32), run_starts(query[kept]), right[kept] * 1.0)


def fitted(examples: choice.Choices, start: Costs) -> Costs:
    default = Costs().each
    # These say what was typed, not which case was meant; practice cannot tell how common they are.
    fixed = faults.FORMATTING | faults.STRAY_BEFORE | faults.UNIT_UNVERIFIED | faults.UNIT_MISSING
    stiffness = np.where(faults.features(np.array([fixed]))[0], 1e4, _STIFFNESS)
    learned = choice.fit(examples, start.each, stiffness, lowest=_FLOOR * default)
    return Costs({fault.name: round(float(cost), 3) for fault, cost in zip(faults.FAULTS, learned, strict=True)})


def practise(finder: Finder) -> Costs:
    gazetteer, chance = finder.gazetteer, random.Random(_SEED)
    buildings = gazetteer.buildings
    chosen = np.array(chance.choices(range(len(buildings.first)), k=min(_EXAMPLES, 10 * len(buildings.first))))
    cases = gazetteer.cases[gazetteer.row_of(chosen)].select(FIELDS).to_dicts()
    typist = _Typist(chance, [case["zip"] for case in cases])
    luck = np.array([chance.random() for _ in cases])
    no_number, no_street = luck < _HIDDEN_NUMBERS, luck > 1 - _HIDDEN_STREETS
    texts = [typist.type(case, shift_number=shift) for case, shift in zip(cases, no_number, strict=True)]
    options, _ = finder.find(peel(pl.Series(texts), gazetteer.zips), Typed())

    on_street = gazetteer.segments.street[options.segment] == buildings.street[chosen][options.query]
    # A shifted number that the street does have is simply that other address.
    exists = np.bincount(options.query, on_street & (options.row >= 0), len(cases)) > 0
    is_right = np.where(
        no_number[options.query], on_street & ~exists[options.query], options.building == chosen[options.query]
    )
    shown = np.flatnonzero(~(on_street & no_street[options.query]))
    return fitted(choices(options.take(shown), is_right[shown], no_street), Costs())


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
