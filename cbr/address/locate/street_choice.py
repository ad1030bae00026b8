"""Which streets a text could mean, whatever its house number, and whether one choice among them is sure."""

from functools import partial

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import expand
from cbr.address.index.tables import STATE_NUMBERS
from cbr.address.locate.geometry import METRES_PER_DEGREE
from cbr.address.match.candidates import TypedParts
from cbr.address.match.finder import CandidateFinder, Effort
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.masking import extract_parts

# The one house number of every street in an index of streets.
ANY_NUMBER = "1"
SURE = 0.95
_IGNORED = faults.of_field("number", "unit")
_RIVALLED = faults.OUTDONE | faults.STREET_RIVALLED
_PLACE = faults.of_field("city", "state", "zip")
_BARE_CITY = rf"( [A-Z]+{{more}} (?:, )?(?:{'|'.join(STATE_NUMBERS)}))$"
# Choices that cost this little more than the best must lead to the same place.
_CLOSE = 3


def street_candidates(
    finder: CandidateFinder, texts: pl.Series, *, numbered: bool = False, paired: bool = False
) -> pl.DataFrame:
    """Return the streets that texts could mean in an index of streets, one row for each `query` and `segment`.

    `cost` is that of the repairs, and `habits` its part that any text would have. `place` is the typed place as text,
    `place_cost` the part of the cost that is about it, and `is_elsewhere` says that it rules the segment out.
    `numbered` says that each text has a house number, which is passed over.
    `paired` says that each is half of a corner. A street with just the typed name may then give way to one with
    another type or directional, though never to one of which the name would be a slip.
    """
    texts = texts.str.replace(r"(\d) +\d/\d\b", "$1") if numbered else f"{ANY_NUMBER} " + texts
    extracted = extract_parts(texts, finder.index.zips)
    asked = extracted.with_columns(door=pl.lit(ANY_NUMBER), unit=pl.lit("#1")).with_row_index("query")
    search = partial(_found, finder, paired)
    found = search(asked, Effort.ALL_STREETS)
    asked = _open(asked, found)
    found = pl.concat([found.filter(~pl.col("query").is_in(asked["query"].implode())), search(asked)])
    if not finder.index.towns.names:
        # With no town to know it by, a city after a name with no type is found by trying.
        asked = _open(asked, found)
        cities = [pl.col("masked").str.replace(_BARE_CITY.replace("{more}", more), " ,$1") for more in ("", " [A-Z]+")]
        found = pl.concat([found, search(pl.concat(asked.with_columns(masked=own) for own in cities))])
    found = found.sort("query", "is_vetoed", "is_elsewhere", "cost").unique(
        ["query", "segment"], keep="first", maintain_order=True
    )
    return found.with_columns(door=extracted["door"].gather(found["query"]))


