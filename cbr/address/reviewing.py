"""What a review of addresses needs: the order of the choices, the groups, and what may be added."""

from collections.abc import Sequence
from itertools import pairwise

import polars as pl

from cbr.address import faults
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.passes import Search
from cbr.address.match.readings import Context
from cbr.address.parse.cleaning import DOOR, UNIT, comparable
from cbr.address.parse.doors import door_key
from cbr.address.parse.masking import extract_parts
from cbr.address.parse.vocabulary import DIRECTIONS, ONLY_TYPES, TYPES
from cbr.cycle.answer import Alternative
from cbr.cycle.reviewed_ids import as_number
from cbr.errors import InputError
from cbr.learning.chances import Candidates
from cbr.store.decisions import Case

# Costs that differ by less than this do not tell two streets apart.
_AS_LIKELY = 1


def in_review_order(
    choices: list[Alternative], cases: Sequence[Case], text: str, finder: CandidateFinder
) -> list[Alternative]:
    """Return the choices with those in the typed town or one of a like name first, and there the typed number first."""
    ((_, context),) = _best_readings([text], finder)
    found = finder.reader.towns(context.place.city, True) if context.place.city else {}
    towns = {town: fault == faults.CITY_RELATED for town, fault in found.items()}
    names = comparable(pl.Series([case["city"] for case in cases], dtype=pl.String))
    codes = (finder.index.towns.code(town_name(name)) for name in names)
    ranks = [
        (0, not _has_door(case, context), towns[code]) if code in towns else (1,)
        for case, code in zip(cases, codes, strict=True)
    ]
    return [choice for _, choice in sorted(zip(ranks, choices, strict=True), key=lambda own: own[0])]


def with_typed_unit(cases: Sequence[Case], text: str, finder: CandidateFinder) -> list[str]:
    """Return each case's address with the text's unit. It is blank if the text has no unit, or another number."""
    ((_, typed),) = _best_readings([text], finder)
    return [_moved(typed, _street_of(case), case) if typed.unit and _has_door(case, typed) else "" for case in cases]


def units_first(choices: list[Alternative], units: list[Alternative | None]) -> list[Alternative]:
    """Return the choices, each after its building's case with the typed unit, if there is one. None stands twice."""
    offered = {choice.id: choice for choice in choices}
    ordered: dict[str, Alternative] = {}
    for choice, unit in zip(choices, units, strict=True):
        if unit is not None:
            ordered.setdefault(unit.id, offered.get(unit.id, unit))
        ordered.setdefault(choice.id, choice)
    return list(ordered.values())


def shows_unit_of(case: Case, shown: Case) -> bool:
    """Say whether an answer's fields show its case's unit: `#305` does not show `Apt 101`. A case may have none."""
    field = "unit" if case.get("unit") else "unit_type"
    if not case.get(field):
        return True
    return as_number(case[field].casefold()) == as_number((shown.get(field) or "").casefold())


def require_shown(row: Case, case: Case) -> None:
    """Refuse `ok` on a results row whose address holds a typed number or unit in place of its case's."""
    advice = "Write 'new', 'none' or an id"
    if row.get("cbr_status") == "unknown_number":
        raise InputError(f"'ok' would take the neighbour's door, as the list lacks this number. {advice}")
    if "cbr_unit" in row:
        is_shown = shows_unit_of(case, {field: row.get(f"cbr_{field}") for field in UNIT_FIELDS})
    else:
        has_open_unit = row.get("cbr_status") == "unknown_unit" or row.get("cbr_reason") == "missing_unit"
        is_shown = not has_open_unit or shows_unit_of(case, {})
    if not is_shown:
        raise InputError(f"'ok' would take {_words(case, UNIT_FIELDS)}, which is not the unit shown. {advice}")


def _words(case: Case, fields: Sequence[str]) -> str:
    return " ".join(case[field] for field in fields if case.get(field))


def _street_of(case: Case) -> str:
    return _words(case, STREET_FIELDS)


def _moved(typed: Context, street: str, case: Case) -> str:
    """Return the address with the typed number and unit, on a street in the case's town."""
    place = ", ".join(case[field] for field in ("city", "state") if case[field])
    return f"{typed.door} {street} {typed.unit}, {place}"


def lacks_town(candidates: Candidates, finder: CandidateFinder) -> bool:
    """Say whether a lone text has no city or ZIP, though it fits streets in several towns."""
    search: Search = candidates.details
    (places, (own,)), found = search.places, search.found
    if places[own].city or search.extracted["zip"][0] >= 0:
        return False
    costs, index = found.faults @ finder.costs, finder.index
    near = found.take(costs <= costs.min() + _AS_LIKELY)
    towns = set(index.segments.town[near.segment].tolist())
    # A street that lacks the number is one candidate, in however many towns it runs.
    return len(towns) > 1 or not index.is_in_one_town(near.segment[near.row < 0]).all()


def _has_door(case: Case, typed: Context) -> bool:
    return door_key(typed.door) == door_key(" ".join(filter(None, map(case.get, DOOR_FIELDS))).upper())


def standard_doubt(name: str) -> str:
    """Return a doubt's name with its street's words in full, so that `YORK ST` and `YORK STREET` are one group."""
    kind, _, rest = name.partition(" ")
    street, comma, city = rest.partition(", ")
    return f"{kind} {_in_full(street)}{comma}{city}" if kind == "street" else name


def _in_full(phrase: str) -> str:
    words = [TYPES.get(word, word) for word in phrase.split()]
    # In `E ST` the E is the name, and a town may have an East St too.
    if len(words) > 1 and words[1] not in ONLY_TYPES:
        words[0] = DIRECTIONS.get(words[0], words[0])
    after = (DIRECTIONS.get(word, word) if last in ONLY_TYPES else word for last, word in pairwise(words[1:]))
    return " ".join([*words[:2], *after])


def texts_like(case: Case, first: str, others: list[str], finder: CandidateFinder) -> list[str]:
    """Return each of the other texts as it reads if the first means this case.

    Each keeps its own number and unit, and gets the case's town. One with the first's street gets the case's street.
    A case with another number than the first's says nothing of the others, whose texts are then blank.
    """
    (street, own), *readings = _best_readings([first, *others], finder)
    if not _has_door(case, own):
        return [""] * len(others)
    listed = " ".join(filter(None, map(case.get, STREET_FIELDS)))
    place = ", ".join(filter(None, (case["city"], case["state"])))
    meant = ((listed if _in_full(phrase) == _in_full(street) else phrase, own) for phrase, own in readings)
    return [f"{own.door} {phrase} {own.unit}, {place}" if own.door else "" for phrase, own in meant]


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
