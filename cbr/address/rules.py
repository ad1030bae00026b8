"""How a decision helps other house numbers: a confirmed spelling of a street, a type or a city, in its place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from cbr.address import faults
from cbr.address.cleaning import DOOR, comparable, peel
from cbr.address.doors import door_key
from cbr.address.gazetteer import DOOR_FIELDS, STREET_FIELDS, Gazetteer
from cbr.address.phrases import Words
from cbr.address.reading import Reader, Reading
from cbr.address.standard import STATES
from cbr.address.streets import MEANING, Streets
from cbr.address.towns import town_name
from cbr.cycle.memory import Decided, Lesson


@dataclass(frozen=True)
class Rule:
    lesson: Lesson
    decision: int
    # The place where a street or type rule holds, or the place that a city rule means.
    town: int
    street: int
    only_suggests: bool

    @property
    def name(self) -> str:
        kind, scope, typed, meant = self.lesson
        return f"rule of decision {self.decision}: {kind} {typed} means {meant}" + (f" in {scope}" if scope else "")

    @property
    def faults(self) -> int:
        own = faults.CITY_RULE if self.lesson.kind == "city" else faults.STREET_RULE
        return own | (faults.RULE_SUGGESTS if self.only_suggests else 0)


class Rules:
    def __init__(self, decisions: Iterable[Decided], gazetteer: Gazetteer, streets: Streets) -> None:
        self._gazetteer, self._streets = gazetteer, streets
        meanings: dict[tuple[str, str, str], dict[str, tuple[Lesson, int]]] = {}
        for decision in sorted(decisions, key=lambda decision: decision.number):
            for lesson in decision.lessons:
                same = meanings.setdefault((lesson.kind, lesson.scope, self._key(lesson.kind, lesson.typed)), {})
                same.setdefault(lesson.meant, (lesson, decision.number))
        of_streets = [lesson for same in meanings.values() for lesson, _ in same.values() if lesson.kind == "street"]
        self._meant = streets.of_each([text for lesson in of_streets for text in (lesson.typed, lesson.meant)])
        self.all: list[Rule] = []
        self._by_key: dict[tuple[str, str], list[int]] = {}
        for (kind, _, key), same in meanings.items():
            for lesson, number in same.values():
                if rule := self._rule(lesson, number, is_disputed=len(same) > 1):
                    self._by_key.setdefault((kind, key), []).append(len(self.all))
                    self.all.append(rule)

    def extended(self, meanings: pl.DataFrame, phrases: pl.Series, partings: pl.DataFrame) -> pl.DataFrame:
        """With the meanings that the rules give the phrases, in the phrases' order."""
        if not self.all:
            return meanings
        found, retyped = [], []
        for at in phrases.str.extract(r"\S+$", 0).is_in(self._keys("type")).arg_true():
            name, _, last = phrases[at].rpartition(" ")
            retyped += [(at, f"{name} {self.all[i].lesson.meant}", i) for i in self._by_key["type", last] if name]
        meant = self._streets.of_each([text for _, text, _ in retyped])
        for at, text, index in retyped:
            found += [(at, *m._replace(faults=m.faults | self.all[index].faults, rule=index)) for m in meant[text]]
        best = partings.filter(rank=0).select("phrase", "start", "stop", key=pl.col("key") + "," + pl.col("trimmings"))
        for at, start, stop, key in best.filter(pl.col("key").is_in(self._keys("street"))).iter_rows():
            found += [(at, self.all[i].street, self.all[i].faults, start, stop, i) for i in self._by_key["street", key]]
        return pl.concat([meanings, pl.DataFrame(found, MEANING, orient="row")]).sort("phrase", maintain_order=True)

    def _keys(self, kind: str) -> list[str]:
        return [key for own, key in self._by_key if own == kind]

    def for_city(self, city: Words) -> list[int]:
        return self._by_key.get(("city", self._key("city", " ".join(city))), []) if self.all else []

    def _key(self, kind: str, typed: str) -> str:
        if kind == "street" and (readings := self._gazetteer.splitter.readings(tuple(typed.split()))):
            return ",".join([readings[0].key, *readings[0].trimmings])
        return town_name(typed).replace(" ", "") if kind == "city" else typed

    def _rule(self, lesson: Lesson, number: int, *, is_disputed: bool) -> Rule | None:
        towns = self._gazetteer.towns
        if lesson.kind == "city":
            town = towns.code(lesson.meant)
            is_taken = towns.code(town_name(lesson.typed)) >= 0
            return Rule(lesson, number, town, -1, is_disputed or is_taken) if town >= 0 else None
        town = towns.code(lesson.scope.partition(",")[0])
        if lesson.kind == "type":
            return Rule(lesson, number, town, -1, is_disputed)
        street = next((m.street for m in self._meant[lesson.meant] if not m.faults & ~faults.FORMATTING), None)
        if street is None:
            return None
        is_taken = any(
            meaning.street != street
            and not meaning.faults & ~(faults.OMISSIONS | faults.FORMATTING)
            and self._gazetteer.has_street(meaning.street, town)
            for meaning in self._meant[lesson.typed]
        )
        return Rule(lesson, number, town, street, is_disputed or is_taken)


