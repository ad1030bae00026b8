"""Applying rules: a confirmed spelling of a street, a type or a city helps other house numbers in its place."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.streets import Street
from cbr.address.index.towns import town_key, town_name
from cbr.address.match.readings import Reading
from cbr.address.match.streets import Meaning, StreetFinder
from cbr.address.parse.extras import names_no_place
from cbr.address.parse.phrases import Words
from cbr.store.decisions import Rule

# The kinds of rule that a decision teaches.
STREET = "street"
TYPE = "type"
CITY = "city"
# The kinds that a file teaches. Unlike a city rule, one of these may give a name several towns.
PLACE = "place"
ZIP = "zip"
_FAULT_BY_KIND = {
    STREET: faults.STREET_RULE,
    TYPE: faults.STREET_RULE,
    CITY: faults.CITY_RULE,
    PLACE: faults.CITY_LEARNED,
    ZIP: faults.ZIP_LEARNED,
}

# With no other faults than these, a phrase is a way to write a street.
_SPELLING = faults.OMISSIONS | faults.FORMATTING | faults.TYPE_TYPO | faults.DIRECTION_TYPO | faults.DIRECTION_MOVED
_SPELLING |= faults.NAME_SHORTENED | faults.NAME_ABBREVIATED | faults.NAME_TITLE
_SPELLING |= faults.NAME_TYPO | faults.NAME_SOUND | faults.NAME_PLURAL


class ListedRule(NamedTuple):
    """A rule, with its street and town found in the list.

    Attributes:
        source: where it comes from, as `decided_by` says it.
        town: the town in which a street or type rule holds, or that another rule means.
        street: the street that a street rule means.
    """

    taught: Rule
    source: str
    town: str
    street: Street | None = None
    only_suggests: bool = False

    @property
    def name(self) -> str:
        """The rule as `decided_by` names it."""
        kind, scope, typed, meant = self.taught
        where = f" in {scope}" if scope else ""
        return f"{self.source}: {kind} {typed} means {meant}{where}"

    @property
    def faults(self) -> int:
        """The faults of a candidate that this rule leads to."""
        fault = _FAULT_BY_KIND[self.taught.kind]
        return fault | faults.RULE_SUGGESTS if self.only_suggests else fault


class Rules:
    """The rules in force, by what is typed. Each is given with its source."""

    def __init__(self, rules: Iterable[tuple[Rule, str]], index: AddressIndex, streets: StreetFinder) -> None:
        self._vocabulary = index.vocabulary
        self._streets = streets
        # For each kind, scope and typed key: the first rule for each meaning.
        rivals: dict[tuple[str, str, str], dict[str, tuple[Rule, str]]] = {}
        for taught, source in rules:
            by_meaning = rivals.setdefault((taught.kind, taught.scope, self._key(taught)), {})
            by_meaning.setdefault(taught.meant, (taught, source))

        self.all: list[ListedRule] = []
        self._by_key: dict[tuple[str, str], list[ListedRule]] = {}
        for (kind, _, key), by_meaning in rivals.items():
            for taught, source in by_meaning.values():
                rule = self._listed(taught, source, is_disputed=len(by_meaning) > 1)
                if rule:
                    self._by_key.setdefault((kind, key), []).append(rule)
                    self.all.append(rule)
        self.are_about_streets = any(rule.taught.kind in (STREET, TYPE) for rule in self.all)

    def meanings(self, phrase: str) -> list[tuple[Meaning, ListedRule]]:
        """Return the meanings that the rules give a phrase, each with its rule."""
        meanings = []
        name, _, last_word = phrase.rpartition(" ")
        type_rules = self._by_key.get((TYPE, last_word), []) if name else []
        for rule in type_rules:
            for meaning in self._streets.meanings(f"{name} {rule.taught.meant}", False):
                meanings.append((meaning._replace(faults=meaning.faults | rule.faults), rule))
        identity, name_start, name_stop = self._streets.likeliest_reading(phrase)
        for rule in self._by_key.get((STREET, identity), []):
            assert rule.street is not None
            meanings.append((Meaning(rule.street, rule.faults, name_start, name_stop), rule))
        return meanings

    def for_city(self, city: Words) -> list[ListedRule]:
        """Return the rules for a typed city."""
        key = town_key(city)
        return self._by_key.get((PLACE, key), []) + self._by_key.get((CITY, key), [])

    def for_zip(self, zip_code: str) -> list[ListedRule]:
        """Return the rules that tie a typed ZIP to a town."""
        return self._by_key.get((ZIP, zip_code), [])

    def town_aliases(self) -> list[tuple[str, str]]:
        """Return each name that a file has taught, with the key of a town that it stands for."""
        return [(town_name(rule.taught.typed), rule.town) for rule in self.all if rule.taught.kind == PLACE]

    def terms_in(self, reading: Reading) -> list[str]:
        """Return the terms under which a reading looks for rules."""
        identity, _, _ = self._streets.likeliest_reading(reading.phrase)
        last_word = reading.phrase.rpartition(" ")[2]
        return [f"{STREET} {identity}", f"{TYPE} {last_word}", f"{CITY} {town_key(reading.context.place.city)}"]

    def terms_of(self, rules: Collection[Rule]) -> set[str] | None:
        """Return the terms under which these rules are found, or None if they change how any text is read."""
        if any(rule.kind in (PLACE, ZIP) for rule in rules):
            return None
        return {f"{rule.kind} {self._key(rule)}" for rule in rules}

    def _key(self, rule: Rule) -> str:
        """Return what is equal for all spellings of a rule's typed side."""
        if rule.kind == STREET:
            return self._vocabulary.splitter.identity(rule.typed) or rule.typed
        if rule.kind in (CITY, PLACE):
            return town_name(rule.typed).replace(" ", "")
        return rule.typed

    def _listed(self, taught: Rule, source: str, *, is_disputed: bool) -> ListedRule | None:
        """Find a rule's town and street in the list. It only suggests where its typed side has another meaning."""
        towns = self._vocabulary.towns
        if taught.kind in (PLACE, ZIP, CITY):
            town = towns.listed_key(taught.meant)
            if not town or (taught.kind != ZIP and names_no_place(tuple(taught.typed.split()))):
                return None
            is_ambiguous = taught.kind == CITY and (is_disputed or bool(towns.listed_key(town_name(taught.typed))))
            return ListedRule(taught, source, town, only_suggests=is_ambiguous)

        town = towns.listed_key(taught.scope.partition(",")[0])
        if taught.kind == TYPE:
            return ListedRule(taught, source, town, only_suggests=is_disputed)
        street = self._streets.as_typed(taught.meant)
        if street is None:
            return None
        is_ambiguous = is_disputed or self.means_other_street(taught.typed, street, town)
        return ListedRule(taught, source, town, street, only_suggests=is_ambiguous)

    def means_other_street(self, phrase: str, meant: Street, town: str) -> bool:
        """Say whether a phrase is a spelling of another street of a town, sooner than of the one `meant`."""
        for street, found, _, _ in self._streets.meanings(phrase, True):
            is_spelling = not found & ~_SPELLING
            if street.key == meant.key and (is_spelling or not found & faults.NAME_SLIPS):
                break
            if is_spelling and town in street.segment_by_town:
                return True
        # A street with just the typed name is another, even where the one meant fits as well.
        meanings = self._streets.meanings(phrase, False)
        as_typed = [street for street, found, _, _ in meanings if not found & ~(faults.OMISSIONS | faults.FORMATTING)]
        return any(street.key != meant.key and town in street.segment_by_town for street in as_typed)
