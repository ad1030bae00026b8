"""Faults that lie not between a text and one case, but in what else the list or the file holds."""

from dataclasses import dataclass

from cbr.address import faults
from cbr.address.index.list_vocabulary import ListVocabulary
from cbr.address.index.towns import Towns, town_key
from cbr.address.index.urbanizations import urbanization_meant
from cbr.address.match.candidates import Candidate, Search
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.doors import door_value
from cbr.address.parse.masking import MaskedText
from cbr.address.parse.phrases import Words, name_word

_STREET = faults.of_field("directional", "street", "street_type")
_SLIGHT = faults.TYPE_TYPO | faults.CITY_LEARNED
_REPAIRS = (faults.of_field("number") | _STREET | faults.STRAY_DOUBT) & ~faults.NO_ADDRESS & ~_SLIGHT
_NOT_LITERAL = _REPAIRS | faults.NO_ADDRESS | (faults.VETOES & ~faults.RETIRED)
_ONE_SLIP = faults.NAME_TYPO | faults.NAME_PLURAL | faults.NAME_SOUND
_ELSEWHERE = faults.CITY_OTHER | faults.CITY_UNKNOWN | faults.ZIP_WRONG
_VOUCHED = faults.CITY_BY_ZIP | faults.CITY_RULE | faults.CITY_LEARNED
_UNCONFIRMED_CITY = faults.OTHER_CITY | faults.CITY_TYPO | faults.CITY_UNVERIFIED
# With one of these, a street is a sibling of the typed one.
SIBLING = (faults.OTHER_AFFIXES & ~faults.TYPE_EXTRA) | faults.DIRECTION_MISSING | faults.DIRECTION_MOVED
_LOOSE_STREET = faults.TYPE_WRONG | faults.TYPE_EXTRA | faults.NAME_PLURAL | faults.STRAY_AFTER
_MAY_RAISE_DOUBT = faults.STRAY_AFTER | faults.DIRECTION_EXTRA | faults.NAME_TITLE | faults.ZIP_WRONG
_MAY_RAISE_DOUBT |= faults.NUMBER_RANGE_END
_NO_RIVAL_DOOR = (faults.VETOES & ~faults.OTHER_CITY) | faults.DIRECTION_EXTRA | faults.UNIT_UNKNOWN
_NEAR_NUMBERS = 200
# A door whose repairs cost less than this would be accepted if it had no rival.
_LIKELY_COST = 8
# For each kind of rule, the faults in the parts that it is not about.
_BESIDE_RULE = {
    faults.STREET_RULE: faults.of_field("number", "city", "zip") & ~faults.CITY_TYPO,
    faults.CITY_RULE: faults.of_field("number", "zip") | _STREET,
}


@dataclass(frozen=True)
class FileDoubts:
    """What a file has shown: the repairs that its unlisted streets make `unsafe`, and the cities `outside` the list.

    Where nearly all its unknown cities are outside, so is any that is not among the `others` of the sample.
    The cities `inside` have their rows among the list's that name no town. `outside_zips` are like `outside`.
    """

    unsafe: int = 0
    outside: frozenset[str] = frozenset()
    others: frozenset[str] | None = None
    inside: frozenset[str] = frozenset()
    outside_zips: frozenset[str] = frozenset()
    # Each is a `Candidate.short_form` that many rows confirm.
    short_forms: frozenset[tuple[str, str]] = frozenset()

    def is_outside(self, city: Words, towns: Towns) -> bool:
        """Say whether a typed city lies outside the list."""
        if not city:
            return False
        key = town_key(city)
        if key in self.outside:
            return True
        return self.others is not None and key not in self.others and not towns.meant(city, thorough=True)

    def is_inside(self, city: Words, towns: Towns) -> bool:
        """Say whether a typed city is one of the list's, or one that the file shows to lie in its area."""
        return town_key(city) in self.inside or bool(towns.meant(city, thorough=True))