def lessons(
    texts: list[str], cases: Sequence[Mapping[str, Any]], gazetteer: Gazetteer, reader: Reader
) -> Iterator[tuple[Lesson, ...]]:
    """What each decision teaches. One that changed the house number teaches nothing about the street."""

    def cleaned(*fields: str) -> list[str]:
        joined = [" ".join(case[field] for field in fields if case.get(field)) for case in cases]
        return comparable(pl.Series(joined, dtype=pl.String)).to_list()

    typed = peel(pl.Series(texts, dtype=pl.String), gazetteer.zips).select("skeleton", "door").iter_rows()
    meant = zip(
        cleaned(*DOOR_FIELDS),
        cleaned(*STREET_FIELDS),
        cleaned("city"),
        cleaned("alt_city"),
        cleaned("state"),
        strict=True,
    )
    prior = faults.Costs().one

    def implausibility(reading: Reading) -> tuple[float, ...]:
        """Among the cleanest readings: the longest known town, any town, a state, and then the longest street."""
        phrase, setting = reading
        city, state = setting.place
        return prior(setting.faults), -len(city) * bool(reader.towns(city, True)), not city, not state, -len(phrase)

    for (skeleton, door), (number, street, city, alt_city, state) in zip(typed, meant, strict=True):
        town, state = town_name(city), STATES.get(state, state)
        readings = [
            (phrase, setting)
            for phrase, setting in reader.readings(skeleton, True)
            if door_key(setting.door.replace(DOOR, door)) == door_key(number)
            and not setting.faults & faults.STRAY_DOUBT
            and setting.place.state in ("", state or setting.place.state)
        ]
        if not readings or not street:
            yield ()
            continue
        phrase, setting = min(readings, key=implausibility)
        found = _street_lessons(phrase, street, ", ".join(filter(None, (town, state))), gazetteer)
        typed_town = town_name(" ".join(setting.place.city))
        if (
            typed_town
            and town
            and typed_town.replace(" ", "") not in (town_name(c).replace(" ", "") for c in (city, alt_city))
        ):
            found.append(Lesson("city", state, typed_town, town))
        yield tuple(found)


def _street_lessons(phrase: str, street: str, scope: str, gazetteer: Gazetteer) -> list[Lesson]:
    splitter, words = gazetteer.splitter, tuple(phrase.split())
    listed = splitter.readings(tuple(street.split()))
    if any(splitter.agree(parts, other) for parts in splitter.readings(words) for other in listed):
        return []
    found = [Lesson("street", scope, phrase, street)]
    kind = street.split()[-1]
    if len(words) > 1 and words[-1].isalpha() and not splitter.ends_street(words[-1]) and kind in splitter.types:
        retyped = splitter.readings((*words[:-1], kind))
        if any(splitter.agree(parts, other) for parts in retyped for other in listed):
            found.append(Lesson("type", scope, words[-1], kind))
    return found
