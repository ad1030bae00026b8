"""Which streets a text could mean, whatever its house number."""

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import expand
from cbr.address.index.tables import STATE_NUMBERS
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.match.finder import CandidateFinder, Effort
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.masking import extract_parts

# The one house number of every street in an index of streets.
ANY_NUMBER = "1"
_DOOR_FAULTS = faults.of_field("number", "unit")
_RIVAL_FAULTS = faults.OUTDONE | faults.STREET_RIVALLED
_PLACE_FAULTS = faults.of_field("city", "state", "zip")
_STATE = f"(?:{'|'.join(STATE_NUMBERS)})"
# A city of one word, or of two, and a state at the end of a text.
_CITY_ENDINGS = (rf"( [A-Z]+ (?:, )?{_STATE})$", rf"( [A-Z]+ [A-Z]+ (?:, )?{_STATE})$")
_FRACTION = r"(\d) +\d/\d\b"


def street_candidates(
    finder: CandidateFinder, texts: pl.Series, *, numbered: bool = False, paired: bool = False
) -> pl.DataFrame:
    """Return the streets that texts could mean in an index of streets, one row for each `query` and `segment`.

    Args:
        numbered: each text has a house number, which is passed over and returned as `door`.
        paired: each text is half of a corner. A street with just the typed name may then give way to one with
            another type or directional, though never to one of which the name would be a slip.

    Further columns:
        street: the segment's street.
        cost: the cost of the repairs.
        habits: the part of that cost which any text would have.
        place_cost: the part of it which is about the city, state and ZIP.
        place, zip: the typed city and state as text, and the typed ZIP or -1.
        is_elsewhere: the typed place rules the segment out.
        is_vetoed: something else does.
        is_repaired: the street differs from the typed one in more than formatting.
    """
    texts = texts.str.replace(_FRACTION, "$1") if numbered else f"{ANY_NUMBER} " + texts
    extracted = extract_parts(texts, finder.index.zips)
    queries = extracted.with_columns(door=pl.lit(ANY_NUMBER), unit=pl.lit("#1")).with_row_index("query")

    quick = _search(finder, queries, Effort.ALL_STREETS, paired)
    unsettled = _without_clean_match(queries, quick)
    thorough = _search(finder, unsettled, Effort.THOROUGH, paired)
    candidates = pl.concat([without_queries_of(quick, unsettled), thorough])
    if not finder.index.towns.names:
        # With no town to know it by, a city after a name with no type is found by trying.
        with_commas = _with_comma_before_city(_without_clean_match(unsettled, candidates))
        candidates = pl.concat([candidates, _search(finder, with_commas, Effort.THOROUGH, paired)])

    candidates = candidates.sort("query", "is_vetoed", "is_elsewhere", "cost")
    candidates = candidates.unique(["query", "segment"], keep="first", maintain_order=True)
    return candidates.with_columns(door=extracted["door"].gather(candidates["query"]))


