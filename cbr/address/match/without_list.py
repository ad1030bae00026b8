"""Choosing among a text's readings with no list, by how usual each is, and writing it as Publication 28 does."""

from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple

from cbr.address import faults
from cbr.address.fields import FIELDS
from cbr.address.index.list_vocabulary import ListVocabulary, StoredVocabulary
from cbr.address.index.towns import Towns
from cbr.address.match.readings import Context, Place, Reader, Reading
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.doors import unit_parts
from cbr.address.parse.extras import names_no_place, read_extras
from cbr.address.parse.masking import MaskedText, mask, whole_zip
from cbr.address.parse.phrases import StreetSplitter, Words
from cbr.address.parse.routes import read_route
from cbr.address.parse.vocabulary import COMMON_TYPES, DIRECTIONS, ONLY_TYPES, STATES, TYPES, UNIT_TYPES

_SPLITTER = StreetSplitter({})
# In both tables, a word's second spelling is its standard abbreviation. These have none.
_UNABBREVIATED = ("ISLE", "LOOP", "PARK", "PATH", "PIKE", "SPUR", "WALK", "WAY")
_SHORT = {
    full: word for word, full in reversed((TYPES | DIRECTIONS).items()) if word != full and full not in _UNABBREVIATED
}
# As many towns as streets end in PARK.
_USUAL_TYPES = set(COMMON_TYPES) - {"PARK"}
# Types of street that a town's name may begin with.
_TOWN_STARTS = frozenset("ST FORT FT MOUNT MT LAKE PORT POINT SPRING GLEN FOREST MOUNTAIN GARDEN UNION RIVER".split())
_NEED_A_VALUE = ("APT", "STE", "UNIT", "#", "RM", "BLDG")
# A reading is a guess where another costs less than this much more, or where it costs more than `_ODD` itself.
_CLEAR = 1
_ODD = 4
_MOST_TOWN_WORDS = 4
_MOST_WORDS = 30


class Standard(NamedTuple):
    """A text's fields in standard form, and whether their division is a guess. A post office box has only its place."""

    fields: dict[str, str | None]
    is_guess: bool


class _Division(NamedTuple):
    """The roles that one reading gives a masked text's words. `cost` grows with how unusual that is."""

    cost: float
    door: str
    street: Words
    unit: str
    place: Place


class _AnyTowns(Towns):
    """With no list, any few words could name a town."""

    def __init__(self) -> None:
        super().__init__([])
        self.most_words = _MOST_TOWN_WORDS

    def meant(self, typed: Words, *, thorough: bool) -> dict[str, int]:
        return {} if names_no_place(typed) else {" ".join(typed): 0}


def standard_form(text: str) -> Standard:
    """Split a text into the fields of an address."""
    typed = mask(text)
    words = tuple(typed.masked.split())[:_MOST_WORDS]
    division, is_guess = _likeliest(words, bool(typed.zip))
    fields = {"zip": whole_zip(text, typed)}
    if division:
        fields |= {"city": " ".join(division.place.city), "state": division.place.state}
    if division and division.street:
        number, _, suffix = division.door.partition(" ")
        fields |= {"number": typed.unmasked(number), "number_suffix": suffix}
        fields |= {field: typed.unmasked(value) for field, value in _street_fields(division.street).items()}
        fields |= _unit_fields(division.unit, typed)
    return Standard({field: fields.get(field) or None for field in FIELDS}, is_guess)


@cache
def _reader() -> Reader:
    return Reader(ListVocabulary(StoredVocabulary((), Counter())), _AnyTowns())


