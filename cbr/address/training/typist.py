"""Writing a listed address with the mistakes that people make."""

import random
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cbr.address.fields import DOOR_FIELDS, FIELDS, STREET_FIELDS
from cbr.address.parse.masking import zip_key
from cbr.address.parse.vocabulary import COMMON_TYPES

# How often a field is left out.
_OMISSIONS = {
    "predirectional": 0.08,
    "postdirectional": 0.08,
    "street_type": 0.1,
    "zip": 0.3,
    "state": 0.2,
    "city": 0.1,
}
# How often a field gets a slip. A street may get two.
_SLIPS = (("street", 0.15), ("street", 0.05), ("city", 0.05), ("street_type", 0.01))
# How often a field gets another value.
_OTHER_TYPE = 0.05
_OTHER_DIRECTION = 0.003
_OTHER_ZIP = 0.05

_USUAL_TYPES = COMMON_TYPES[:10]
_LARGEST_SHIFT = 60
_SHORTEST_SLIPPED_WORD = 4


@dataclass(frozen=True)
class Typist:
    """Mistypes addresses at random. A wrong ZIP is one of `zips`."""

    rng: random.Random
    zips: Sequence[str | None]

    def mistype(self, case: Mapping[str, str | None], *, shift_number: bool) -> str:
        """Return a case as one line with mistakes. `shift_number` gives it a nearby house number."""
        parts = {field: (case[field] or "").upper() for field in FIELDS}
        parts["zip"] = zip_key(parts["zip"])
        if shift_number and parts["number"].isdecimal():
            parts["number"] = self._shifted(parts["number"])
        for field, rate in _OMISSIONS.items():
            if self._happens(rate):
                parts[field] = ""
        for field, rate in _SLIPS:
            if self._happens(rate):
                parts[field] = self._with_slip(parts[field])
        if self._happens(_OTHER_TYPE):
            parts["street_type"] = self.rng.choice(_USUAL_TYPES)
        if self._happens(_OTHER_DIRECTION):
            parts["predirectional"] = self.rng.choice("NSEW")
        if self._happens(_OTHER_ZIP):
            parts["zip"] = zip_key(self.rng.choice(self.zips))
        return _written(parts, separator=self.rng.choice([", ", " "]))

    def _happens(self, rate: float) -> bool:
        return self.rng.random() < rate

    def _shifted(self, number: str) -> str:
        sign = self.rng.choice([-1, 1])
        shift = sign * self.rng.randint(1, _LARGEST_SHIFT)
        return str(abs(int(number[:9]) + shift))

    def _with_slip(self, word: str) -> str:
        """Drop, replace, swap or add one letter."""
        if len(word) < _SHORTEST_SLIPPED_WORD or not word.replace(" ", "").isalpha():
            return word
        position = self.rng.randrange(len(word) - 1)
        first = word[position]
        second = word[position + 1]
        stray = self.rng.choice(string.ascii_uppercase)
        slipped = self.rng.choice([first, first + stray, second + first, first + second + stray])
        return word[:position] + slipped + word[position + 2 :]


def _written(parts: Mapping[str, str], separator: str) -> str:
    street_line = " ".join(parts[field] for field in (*DOOR_FIELDS, *STREET_FIELDS))
    unit = parts["unit_type"]
    if parts["unit"]:
        unit = f"{parts['unit_type'] or 'UNIT'} {parts['unit']} {parts['unit_suffix']}"
    return separator.join([f"{street_line} {unit}", parts["city"], f"{parts['state']} {parts['zip']}"])
