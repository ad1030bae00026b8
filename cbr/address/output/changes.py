"""What was typed beside what the list has, part by part."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import distinct_codes
from cbr.address.fields import STREET_FIELDS, UNIT_FIELDS
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.output import formatting
from cbr.address.output.formatting import Parts
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.vocabulary import DIRECTIONS
from cbr.address.text_ops import Texts, Truths, concatenated, is_given, joined, not_, or_else, starts_with, when
from cbr.cycle.answer import Reason

# Says whether a row, or each of a column, has any of some faults.
Has = Callable[[int], Truths]
# A column as its distinct values, and which of them each row has.
Coded = tuple[list[Any], np.ndarray]
SEPARATOR = "; "
_PARTS = ("number", "directional", "street", "street_type", "unit", "city", "state", "zip")
_DIRECTIONAL = faults.of_field("directional")
_ROUTE = (
    faults.ROUTE_UNSAID
    | faults.ROUTE_SYSTEM
    | faults.ROUTE_WRONG
    | faults.ROUTE_BRANCH
    | faults.ROUTE_TYPO
    | faults.ROUTE_COUNTY
)
_OTHER_NUMBER = faults.of_field("number") & ~(faults.NUMBER_ABSENT | faults.NUMBER_BEYOND | faults.FORMATTING)
_STREET_DOUBTS = faults.STREET_RIVALLED | faults.STREET_UNLISTED
_UNIT_STATES = {
    faults.UNIT_UNVERIFIED: " is unverified",
    faults.UNIT_UNKNOWN: " is not listed here",
    faults.UNIT_SEVERAL: " fits several",
}


def typed_parts(candidates: AddressCandidates, typed: TypedParts, extracted: pl.DataFrame) -> dict[str, Coded]:
    """Return the columns `typed_PART`, `phrase` and `ignored` of each candidate. A missing part is blank."""
    zips = extracted["zip"].to_numpy()
    (meanings, meaning), (codes, code) = distinct_codes(candidates.meaning), distinct_codes(zips[candidates.query])
    phrases, places = [_phrase_parts(*typed.meaning(own)) for own in meanings], [own.place for own in typed.contexts]
    names = ["phrase", "typed_directional", "typed_street", "typed_street_type"]
    return {name: ([own[at] for own in phrases], meaning) for at, name in enumerate(names)} | {
        "typed_city": ([" ".join(own.city) for own in places], candidates.context),
        "typed_state": ([own.state for own in places], candidates.context),
        "ignored": _ignored(candidates, typed, extracted),
        "typed_number": (list(typed.doors), candidates.door),
        "typed_unit": (list(typed.units), candidates.unit),
        "typed_zip": ([f"{own:05}" * (own >= 0) for own in codes], code),
    }


def _ignored(candidates: AddressCandidates, typed: TypedParts, extracted: pl.DataFrame) -> Coded:
    """Return the ignored words, with a number or a unit among them as it was typed."""
    texts, which = [own.ignored for own in typed.contexts], candidates.context.copy()
    for at in np.flatnonzero(np.array([DOOR in text or UNIT in text for text in texts], dtype=bool)[which]).tolist():
        own = extracted.row(int(candidates.query[at]), named=True)
        texts.append(texts[which[at]].replace(DOOR, own["door"]).replace(UNIT, own["unit"]))
        which[at] = len(texts) - 1
    return texts, which


def _phrase_parts(phrase: str, start: int, stop: int) -> tuple[str, str, str, str]:
    words = phrase.split()
    directional, kind = words[:start], list[str]()
    for word in words[stop:]:
        (directional if word in DIRECTIONS else kind).append(word)
    return phrase, " ".join(directional), " ".join(words[start:stop]), " ".join(kind)


def listed_parts(part: Parts, _: Has) -> dict[str, Texts]:
    """Return the parts `listed_PART` of a case."""
    composed = {
        "number": formatting.door(part),
        "directional": joined(part("predirectional"), part("postdirectional")),
        "unit": joined(*map(part, UNIT_FIELDS)),
    }
    return {f"listed_{name}": composed[name] if name in composed else part(name) for name in _PARTS}


def described(part: Parts, has: Has) -> Texts:
    """Describe the changes from typed to listed parts, as `street: MIAN -> MAIN; zip: 53207 -> 53208`."""

    def change(label: Texts, typed: Texts, listed: Texts) -> Texts:
        return concatenated(label, ": ", or_else(typed, "(none)"), " -> ", or_else(listed, "(none)"))

    def plain(name: str, mask: int, label: Texts = None) -> Texts:
        if (applies := has(mask)) is False:
            return None
        return when(applies, change(name if label is None else label, part(f"typed_{name}"), part(f"listed_{name}")))

    is_after = not_(is_given(part("predirectional"))) & (
        is_given(part("postdirectional")) | not_(starts_with(part("phrase"), part("typed_directional")))
    )
    by_part = joined(
        plain("directional", _DIRECTIONAL, when(is_after, "postdirectional", "predirectional")),
        plain("street", _MASKS["street"] & ~faults.FORMATTING & ~_STREET_DOUBTS),
        plain("street_type", _MASKS["street_type"]),
        separator=SEPARATOR,
    )
    whole_street = change("street", part("phrase"), joined(*map(part, STREET_FIELDS)))
    return joined(
        when(has(faults.NUMBER_ABSENT), concatenated("number: ", part("typed_number"), " is not in the list")),
        plain("number", _OTHER_NUMBER),
        when(has(faults.STREET_RULE | faults.DIRECTION_MOVED | _ROUTE), whole_street, by_part),
        *(when(has(bit), concatenated("unit: ", part("typed_unit"), state)) for bit, state in _UNIT_STATES.items()),
        when(has(faults.UNIT_MISSING), "unit: none was typed"),
        when(has(faults.URBANIZATION_OTHER), "urbanization: the list has another"),
        plain("city", _MASKS["city"] & ~faults.URBANIZATION_OTHER),
        plain("state", faults.STATE_WRONG),
        when(is_given(part("listed_zip")), plain("zip", _MASKS["zip"])),
        concatenated("ignored: ", part("ignored")),
        separator=SEPARATOR,
    )


def reasons(row: Mapping[str, Any], found: int, costs: bytes) -> Iterator[Reason]:
    """Yield how each typed part of one answer compares with the listed one. `found` are its faults."""
    for part in (*_PARTS, "status", "text", "rule"):
        typed = row["ignored"] if part == "text" else row.get(f"typed_{part}")
        listed = None if part == "number" and found & faults.NUMBER_ABSENT else row.get(f"listed_{part}")
        note, cost = _judged(found & _MASKS[part], costs)
        if typed or listed or note:
            agreement = "agrees" if typed and listed else "not typed" if listed else "not in the list"
            yield Reason(part, typed or "", listed or "", note or agreement, cost)


_MASKS = {part: faults.of_field(part) for part in (*_PARTS, "status", "text", "rule")}


@lru_cache(maxsize=1_000)
def _judged(mask: int, costs: bytes) -> tuple[str, float]:
    return ", ".join(fault.says for fault in faults.FAULTS if fault.bit & mask), round(
        faults.cost_of(mask, np.frombuffer(costs)), 2
    )