@lru_cache(maxsize=100_000)
def _likeliest(words: Words, has_zip: bool) -> tuple[_Division | None, bool]:
    """Return the likeliest division of a masked text, and whether it is a guess."""
    if DOOR not in words:
        return _place_of_box(words), False
    readings = _reader().readings(" ".join(words), True)
    cheapest_by_roles: dict[object, _Division] = {}
    for division in sorted(_division(reading, words, has_zip) for reading in readings):
        cheapest_by_roles.setdefault(division[1:], division)
    if not cheapest_by_roles:
        return None, False
    best, *others = cheapest_by_roles.values()

    last = best.street[-1]
    if best.place.city:
        # Only a comma, a unit, a number or a usual type shows where a street ends.
        has_clear_end = "," in words or bool(best.unit) or not last.isalpha() or TYPES.get(last) in _USUAL_TYPES
    else:
        # `CT` may also be the state.
        has_clear_end = last not in STATES or len(best.street) <= 3
    has_rival = bool(others) and others[0].cost < best.cost + _CLEAR
    return best, not has_clear_end or has_rival or best.cost > _ODD


def _place_of_box(words: Words) -> _Division | None:
    """Return the city and state after a post office box, read as if they followed a street."""
    if "BOX" not in words:
        return None
    after_box = [word for word in words[words.index("BOX") + 1 :] if word != ","]
    division, _ = _likeliest((DOOR, "MAIN", "ST", ",", *after_box), True)
    return division._replace(street=()) if division else None


def _division(reading: Reading, words: Words, has_zip: bool) -> _Division:
    street = tuple(reading.phrase.split())
    context = reading.context
    city, state = context.place
    between = context.between
    if city and between[-len(city) :] == city:
        between = between[: -len(city)]
    is_closed = between[0] in (",", UNIT, *UNIT_TYPES) if between else not city

    after = read_extras(between, frozenset(), allow_bare=True)
    strays = [word for run in after.strays for word in run]
    cost = _door_cost(context) + _street_cost(street, is_closed) + _state_cost(words, state, has_zip)
    cost += _unit_cost(after.unit, after.is_bare, strays)
    cost += _city_cost(city, between, has_unit=bool(after.unit), has_place=bool(state) or has_zip)
    if context.faults & faults.UNIT_LETTER:
        cost += 2
    return _Division(cost, context.door, street, " ".join([context.unit, *strays]).strip(), Place(city, state))


def _door_cost(context: Context) -> float:
    """The first number is usually the door. A letter after it more often begins the street than it ends the door."""
    number, _, suffix = context.door.partition(" ")
    cost = 1.0 if context.faults & faults.STRAY_BEFORE else 0.0
    if not number.endswith(DOOR):
        cost += 2
    if "/" in suffix:
        return cost - 2
    return cost + 1.5 if suffix else cost


def _state_cost(words: Words, state: str, has_zip: bool) -> float:
    """Return the cost of taking a text's last words for a state, or of not doing so."""
    for length in (3, 2, 1):
        name = " ".join(words[-length:])
        if name not in STATES or (state and STATES[name] != state):
            continue
        is_word_too = name in TYPES or name in DIRECTIONS or len(name) > 2
        if state:
            return 1 if is_word_too and not has_zip else 0
        is_after_comma = words[-length - 1 : -length] == (",",)
        if not is_word_too or (has_zip and len(name) == 2) or (is_after_comma and name not in DIRECTIONS):
            return 4
    return 0


def _street_cost(street: Words, is_closed: bool) -> float:
    """`is_closed` says that a comma, a unit or the end follows."""
    end = len(street)
    while end > 1 and street[end - 1] in DIRECTIONS:
        end -= 1
    # A directional in full more often begins a town than it ends a street.
    ends_in_full_direction = end < len(street) and len(street[-1]) > 2
    cost = 0.4 if ends_in_full_direction and not is_closed else 0.0
    if _is_route(street, end):
        return cost

    street_type = TYPES.get(street[end - 1]) if end > 1 else None
    if end == 2 and street[0] in DIRECTIONS and street_type not in ONLY_TYPES:
        street_type = None
    cost += _type_cost(street_type, is_closed)
    if street[end - 1] in DIRECTIONS:
        cost += 3
    for position in range(1, end - 1):
        word = street[position]
        if position == 1 and street[0] in DIRECTIONS:
            cost += 0.5
        elif TYPES.get(word) in _USUAL_TYPES:
            # The street may have ended here.
            cost += 1 if street_type else 2.5
        if word in UNIT_TYPES and word not in TYPES and street[position + 1] not in TYPES:
            cost += 3
    return cost + 0.15 * len(street)


