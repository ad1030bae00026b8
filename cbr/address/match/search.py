"""A loose search of the list, for a reviewer who has no good candidate."""

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from cbr.address.match.candidates import TypedParts
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.doors import door_value
from cbr.address.parse.masking import extract_parts


def loosely(finder: CandidateFinder, text: str, k: int) -> list[int]:
    """Return the rows that a text could mean, the nearest numbers on its streets, and its number on other streets."""
    index = finder.index
    extracted = extract_parts(pl.Series([text]), index.zips)
    if DOOR not in extracted["masked"][0]:
        extracted = extract_parts(pl.Series([f"0 {text}"]), index.zips)
    candidates, _ = finder.find(extracted, TypedParts())
    value = door_value(extracted["door"][0])
    nearest = index.neighbours(candidates.segment, np.full(len(candidates.row), value))[:, 0]
    return np.where(candidates.row >= 0, candidates.row, nearest)[:k].tolist() + same_door_in_town(finder, text, k)


def same_door_in_town(finder: CandidateFinder, text: str, k: int) -> list[int]:
    """Return the rows with the text's house number in its town, on the most similar streets first.

    A renamed street keeps its numbers.
    """
    index, reader = finder.index, finder.reader
    masked, door, zip_code = extract_parts(pl.Series([text]), index.zips).select("masked", "door", "zip").row(0)
    cities = {context.place.city for _, context in reader.readings(masked, False) if context.place.city}
    towns = [town for city in cities for town in reader.towns(city, False)]
    buildings = np.flatnonzero(index.buildings.door == index.door_codes.get(index.door_key(door), -1))
    segment, segments = index.buildings.segment[buildings], index.segments
    in_town = np.isin(segments.town[segment], towns) | np.isin(segments.alt[segment], towns)
    in_zip = (segments.zip[segment] == zip_code) & (zip_code >= 0)
    rows = index.row_of(buildings[in_zip if in_zip.any() else in_town])
    streets = index.cases["street"].gather(rows).to_list()
    alike = process.extract(masked, streets, scorer=fuzz.partial_ratio, processor=str.upper, limit=k)
    return [int(rows[at]) for _, _, at in alike]
