"""The sample on which a file is studied."""

from collections.abc import Iterable

import polars as pl

SAMPLE_ROWS = 100_000
_RANK = "cbr_rank"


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
