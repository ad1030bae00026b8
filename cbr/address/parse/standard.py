"""Splitting an address with no list to choose among the readings, and writing it as Publication 28 does."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.parse.cleaning import DOOR, LONGEST, UNIT, clean
from cbr.address.parse.doors import unit_parts
from cbr.address.parse.extras import read_extras
from cbr.address.parse.masking import extract_parts
from cbr.address.parse.phrases import StreetSplitter, Words
from cbr.address.parse.routes import read_route
from cbr.address.parse.vocabulary import COMMON_TYPES, DIRECTIONS, ONLY_TYPES, STATES, TYPES, UNIT_TYPES

_SPLITTER = StreetSplitter({})
# In both tables, a word's second spelling is its standard abbreviation. These have none.
_UNABBREVIATED = ("ISLE", "LOOP", "PARK", "PATH", "PIKE", "SPUR", "WALK", "WAY")
_SHORT = {
    full: word for word, full in reversed((TYPES | DIRECTIONS).items()) if word != full and full not in _UNABBREVIATED
}
# Types of street that a town's name may begin with.
_TOWN_STARTS = frozenset("ST FORT FT MOUNT MT LAKE PORT POINT SPRING GLEN FOREST MOUNTAIN GARDEN UNION RIVER".split())
# A split is a guess where another costs less than this much more.
_CLEAR = 1
_MOST_WORDS = 30


class Split(NamedTuple):
    """One way to divide a masked text. `cost` grows with how unusual it is."""

    cost: float
    suffix: str
    street: Words
    unit: str
    city: Words
    state: str


def standard_parts(texts: pl.Series) -> pl.DataFrame:
    """Return the fields of each text in standard form, and `is_guess`. A post office box has only its place."""
    extracted = extract_parts(texts, pl.Series(dtype=pl.Int64))
    ending = clean(texts.str.head(LONGEST)).str.extract_groups(r"\b(\d{5})[- ]?(\d{4})\b[A-Z ,]*$").struct.unnest()
    short = extracted["zip"].replace(-1, None).cast(pl.String).str.zfill(5)
    zips = (short + "-" + ending["2"]).zip_with((ending["1"] == short).fill_null(False), short)
    rows = [
        _fields(*_best(tuple(masked.split())[:_MOST_WORDS], code is not None), door, unit) | {"zip": code}
        for masked, door, unit, code in zip(
            extracted["masked"], extracted["door"], extracted["unit"], zips, strict=True
        )
    ]
    return pl.DataFrame(rows, dict.fromkeys(FIELDS, pl.String) | {"is_guess": pl.Boolean})


@lru_cache(maxsize=100_000)
def _best(words: Words, has_zip: bool) -> tuple[Split | None, bool]:
    """Return the likeliest split, and whether another is nearly as likely."""
    first, second = [*sorted(_splits(words, has_zip))[:2], None, None][:2]
    if first is None or not first.street:
        return first, False
    last = first.street[-1]
    # Only a comma, a unit, a number or a usual type shows where a street ends. `CT` may also be the state.
    is_shown = "," in words or first.unit or not last.isalpha() or TYPES.get(last) in COMMON_TYPES[:-1]
    is_open = not is_shown if first.city else last in STATES and len(first.street) > 3
    return first, bool(is_open or first.cost > 4 or second and second.cost < first.cost + _CLEAR)


def _splits(words: Words, has_zip: bool) -> Iterator[Split]:
    if DOOR not in words:
        # A box has a place too.
        for end, state, cost in _states(words, 0, has_zip) if "BOX" in words else ():
            city = words[words.index("BOX") + 1 : end]
            yield Split(cost, "", (), "", tuple(word for word in city if word != ","), state)
        return
    door = words.index(DOOR)
    before = read_extras(words[:door], (), allow_bare=False)
    starts = [(door + 1 + (words[door + 1 : door + 2] == (",",)), "", float(bool(before.strays)))]
    if door + 2 < len(words) and re.fullmatch(r"\d/\d|[A-DF-HJ-MO-RT-VX-Z]", suffix := words[door + 1]):
        starts = [(door + 2, suffix, 0.0)] if "/" in suffix else [*starts, (door + 2, suffix, 1.5)]
    for start, suffix, start_cost in starts:
        for end, state, state_cost in _states(words, start + 1, has_zip):
            for cut in range(start + 1, end + 1):
                if (
                    words[cut - 1] == UNIT
                    or words[cut - 1] == ","
                    and words[cut : cut + 1] not in [(d,) for d in DIRECTIONS]
                ):
                    break
                if words[cut - 1] == ",":
                    continue
                street = tuple(word for word in words[start:cut] if word != ",")
                is_closed = cut == end or words[cut] in (",", UNIT, "#") or words[cut] in UNIT_TYPES
                cost = start_cost + state_cost + _street_cost(street, is_closed)
                for unit, city, rest_cost in _rests(words[cut:end], bool(state or has_zip)):
                    yield Split(cost + rest_cost, suffix, street, f"{before.unit} {unit}".strip(), city, state)


def _states(words: Words, least: int, has_zip: bool) -> Iterator[tuple[int, str, float]]:
    """Yield where the text ends before its state, the state, and the cost of reading it so."""
    is_marked = False
    for length in (1, 2, 3):
        if len(words) - length >= least and (name := " ".join(words[-length:])) in STATES:
            is_apart = words[-length - 1 : -length] == (",",)
            is_word = name in TYPES or name in DIRECTIONS or len(name) > 2
            is_marked |= has_zip and len(name) == 2 or not is_word or is_apart and name not in DIRECTIONS
            yield len(words) - length - is_apart, STATES[name], 0 if has_zip or not is_word else 1
    # Two letters between a comma and a ZIP are a state, however they are misspelled.
    if not is_marked and has_zip and words[-2:-1] == (",",) and len(words[-1]) == 2 and len(words) - 2 >= least:
        yield len(words) - 2, "", 0
    yield len(words), "", 4 * is_marked


def _street_cost(street: Words, is_closed: bool) -> float:
    """`is_closed` says that a comma, a unit or the end follows."""
    last, end = street[-1], len(street)
    while end > 1 and street[end - 1] in DIRECTIONS:
        end -= 1
    # A directional in full more often begins a town than it ends a street.
    cost = 0.4 * (end < len(street) and len(last) > 2 and not is_closed)
    route = read_route(street[len(street) > 1 and street[0] in DIRECTIONS :], typos=False)
    kind = TYPES.get(street[end - 1]) if end > 1 else None
    if route and route.is_sure or end > 1 and street[end - 1][0] in f"0123456789{DOOR}" and street[end - 2] in TYPES:
        return cost
    if end == 2 and street[0] in DIRECTIONS and kind not in ONLY_TYPES:
        kind = None
    cost += 0 if kind in ONLY_TYPES else 0.3 if kind in COMMON_TYPES[:-1] else 1.5 if kind else 1.6 if is_closed else 3
    cost += 3 * (street[end - 1] in DIRECTIONS)
    for at, word in enumerate(street[1 : end - 1], 1):
        is_first = at == 1 and street[0] in DIRECTIONS
        cost += (
            0.5 * is_first
            if is_first or word not in TYPES
            else 2.5 * (TYPES[word] in COMMON_TYPES[:-1]) * (1 - 0.6 * bool(kind))
        )
        cost += 3 * (word in UNIT_TYPES and word not in TYPES and street[at + 1] not in TYPES)
    return cost + 0.15 * len(street)


def _rests(words: Words, has_place: bool) -> Iterator[tuple[str, Words, float]]:
    """Yield each way to divide what follows the street into a unit and a city, with its cost."""
    for length in range(len(words) + 1):
        between, city = words[: len(words) - length], words[len(words) - length :]
        if city and not city[0].replace("-", "").isalpha():
            return
        extras = read_extras(between, (), allow_bare=True)
        strays = [word for own in extras.strays for word in own]
        cost = (
            1.2 * extras.is_bare
            + 2.2 * bool(strays)
            + 1.2 * len(strays)
            + 2 * any(word in DIRECTIONS for word in strays)
        )
        cost += 2 * (UNIT_TYPES.get(extras.unit.rpartition(" ")[2], "") in ("APT", "STE", "UNIT", "#", "RM", "BLDG"))
        if not city:
            cost += 3.2 * has_place
        else:
            is_apart = between[-1:] in ((",",), (UNIT,))
            cost += 0 if has_place or between[-1:] == (",",) else 1 if is_apart else 1.9
            cost += 3 * ("," in between and not is_apart and not extras.unit) + 1.5 * max(len(city) - 3, 0)
            cost += 2.5 * (len(city[0]) < 3 and (city[0] in DIRECTIONS or len(city[0]) == 1)) + 3 * (
                city[0] in UNIT_TYPES
            )
            cost += 1.5 * (city[0] in TYPES and city[0] not in _TOWN_STARTS and not is_apart)
            cost += 4 * (TYPES.get(city[-1]) in COMMON_TYPES[:-1]) + 3 * all(
                w in DIRECTIONS or w in TYPES for w in city[:1]
            ) * (len(city) == 1)
        yield " ".join([extras.unit, *strays]).strip(), city, cost


def _fields(split: Split | None, is_guess: bool, door: str, unit: str) -> dict[str, object]:
    if split is None:
        return {"is_guess": False}
    found: dict[str, object] = {
        "city": " ".join(split.city) or None,
        "state": split.state or None,
        "is_guess": is_guess,
    }
    if not split.street:
        return found
    if parts := unit_parts(split.unit.replace(UNIT, unit)):
        (kind, value), rest = parts[0], [word for part in parts[1:] for word in part if word]
        found |= {
            "unit_type": kind if kind not in ("", "#") and value else None,
            "unit": " ".join([value or kind, *rest]),
        }
    return found | {"number": door, "number_suffix": split.suffix or None} | _street_fields(split.street)


@lru_cache(maxsize=100_000)
def _street_fields(words: Words) -> dict[str, str | None]:
    """Abbreviate the directionals and the type. The name, and a route, stay as they were typed."""
    if not (readings := _SPLITTER.readings(words)):
        return {"street": " ".join(words)}
    parts = readings[0]
    stop = len(words) - (bool(parts.after) and words[-1] in DIRECTIONS) if parts.is_route else parts.stop
    kind = " ".join(_SHORT.get(word, word) for word in (parts.kind, parts.modifier) if word and not parts.is_route)
    before, after = (_SHORT.get(word, word) or None for word in (parts.before, parts.after))
    name = " ".join(words[parts.start : stop])
    return {"predirectional": before, "street": name, "street_type": kind or None, "postdirectional": after}
