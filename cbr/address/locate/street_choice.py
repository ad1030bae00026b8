"""Choosing among the streets that a text could mean. The cycle gives the chances, and judges the best."""

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.cycle.acceptance import ACCEPTED
from cbr.cycle.verdicts import judge
from cbr.earth import METRES_PER_DEGREE
from cbr.learning.chances import Candidates

# The chance that a place needs before a row gets its point.
_ACCEPT = 0.95
# Choices that cost less than this more than the best must lead to the same place.
_CLOSE_COST = 3

_COST = pl.col("cost")
_LON = pl.col("lon")
_LAT = pl.col("lat")


def sure_choices(
    choices: pl.DataFrame, costs: faults.Costs, *, most_spread: float, no_point_cost: float, same_place: float = 0
) -> pl.DataFrame:
    """Return the best choice of each `query` for which the cycle accepts it.

    Args:
        choices: rows of `StreetSearch.candidates`, with the `lon` and `lat` that each leads to, or nulls.
        costs: the cost of each fault.
        most_spread: the point is kept only where all choices about as good lie within so many metres.
        no_point_cost: the cost of a choice that leads to no point.
        same_place: streets whose points lie fewer metres than this from the best are no rivals to its place.

    Added columns:
        is_named: the street is sure too, and not only its place.
        middle_lon, middle_lat, spread: the mean of the choices about as good, and the metres between them.
        is_split: the point was dropped, as that spread is too wide.
    """
    choices = _ranked(choices, costs, no_point_cost)
    streets = choices.unique(["query", "street"], keep="first", maintain_order=True)
    best = streets.filter(pl.col("query").is_first_distinct())

    unlisted_cost = best["habits"].to_numpy() + costs[faults.UNLISTED]
    is_ruled_out = (best["is_vetoed"] | best["is_elsewhere"]).to_numpy()
    is_sure = _is_place_accepted(streets, unlisted_cost, is_ruled_out, same_place)
    best = best.with_columns(is_named=_is_name_accepted(streets, best.height)).filter(is_sure)

    best = best.join(_middles(choices), on="query", how="left")
    has_point = _LON.is_not_null()
    is_placed = has_point & (pl.col("spread") <= most_spread)
    points = pl.when(is_placed).then(pl.col("lon", "lat", "middle_lon", "middle_lat")).name.keep()
    return best.with_columns(points, is_split=has_point & ~is_placed)


def _ranked(choices: pl.DataFrame, costs: faults.Costs, no_point_cost: float) -> pl.DataFrame:
    """Return the choices with their full costs, by query and with the best first."""
    # A street that lacks the number, or the corner, is still a rival to one that needs repairs to have it.
    choices = _with_added_cost(choices, _LON.is_null(), no_point_cost)
    choices = _with_added_cost(choices, pl.col("is_elsewhere"), no_point_cost)
    choices = choices.sort("query", "cost", "lon", "lat")

    fits_as_typed = ~pl.col("is_repaired") & _LON.is_not_null()
    is_outdone = pl.col("is_repaired") & fits_as_typed.first().over("query")
    return _with_added_cost(choices, is_outdone, costs[faults.OUTDONE])


def _with_added_cost(choices: pl.DataFrame, applies: pl.Expr, cost: float) -> pl.DataFrame:
    return choices.with_columns(cost=pl.when(applies).then(_COST + cost).otherwise(_COST))


def _is_place_accepted(
    streets: pl.DataFrame, unlisted_cost: np.ndarray, is_ruled_out: np.ndarray, same_place: float
) -> np.ndarray:
    """Judge the place of each query's best street. It has the chances of all streets that lead there."""
    candidates = _as_candidates(streets, unlisted_cost)
    street_chances, none_chances = candidates.chances(np.ones(1))

    east = (_LON - _LON.first().over("query")) * _LAT.radians().cos()
    north = _LAT - _LAT.first().over("query")
    is_near_best = (_metres(east, north) < same_place).fill_null(False)
    leads_there = streets.select(is_near_best | pl.col("query").is_first_distinct()).to_series().to_numpy()
    count = candidates.query_count
    place_chances = np.bincount(candidates.query[leads_there], street_chances[leads_there], count)

    places = Candidates.with_chances(
        count, query=np.arange(count), row=np.arange(count), chances=place_chances, is_vetoed=is_ruled_out
    )
    return judge(places, place_chances, none_chances, vetoes=np.zeros(0), accept=_ACCEPT).status == ACCEPTED


def _is_name_accepted(streets: pl.DataFrame, query_count: int) -> np.ndarray:
    """Judge each query's best street against its listed rivals alone, as the place has beaten "none of these"."""
    candidates = _as_candidates(streets, none_cost=np.full(query_count, np.inf))
    chances, none_chances = candidates.chances(np.ones(1))
    return judge(candidates, chances, none_chances, vetoes=np.zeros(1), accept=_ACCEPT).status == ACCEPTED


def _as_candidates(streets: pl.DataFrame, none_cost: np.ndarray) -> Candidates:
    """Return streets as the cycle's candidates, whose one column of evidence is the cost itself."""
    return Candidates(
        query=streets["query"].rle_id().cast(pl.Int64).to_numpy(),
        row=np.arange(streets.height),
        evidence=streets["cost"].to_numpy()[:, None],
        none=none_cost[:, None],
    )


def _middles(choices: pl.DataFrame) -> pl.DataFrame:
    """Return for each query the mean and the spread of the points that are about as good as its best."""
    cost_limit = _COST.min().over("query") + _CLOSE_COST
    close = choices.drop_nulls("lon").filter(_COST.lt(cost_limit))
    width = (_LON.max() - _LON.min()) * _LAT.first().radians().cos()
    height = _LAT.max() - _LAT.min()
    return close.group_by("query").agg(middle_lon=_LON.mean(), middle_lat=_LAT.mean(), spread=_metres(width, height))


def _metres(east: pl.Expr, north: pl.Expr) -> pl.Expr:
    """Return the length of a step whose two parts are in degrees of latitude."""
    return (east**2 + north**2).sqrt() * METRES_PER_DEGREE
