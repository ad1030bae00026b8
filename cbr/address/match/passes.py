"""Two passes over a batch: every text is read quickly, and thoroughly only where that leaves a doubt."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import Codes, integers
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.match.finder import CandidateFinder, Effort
from cbr.address.match.readings import Context, Place
from cbr.address.match.statuses import CORRECTED, NO_MATCH, statuses
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.masking import extract_parts
from cbr.address.text_ops import contains, for_each
from cbr.cycle.acceptance import Verdicts
from cbr.learning.chances import Candidates, run_starts

# A quick answer that needed repairs costing this much may have a rival that only a thorough search finds.
_QUICK_DOUBT = 8
_GLUED_DIRECTION = r"^\d+[NSEW]$"
_UNCLEAR = faults.NAME_TYPOS | faults.TYPE_EXTRA | faults.UNIT_BARE | faults.STRAY_BEFORE | faults.UNIT_UNKNOWN


@dataclass(frozen=True)
class Search:
    """A batch's texts, their parts and their candidates: the `details` of what the cycle judges."""

    texts: pl.Series
    extracted: pl.DataFrame
    typed: TypedParts
    found: AddressCandidates
    # Each text's most plausible context in `typed`, or -1 if it has no number and street.
    usual: np.ndarray

    @property
    def is_street(self) -> np.ndarray:
        """Whether each text is a street address at all."""
        return (self.usual >= 0) & ~self.extracted["boxed"].to_numpy()

    @cached_property
    def places(self) -> tuple[list[Place], np.ndarray]:
        """The batch's typed places, and which of them each text has: as its best case reads it, if that is sound."""
        found, context = self.found, self.usual.copy()
        starts = run_starts(found.query)
        sound = starts[~found.faults[starts].has(faults.VETOES)]
        context[found.query[sound]] = found.context[sound]
        places: Codes[Place] = Codes()
        which = integers(places[own.place] for own in (*self.typed.contexts, Context()))[context]
        return list(places), which


def first_pass(finder: CandidateFinder, texts: pl.Series, effort: Effort = Effort.QUICK) -> Candidates:
    """Return the candidates of every text, found with one effort."""
    extracted, typed = extract_parts(texts, finder.index.zips), TypedParts()
    found, usual = finder.find(extracted, typed, effort)
    return found.for_cycle(len(texts), Search(texts, extracted, typed, found, usual))


def second_pass(finder: CandidateFinder, quick: Verdicts) -> Candidates | None:
    """Return the batch's candidates after a closer look at the doubtful texts, or None if there are none."""
    search: Search = quick.candidates.details
    status, first = statuses(quick, search.is_street, finder.costs), search.found.faults.get(quick.candidates.first)
    is_settled = (status <= CORRECTED) & ((first & ~faults.HABITS) @ finder.costs < _QUICK_DOUBT)
    # A similar street may have the typed type, and a directional that does not fit may be a unit.
    may_be_unit = first.has(faults.DIRECTION_EXTRA | faults.DIRECTION_MOVED)
    is_settled &= ~first.has(faults.TYPE_WRONG) & ~may_be_unit
    if is_settled.all():
        return None
    # With every word accounted for, only the street can be in doubt.
    is_clear = (
        ~first.has(faults.VETOES | _UNCLEAR) & (quick.candidates.first >= 0) & (status != NO_MATCH) & ~may_be_unit
    )
    found, usual = search.found.take(np.flatnonzero(is_settled[search.found.query])), search.usual.copy()
    for effort, is_chosen in ((Effort.ALL_STREETS, is_clear), (Effort.THOROUGH, ~is_clear)):
        if len(doubtful := np.flatnonzero(is_chosen & ~is_settled)):
            asked = search.extracted if len(doubtful) == len(usual) else search.extracted[doubtful]
            more, usual[doubtful] = finder.find(asked, search.typed, effort)
            found += replace(more, query=doubtful[more.query])
            search.typed.renumber(doubtful)
    found = _with_glued_directions(found, finder, search, ~is_settled)
    found = found.take(np.argsort(found.query, kind="stable"))
    return found.for_cycle(len(usual), replace(search, found=found, usual=usual))


def _with_glued_directions(
    found: AddressCandidates, finder: CandidateFinder, search: Search, is_open: np.ndarray
) -> AddressCandidates:
    """`12N MAIN ST` is `12 N MAIN ST` where the list has just that, and no door 12N on any Main Street."""
    is_listed = np.bincount(found.query, found.row >= 0, len(is_open)) > 0
    is_glued = for_each(lambda doors: contains(doors, _GLUED_DIRECTION), search.extracted["door"], pl.Boolean)
    rows = np.flatnonzero(is_open & ~is_listed & is_glued.to_numpy())
    if not len(rows):
        return found
    apart, _ = finder.find(_with_direction_apart(search.extracted[rows]), search.typed, Effort.QUICK)
    search.typed.renumber(rows)
    apart, starts = replace(apart, query=rows[apart.query]), run_starts(apart.query)
    meant = apart.query[starts[~apart.faults[starts].has(faults.NO_ADDRESS | faults.of_field("directional"))]]
    return found.take(~np.isin(found.query, meant)) + apart.take(np.isin(apart.query, meant))


def _with_direction_apart(extracted: pl.DataFrame) -> pl.DataFrame:
    """Return texts' parts with the last letter of each door as a word of its own."""
    door, halves = pl.col("door"), pl.col("masked").str.splitn(DOOR, 2).struct
    masked = pl.concat_str(halves[0], pl.lit(f"{DOOR} "), door.str.tail(1), halves[1]).fill_null("")
    return extracted.with_columns(masked=masked, door=door.str.head(-1))
