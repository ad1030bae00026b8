"""A random sample of accepted answers, and what a person's checks of it say about all of them.

Each item has a fixed place in a random order, which follows from its input alone. So a check goes on where it stopped,
under any file name, and the sample is as far in that order as every item has been checked.
"""

import math
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.advice import count
from cbr.cycle.acceptance import Status
from cbr.cycle.result_columns import ID, INPUT_CHECK, SOLUTION
from cbr.learning.error_bound import CONFIDENCE, most_wrong
from cbr.store.checks import Check

ROWS = "accepted row"
ITEM_COLUMNS = {"input": pl.String, "answer": pl.String, "is_accepted": bool, "is_repaired": bool, "confidence": float}
# A repaired answer is drawn so many times as often as another. More would loosen the bound where none is wrong.
_REPAIRED_WEIGHT = 2
# In a plain table, an answer below this confidence counts as repaired.
SURE = 0.99
# A threshold is offered if the first of these shares, or else the second, of enough checked answers above it is right.
_SHARES_SOUGHT = (0.99, 0.95)
_FEWEST_ABOVE = 5
# So many checked items right behind the next one show that it has come in since they were drawn.
_RUN_OF_CHECKS = 3
_THRESHOLDS = [percent / 100 for percent in range(50, 100)] + [0.995, 0.999]


class Threshold(NamedTuple):
    """The least confidence that the checks support, if they support another than the one in use, and why."""

    accept: float | None
    sentence: str


def items_of(results: pl.DataFrame, statuses: Mapping[str, Status]) -> pl.DataFrame:
    """Return the `ITEM_COLUMNS` of a file's results."""
    accepted_statuses = [name for name, status in statuses.items() if status.accepted]
    status = pl.col("cbr_status")
    confidence = pl.col("cbr_confidence")
    has_status_for_repairs = len(accepted_statuses) > 1
    answer = pl.col(SOLUTION if SOLUTION in results else ID)
    if SOLUTION in results and results[SOLUTION].dtype.is_numeric():
        # A predicted number moves a little with each added case, so its check holds for the input.
        answer = pl.lit("")
    return results.select(
        input=pl.col(INPUT_CHECK).fill_null(""),
        answer=answer.fill_null(""),
        is_accepted=status.is_in(accepted_statuses),
        is_repaired=status != accepted_statuses[0] if has_status_for_repairs else confidence < SURE,
        confidence=confidence,
    )


class Sample:
    """The accepted ones of some `items`, in the order of drawing. `noun` names one, such as `accepted row`.

    An item that was found wrong stays among them, however it has been decided since.
    """

    def __init__(self, items: pl.DataFrame, checks: Sequence[Check], noun: str, seed: int = 0) -> None:
        self._noun = noun
        checked = _with_verdicts(items.with_row_index("row"), checks)
        checked = checked.with_columns(weight=pl.when("is_repaired").then(_REPAIRED_WEIGHT).otherwise(1))
        # Sorting by exponential waiting times draws without replacement, each in proportion to its weight.
        waiting_times = -np.log(_random_shares(items["input"], seed)) / checked["weight"].to_numpy()
        in_order = checked[np.argsort(waiting_times, kind="stable")]
        self.drawn = in_order.filter(pl.col("is_accepted") | pl.col("is_right").eq_missing(False))
        unchecked = self.drawn["is_right"].is_null().arg_true()
        self.checked_count: int = unchecked[0] if len(unchecked) else self.drawn.height
        self._checked = self.drawn.head(self.checked_count)
        self.wrong_count = int((~self._checked["is_right"]).sum())

    @property
    def next_row(self) -> int | None:
        """The position of the item to check next, if one is left."""
        return self.drawn["row"][self.checked_count] if self.checked_count < self.drawn.height else None

    @cached_property
    def least_right_share(self) -> float:
        """The share of all accepted items that is right at least, with 95% confidence."""
        is_wrong = ~self._checked["is_right"].to_numpy().astype(bool)
        return 1 - most_wrong(self.drawn["weight"].to_numpy(), is_wrong) / self.drawn.height

    @property
    def sentence(self) -> str | None:
        """What the checks show, if there are any."""
        if not self.checked_count:
            return None
        wrong = {0: "none was", 1: "1 was"}.get(self.wrong_count, f"{self.wrong_count:,} were")
        total = count(self.drawn.height, self._noun)
        if self.next_row is None:
            return f"You checked all {total}, and {wrong} wrong."
        # Rounded down, so that no more is claimed than is shown.
        percent = math.floor(1000 * self.least_right_share) / 10
        sentences = [
            f"You checked {self.checked_count:,} of {total}, and {wrong} wrong.",
            f"At least {percent:.1f}% are right, with {CONFIDENCE:.0%} confidence." if percent else "Check some more.",
        ]
        following = self.drawn["is_right"].slice(self.checked_count + 1, _RUN_OF_CHECKS)
        if following.count() == _RUN_OF_CHECKS:
            sentences.append("Your other checks count once you have also checked what was accepted since.")
        return " ".join(sentences)

    def threshold(self) -> Threshold | None:
        """Return the lowest threshold above which nearly all checked items were right. Few checks support none."""
        if self.checked_count < _FEWEST_ABOVE:
            return None
        for share_sought in _SHARES_SOUGHT:
            for accept in _THRESHOLDS:
                verdicts = self._checked.filter(pl.col("confidence") >= accept)["is_right"]
                if len(verdicts) >= _FEWEST_ABOVE and verdicts.sum() >= share_sought * len(verdicts):
                    return self._offer(accept, verdicts)
        return Threshold(None, "No threshold keeps the wrong ones out, as they had a high confidence too.")

    def _offer(self, accept: float, verdicts: pl.Series) -> Threshold:
        if len(verdicts) == self.checked_count:
            return Threshold(None, "Your answers support the present threshold.")
        kept = count(int((self.drawn["confidence"] >= accept).sum()), self._noun)
        evidence = f"Of the {len(verdicts):,} that you checked among those, {verdicts.sum():,} were right."
        return Threshold(accept, f"Your answers support a threshold of {accept:g}, which keeps {kept}. {evidence}")


def _with_verdicts(items: pl.DataFrame, checks: Sequence[Check]) -> pl.DataFrame:
    """Add `is_right`, which is null for an unchecked item. A wrong one is described as it was when it was checked."""
    types = {name: kind for name, kind in ITEM_COLUMNS.items() if name != "is_accepted"} | {"is_right": bool}
    verdicts = pl.DataFrame([check._asdict() for check in checks], types)
    right = verdicts.filter("is_right").select("input", "answer", "is_right").unique()
    wrong = verdicts.filter(~pl.col("is_right")).drop("answer").unique("input", keep="first")
    items = items.join(right, on=["input", "answer"], how="left", maintain_order="left")
    return items.update(wrong, on="input")


def _random_shares(inputs: pl.Series, seed: int) -> np.ndarray:
    """Return a number between 0 and 1 for each input, which its text and its count among equal ones decide."""
    occurrences = inputs.to_frame("input").select(pl.int_range(pl.len()).over("input")).to_series()
    checksums = np.array([zlib.crc32(text.encode()) for text in inputs], dtype=np.uint64)
    bits = checksums + (occurrences.to_numpy().astype(np.uint64) << np.uint64(32))
    # SplitMix64 gives the same on every machine and in every release, which a library's hash does not promise.
    bits += np.uint64(0x9E3779B97F4A7C15 * (seed + 1) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return (bits + 0.5) / 2.0**64
