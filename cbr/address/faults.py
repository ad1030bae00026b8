"""The ways in which typed text can differ from a listed address, each with a learned cost.

A fault is one bit, so a set of them is a number: `NAME_TYPO | TYPE_MISSING` has both, and `found & VETOES` has a veto.
"""

from collections.abc import Mapping
from typing import NamedTuple

from cbr.bundled import settings


class Fault(NamedTuple):
    """One kind of difference: the part that it is about, and what an answer `says` of it."""

    name: str
    field: str
    says: str
    bit: int


FAULTS: list[Fault] = []


def _fault(name: str, field: str, says: str) -> int:
    bit = 1 << len(FAULTS)
    FAULTS.append(Fault(name, field, says, bit))
    return bit


UNLISTED = _fault("unlisted", "street", "the street is not in the list")
NUMBER_ABSENT = _fault("number_absent", "number", "the street has no such number")
NUMBER_BEYOND = _fault("number_beyond", "number", "the number lies outside the street's range in that ZIP")
NUMBER_RESPELLED = _fault("number_respelled", "number", "the same number, written another way")
NUMBER_HOLDS_UNIT = _fault("number_holds_unit", "number", "the unit is joined to the number")
NUMBER_JOINS_UNIT = _fault("number_joins_unit", "number", "a listed unit is joined to the number by a sign")
NUMBER_TAKES_UNIT = _fault("number_takes_unit", "number", "the list writes the unit's letter with the number")
NUMBER_IN_RANGE = _fault("number_in_range", "number", "one end of a range of numbers")
NUMBER_RANGE_END = _fault("number_range_end", "number", "the one listed number in a range")
DIRECTION_MISSING = _fault("direction_missing", "directional", "left out")
DIRECTION_EXTRA = _fault("direction_extra", "directional", "the list has none")
DIRECTION_MOVED = _fault("direction_moved", "directional", "on the other side of the name")
DIRECTION_WRONG = _fault("direction_wrong", "directional", "another direction")
DIRECTION_TYPO = _fault("direction_typo", "directional", "misspelled")
NAME_SPACING = _fault("name_spacing", "street", "the same words, joined or apart")
NAME_TYPO = _fault("name_typo", "street", "one letter off")
NAME_TYPOS = _fault("name_typos", "street", "two letters off")
NAME_FAR = _fault("name_far", "street", "three letters off")
NAME_SHORT = _fault("name_short", "street", "a short name for that many")
NAME_INITIAL = _fault("name_initial", "street", "another first letter")
NAME_SOUND = _fault("name_sound", "street", "spelled as it sounds")
NAME_PLURAL = _fault("name_plural", "street", "an S more or less")
NAME_SHORTENED = _fault("name_shortened", "street", "shortened")
NAME_OF_ITS_OWN = _fault("name_of_its_own", "street", "the shorter word could be another street's name")
NAME_ABBREVIATED = _fault("name_abbreviated", "street", "initials or an abbreviation")
NAME_TITLE = _fault("name_title", "street", "a title or a middle initial more or less")
NAME_COMMON_WORD = _fault("name_common_word", "street", "differs by a word such as Hill or Park")
NAME_OTHER_WORD = _fault("name_other_word", "street", "a word more or less")
NAME_SHARES_WORD = _fault("name_shares_word", "street", "only part of the name agrees")
NAME_LISTED = _fault("name_listed", "street", "the typed name is itself in the list")
STREET_UNLISTED = _fault("street_unlisted", "street", "the list lacks many streets, and the typed one may be such")
STREET_RIVALLED = _fault("street_rivalled", "street", "another listed street fits the name or the type better")
TYPE_MISSING = _fault("type_missing", "street_type", "left out")
TYPE_EXTRA = _fault("type_extra", "street_type", "the list has none")
TYPE_WRONG = _fault("type_wrong", "street_type", "another type")
TYPE_TYPO = _fault("type_typo", "street_type", "misspelled")
MODIFIER = _fault("modifier", "street_type", "differs by a word such as Extension")
ROUTE_UNSAID = _fault("route_unsaid", "street", "the kind of route is left out")
ROUTE_SYSTEM = _fault("route_system", "street", "a state route for a US one, or the reverse")
ROUTE_WRONG = _fault("route_wrong", "street", "another kind of route")
ROUTE_BRANCH = _fault("route_branch", "street", "another branch of the route, such as Business or Spur")
ROUTE_TYPO = _fault("route_typo", "street", "the kind of route is misspelled")
ROUTE_COUNTY = _fault("route_county", "street", "the list does not name the route's county")
UNIT_RESPELLED = _fault("unit_respelled", "unit", "the same unit, written another way")
UNIT_BARE = _fault("unit_bare", "unit", "no word marks it as a unit")
UNIT_LETTER = _fault("unit_letter", "unit", "a listed unit, and no directional")
UNIT_UNVERIFIED = _fault("unit_unverified", "unit", "unverified, as the list has no units here")
UNIT_UNKNOWN = _fault("unit_unknown", "unit", "the building has no such unit")
UNIT_MISSING = _fault("unit_missing", "unit", "left out, and the building has no row of its own")
UNIT_SEVERAL = _fault("unit_several", "unit", "several units fit")
CITY_TYPO = _fault("city_typo", "city", "misspelled or shortened")
CITY_RELATED = _fault("city_related", "city", "a related name")
CITY_BY_ZIP = _fault("city_by_zip", "city", "another name, but the ZIP agrees")
CITY_UNKNOWN = _fault("city_unknown", "city", "not a place in the list")
CITY_OTHER = _fault("city_other", "city", "another place in the list")
CITY_LEARNED = _fault("city_learned", "city", "a name that other rows use for this place")
CITY_UNVERIFIED = _fault("city_unverified", "city", "unverified, as the list names no town here")
CITY_OUTSIDE = _fault("city_outside", "city", "the file's other rows there are not in the list")
URBANIZATION_OTHER = _fault("urbanization_other", "city", "another urbanization")
STATE_WRONG = _fault("state_wrong", "state", "another state")
ZIP_WRONG = _fault("zip_wrong", "zip", "another ZIP")
ZIP_FOREIGN = _fault("zip_foreign", "zip", "not a ZIP of the list, and no city agrees")
ZIP_LEARNED = _fault("zip_learned", "zip", "a ZIP that other rows use for this place")
RETIRED = _fault("retired", "status", "the list marks this address as retired")
STRAY_BEFORE = _fault("stray_before", "text", "words before the address are ignored")
STRAY_AFTER = _fault("stray_after", "text", "words after the street are ignored")
STRAY_DOUBT = _fault("stray_doubt", "text", "ignored words could name another door")
WORD_LOST = _fault("word_lost", "text", "a typed number, directional or type is not in the address")
OUTDONE = _fault("outdone", "text", "another address fits as typed")
STREET_RULE = _fault("street_rule", "street", "by a rule")
CITY_RULE = _fault("city_rule", "city", "by a rule")
RULE_SUGGESTS = _fault("rule_suggests", "rule", "the rule only suggests, as the typed name has another meaning here")
RULE_RIVALLED = _fault("rule_rivalled", "rule", "without the rule, another address fits as well")

