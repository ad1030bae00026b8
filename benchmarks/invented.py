"""Invented cases with two text fields, two numbers and two symbols."""

import numpy as np
import polars as pl

FIELDS = {
    "name": {"type": "text"},
    "street": {"type": "text"},
    "price": {"type": "number", "range": 100_000},
    "year": {"type": "number", "range": 50},
    "fuel": {"type": "symbol"},
    "colour": {"type": "symbol"},
}
_SYLLABLES = pl.Series([first + vowel + last for first in "bdfghklmnprstvw" for vowel in "aeiou" for last in " lnrs"])


def cases(count: int, seed: int = 0) -> pl.DataFrame:
    """Nearly every text is distinct, which is the hard case for a search that scores distinct values."""
    chance = np.random.default_rng(seed)

    def words(syllables: int) -> pl.Series:
        parts = [_SYLLABLES.gather(chance.integers(len(_SYLLABLES), size=count)) for _ in range(syllables)]
        return pl.select(pl.concat_str(parts).str.strip_chars()).to_series()

    numbers = {"price": chance.integers(100_000, size=count), "year": chance.integers(1975, 2025, size=count)}
    symbols = {name: chance.integers(size, size=count).astype(str) for name, size in (("fuel", 4), ("colour", 12))}
    return pl.DataFrame({"name": words(5), "street": words(6), **numbers, **symbols})


def queries(table: pl.DataFrame, count: int) -> list[dict]:
    """Half are cases with a slip in each text and another price. Half are like no case at all."""
    near = table.sample(count // 2, seed=1).with_columns(pl.col("name", "street").str.slice(1), pl.col("price") + 500)
    return [row for pair in zip(near.to_dicts(), cases(count // 2, seed=2).to_dicts(), strict=True) for row in pair]