def without_queries_of(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of a table whose `query` the other table lacks."""
    return table.filter(~pl.col("query").is_in(other["query"].implode()))


def _without_clean_match(queries: pl.DataFrame, candidates: pl.DataFrame) -> pl.DataFrame:
    """Return the queries that have no candidate as they were typed."""
    is_ruled_out = pl.col("is_vetoed") | pl.col("is_elsewhere")
    clean = candidates.filter(~is_ruled_out, pl.col("cost") == pl.col("habits"))
    return without_queries_of(queries, clean)


def _with_comma_before_city(queries: pl.DataFrame) -> pl.DataFrame:
    """Return each query twice: with a comma before a city of one word, and before one of two."""
    texts = [pl.col("masked").str.replace(ending, " ,$1") for ending in _CITY_ENDINGS]
    return pl.concat(queries.with_columns(masked=text) for text in texts)


def _search(finder: CandidateFinder, queries: pl.DataFrame, effort: Effort, paired: bool) -> pl.DataFrame:
    """Return the candidates of each query. Equal texts are searched once."""
    queries = queries.sort("masked", "zip").with_columns(text=pl.struct("masked", "zip").rle_id())
    distinct = queries.filter(pl.col("text").is_first_distinct())
    typed = TypedParts()
    candidates, _ = finder.find(distinct, typed, effort)
    has_plain_door = np.array([context.door == DOOR for context in typed.contexts], dtype=bool)
    is_kept = (candidates.row >= 0) & has_plain_door[candidates.context]
    candidates = candidates.take(np.flatnonzero(is_kept))
    typed_zip = distinct["zip"].to_numpy()[candidates.query]
    table = _as_table(finder, candidates, typed, typed_zip, paired)

    text = queries["text"].to_numpy()
    starts = np.searchsorted(candidates.query, text, "left")
    stops = np.searchsorted(candidates.query, text, "right")
    query, candidate = expand(starts, stops)
    return table[candidate].with_columns(query=queries["query"].gather(query))


def _as_table(
    finder: CandidateFinder, candidates: AddressCandidates, typed: TypedParts, typed_zip: np.ndarray, paired: bool
) -> pl.DataFrame:
    """Return the columns that `street_candidates` describes, but for `query` and `door`."""
    ignored = _DOOR_FAULTS
    vetoes = faults.VETOES & ~_PLACE_FAULTS
    if paired:
        ignored |= _RIVAL_FAULTS
        vetoes |= faults.NAME_LISTED
    counted = candidates.faults & ~ignored
    places = [" ".join((*context.place.city, context.place.state)).strip() for context in typed.contexts]
    return pl.DataFrame(
        {
            "segment": candidates.segment.astype(np.int64),
            "street": finder.index.segments.street[candidates.segment],
            "cost": counted @ finder.costs,
            "habits": (counted & faults.HABITS) @ finder.costs,
            "is_vetoed": counted.has(vetoes),
            "is_elsewhere": _is_elsewhere(finder, candidates, typed, typed_zip),
            "place_cost": (counted & _PLACE_FAULTS) @ finder.costs,
            "is_repaired": counted.has(~faults.FORMATTING & ~_PLACE_FAULTS),
            "place": pl.Series(places, dtype=pl.String).gather(candidates.context),
            "zip": typed_zip,
        }
    )


def _is_elsewhere(
    finder: CandidateFinder, candidates: AddressCandidates, typed: TypedParts, typed_zip: np.ndarray
) -> np.ndarray:
    """Say for each candidate whether the typed city, state or ZIP rules it out."""
    segments = finder.index.segments
    cities = [context.place.city for context in typed.contexts]
    has_city = np.array([bool(city) for city in cities], dtype=bool)[candidates.context]
    has_town = segments.town[candidates.segment] >= 0

    # Only a city that agrees outweighs another ZIP.
    has_other_zip = candidates.faults.has(faults.ZIP_WRONG) & ~(has_city & has_town)
    is_ruled_out = candidates.faults.has(faults.VETOES & _PLACE_FAULTS) | has_other_zip
    if not finder.index.towns.names:
        return is_ruled_out

    # Where a street names no town, a typed one counts against it if it is unknown, or the street's ZIP is no town's.
    is_known = [bool(city and finder.reader.towns(city, True)) for city in cities]
    is_unknown_city = ~np.array(is_known, dtype=bool)[candidates.context]
    listed_zip = segments.zip[candidates.segment]
    zips_of_towns = segments.zip[segments.town >= 0]
    is_outside_towns = (listed_zip >= 0) & ~np.isin(listed_zip, zips_of_towns)
    zip_agrees = (typed_zip >= 0) & (typed_zip == listed_zip)
    is_unchecked = has_city & ~has_town & ~zip_agrees
    return is_ruled_out | (is_unchecked & (is_unknown_city | is_outside_towns))
