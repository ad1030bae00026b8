"""A loose search of the list, for a reviewer who has no good candidate."""

import numpy as np
import polars as pl

from cbr.address import written
from cbr.address.cleaning import DOOR, peel
from cbr.address.clerk import Clerk
from cbr.address.correction import Candidate
from cbr.address.doors import door_key, door_value
from cbr.address.options import Typed
from cbr.schema import KEY


def search(clerk: Clerk, text: str, k: int) -> list[Candidate]:
    """The case with that id, what the text could mean, the nearest numbers on its streets, and its number elsewhere."""
    gazetteer, typed = clerk.gazetteer, Typed()
    peeled = peel(pl.Series([text]), gazetteer.zips)
    if DOOR not in peeled["skeleton"][0]:
        peeled = peel(pl.Series([f"0 {text}"]), gazetteer.zips)
    options, _ = clerk.finder.find(peeled, typed)
    rows = list(clerk.rows_of([text.strip()]).values())
    value = door_value(peeled["door"][0])
    nearest = gazetteer.neighbours(options.segment, np.full(len(options.row), value))
    rows += np.where(options.row >= 0, options.row, nearest)[:k].tolist()
    rows += same_door_in_town(clerk, text, k)
    return candidates(clerk, list(dict.fromkeys(rows))[:k])


def same_door_in_town(clerk: Clerk, text: str, k: int) -> list[int]:
    """A renamed street keeps its house numbers."""
    gazetteer, reader = clerk.gazetteer, clerk.shelf.reader
    skeleton, door, zip_code = peel(pl.Series([text]), gazetteer.zips).select("skeleton", "door", "zip").row(0)
    cities = {setting.place.city for _, setting in reader.readings(skeleton, False) if setting.place.city}
    towns = [town for city in cities for town in reader.towns(city, False)]
    buildings = np.flatnonzero(gazetteer.buildings.door == gazetteer.door_codes.get(door_key(door), -1))
    segment, segments = gazetteer.buildings.segment[buildings], gazetteer.segments
    in_town = np.isin(segments.town[segment], towns) | np.isin(segments.alt[segment], towns)
    in_zip = (segments.zip[segment] == zip_code) & (zip_code >= 0)
    return gazetteer.row_of(buildings[in_zip if in_zip.any() else in_town][:k]).tolist()


def candidates(clerk: Clerk, rows: list[int]) -> list[Candidate]:
    found = clerk.gazetteer.cases[pl.Series(rows, dtype=pl.Int64)].select(KEY, address=written.address())
    return [Candidate(key, address or "", 0.0) for key, address in found.iter_rows()]