# However likely, a candidate with one of these needs a person's decision.
VETOES = (
    NUMBER_IN_RANGE
    | DIRECTION_WRONG
    | ROUTE_WRONG
    | ROUTE_BRANCH
    | STREET_UNLISTED
    | STREET_RIVALLED
    | CITY_OUTSIDE
    | URBANIZATION_OTHER
    | RETIRED
    | NAME_COMMON_WORD
    | NAME_OTHER_WORD
    | NAME_SHARES_WORD
    | CITY_UNKNOWN
    | CITY_OTHER
    | STATE_WRONG
    | ZIP_FOREIGN
    | STRAY_DOUBT
    | WORD_LOST
    | NAME_OF_ITS_OWN
    | RULE_SUGGESTS
    | RULE_RIVALLED
)
RULE_DOUBTS = RULE_SUGGESTS | RULE_RIVALLED
FORMATTING = NUMBER_RESPELLED | NAME_SPACING | UNIT_RESPELLED | UNIT_BARE | UNIT_LETTER
OMISSIONS = DIRECTION_MISSING | TYPE_MISSING | ROUTE_UNSAID
# An address that is not in the list is typed just as carelessly, so these count against "none of these" too.
HABITS = OMISSIONS | CITY_TYPO | STRAY_BEFORE | STRAY_AFTER | UNIT_BARE | UNIT_UNVERIFIED | TYPE_TYPO | CITY_UNVERIFIED
NO_ADDRESS = UNLISTED | NUMBER_ABSENT
UNIT_OPEN = UNIT_UNKNOWN | UNIT_MISSING | UNIT_SEVERAL
# These say what was typed, not which case was meant, so practice cannot tell how common they are.
FIXED = FORMATTING | STRAY_BEFORE | UNIT_UNVERIFIED | UNIT_MISSING | STREET_RIVALLED | RULE_RIVALLED | RETIRED
FIXED |= CITY_UNVERIFIED | WORD_LOST | NAME_OF_ITS_OWN | NUMBER_TAKES_UNIT
NAME_SLIPS = (
    NAME_TYPO | NAME_TYPOS | NAME_FAR | NAME_SOUND | NAME_PLURAL | NAME_SHORTENED | NAME_ABBREVIATED | NAME_TITLE
)
OTHER_AFFIXES = TYPE_WRONG | TYPE_EXTRA | MODIFIER | DIRECTION_EXTRA
# The typed city names the case's town in no way that the list or a rule vouches for.
OTHER_CITY = CITY_UNKNOWN | CITY_OTHER | CITY_RELATED | CITY_OUTSIDE
# A field's weight is the cost of disagreeing in it.
DISAGREEMENTS = {
    **{"number": NUMBER_ABSENT, "number_suffix": NUMBER_ABSENT, "predirectional": DIRECTION_WRONG, "street": UNLISTED},
    **{"street_type": TYPE_WRONG, "postdirectional": DIRECTION_WRONG, "unit_type": UNIT_RESPELLED},
    **{"unit": UNIT_UNKNOWN, "unit_suffix": UNIT_UNKNOWN, "city": CITY_OTHER, "state": STATE_WRONG, "zip": ZIP_WRONG},
    "alt_city": CITY_RELATED,
}


def of_field(*fields: str) -> int:
    """Return all the faults of these parts."""
    return sum(fault.bit for fault in FAULTS if fault.field in fields)


def faults_in(found: int) -> list[Fault]:
    """Return the faults of a set, in the order in which they are declared."""
    members = []
    while found:
        lowest_bit = found & -found
        members.append(FAULTS[lowest_bit.bit_length() - 1])
        found ^= lowest_bit
    return members


class Costs(dict[int, float]):
    """The total cost of any set of faults: `costs[NAME_TYPO | TYPE_MISSING]`. Each set is added up once."""

    def __init__(self, cost_by_name: Mapping[str, float]) -> None:
        super().__init__()
        self._cost_by_name = cost_by_name

    def __missing__(self, found: int) -> float:
        total = sum(self._cost_by_name[fault.name] for fault in faults_in(found))
        # Rounded, so that sets of equal cost tie exactly.
        self[found] = round(float(total), 9)
        return self[found]


DEFAULT_COSTS = Costs(settings("correction")["costs"])
