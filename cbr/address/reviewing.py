"""What a review of addresses needs: the order of the choices, one choice for a whole group, and what a rule touches."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import encoded, members
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS
from cbr.address.index.towns import town_key, town_name
from cbr.address.match.candidates import TypedParts
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.passes import GLUED_DIRECTION, with_direction_apart
from cbr.address.match.readings import Context
from cbr.address.match.rules import PLACE, ZIP
from cbr.address.parse.cleaning import DOOR, UNIT, comparable
from cbr.address.parse.doors import door_key
from cbr.address.parse.masking import extract_parts
from cbr.cycle.answer import Alternative
from cbr.store.decisions import Case, Rule


def in_review_order(
    choices: list[Alternative], cases: Sequence[Case], text: str, finder: CandidateFinder
) -> list[Alternative]:
    """Return the choices with those in the typed town first, and in a town of a like name next."""
    towns = {
        town: fault == faults.CITY_RELATED
        for _, context in _best_readings([text], finder)
        for town, fault in (finder.reader.towns(context.place.city, True) if context.place.city else {}).items()
    }
    names = comparable(pl.Series([case["city"] for case in cases], dtype=pl.String))
    ranks = [towns.get(finder.index.towns.code(town_name(name)), 2) for name in names]
    return [choice for _, choice in sorted(zip(ranks, choices, strict=True), key=lambda own: own[0])]


def texts_like(case: Case, first: str, others: list[str], finder: CandidateFinder) -> list[str]:
    """Return each of the other texts as it reads if the first means this case.

    Each keeps its own number and unit, and gets the case's town. One with the first's street gets the case's street.
    A case with another number than the first's says nothing of the others, whose texts are then blank.
    """
    (street, own), *readings = _best_readings([first, *others], finder)
    number, listed = (" ".join(filter(None, map(case.get, names))) for names in (DOOR_FIELDS, STREET_FIELDS))
    if door_key(own.door) != door_key(number.upper()):
        return [""] * len(others)
    place = ", ".join(filter(None, (case["city"], case["state"])))
    return [
        f"{context.door} {listed if phrase == street else phrase} {context.unit}, {place}" if context.door else ""
        for phrase, context in readings
    ]


def _best_readings(texts: list[str], finder: CandidateFinder) -> list[tuple[str, Context]]:
    """Return each text's most plausible street phrase and context, with its own number and unit in it."""
    reader, found = finder.reader, []
    extracted = extract_parts(pl.Series(texts, dtype=pl.String), finder.index.zips)
    for masked, door, unit in extracted.select("masked", "door", "unit").iter_rows():
        readings = [own for own in reader.readings(masked, True) if not own[1].faults & faults.UNIT_LETTER]
        phrase, context = min(
            readings, key=lambda own: (reader.implausibility(own[1], True), -len(own[0])), default=("", Context())
        )
        door, unit = context.door.replace(DOOR, door), context.unit.replace(UNIT, unit)
        found.append((phrase, context._replace(door=door, unit=unit)))
    return found


def mentions(texts: pl.Series, finder: CandidateFinder) -> pl.DataFrame:
    """Return each text's position with every term by which a rule could reach it, in any of its readings."""
    extracted = extract_parts(texts, finder.index.zips).with_row_index("query")
    glued = with_direction_apart(extracted.filter(pl.col("door").str.contains(GLUED_DIRECTION)))
    extracted = pl.concat([extracted, glued])
    masked, which = encoded(extracted["masked"])
    typed = TypedParts()
    owner, phrases, phrase, context = finder.readings(masked, typed, thorough=True)
    names = (
        ([f"street {key}" for key, _, _ in finder.streets.best_readings(phrases)], phrase),
        ([f"type {own.rpartition(' ')[2]}" for own in phrases], phrase),
        ([f"city {town_key(own.place.city)}" for own in typed.contexts], context),
    )
    terms = pl.concat(pl.DataFrame({"query": owner, "term": pl.Series(own, dtype=pl.String)[at]}) for own, at in names)
    terms = terms.unique().sort("query")
    query, at = members(np.searchsorted(terms["query"].to_numpy(), np.arange(len(masked) + 1)), which)
    return pl.DataFrame(
        {"query": extracted["query"].gather(query), "term": terms["term"].cast(pl.Categorical).gather(at)}
    )


def terms_of(rules: Iterable[Rule], finder: CandidateFinder) -> set[str] | None:
    """Return the terms of the texts that these rules can reach, or None if they change how any text is read."""
    terms = set()
    for rule in rules:
        if rule.kind in (PLACE, ZIP):
            return None
        terms.add(f"{rule.kind} {finder.rules.key(rule.kind, rule.typed)}")
    return terms
