"""What a typed address could mean. A candidate is a listed address, or a listed street that lacks the number."""

from enum import Enum, auto

from cbr.address import faults
from cbr.address.index.buildings import Building, ListedAddress
from cbr.address.index.streets import Segment
from cbr.address.match.readings import Place, Reader, Reading
from cbr.address.match.rules import ListedRule
from cbr.address.match.streets import Meaning
from cbr.address.parse.masking import MaskedText
from cbr.address.parse.vocabulary import DIRECTIONS


class Effort(Enum):
    """How widely a text is searched."""

    QUICK = auto()
    # The quick readings, with every street that they could be a slip of.
    ALL_STREETS = auto()
    THOROUGH = auto()


class Candidate:
    """One thing that a text could mean, with what speaks against it.

    Attributes:
        reading, meaning: how the text was read, and which street its phrase was taken for.
        door, unit: the typed house number and unit, by that reading.
        building, address: what the list has there. Both are None where the street lacks the number.
        cost: that of its faults, once they are all known.
    """

    __slots__ = (
        *("address", "building", "city_rule", "cost", "door", "faults"),
        *("meaning", "reading", "segment", "street_rule", "unit"),
    )

    def __init__(self, reading: Reading, meaning: Meaning, door: str, unit: str, segment: Segment, found: int) -> None:
        self.reading = reading
        self.meaning = meaning
        self.door = door
        self.unit = unit
        self.segment = segment
        self.faults = found
        self.building: Building | None = None
        self.address: ListedAddress | None = None
        self.street_rule: ListedRule | None = None
        self.city_rule: ListedRule | None = None
        self.cost = 0.0

    @property
    def is_stored(self) -> bool:
        """Whether it is a case of the list."""
        return self.address is not None

    @property
    def is_vetoed(self) -> bool:
        """Whether only a person may accept it."""
        return bool(self.faults & faults.VETOES)

    def phrase_parts(self) -> tuple[str, str, str]:
        """Return the typed directional, name and type."""
        words = self.reading.phrase.split()
        _, _, name_start, name_stop = self.meaning
        directional = words[:name_start]
        street_type = []
        for word in words[name_stop:]:
            if word in DIRECTIONS:
                directional.append(word)
            else:
                street_type.append(word)
        return " ".join(directional), " ".join(words[name_start:name_stop]), " ".join(street_type)

    @property
    def short_form(self) -> tuple[str, str]:
        """The typed name with the key of the street that it is taken for."""
        return self.phrase_parts()[1], self.segment.street.key


class Search:
    """One text, its readings, and its candidates with the cheapest first.

    Attributes:
        none_cost: the cost of "none of these".
    """

    __slots__ = ("_reader", "candidates", "effort", "none_cost", "readings", "text", "typed")

    def __init__(self, text: str, typed: MaskedText, reader: Reader, effort: Effort) -> None:
        self.text = text
        self.typed = typed
        self.effort = effort
        self.readings = reader.readings(typed.masked, effort is Effort.THOROUGH)
        self.candidates: list[Candidate] = []
        self.none_cost = 0.0
        self._reader = reader

    @property
    def is_street_address(self) -> bool:
        """Whether the text reads as a number and a street at all."""
        return bool(self.readings) and not self.typed.has_box

    def likeliest_place(self) -> Place:
        """Return the typed place, judged with no help from the streets."""
        if len(self.readings) == 1:
            return self.readings[0].context.place
        return self._reader.likeliest_place(self.readings, self.effort is Effort.THOROUGH)

    def place(self) -> Place:
        """Return the typed place as the best candidate reads it, if that has no veto."""
        if self.candidates and not self.candidates[0].is_vetoed:
            return self.candidates[0].reading.context.place
        return self.likeliest_place()


def faults_of_none(candidates: list[Candidate]) -> int:
    """Return the faults of "none of these". An unlisted address is typed just as carelessly as the best candidate."""
    if not candidates:
        return faults.UNLISTED
    best = candidates[0]
    found = faults.UNLISTED | (best.faults & faults.HABITS)
    return found | faults.UNIT_UNVERIFIED if best.unit else found
