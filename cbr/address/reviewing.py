"""What a review of addresses needs: the order of the choices, the groups, and what may be added."""

from collections.abc import Sequence

from cbr.address import faults
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS, words_of
from cbr.address.index.towns import town_key
from cbr.address.match.candidates import Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.readings import Context, Reading
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.doors import door_key
from cbr.address.parse.vocabulary import DIRECTIONS, ONLY_TYPES, TYPES
from cbr.cycle.answer import Alternative
from cbr.cycle.reviewed_ids import as_number
from cbr.errors import InputError
from cbr.store.decisions import Case

# Costs that differ by less than this do not tell two streets apart.
_AS_LIKELY = 1


def in_review_order(
    choices: list[Alternative], cases: Sequence[Case], text: str, finder: CandidateFinder
) -> list[Alternative]:
    """Return the choices with those in the typed town or one of a like name first, and there the typed number first."""
    typed = _best_reading(text, finder).context
    fault_by_town = finder.reader.towns_meant(typed.place.city, True)
    ranks: list[tuple[bool, ...]] = []
    for case in cases:
        town = town_key(tuple(comparable(case["city"] or "").split()))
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
    typed = _best_reading(text, finder).context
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
        raise InputError(f"'ok' would take {words_of(case, UNIT_FIELDS)}, which is not the unit shown. {advice}")


def _street_of(case: Case) -> str:
    return words_of(case, STREET_FIELDS)


def _moved(typed: Context, street: str, case: Case) -> str:
    """Return the address with the typed number and unit, on a street in the case's town."""
    place = ", ".join(case[field] for field in ("city", "state") if case[field])
    return f"{typed.door} {street} {typed.unit}, {place}"


def lacks_town(search: Search) -> bool:
    """Say whether a text has no city or ZIP, though it fits streets in several towns."""
    if search.place().city or search.typed.zip or not search.candidates:
        return False
    highest_cost = min(candidate.cost for candidate in search.candidates) + _AS_LIKELY
    likely = [candidate for candidate in search.candidates if candidate.cost <= highest_cost]
    towns = {candidate.segment.place.town for candidate in likely}
    # A street that lacks the number is one candidate, in however many towns it runs.
    streets_without_number = [candidate.segment.street for candidate in likely if not candidate.address]
    return len(towns) > 1 or any(len(street.blocks_by_town) > 1 for street in streets_without_number)


def _has_door(case: Case, typed: Context) -> bool:
    listed_door = words_of(case, DOOR_FIELDS).upper()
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
    first_street, first_context = _best_reading(first, finder)
    if not _has_door(case, first_context):
        return [""] * len(others)
    texts = []
    for other in others:
        street, context = _best_reading(other, finder)
        has_same_street = _in_full(street) == _in_full(first_street)
        meant_street = _street_of(case) if has_same_street else street
        texts.append(_moved(context, meant_street, case) if context.door else "")
    return texts


def _best_reading(text: str, finder: CandidateFinder) -> Reading:
    """Return a text's most plausible reading, with its own number and unit in it."""
    typed = finder.mask(text)
    all_readings = finder.reader.readings(typed.masked, True)
    readings = [reading for reading in all_readings if not reading.context.faults & faults.UNIT_LETTER]
    phrase, context = finder.reader.most_plausible(readings) or Reading("", Context())
    return Reading(phrase, context._replace(door=typed.unmasked(context.door), unit=typed.unmasked(context.unit)))