def _is_route(street: Words, end: int) -> bool:
    """Say whether a street is surely a route, or has a number after its type. Its directionals begin at `end`."""
    has_direction_first = len(street) > 1 and street[0] in DIRECTIONS
    route = read_route(street[1:] if has_direction_first else street, typos=False)
    ends_in_number = street[end - 1][0] in f"0123456789{DOOR}"
    return bool(route and route.is_sure) or (end > 1 and ends_in_number and street[end - 2] in TYPES)


def _type_cost(street_type: str | None, is_closed: bool) -> float:
    if street_type in ONLY_TYPES:
        return 0
    if street_type in _USUAL_TYPES:
        return 0.3
    if street_type:
        return 1.5
    return 1.6 if is_closed else 3


def _unit_cost(unit: str, is_bare: bool, strays: list[str]) -> float:
    cost = 1.2 if is_bare else 0.0
    if strays:
        cost += 2.2 + 1.2 * len(strays)
    if any(word in DIRECTIONS for word in strays):
        cost += 2
    if UNIT_TYPES.get(unit.rpartition(" ")[2]) in _NEED_A_VALUE:
        cost += 2
    return cost


def _city_cost(city: Words, between: Words, *, has_unit: bool, has_place: bool) -> float:
    """`between` are the words between the street and the city, and `has_place` says that a state or ZIP follows."""
    if not city:
        return 3.2 if has_place else 0
    word_before = between[-1] if between else ""
    is_apart = word_before in (",", UNIT)
    cost = 1.5 * max(len(city) - 3, 0)
    if not has_place and word_before != ",":
        cost += 1 if is_apart else 1.9
    if "," in between and not is_apart and not has_unit:
        cost += 3

    first = city[0]
    if len(first) == 1 or (len(first) == 2 and first in DIRECTIONS):
        cost += 2.5
    if first in UNIT_TYPES:
        cost += 3
    if first in TYPES and first not in _TOWN_STARTS and not is_apart:
        cost += 1.5
    if TYPES.get(city[-1]) in _USUAL_TYPES:
        cost += 4
    if len(city) == 1 and (first in DIRECTIONS or first in TYPES):
        cost += 3
    return cost


def _unit_fields(unit: str, typed: MaskedText) -> dict[str, str]:
    parts = unit_parts(typed.unmasked(unit))
    if not parts:
        return {}
    (kind, value), *other_parts = parts
    other_words = [word for part in other_parts for word in part if word]
    has_designator = kind not in ("", "#") and bool(value)
    return {"unit_type": kind if has_designator else "", "unit": " ".join([value or kind, *other_words])}


@lru_cache(maxsize=100_000)
def _street_fields(words: Words) -> dict[str, str]:
    """Abbreviate the directionals and the type. The name, and a route, stay as they were typed."""
    readings = _SPLITTER.readings(words)
    if not readings:
        return {"street": " ".join(words)}
    parts = readings[0]
    name_stop = parts.stop
    type_words = [_SHORT.get(word, word) for word in (parts.kind, parts.modifier) if word]
    if parts.is_route:
        ends_in_direction = bool(parts.after) and words[-1] in DIRECTIONS
        name_stop = len(words) - 1 if ends_in_direction else len(words)
        type_words = []
    return {
        "predirectional": _SHORT.get(parts.before, parts.before),
        "street": " ".join(words[parts.start : name_stop]),
        "street_type": " ".join(type_words),
        "postdirectional": _SHORT.get(parts.after, parts.after),
    }
