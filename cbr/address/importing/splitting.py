"""Taking apart a list's own rows, where it holds the street or the whole address in one column."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from cbr.address.fields import STREET_FIELDS
from cbr.address.parse.cleaning import DOOR, UNIT, comparable
from cbr.address.parse.extras import could_be_unit, read_extras
from cbr.address.parse.masking import MaskedText, mask, whole_zip
from cbr.address.parse.phrases import ROUTE, StreetSplitter, Words, local_types
from cbr.address.parse.routes import read_route
from cbr.address.parse.vocabulary import DIRECTIONS, STATES, TYPES, UNIT_TYPES

# A word of two to four letters counts as one of the list's own street types if it ends this many streets.
_FEWEST_STREETS = 2
# An ending is a city if it is nearly as common as the commonest ending of its address.
_NEARLY_AS_COMMON = 0.8
# Where fewer rows end in a name than this, one such as `PHA` is a unit, and no town.
_LEAST_TOWN_SHARE = 0.05


class _WithState(NamedTuple):
    """An address's words before its state, and that state or a blank."""

    words: Words
    state: str


class _Fields(NamedTuple):
    """The fields of a masked address. They hold the marks `DOOR` and `UNIT` in place of those values."""

    number: str
    number_suffix: str
    street: str
    unit: str
    city: str


def split_streets(streets: pl.Series) -> pl.DataFrame:
    """Return the four street fields. Joined, they give the list's own text again."""
    streets = streets.fill_null("")
    distinct = streets.unique()
    cleaned = [tuple(text.split()) for text in map(comparable, distinct)]
    splitter = _splitter_for(cleaned)
    rows = [_street_fields(text, words, splitter) for text, words in zip(distinct, cleaned, strict=True)]
    fields = pl.DataFrame(rows, dict.fromkeys(STREET_FIELDS, pl.String), orient="row")
    return _for_each_text(streets, distinct, fields)


def _splitter_for(streets: Iterable[Words]) -> StreetSplitter:
    """Return a splitter that knows the street types which these streets end in."""
    endings = Counter(words[-1] for words in set(streets) if len(words) > 1 and words[-1].isalpha())
    types = []
    for word, count in endings.items():
        is_local_type = count >= _FEWEST_STREETS and 2 <= len(word) <= 4
        if word in TYPES or is_local_type:
            types.append(word)
    return StreetSplitter({word: standard for word, standard in local_types(types).items() if standard != word})


def _street_fields(text: str, cleaned: Words, splitter: StreetSplitter) -> list[str]:
    """Divide a street's written words as its cleaned words read. If the two do not pair up, all is the name."""
    written = text.split()
    readings = splitter.readings(cleaned) if cleaned and len(written) == len(cleaned) else []
    if not readings:
        return ["", " ".join(written), "", ""]
    reading = readings[0]
    type_stop = len(cleaned)
    if reading.after:
        while type_stop > reading.stop and cleaned[type_stop - 1] in DIRECTIONS:
            type_stop -= 1
    name_stop = type_stop if reading.key.startswith(ROUTE) else reading.stop

    predirectional = written[: reading.start]
    name = written[reading.start : name_stop]
    street_type = written[name_stop:type_stop]
    postdirectional = written[type_stop:]
    return [" ".join(words) for words in (predirectional, name, street_type, postdirectional)]


def split_addresses(texts: pl.Series, *, has_places: bool) -> pl.DataFrame:
    """Return each text's `number`, `number_suffix`, `street`, `unit`, `city`, `state`, `urbanization` and `zip`.

    `has_places` says that a text may end in its city and state with no comma before them.
    """
    masked_texts = []
    zips = []
    for text in texts.fill_null(""):
        masked_texts.append(mask(text))
        zips.append(whole_zip(text, masked_texts[-1]))
    distinct = list({typed.masked for typed in masked_texts})
    addresses = [_split_state_after_comma(tuple(masked.split())) for masked in distinct]
    addresses = _split_bare_states(addresses, has_places)
    ending_counts = Counter[Words]()
    if has_places:
        for address in set(addresses):
            ending_counts.update(_possible_cities(address.words))
    split_by_masked = {
        masked: (_fields(address.words, ending_counts), address.state)
        for masked, address in zip(distinct, addresses, strict=True)
    }

    streets = {fields.street for fields, _ in split_by_masked.values()}
    city_count = sum(1 for typed in masked_texts if split_by_masked[typed.masked][0].city)
    names_towns = city_count >= _LEAST_TOWN_SHARE * len(masked_texts) or not has_places
    for masked, (fields, state) in split_by_masked.items():
        if not names_towns and fields.city:
            fields = fields._replace(unit=fields.unit or fields.city, city="")
        split_by_masked[masked] = _with_known_street(fields, streets), state

    rows = []
    for typed, zip_code in zip(masked_texts, zips, strict=True):
        fields, state = split_by_masked[typed.masked]
        rows.append((*_unmasked(fields, typed), state, typed.urbanization, zip_code))
    columns = dict.fromkeys([*_Fields._fields, "state", "urbanization", "zip"], pl.String)
    return pl.DataFrame(rows, columns, orient="row").select(pl.all().replace("", None))


