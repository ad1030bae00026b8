"""The rules that a decision teaches about other addresses."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from cbr.address import faults
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import DOOR, comparable
from cbr.address.parse.doors import door_key
from cbr.address.parse.masking import extract_parts
from cbr.address.parse.vocabulary import STATES
from cbr.store.decisions import Rule


def taught(texts: list[str], cases: Sequence[Mapping[str, Any]], finder: CandidateFinder) -> Iterator[tuple[Rule, ...]]:
    """Yield the rules of each text and its case. A changed house number teaches nothing about the street."""
    index, reader = finder.index, finder.reader

    def cleaned(*fields: str) -> list[str]:
        joined = [" ".join(case[field] for field in fields if case.get(field)) for case in cases]
        return comparable(pl.Series(joined, dtype=pl.String)).to_list()

    typed = extract_parts(pl.Series(texts, dtype=pl.String), index.zips).select("masked", "door").iter_rows()
    meant = zip(
        cleaned(*DOOR_FIELDS),
        cleaned(*STREET_FIELDS),
        cleaned("city"),
        cleaned("alt_city"),
        cleaned("state"),
        strict=True,
    )

    for (masked, door), (number, street, city, alt_city, state) in zip(typed, meant, strict=True):
        town, state = town_name(city), STATES.get(state, state)
        readings = [
            (phrase, context)
            for phrase, context in reader.readings(masked, True)
            if door_key(context.door.replace(DOOR, door)) == door_key(number)
            and not context.faults & (faults.STRAY_DOUBT | faults.UNIT_LETTER)
            and context.place.state in ("", state or context.place.state)
        ]
        if not readings or not street:
            yield ()
            continue
        phrase, context = min(readings, key=lambda own: (reader.implausibility(own[1], True), -len(own[0])))
        found = _street_rules(phrase, street, ", ".join(filter(None, (town, state))), index)
        typed_town = town_name(" ".join(context.place.city))
        if (
            typed_town
            and town
            and typed_town.replace(" ", "") not in (town_name(c).replace(" ", "") for c in (city, alt_city))
        ):
            found.append(Rule("city", state, typed_town, town))
        yield tuple(found)


def _street_rules(phrase: str, street: str, scope: str, index: AddressIndex) -> list[Rule]:
    splitter, words = index.splitter, tuple(phrase.split())
    listed = splitter.readings(tuple(street.split()))
    if any(splitter.agree(parts, other) for parts in splitter.readings(words) for other in listed):
        return []
    found = [Rule("street", scope, phrase, street)]
    kind = street.split()[-1]
    if len(words) > 1 and words[-1].isalpha() and not splitter.ends_street(words[-1]) and kind in splitter.types:
        retyped = splitter.readings((*words[:-1], kind))
        if any(splitter.agree(parts, other) for parts in retyped for other in listed):
            found.append(Rule("type", scope, words[-1], kind))
    return found