def add_own_doubts(candidates: list[Candidate], search: Search, vocabulary: ListVocabulary) -> None:
    """Add the doubts that a text raises against the list."""
    typed = search.typed
    if typed.is_spelled or typed.door in vocabulary.numbers_of_names:
        _doubt_the_number(candidates, typed, vocabulary)
    if typed.unit and len(candidates) > 1:
        _doubt_unverified_units(candidates)
    if typed.urbanization:
        urbanization = urbanization_meant(typed.urbanization, vocabulary.urbanizations)
        for candidate in candidates:
            if candidate.segment.place.urbanization not in ("", urbanization):
                candidate.faults |= faults.URBANIZATION_OTHER

    for candidate in candidates:
        found = candidate.faults
        if not found & _MAY_RAISE_DOUBT:
            continue
        # A range holds many numbers, so that a similar street is likely to have one of them.
        if found & faults.NUMBER_RANGE_END and found & (SIBLING | faults.NAME_SLIPS | faults.NUMBER_RESPELLED):
            candidate.faults |= faults.NUMBER_IN_RANGE
        # In `OLD FORGE GRTH`, the word that was ignored may be the type of another street.
        if found & faults.STRAY_AFTER and found & faults.TYPE_MISSING:
            candidate.faults |= faults.STRAY_DOUBT
        if found & faults.DIRECTION_EXTRA and found & faults.TYPE_WRONG:
            candidate.faults |= faults.NAME_OTHER_WORD
        # Where the town has both streets, the title is what tells them apart.
        if found & faults.NAME_TITLE and any(map(_is_street_as_typed, candidates)):
            candidate.faults |= faults.NAME_OTHER_WORD
        if found & faults.ZIP_WRONG and not found & _VOUCHED and _overrules_place(candidate, search, vocabulary):
            candidate.faults |= faults.CITY_OTHER


def apply_file(candidates: list[Candidate], shown: FileDoubts, towns: Towns) -> None:
    """Add the doubts that the file's other rows raise, and lift the one on a short form that they confirm."""
    for candidate in candidates:
        if candidate.faults & faults.NAME_OF_ITS_OWN and candidate.short_form in shown.short_forms:
            candidate.faults &= ~faults.NAME_OF_ITS_OWN
        if candidate.faults & shown.unsafe and not candidate.street_rule and not _is_short_form(candidate, shown):
            candidate.faults |= faults.STREET_UNLISTED
        if not shown.outside or not candidate.faults & _UNCONFIRMED_CITY:
            continue
        city = candidate.reading.context.place.city
        if shown.is_outside(city, towns):
            candidate.faults |= faults.CITY_OUTSIDE
        elif candidate.faults & faults.CITY_UNVERIFIED and not shown.is_inside(city, towns):
            # Some of the file's towns lie outside the list. This may be one, with the same door by chance.
            candidate.faults |= faults.CITY_UNKNOWN


def _is_short_form(candidate: Candidate, shown: FileDoubts) -> bool:
    """Say whether a candidate's only repair of the street is a short form that the file confirms."""
    other_repairs = candidate.faults & shown.unsafe & ~faults.NAME_SHORTENED
    return not other_repairs and candidate.short_form in shown.short_forms


def add_rule_doubts(candidates: list[Candidate], costs: faults.Costs) -> None:
    """Let a rule only suggest a door where, without that rule, another listed one fits as well or better."""
    rivalled = []
    for candidate in candidates:
        for rule_fault in _BESIDE_RULE:
            if candidate.faults & rule_fault and _is_rule_rivalled(candidate, rule_fault, candidates, costs):
                rivalled.append(candidate)
    for candidate in rivalled:
        candidate.faults |= faults.RULE_RIVALLED


def add_rival_doubts(candidates: list[Candidate]) -> None:
    """Add the doubts that a text's candidates raise against each other. They must be in order, and each there once."""
    best_faults = candidates[0].faults
    # Where the best case has the very door, street and town that were typed, one that needs them mended is less likely.
    if not best_faults & _NOT_LITERAL:
        worse = _REPAIRS if best_faults & _SLIGHT else _REPAIRS | _SLIGHT
        for candidate in candidates:
            if candidate.faults & worse and not candidate.street_rule:
                candidate.faults |= faults.OUTDONE
    # The typed street is listed, and lacks the number. That its sibling has the number shows nothing.
    as_typed = [candidate for candidate in candidates if not candidate.address and _is_very_street(candidate)]
    if as_typed:
        # People do leave a directional out. It is supplied for a number that lies far from those of the typed street.
        sibling = SIBLING if any(map(_is_near_listed_numbers, as_typed)) else SIBLING & ~faults.DIRECTION_MISSING
        for candidate in candidates:
            if candidate.address and candidate.faults & sibling and not candidate.street_rule:
                candidate.faults |= faults.STREET_RIVALLED
    if any(candidate.address and candidate.faults & faults.TYPE_WRONG for candidate in candidates):
        for candidate in _rivalled_repairs(candidates):
            candidate.faults |= faults.STREET_RIVALLED


def _is_near_listed_numbers(unlisted: Candidate) -> bool:
    segment = unlisted.segment
    number = door_value(unlisted.door)
    return door_value(segment.low) - _NEAR_NUMBERS <= number <= door_value(segment.high) + _NEAR_NUMBERS