def _split_state_after_comma(words: Words) -> _WithState:
    """Take off a state of up to three words that follows a second comma, as in `1 ELM ST , ASHBY , NEW YORK`."""
    for length in (3, 2, 1):
        comma = len(words) - length - 1
        name = " ".join(words[-length:])
        if comma > 0 and name in STATES and words[comma] == "," and "," in words[:comma]:
            return _WithState(words[:comma], STATES[name])
    return _WithState(words, "")


def _split_bare_states(addresses: list[_WithState], has_places: bool) -> list[_WithState]:
    """With no comma anywhere in its text, `CT` is a state only in a list where most rows end in one."""
    count = sum(map(_ends_in_state_code, addresses))
    is_usual = has_places and count > len(addresses) / 2

    def split(address: _WithState) -> _WithState:
        words = address.words
        if not _ends_in_state_code(address) or not (is_usual or "," in words):
            return address
        before_state = words[:-2] if words[-2] == "," else words[:-1]
        return _WithState(before_state, words[-1])

    return [split(address) for address in addresses]


def _ends_in_state_code(address: _WithState) -> bool:
    words, state = address
    return not state and len(words) > 2 and len(words[-1]) == 2 and words[-1] in STATES


def _possible_cities(words: Words) -> list[Words]:
    """Return the endings that could be the city: all that follows a comma, a street type or a unit."""
    endings = []
    for position in range(2, len(words)):
        if words[position] in TYPES or words[position] in (",", UNIT):
            ending = words[position + 1 :]
            if all(word.replace("-", "").isalpha() for word in ending):
                endings.append(ending)
    return endings


def _fields(words: Words, ending_counts: Counter[Words]) -> _Fields:
    number = suffix = ""
    street_start = 0
    if words[:1] == (DOOR,):
        number = DOOR
        street_start = 1
        if len(words) > 2 and "/" in words[1] and words[1][0].isdigit():
            suffix = words[1]
            street_start = 2
    if words[street_start : street_start + 1] == (",",):
        street_start += 1

    city_start = _city_start(words, street_start, ending_counts)
    line = words[street_start:city_start]
    unit_start = _unit_start(line)
    unit_words = line[unit_start:]
    unit = read_extras(unit_words, frozenset(), allow_bare=True).unit or " ".join(
        word for word in unit_words if word != ","
    )
    return _Fields(number, suffix, street=" ".join(line[:unit_start]), unit=unit, city=" ".join(words[city_start:]))


def _with_known_street(fields: _Fields, streets: set[str]) -> _Fields:
    """Take a letter or a bare unit off a street that the list has without it: `503 A E OAK AVE`, `10 ELM RD 15`."""
    first_word, _, after_first = fields.street.partition(" ")
    is_letter = len(first_word) == 1 and first_word.isalpha() and first_word not in DIRECTIONS
    if is_letter and " " in after_first and after_first in streets and not fields.number_suffix:
        fields = fields._replace(number_suffix=first_word, street=after_first)

    before_last, _, last_word = fields.street.rpartition(" ")
    is_bare_unit = could_be_unit(last_word, ()) and last_word not in DIRECTIONS and not fields.unit
    if is_bare_unit and before_last in streets and " " in before_last:
        is_route = read_route(tuple(fields.street.split()), typos=False)
        return fields if is_route else fields._replace(street=before_last, unit=last_word)
    return fields


def _city_start(words: Words, street_start: int, ending_counts: Counter[Words]) -> int:
    """Return where the city begins, or the end: after the last comma, or else at an ending that the list often has."""
    end = len(words)
    if "," in words[street_start:]:
        after_last_comma = end - words[::-1].index(",")
        is_unit = read_extras(words[after_last_comma:], frozenset(), allow_bare=True).unit
        return end if is_unit else after_last_comma

    count_by_start = {start: ending_counts[words[start:]] for start in range(street_start + 1, end + 1)}
    highest_count = max(count_by_start.values(), default=0)
    if not highest_count:
        return end
    # The longest usual ending, so that LAKE FOREST is not cut to FOREST. A direction alone belongs to the street.
    for start, count in count_by_start.items():
        if count >= _NEARLY_AS_COMMON * highest_count and not set(words[start:]) <= DIRECTIONS.keys():
            return start
    return end


def _unit_start(line: Words) -> int:
    """Return where the unit begins in the words of a street and a unit, or their end."""
    for position in range(1, len(line)):
        word = line[position]
        if word in (",", UNIT, "#"):
            return position
        if position == 1 or word not in UNIT_TYPES:
            continue
        # A word such as FRONT is a unit after a whole street, and part of the name before a type.
        previous = line[position - 1]
        follows_street = previous in DIRECTIONS or previous in TYPES or len(previous) <= 2
        precedes_type = position + 1 < len(line) and line[position + 1] in TYPES
        if follows_street and not precedes_type:
            return position
    return len(line)


def _unmasked(fields: _Fields, typed: MaskedText) -> _Fields:
    """Put a text's own house number and unit in place of their marks."""
    number, suffix, street, unit, city = fields
    return _Fields(typed.unmasked(number), suffix, typed.unmasked(street), typed.unmasked(unit), city)


def _for_each_text(texts: pl.Series, distinct: pl.Series, fields: pl.DataFrame) -> pl.DataFrame:
    """Spread the fields of the distinct texts over all texts, with nulls for blanks."""
    joined = texts.to_frame("text").join(
        fields.with_columns(text=distinct), on="text", how="left", maintain_order="left"
    )
    return joined.drop("text").select(pl.all().replace("", None))
