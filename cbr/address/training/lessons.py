"""The rules that a decision teaches about other addresses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from cbr.address import faults
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.readings import Context
from cbr.address.parse.cleaning import DOOR, comparable
from cbr.address.parse.doors import door_key
from cbr.address.parse.masking import extract_parts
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


def taught(texts: list[str], cases: Sequence[Case], finder: CandidateFinder) -> Iterator[tuple[Rule, ...]]:
    """Yield the rules of each text and its case. A changed house number teaches nothing about the street."""
    typed = extract_parts(pl.Series(texts, dtype=pl.String), finder.index.zips)
    for masked, door, address in zip(typed["masked"], typed["door"], _addresses(cases), strict=True):
        reading = _reading_for(address, masked, door, finder)
        if reading is None or not address.street:
            yield ()
            continue
        phrase, context = reading
        street_rules = _street_rules(phrase, address, finder.index.splitter)
        yield (*street_rules, *_city_rules(context.place.city, address))


def _addresses(cases: Sequence[Case]) -> Iterator[_Address]:
    def cleaned(*fields: str) -> list[str]:
        texts = [" ".join(case[field] for field in fields if case.get(field)) for case in cases]
        return comparable(pl.Series(texts, dtype=pl.String)).to_list()

    towns = map(town_name, cleaned("city"))
    alt_towns = map(town_name, cleaned("alt_city"))
    states = [STATES.get(state, state) for state in cleaned("state")]
    return map(_Address, cleaned(*DOOR_FIELDS), cleaned(*STREET_FIELDS), towns, alt_towns, states)


def _reading_for(address: _Address, masked: str, door: str, finder: CandidateFinder) -> tuple[str, Context] | None:
    """Return the street phrase and context of a text's most plausible reading with the address's number and state."""

    def fits(context: Context) -> bool:
        has_same_door = door_key(context.door.replace(DOOR, door)) == door_key(address.door)
        is_doubtful = context.faults & (faults.STRAY_DOUBT | faults.UNIT_LETTER)
        has_other_state = address.state and context.place.state not in ("", address.state)
        return has_same_door and not is_doubtful and not has_other_state

    readings = [(phrase, context) for phrase, context in finder.reader.readings(masked, True) if fits(context)]
    return finder.reader.most_plausible(readings)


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
    if not typed_town or not address.town:
        return []
    listed_names = [town.replace(" ", "") for town in (address.town, address.alt_town)]
    if typed_town.replace(" ", "") in listed_names:
        return []
    return [Rule("city", address.state, typed_town, address.town)]
