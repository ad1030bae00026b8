"""Taking apart a list's own rows, where it holds the street or the whole address in one column."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from cbr.address.fields import STREET_FIELDS
from cbr.address.parse.cleaning import DOOR, UNIT, clean, comparable
from cbr.address.parse.extras import read_extras
from cbr.address.parse.masking import extract_parts
from cbr.address.parse.phrases import ROUTE, StreetSplitter, Words, local_types
from cbr.address.parse.vocabulary import DIRECTIONS, STATES, TYPES, UNIT_TYPES

# A short word counts as one of the list's own street types if it ends this many streets.
_FEWEST_STREETS = 2


def splitter_for(streets: Iterable[Words]) -> StreetSplitter:
    """Return a splitter that knows the street types which these streets end in."""
    endings = Counter(words[-1] for words in set(streets) if len(words) > 1 and words[-1].isalpha())
    usual = [
        word for word, count in endings.items() if word in TYPES or (count >= _FEWEST_STREETS and 1 < len(word) < 5)
    ]
    return StreetSplitter({word: meant for word, meant in local_types(usual).items() if meant != word})


def split_streets(streets: pl.Series) -> pl.DataFrame:
    """The four street fields. Joined, they give the list's own text again."""
    distinct = streets.fill_null("").unique()
    cleaned = [tuple(text.split()) for text in comparable(distinct)]
    splitter = splitter_for(cleaned)
    rows = [
        (text, *_street_fields(text.split(), words, splitter)) for text, words in zip(distinct, cleaned, strict=True)
    ]
    table = pl.DataFrame(rows, dict.fromkeys(["text", *STREET_FIELDS], pl.String), orient="row")
    return _for_each(streets.fill_null(""), table)


def _street_fields(own: list[str], words: Words, splitter: StreetSplitter) -> list[str]:
    readings = splitter.readings(words) if words and len(own) == len(words) else []
    if not readings:
        return ["", " ".join(own), "", ""]
    parts, end = readings[0], len(words)
    while parts.after and end > parts.stop and words[end - 1] in DIRECTIONS:
        end -= 1
    stop = end if parts.key.startswith(ROUTE) else parts.stop
    return [" ".join(part) for part in (own[: parts.start], own[parts.start : stop], own[stop:end], own[end:])]


def split_addresses(texts: pl.Series, *, has_places: bool) -> pl.DataFrame:
    """`number`, `number_suffix`, `street`, `unit`, `city`, `state`, `zip` and `urbanization`."""
    extracted = extract_parts(texts, pl.Series(dtype=pl.Int64))
    masked_texts = extracted["masked"].unique()
    stated = [_without_state(tuple(text.split())) for text in masked_texts]
    stated = _with_usual_states(stated, is_usual=has_places)
    votes = Counter(tail for words, _ in set(stated) for tail in _tails(words)) if has_places else Counter()
    rows = [(text, *_fields(words, votes), state) for text, (words, state) in zip(masked_texts, stated, strict=True)]
    names = ["text", "number", "number_suffix", "street", "unit", "city", "state"]
    found = _for_each(extracted["masked"], pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row"))
    short_zip = extracted["zip"].replace(-1, None).cast(pl.String).str.zfill(5)
    return found.with_columns(
        _put_back(found[name], mark, extracted[value]).alias(name)
        for name, mark, value in (("number", DOOR, "door"), ("street", DOOR, "door"), ("unit", UNIT, "unit"))
    ).with_columns(extracted["urbanization"], zip=clean(texts).str.extract(r" (\d{5}-\d{4})$").fill_null(short_zip))


def _without_state(words: Words) -> tuple[Words, str]:
    for length in (3, 2, 1):
        name = " ".join(words[-length:])
        if len(words) > length + 1 and name in STATES and words[-length - 1] == "," and "," in words[: -length - 1]:
            return words[: -length - 1], STATES[name]
    return words, ""


def _with_usual_states(stated: list[tuple[Words, str]], *, is_usual: bool) -> list[tuple[Words, str]]:
    """With no comma to mark it, `CT` is a state only in a list where most rows end in one."""
    ends = [len(words) > 2 and len(words[-1]) == 2 and words[-1] in STATES and not state for words, state in stated]
    is_usual = is_usual and sum(ends) > len(stated) / 2
    return [
        (words[: -2 if words[-2] == "," else -1], words[-1]) if end and (is_usual or "," in words) else (words, state)
        for (words, state), end in zip(stated, ends, strict=True)
    ]


def _tails(words: Words) -> list[Words]:
    """What could be the city: all that follows a comma, a street type or a unit."""
    cuts = [at + 1 for at, word in enumerate(words) if at > 1 and (word in TYPES or word in (",", UNIT))]
    return [words[cut:] for cut in cuts if all(word.replace("-", "").isalpha() for word in words[cut:])]


def _fields(words: Words, votes: Counter[Words]) -> tuple[str, str, str, str, str]:
    start = 1 if words[:1] == (DOOR,) else 0
    suffix = words[1] if start and len(words) > 2 and "/" in words[1] and words[1][0].isdigit() else ""
    start += bool(suffix)
    start += words[start : start + 1] == (",",)
    stop = _city_start(words, start, votes)
    cut = next((at for at in range(start + 1, stop) if _starts_unit(words, at, stop, start)), stop)
    extras = read_extras(words[cut:stop], (), allow_bare=True)
    unit = extras.unit or " ".join(word for word in words[cut:stop] if word != ",")
    return DOOR if words[:1] == (DOOR,) else "", suffix, " ".join(words[start:cut]), unit, " ".join(words[stop:])


def _city_start(words: Words, start: int, votes: Counter[Words]) -> int:
    if "," in words[start:]:
        after = len(words) - words[::-1].index(",")
        return len(words) if read_extras(words[after:], (), allow_bare=True).unit else after
    counts = {at: votes[words[at:]] for at in range(start + 1, len(words) + 1)}
    most = max(counts.values(), default=0)
    # The longest usual ending, so that LAKE FOREST is not cut to FOREST. A direction alone belongs to the street.
    usual = (
        at for at, count in counts.items() if most and count >= 0.8 * most and not set(words[at:]) <= DIRECTIONS.keys()
    )
    return next(usual, len(words))


def _starts_unit(words: Words, at: int, stop: int, start: int) -> bool:
    if words[at] in (",", UNIT, "#"):
        return True
    follows_street = at > start + 1 and (
        words[at - 1] in DIRECTIONS or len(words[at - 1]) < 3 or words[at - 1] in TYPES
    )
    return follows_street and words[at] in UNIT_TYPES and (at + 1 == stop or words[at + 1] not in TYPES)


def _put_back(texts: pl.Series, mark: str, values: pl.Series) -> pl.Series:
    halves = texts.str.splitn(mark, 2).struct.unnest()
    return (halves["field_0"] + values + halves["field_1"]).fill_null(texts)


def _for_each(texts: pl.Series, table: pl.DataFrame) -> pl.DataFrame:
    found = texts.to_frame("text").join(table, on="text", how="left", maintain_order="left")
    return found.drop("text").select(pl.all().replace("", None))
