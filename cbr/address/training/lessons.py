"""The rules that a decision teaches about other addresses."""

from typing import NamedTuple

from cbr.address import faults
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, words_of
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.readings import Context, Reading
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.doors import door_key
from cbr.address.parse.extras import names_no_place
from cbr.address.parse.masking import MaskedText
from cbr.address.parse.phrases import StreetSplitter, Words
from cbr.address.parse.vocabulary import STATES
from cbr.store.decisions import Case, Rule


class _Address(NamedTuple):
    """The case that a person chose, in comparable form."""

    door: str
    street: str
    town: str
    alt_town: str
    state: str


def taught(text: str, case: Case, finder: CandidateFinder) -> tuple[Rule, ...]:
    """Return the rules that a text and its case teach. A changed house number teaches nothing about the street."""
    address = _address_of(case)
    reading = _reading_for(address, finder.mask(text), finder)
    if reading is None or not address.street:
        return ()
    street_rules = _street_rules(reading.phrase, address, finder.vocabulary.splitter)
    if street_rules and _is_no_spelling(reading.phrase, address, finder):
        street_rules = []
    return (*street_rules, *_city_rules(reading.context.place.city, address))


def _address_of(case: Case) -> _Address:
    def cleaned(*fields: str) -> str:
        return comparable(words_of(case, fields))

    state = cleaned("state")
    return _Address(
        door=cleaned(*DOOR_FIELDS),
        street=cleaned(*STREET_FIELDS),
        town=town_name(cleaned("city")),
        alt_town=town_name(cleaned("alt_city")),
        state=STATES.get(state, state),
    )


def _reading_for(address: _Address, typed: MaskedText, finder: CandidateFinder) -> Reading | None:
    """Return a text's most plausible reading with the address's number and state."""

    def fits(context: Context) -> bool:
        has_same_door = door_key(typed.unmasked(context.door)) == door_key(address.door)
        is_doubtful = context.faults & (faults.STRAY_DOUBT | faults.UNIT_LETTER)
        has_other_state = address.state and context.place.state not in ("", address.state)
        return has_same_door and not is_doubtful and not has_other_state

    readings = [reading for reading in finder.reader.readings(typed.masked, True) if fits(reading.context)]
    return finder.reader.most_plausible(readings)


def _is_no_spelling(phrase: str, address: _Address, finder: CandidateFinder) -> bool:
    """Say whether a rule from a phrase would overrule another listed street, or a typed directional."""
    street = finder.streets.as_typed(address.street)
    if street is None:
        return False
    meanings = finder.streets.meanings(phrase, False)
    if any(meaning.street.key == street.key and meaning.faults & faults.DIRECTION_WRONG for meaning in meanings):
        return True
    town = finder.vocabulary.towns.listed_key(address.town)
    return finder.rules.means_other_street(phrase, street, town)


def _street_rules(phrase: str, address: _Address, splitter: StreetSplitter) -> list[Rule]:
    """Return a rule from the typed street to the listed one. If only an unknown type differs, that gets one too."""
    listed_words = tuple(address.street.split())
    listed_readings = splitter.readings(listed_words)

    def is_listed_street(words: Words) -> bool:
        readings = splitter.readings(words)
        return any(splitter.agree(reading, listed) for reading in readings for listed in listed_readings)

    typed_words = tuple(phrase.split())
    if is_listed_street(typed_words):
        return []
    scope = ", ".join(filter(None, (address.town, address.state)))
    rules = [Rule("street", scope, phrase, address.street)]
    if len(typed_words) < 2:
        return rules

    *name, last_word = typed_words
    listed_type = listed_words[-1]
    may_be_unknown_type = last_word.isalpha() and not splitter.ends_street(last_word)
    if may_be_unknown_type and listed_type in splitter.types and is_listed_street((*name, listed_type)):
        rules.append(Rule("type", scope, last_word, listed_type))
    return rules


def _city_rules(typed_city: Words, address: _Address) -> list[Rule]:
    """Return a rule from the typed city to the address's town, unless the address has that name for it."""
    typed_town = town_name(" ".join(typed_city))
    if names_no_place(typed_city) or not address.town:
        return []
    listed_names = [town.replace(" ", "") for town in (address.town, address.alt_town)]
    if typed_town.replace(" ", "") in listed_names:
        return []
    return [Rule("city", address.state, typed_town, address.town)]