def _open(asked: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    clean = found.filter(~pl.col("is_vetoed"), ~pl.col("is_elsewhere"), pl.col("cost") == pl.col("habits"))
    return asked.filter(~pl.col("query").is_in(clean["query"].implode()))


def _found(
    finder: CandidateFinder, paired: bool, asked: pl.DataFrame, effort: Effort = Effort.THOROUGH
) -> pl.DataFrame:
    """Search each distinct text once."""
    asked = asked.sort("masked", "zip").with_columns(text=pl.struct("masked", "zip").rle_id())
    once, typed = asked.filter(pl.col("text").is_first_distinct()), TypedParts()
    found, _ = finder.find(once, typed, effort)
    contexts, index = list(typed.contexts), finder.index
    is_door = np.array([context.door == DOOR for context in contexts], dtype=bool)
    found = found.take(np.flatnonzero((found.row >= 0) & is_door[found.context]))
    own, zips = found.faults & ~(_IGNORED | _RIVALLED * paired), once["zip"].to_numpy()[found.query]
    cities = [context.place.city for context in contexts]
    has_city, town, listed_zip = (
        np.array(list(map(bool, cities)), bool)[found.context],
        *(part[found.segment] for part in (index.segments.town, index.segments.zip)),
    )
    # Where a street names no town, a typed one counts against it if it is unknown, or the street's ZIP is no town's.
    is_known = np.array([bool(city and finder.reader.towns(city, True)) for city in cities], bool)[found.context]
    is_outside = ~is_known | (listed_zip >= 0) & ~np.isin(listed_zip, index.segments.zip[index.segments.town >= 0])
    is_elsewhere = has_city & (town < 0) & bool(index.towns.names) & is_outside & ((zips < 0) | (zips != listed_zip))
    # Only a city that agrees outweighs another ZIP.
    is_elsewhere |= own.has(faults.VETOES & _PLACE) | own.has(faults.ZIP_WRONG) & ~(has_city & (town >= 0))
    places = pl.Series([" ".join((*c.place.city, c.place.state)).strip() for c in contexts], dtype=pl.String)
    table = pl.DataFrame(
        {
            "segment": found.segment.astype(np.int64),
            "street": index.segments.street[found.segment],
            "cost": own @ finder.costs,
            "habits": (own & faults.HABITS) @ finder.costs,
            "is_vetoed": own.has(faults.VETOES & ~_PLACE | faults.NAME_LISTED * paired),
            "is_elsewhere": is_elsewhere,
            "place_cost": (own & _PLACE) @ finder.costs,
            "is_repaired": own.has(~faults.FORMATTING & ~_PLACE),
            "place": places.gather(found.context),
            "zip": zips,
        }
    )
    texts = asked["text"].to_numpy()
    owner, at = expand(*(np.searchsorted(found.query, texts, side) for side in ("left", "right")))
    return table[at].with_columns(query=asked["query"].gather(owner))


def sure_choices(
    choices: pl.DataFrame, costs: np.ndarray, within: float, absent: float, same: float = 0
) -> pl.DataFrame:
    """Return the best choice of each `query` whose streets are sure.

    A choice has the columns of a candidate, and the `lon` and `lat` that it leads to, or nulls. Its point is kept only
    where all about as good lie `within` so many metres. `middle_lon` and `middle_lat` are their mean,
    and `spread` is how far apart they are.
    `absent` is the cost of a choice that leads to no point. Streets whose points lie at most `same`
    metres from the best are no rivals to its place; `is_named` says whether they are to its name.
    """
    cost, lon, lat, query = pl.col("cost"), pl.col("lon"), pl.col("lat"), "query"
    # A street that lacks the number, or the corner, is still a rival to one that needs repairs to have it.
    choices = choices.with_columns(cost=cost + lon.is_null() * absent)
    choices = choices.with_columns(cost=cost + pl.col("is_elsewhere") * absent).sort(query, "cost", "lon", "lat")
    is_outdone = pl.col("is_repaired") & (~pl.col("is_repaired") & lon.is_not_null()).first().over(query)
    choices = choices.with_columns(cost=cost + is_outdone * faults.cost_of(faults.OUTDONE, costs))
    best = choices.unique([query, "street"], keep="first", maintain_order=True)
    odds, none = (-cost).exp(), (-pl.col("habits").first() - faults.cost_of(faults.UNLISTED, costs)).exp()
    apart = (((lon - lon.first()) * lat.radians().cos()) ** 2 + (lat - lat.first()) ** 2).sqrt() * METRES_PER_DEGREE
    is_same = (apart < same).fill_null(False) | (pl.int_range(pl.len()) == 0)
    is_sure = (odds.filter(is_same).sum() >= SURE * (odds.sum() + none)) & ~(
        pl.col("is_vetoed") | pl.col("is_elsewhere")
    ).first()
    best = best.with_columns(is_named=(odds.first() >= SURE * odds.sum()).over(query))
    best = best.filter(is_sure.over(query), pl.col(query).is_first_distinct())
    close = choices.drop_nulls("lon").filter(cost < cost.min().over(query) + _CLOSE)
    width, height = (lon.max() - lon.min()) * lat.first().radians().cos(), lat.max() - lat.min()
    middles = close.group_by(query).agg(
        middle_lon=lon.mean(), middle_lat=lat.mean(), spread=(width**2 + height**2).sqrt() * METRES_PER_DEGREE
    )
    best = best.join(middles, on=query, how="left")
    is_placed = lon.is_not_null() & (pl.col("spread") <= within)
    points = pl.when(is_placed).then(pl.col("lon", "lat", "middle_lon", "middle_lat")).name.keep()
    return best.with_columns(points, is_split=lon.is_not_null() & ~is_placed)