def _is_very_street(candidate: Candidate) -> bool:
    """Say whether a candidate has just the typed street, in the typed place."""
    return not candidate.faults & ((_STREET & ~faults.FORMATTING) | faults.VETOES | _ELSEWHERE)


def _is_street_as_typed(candidate: Candidate) -> bool:
    return not candidate.faults & (faults.NAME_SLIPS | faults.TYPE_WRONG | faults.VETOES | _ELSEWHERE)


def _doubt_unverified_units(candidates: list[Candidate]) -> None:
    """Where the list has `16A`, it does tell the units of 16 apart, so `16 APT A` is no unverified unit of `16`."""
    other_street = faults.NAME_SLIPS | faults.TYPE_WRONG | faults.VETOES | _ELSEWHERE
    if any(
        candidate.faults & faults.NUMBER_TAKES_UNIT and not candidate.faults & other_street for candidate in candidates
    ):
        for candidate in candidates:
            if candidate.address and candidate.faults & faults.UNIT_UNVERIFIED:
                candidate.faults ^= faults.UNIT_UNVERIFIED | faults.UNIT_UNKNOWN


def _doubt_the_number(candidates: list[Candidate], typed: MaskedText, vocabulary: ListVocabulary) -> None:
    """`SIX MILE RD` is no door 6 on a Mile Street. A number in words, or one that begins a name, allows few repairs."""
    _, _, after_door = typed.masked.partition(f"{DOOR} ")
    next_word = after_door.partition(" ")[0] or "-"
    begins_name = f"{typed.door} {name_word(next_word, '', '-')}" in vocabulary.numbered_names
    if not typed.is_spelled and not begins_name:
        return
    for candidate in candidates:
        if (typed.is_spelled and begins_name) or candidate.faults & _LOOSE_STREET:
            candidate.faults |= faults.STRAY_DOUBT


def _overrules_place(candidate: Candidate, search: Search, vocabulary: ListVocabulary) -> bool:
    """`EAST HARTFORD` with its own ZIP is no `HARTFORD` after a street that ends in `EAST`."""
    if len(vocabulary.towns.names) == 1 and candidate.segment.place.town:
        return False
    town = town_key(search.likeliest_place().city)
    return not candidate.segment.place.is_in(town) and vocabulary.has_zip_in(town, search.typed.zip)


def _is_rule_rivalled(ruled: Candidate, rule_fault: int, candidates: list[Candidate], costs: faults.Costs) -> bool:
    """Say whether, with no such rule, another building costs no more than the rule's own."""
    if ruled.building is None:
        return False
    other_parts = _BESIDE_RULE[rule_fault]
    own_costs = []
    rival_costs = []
    for candidate in candidates:
        cost = costs[candidate.faults & ~faults.HABITS]
        if candidate.building is None or candidate.faults & (rule_fault | faults.VETOES) or cost >= _LIKELY_COST:
            continue
        # A door that fits worse in a part that the rule is not about, such as the ZIP, is no rival.
        if costs[candidate.faults & other_parts] > costs[ruled.faults & other_parts]:
            continue
        if candidate.building.is_same(ruled.building):
            own_costs.append(cost)
        else:
            rival_costs.append(cost)
    return bool(rival_costs) and min(rival_costs) <= min(own_costs, default=_LIKELY_COST)


def _rivalled_repairs(candidates: list[Candidate]) -> list[Candidate]:
    """Another type is no safe repair where the typed one exists in another town, or on a street one slip away."""
    doors = [
        candidate
        for candidate in candidates
        if candidate.address and not candidate.street_rule and not candidate.faults & _NO_RIVAL_DOOR
    ]
    retyped = [door for door in doors if door.faults & faults.TYPE_WRONG]
    with_typed_type = [door for door in doors if not door.faults & (faults.OTHER_AFFIXES | faults.TYPE_MISSING)]
    as_typed = [door for door in with_typed_type if not door.faults & faults.NAME_SLIPS]

    rivalled = []
    if any(not door.faults & faults.ZIP_WRONG for door in as_typed):
        rivalled += retyped
    elif as_typed:
        rivalled += [door for door in retyped if door.faults & faults.ZIP_WRONG]

    by_name = [door for door in retyped if not door.faults & (faults.NAME_SLIPS | _ELSEWHERE)]
    by_type = [door for door in with_typed_type if door.faults & _ONE_SLIP and not door.faults & _ELSEWHERE]
    if by_name and by_type:
        rivalled += by_name + by_type
    return rivalled
