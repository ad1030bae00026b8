"""Applying rules: a confirmed spelling of a street, a type or a city helps other house numbers in its place."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_key, town_name
from cbr.address.match.candidates import TypedParts
from cbr.address.match.streets import Meaning, Streets
from cbr.address.parse.phrases import Words
from cbr.cycle.rules import Mentions
from cbr.store.decisions import Rule

# The kinds of rule that a file teaches. Unlike a city rule, one of these may give a name several towns.
PLACE, ZIP = "place", "zip"


@dataclass(frozen=True)
class ListedRule:
    """A rule, with its street and town found in the list."""

    taught: Rule
    # Where it comes from, as `decided_by` says it.
    source: str
    # The place where a street or type rule holds, or the place that a city rule means.
    town: int
    street: int
    only_suggests: bool

    @property
    def name(self) -> str:
        """The rule as `decided_by` names it."""
        kind, scope, typed, meant = self.taught
        return f"{self.source}: {kind} {typed} means {meant}" + (f" in {scope}" if scope else "")

    @property
    def faults(self) -> int:
        """The faults of a candidate that this rule leads to."""
        if self.taught.kind in (PLACE, ZIP):
            return faults.CITY_LEARNED if self.taught.kind == PLACE else faults.ZIP_LEARNED
        own = faults.CITY_RULE if self.taught.kind == "city" else faults.STREET_RULE
        return own | (faults.RULE_SUGGESTS if self.only_suggests else 0)


class Rules:
    """The rules in force, by what is typed. Each is given with its source."""

    def __init__(self, rules: Iterable[tuple[Rule, str]], index: AddressIndex, streets: Streets) -> None:
        self._index, self._streets = index, streets
        meanings: dict[tuple[str, str, str], dict[str, tuple[Rule, str]]] = {}
        for taught, source in rules:
            same = meanings.setdefault((taught.kind, taught.scope, self._key(taught.kind, taught.typed)), {})
            same.setdefault(taught.meant, (taught, source))
        self.all: list[ListedRule] = []
        self._by_key: dict[tuple[str, str], list[int]] = {}
        for (kind, _, key), same in meanings.items():
            for taught, source in same.values():
                if rule := self._rule(taught, source, is_disputed=len(same) > 1):
                    self._by_key.setdefault((kind, key), []).append(len(self.all))
                    self.all.append(rule)
        self.of_streets = any(kind in ("street", "type") for kind, _ in self._by_key)

    def meanings(self, phrases: Sequence[str]) -> Iterator[list[Meaning]]:
        """Yield the meanings that the rules give each phrase."""
        for phrase, (key, start, stop) in zip(phrases, self._streets.best_readings(phrases), strict=True):
            name, _, last = phrase.rpartition(" ")
            found = [
                (street, own | self.all[at].faults, begin, end, at)
                for at in self._by_key.get(("type", last if name else ""), ())
                for street, own, begin, end, _ in self._streets.meanings([f"{name} {self.all[at].taught.meant}"])[0]
            ]
            of_street = self._by_key.get(("street", key), ())
            yield found + [(self.all[at].street, self.all[at].faults, start, stop, at) for at in of_street]

    def mentions(self, typed: TypedParts) -> Iterator[Mentions]:
        """Yield the terms under which a batch's searches have looked for rules, or would have."""
        query, phrase, context = map(np.concatenate, zip(*typed.readings, strict=True))
        yield query, [f"street {key}" for key, _, _ in self._streets.best_readings(typed.phrases)], phrase
        yield query, [f"type {own.rpartition(' ')[2]}" for own in typed.phrases], phrase
        yield query, [f"city {town_key(own.place.city)}" for own in typed.contexts], context

    def terms_of(self, rules: Collection[Rule]) -> set[str] | None:
        """Return the terms under which these rules are found, or None if they change how any text is read."""
        if any(rule.kind in (PLACE, ZIP) for rule in rules):
            return None
        return {f"{rule.kind} {self._key(rule.kind, rule.typed)}" for rule in rules}

    def for_city(self, city: Words) -> list[int]:
        """Return the positions in `all` of the rules for a typed city."""
        key = town_key(city) if self.all else ""
        return [*self._by_key.get((PLACE, key), ()), *self._by_key.get(("city", key), ())]

    def of_kind(self, kind: str) -> dict[int, ListedRule]:
        """Return the rules of one kind, by their position in `all`."""
        return {at: rule for at, rule in enumerate(self.all) if rule.taught.kind == kind}

    def _key(self, kind: str, typed: str) -> str:
        if kind == "street" and (readings := self._index.splitter.readings(tuple(typed.split()))):
            return ",".join([readings[0].key, *readings[0].affixes])
        return town_name(typed).replace(" ", "") if kind in ("city", PLACE) else typed

    def _rule(self, taught: Rule, source: str, *, is_disputed: bool) -> ListedRule | None:
        towns = self._index.towns
        if taught.kind in (PLACE, ZIP):
            town = towns.code(taught.meant)
            return ListedRule(taught, source, town, -1, False) if town >= 0 else None
        if taught.kind == "city":
            town = towns.code(taught.meant)
            is_taken = towns.code(town_name(taught.typed)) >= 0
            return ListedRule(taught, source, town, -1, is_disputed or is_taken) if town >= 0 else None
        town = towns.code(taught.scope.partition(",")[0])
        if taught.kind == "type":
            return ListedRule(taught, source, town, -1, is_disputed)
        typed, meant = self._streets.meanings([taught.typed, taught.meant])
        street = next((own for own, found, *_ in meant if not found & ~faults.FORMATTING), None)
        if street is None:
            return None
        is_taken = any(
            other != street
            and not found & ~(faults.OMISSIONS | faults.FORMATTING)
            and self._index.has_street(other, town)
            for other, found, *_ in typed
        )
        return ListedRule(taught, source, town, street, is_disputed or is_taken)
