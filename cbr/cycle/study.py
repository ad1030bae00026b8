"""What a file of queries shows as a whole, found on a sample before any row is answered."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from cbr.schema import Columns
from cbr.store.decisions import Rule

SAMPLE_ROWS = 100_000
LEARNED = "learned from this file"
_RANK = "cbr_rank"


@dataclass(frozen=True)
class Study:
    """What a file shows. It travels to other processes, so it is plain data.

    Attributes:
        columns: the column for each field.
        notes: what the user should know of the columns, and of how well the cases cover the file.
        rules: what the file's rows taught, each with the number of sampled rows that show it.
        details: whatever else the domain found.
    """

    columns: Columns = None
    notes: tuple[str, ...] = ()
    rules: tuple[tuple[Rule, int], ...] = ()
    details: Any = None


def sample(chunks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Return up to `SAMPLE_ROWS` rows, chosen and ordered by their content alone, so that row order cannot matter."""
    kept: list[pl.DataFrame] = []
    for chunk in chunks:
        kept.append(_with_random_rank(chunk))
        rows_since_last_cut = sum(part.height for part in kept[1:])
        if rows_since_last_cut > SAMPLE_ROWS:
            kept = [pl.concat(kept).bottom_k(SAMPLE_ROWS, by=_RANK)]
    return pl.concat(kept).sort(_RANK).head(SAMPLE_ROWS).drop(_RANK)


def _with_random_rank(chunk: pl.DataFrame) -> pl.DataFrame:
    """Return the user's own columns, with the hash of each row as its rank."""
    # By series, since Polars reads a name such as `*` as a pattern.
    users_columns = [column for column in chunk if not column.name.startswith("cbr_")]
    hashable = [column for column in users_columns if not (column.dtype.is_nested() or column.dtype.is_object())]
    rank = pl.DataFrame(hashable).hash_rows() if hashable else pl.lit(0)
    return pl.DataFrame(users_columns).with_columns(rank.alias(_RANK))
