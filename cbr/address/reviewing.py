"""What a review of addresses needs: the order of the choices, the groups, and what may be added."""

from collections.abc import Sequence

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
    ((_, typed),) = _best_readings([text], finder)
    fault_by_town = finder.reader.towns(typed.place.city, True) if typed.place.city else {}
    city_names = comparable(pl.Series([case["city"] for case in cases], dtype=pl.String))
    ranks: list[tuple[bool, ...]] = []
    for case, city_name in zip(cases, city_names, strict=True):
        town = finder.index.towns.code(town_name(city_name))
        is_elsewhere = town not in fault_by_town
        if is_elsewhere:
            ranks.append((is_elsewhere,))
            continue
        has_other_number = not _has_door(case, typed)
        is_only_like_name = fault_by_town[town] == faults.CITY_RELATED
        ranks.append((is_elsewhere, has_other_number, is_only_like_name))
    order = sorted(range(len(choices)), key=ranks.__getitem__)
    return [choices[position] for position in order]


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
    places, place_of_text = search.places
    if places[place_of_text[0]].city or search.extracted["zip"][0] >= 0:
        return False
    costs = search.found.faults @ finder.costs
    likely = search.found.take(costs <= costs.min() + _AS_LIKELY)
    towns = set(finder.index.segments.town[likely.segment].tolist())
    # A street that lacks the number is one candidate, in however many towns it runs.
    segments_without_number = likely.segment[likely.row < 0]
    return len(towns) > 1 or not finder.index.is_in_one_town(segments_without_number).all()


def _has_door(case: Case, typed: Context) -> bool:
    listed_door = _words(case, DOOR_FIELDS).upper()
    return door_key(typed.door) == door_key(listed_door)


def standard_doubt(name: str) -> str:
    """Return the key that groups rows in a review: `street YORK ST` and `street YORK STREET` share one."""
    kind, _, rest = name.partition(" ")
    if kind != "street":
        return name
    street, comma, city = rest.partition(", ")
    return f"{kind} {_in_full(street)}{comma}{city}"


def _in_full(phrase: str) -> str:
    """Spell out a street's types and directionals: `N YORK ST` gives `NORTH YORK STREET`."""
    words = [TYPES.get(word, word) for word in phrase.split()]
    # In `E ST` the E is the name, and a town may have an East St too.
    if len(words) > 1 and words[1] not in ONLY_TYPES:
        words[0] = DIRECTIONS.get(words[0], words[0])
    for position in range(2, len(words)):
        if words[position - 1] in ONLY_TYPES:
            words[position] = DIRECTIONS.get(words[position], words[position])
    return " ".join(words)


def texts_like(case: Case, first: str, others: list[str], finder: CandidateFinder) -> list[str]:
    """Move other texts as a decision moved the first: if `12 Old Rd` means `12 MILL RD`, `14 Old Rd` is `14 MILL RD`.

    Each keeps its own number and unit, and gets the case's town. One with the first's street gets the case's street.
    A case with another number than the first's says nothing of the others, whose texts are then blank.
    """
    (first_street, first_context), *other_readings = _best_readings([first, *others], finder)
    if not _has_door(case, first_context):
        return [""] * len(others)
    texts = []
    for street, context in other_readings:
        has_same_street = _in_full(street) == _in_full(first_street)
        meant_street = _street_of(case) if has_same_street else street
        texts.append(_moved(context, meant_street, case) if context.door else "")
    return texts


def _best_readings(texts: list[str], finder: CandidateFinder) -> list[tuple[str, Context]]:
    """Return each text's most plausible street phrase and context, with its own number and unit in it."""
    extracted = extract_parts(pl.Series(texts, dtype=pl.String), finder.index.zips)
    best_readings = []
    for masked, typed_door, typed_unit in extracted.select("masked", "door", "unit").iter_rows():
        all_readings = finder.reader.readings(masked, True)
        readings = [(phrase, context) for phrase, context in all_readings if not context.faults & faults.UNIT_LETTER]
        phrase, context = finder.reader.most_plausible(readings) or ("", Context())
        door = context.door.replace(DOOR, typed_door)
        unit = context.unit.replace(UNIT, typed_unit)
        best_readings.append((phrase, context._replace(door=door, unit=unit)))
    return best_readings
