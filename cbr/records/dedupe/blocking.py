"""The pairs of records that are worth comparing, from an index of their rare words."""

import numpy as np
import polars as pl

from cbr.retrieval import Index
from cbr.similarity.identities import words_of

_RAREST, _RARE, _WINDOW = 8, 30, 3
# Two words that this many records would share by chance say too little together.
_BY_CHANCE = 12
_FEW_RECORDS = 300


def candidate_pairs(index: Index, names: list[str], keys: list[pl.Series]) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the two records of each pair, the lower first. `keys` are the fields' standard forms.

    Records that share a rare word, or two words that are rare together, are paired with their nearest in that group.
    """
    size = index.cases.height
    if size <= _FEW_RECORDS:
        return np.triu_indices(size, 1)
    whole = pl.select(pl.concat_str(keys, separator=" ", ignore_nulls=True)).to_series()
    words = pl.concat(_words(index, name, key) for name, key in zip(names, keys, strict=True)).unique()
    words = words.with_columns(count=pl.len().over("word")).filter(pl.col("count") > 1).sort("row", "count", "word")
    words = words.filter(pl.int_range(pl.len()).over("row") < _RAREST)
    both = words.join(words, on="row").filter(pl.col("word") < pl.col("word_right"))
    both = both.filter(pl.col("count").cast(pl.Int64) * pl.col("count_right") <= _BY_CHANCE * size)
    is_single = (pl.col("count") <= _RARE) | (pl.len().over("row") < 3)
    groups = pl.concat(
        [words.filter(is_single).select("row", "word"), both.select("row", word=pl.struct("word", "word_right").hash())]
    )
    ranks = whole.rank("ordinal")
    groups = groups.with_columns(rank=ranks.gather(groups["row"])).sort("word", "rank")
    row, word = groups["row"].to_numpy().astype(np.int64), groups["word"].to_numpy()
    found = [
        (row[:-step][word[:-step] == word[step:]], row[step:][word[:-step] == word[step:]])
        for step in range(1, _WINDOW + 1)
    ]
    # Records with a slip in every word still sort side by side, from one end or the other.
    for order in (own.arg_sort().to_numpy().astype(np.int64) for own in (whole, whole.str.reverse())):
        found.append((order[:-1], order[1:]))
    one, other = map(np.concatenate, zip(*found, strict=True))
    pairs = pl.Series(np.minimum(one, other) * size + np.maximum(one, other)).filter(one != other).unique().sort()
    return np.divmod(pairs.to_numpy(), size)


def _words(index: Index, name: str, key: pl.Series) -> pl.DataFrame:
    """Return each record's words as hashes. Those of names are shared among fields, so that a swap is found."""
    kind, texts = index.schema.fields[name].type, index.series(name).cast(pl.String)
    if kind in ("name", "organisation", "text", "address"):
        distinct = texts.drop_nulls().unique()
        split = pl.DataFrame(
            {"text": distinct, "word": pl.Series([words_of(text[:500]) for text in distinct], dtype=pl.List(pl.String))}
        )
        words = texts.to_frame("text").with_row_index("row").join(split, on="text").explode("word", empty_as_null=False)
    else:
        words = (name + key).to_frame("word").with_row_index("row").drop_nulls()
    return words.select("row", pl.col("word").hash())
