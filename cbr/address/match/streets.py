"""Which listed streets each typed street phrase could mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import distinct, integers, pair
from cbr.address.fault_sets import FaultSets
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.names import Names
from cbr.address.parse.phrase_batches import BatchSplitter
from cbr.address.parse.phrases import ROUTE, compare_affixes

NO_RULE = -1
# `phrase` is a position in the batch. `start` and `stop` say which of its words are the name.
MEANING = dict.fromkeys(["phrase", "street", "faults", "start", "stop", "rule"], pl.Int64)
# Readings past these take a type or a direction into the name.
_LIKELY_READINGS = 2


class Meaning(NamedTuple):
    """One listed street that a phrase could mean."""

    street: int
    faults: int
    start: int
    stop: int
    rule: int


class Streets:
    """Finds the listed streets that phrases could mean."""

    def __init__(self, index: AddressIndex) -> None:
        self._listed, self._names = index.parts["readings"], Names(index.parts["names"])
        self.batch_splitter = BatchSplitter(index.splitter)

    def meanings(self, phrases: pl.Series, splits: pl.DataFrame, *, thorough: bool) -> pl.DataFrame:
        """Each phrase's streets, once each. A quick search looks for slips only where no name fits as typed."""
        splits = splits.with_row_index("reading")
        phrase, is_clean = splits["phrase"].to_numpy(), splits["faults"].to_numpy() == 0
        is_listed = splits["key"].is_in(self._listed["key"].implode()).to_numpy()
        is_named = np.bincount(phrase, is_listed & is_clean, len(phrases))[phrase] > 0
        as_typed = splits.filter(is_listed & (is_clean | thorough | ~is_named))
        sought = splits.with_columns(faults=pl.col("faults") | pl.Series(faults.NAME_LISTED * is_named))
        if thorough:
            sought = sought.with_columns(
                pl.col("is_likely") | (pl.col("rank") < _LIKELY_READINGS) & pl.Series(is_clean)
            )
        else:
            sought = sought.filter("is_likely", ~is_named)
        slips = [self._slips(sought, phrases, thorough)] if sought.height else []
        found = pl.concat([as_typed, *slips], how="diagonal").join(self._listed, on="key", suffix="_listed")
        is_spaced = found["name"].is_not_null() & (found["name"] != found["name_listed"])
        found = found.with_columns(
            faults=found["faults"].to_numpy() | _affix_faults(found) | faults.NAME_SPACING * is_spaced.to_numpy()
        )
        cost = FaultSets([found["faults"].to_numpy()]) @ faults.DEFAULT_COSTS
        ordered = found.with_columns(cost=cost.round(9), rule=NO_RULE).sort(
            "phrase", "street", "cost", "reading", "faults"
        )
        is_best = np.diff(pair(ordered["phrase"].to_numpy(), ordered["street"].to_numpy()), prepend=-1) > 0
        return ordered.select(list(MEANING)).filter(is_best).cast(pl.Schema(MEANING))

    def of_each(self, phrases: Sequence[str]) -> dict[str, list[Meaning]]:
        """Return the quick meanings of a few phrases, by phrase."""
        found: dict[str, list[Meaning]] = {phrase: [] for phrase in phrases}
        if texts := [phrase for phrase in found if phrase]:
            batch = pl.Series(texts)
            for at, *meaning in self.meanings(batch, self.batch_splitter.splits(batch), thorough=False).iter_rows():
                found[texts[at]].append(Meaning(*meaning))
        return found

    def _slips(self, sought: pl.DataFrame, phrases: pl.Series, thorough: bool) -> pl.DataFrame:
        """The readings again, once for each listed key that their name could be a slip of."""
        words = pl.lit(phrases).gather("phrase").str.split(" ").list.slice("start", pl.col("stop") - pl.col("start"))
        sought = sought.drop("key").with_columns(typed=pl.when(pl.col("rank") == 0).then(words.list.join("")))
        asked = ["name", "typed", "is_likely"]
        similar = self._names.similar(sought.select(asked).unique(), thorough=thorough)
        found = sought.join(similar, on=asked, nulls_equal=True)
        return found.with_columns(faults=pl.col("faults") | pl.col("slip")).drop(*asked, "slip")


def _affix_faults(found: pl.DataFrame) -> np.ndarray:
    (typed, which_typed), (listed, which_listed) = distinct(found["affixes"]), distinct(found["affixes_listed"])
    is_route = found["key"].str.starts_with(ROUTE).to_numpy()
    keys, which = distinct(pl.Series((which_typed * len(listed) + which_listed) * 2 + is_route))
    pairs = ((*divmod(key >> 1, len(listed)), bool(key & 1)) for key in keys)
    return integers(compare_affixes(typed[one], listed[other], route) for one, other, route in pairs)[which]
