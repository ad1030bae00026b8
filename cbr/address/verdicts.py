"""From a query's options to its status, its best case and the chance of each."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import run_starts
from cbr.address.cleaning import DOOR
from cbr.address.faults import Costs
from cbr.address.options import Effort, Finder, Options, Typed

Status = Literal[
    "exact", "corrected", "review", "ambiguous", "unknown_unit", "unknown_number", "no_match", "not_street"
]
STATUSES: tuple[Status, ...] = get_args(Status)
ACCEPTED = STATUSES[:2]
EXACT, CORRECTED, REVIEW, AMBIGUOUS, UNKNOWN_UNIT, UNKNOWN_NUMBER, NO_MATCH, NOT_STREET = range(len(STATUSES))
# Two cases whose costs are this close fit equally.
_TIE = 0.3
# A quick answer that needed repairs costing this much may have a rival that only a thorough search finds.
_QUICK_DOUBT = 8
_UNCLEAR = faults.NAME_TYPOS | faults.TYPE_EXTRA | faults.UNIT_BARE | faults.STRAY_BEFORE | faults.UNIT_UNKNOWN


@dataclass(frozen=True)
class Verdicts:
    options: Options
    chances: np.ndarray
    # One entry per query. `winner` and `best` are positions among the options, or -1; `best` is a listed case.
    status: np.ndarray
    winner: np.ndarray
    best: np.ndarray


def none_faults(options: Options, starts: np.ndarray) -> np.ndarray:
    typed_unit = faults.UNIT_UNVERIFIED * (options.unit[starts] > 0)
    return faults.UNLISTED | options.faults[starts] & faults.CARELESSNESS | typed_unit


def judge(options: Options, is_street: np.ndarray, costs: Costs, accept: float) -> Verdicts:
    count, cost = len(is_street), costs(options.faults)
    starts = run_starts(options.query)
    asked = options.query[starts]
    none = np.ones(count)
    none[asked] = np.exp(-costs(none_faults(options, starts)))
    odds = np.exp(-cost)
    totals = np.bincount(options.query, odds, count) + none
    chances = odds / totals[options.query]

    winner, best = np.full(count, -1), np.full(count, -1)
    winner[asked] = starts
    listed = np.flatnonzero(options.row >= 0)
    firsts = run_starts(options.query[listed])
    best[options.query[listed[firsts]]] = listed[firsts]
    close = listed[cost[listed] < cost[best[options.query[listed]]] + _TIE]
    is_tied = np.bincount(options.query[close], minlength=count)[asked] > 1

    found, chance = options.faults[starts], chances[starts]
    is_vetoed = found & faults.NEVER_ACCEPTED > 0
    has_case = best[asked] >= 0
    is_absent = options.row[starts] < 0
    is_unlikely = none[asked] > odds[starts]
    status = np.where(is_street, NO_MATCH, NOT_STREET)
    status[asked] = np.select(
        [
            is_unlikely & (~has_case | (chances[best[asked]] < 0.02)),
            is_unlikely,
            is_absent & is_vetoed,
            is_absent,
            is_tied | ~is_vetoed & (found & (faults.UNIT_MISSING | faults.UNIT_SEVERAL) > 0),
            ~is_vetoed & (found & faults.UNIT_UNKNOWN > 0),
            is_vetoed | (chance < accept),
            found & ~faults.FORMATTING > 0,
        ],
        [
            status[asked],
            REVIEW,
            np.where(has_case, REVIEW, NO_MATCH),
            UNKNOWN_NUMBER,
            AMBIGUOUS,
            UNKNOWN_UNIT,
            REVIEW,
            CORRECTED,
        ],
        EXACT,
    )
    return Verdicts(options, chances, status, winner, best)


def reach(finder: Finder, peeled: pl.DataFrame, typed: Typed, accept: float) -> Verdicts:
    """Read every text quickly, and thoroughly only those that this leaves in doubt."""
    options, is_read = finder.find(peeled, typed, Effort.QUICK)
    is_boxed = peeled["boxed"].to_numpy()
    quick = judge(options, is_read & ~is_boxed, finder.costs, accept)
    found = np.append(options.faults, faults.UNLISTED)[quick.winner]
    is_settled = (quick.status <= CORRECTED) & (finder.costs(found & ~faults.CARELESSNESS) < _QUICK_DOUBT)
    if is_settled.all():
        return quick
    # With every word accounted for, only the street can be in doubt.
    is_clear = (found & (faults.NEVER_ACCEPTED | faults.UNLISTED | _UNCLEAR) == 0) & (quick.status != NO_MATCH)
    options = options.take(np.flatnonzero(is_settled[options.query]))
    for effort, is_chosen in ((Effort.ALL_STREETS, is_clear), (Effort.THOROUGH, ~is_clear)):
        if len(doubtful := np.flatnonzero(is_chosen & ~is_settled)):
            more, is_read[doubtful] = finder.find(peeled[doubtful], typed, effort)
            more.query[:] = doubtful[more.query]
            options += more
    options = _with_glued_directions(options, finder, peeled, typed, ~is_settled)
    return judge(options.take(np.argsort(options.query, kind="stable")), is_read & ~is_boxed, finder.costs, accept)


def _with_glued_directions(
    options: Options, finder: Finder, peeled: pl.DataFrame, typed: Typed, is_open: np.ndarray
) -> Options:
    """`12N MAIN ST` is `12 N MAIN ST` where the list has just that, and no door 12N on any Main Street."""
    is_listed = np.bincount(options.query, options.row >= 0, peeled.height) > 0
    rows = np.flatnonzero(is_open & ~is_listed & peeled["door"].str.contains(r"^\d+[NSEW]$").to_numpy())
    if not len(rows):
        return options
    door, halves = pl.col("door"), pl.col("skeleton").str.splitn(DOOR, 2).struct
    skeleton = pl.concat_str(halves[0], pl.lit(f"{DOOR} "), door.str.tail(1), halves[1]).fill_null("")
    apart, _ = finder.find(peeled[rows].with_columns(skeleton=skeleton, door=door.str.head(-1)), typed, Effort.QUICK)
    apart.query[:] = rows[apart.query]
    starts = run_starts(apart.query)
    is_literal = apart.faults[starts] & (faults.NO_ADDRESS | faults.of_field("directional")) == 0
    meant = apart.query[starts[is_literal]]
    return options.take(~np.isin(options.query, meant)) + apart.take(np.isin(apart.query, meant))
