"""Blocking: pick the pairs of cases that are worth comparing, from an index of their rare words."""

import numpy as np
import polars as pl

from cbr.records.agreement.comparison import POOLED_TYPES, RecordComparer
from cbr.retrieval import Index
from cbr.similarity.party_names import words_of

# Up to this many cases, all pairs are compared.
_FEW_RECORDS = 300
# Only this many of a case's words count, the rarest first.
_WORDS_PER_CASE = 8
# A word that at most this many cases have makes a block by itself.
_RARE_WORD_COUNT = 30
# So does every word of a case that has fewer words than this.
_FEW_WORDS = 3
# Two words that more cases than this would share by chance say too little together.
_MOST_SHARING_BY_CHANCE = 12
# Within a block, a case is paired with this many of the next ones in sorted order.
_WINDOW = 3
_LONGEST_TEXT = 500
_TYPES_WITH_WORDS = ("name", "organisation", "text", "address")

# The positions of the two cases of each pair.
RowPairs = tuple[np.ndarray, np.ndarray]


def candidate_pairs(index: Index, comparer: RecordComparer) -> RowPairs:
    """Return the positions of the two cases of each pair, the lower first.

    Cases that share a rare word, or two words that are rare together, form a block. Each is paired with its nearest
    in that block, so the pairs grow in step with the cases.
    """
    case_count = comparer.case_count
    if not comparer.fields:
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    if case_count <= _FEW_RECORDS:
        return np.triu_indices(case_count, 1)
    keys = {name: column.keys() for name, column in zip(comparer.fields, comparer.case_columns, strict=True)}
    row_texts = pl.select(pl.concat_str(list(keys.values()), separator=" ", ignore_nulls=True)).to_series()

    blocks = _blocks(_rarest_words(index, keys), case_count)
    pairs = _neighbours_in_blocks(blocks, row_texts)
    # Cases with a slip in every word still sort side by side, from one end or the other.
    pairs.append(_neighbours_when_sorted(row_texts))
    pairs.append(_neighbours_when_sorted(row_texts.str.reverse()))
    return _distinct_pairs(pairs, case_count)


def _rarest_words(index: Index, keys: dict[str, pl.Series]) -> pl.DataFrame:
    """Return each case's rarest words among those that another case has too, as `row`, `word` and its `count`."""
    words = pl.concat(_hashed_words(index, name, field_keys) for name, field_keys in keys.items()).unique()
    counted = words.with_columns(count=pl.len().over("word"))
    shared = counted.filter(pl.col("count") > 1).sort("row", "count", "word")
    rank_in_case = pl.int_range(pl.len()).over("row")
    return shared.filter(rank_in_case < _WORDS_PER_CASE)


def _hashed_words(index: Index, name: str, keys: pl.Series) -> pl.DataFrame:
    """Return one field's words as `row` and `word`, which is a hash.

    Words of names and texts do not carry their field, so that a swap of columns is found. Any other value is one
    word, which does.
    """
    if index.schema.fields[name].type in _TYPES_WITH_WORDS:
        words = _split_into_words(index.series(name).cast(pl.String))
    else:
        # A number may stand under `phone` in one row, and under `mobile` in another.
        field_type = index.schema.fields[name].type
        label = field_type if field_type in POOLED_TYPES else name
        words = (label + keys).to_frame("word").with_row_index("row").drop_nulls()
    return words.select("row", pl.col("word").hash())


def _split_into_words(texts: pl.Series) -> pl.DataFrame:
    distinct = texts.drop_nulls().unique()
    word_lists = [words_of(text[:_LONGEST_TEXT]) for text in distinct]
    words_by_text = pl.DataFrame({"text": distinct, "word": pl.Series(word_lists, dtype=pl.List(pl.String))})
    rows = texts.to_frame("text").with_row_index("row")
    return rows.join(words_by_text, on="text").explode("word", empty_as_null=False)


def _blocks(words: pl.DataFrame, case_count: int) -> pl.DataFrame:
    """Return the members of all blocks as `row` and `block`, which is the hash of one word or of two."""
    is_enough_alone = (pl.col("count") <= _RARE_WORD_COUNT) | (pl.len().over("row") < _FEW_WORDS)
    by_one_word = words.filter(is_enough_alone).select("row", block="word")

    word_pairs = words.join(words, on="row").filter(pl.col("word") < pl.col("word_right"))
    count_product = pl.col("count").cast(pl.Int64) * pl.col("count_right")
    rare_pairs = word_pairs.filter(count_product <= _MOST_SHARING_BY_CHANCE * case_count)
    by_two_words = rare_pairs.select("row", block=pl.struct("word", "word_right").hash())
    return pl.concat([by_one_word, by_two_words])


def _neighbours_in_blocks(blocks: pl.DataFrame, row_texts: pl.Series) -> list[RowPairs]:
    """Sort each block by its cases' texts, and pair each case with the next few."""
    text_ranks = row_texts.rank("ordinal").gather(blocks["row"])
    ordered = blocks.with_columns(rank=text_ranks).sort("block", "rank")
    rows = ordered["row"].to_numpy().astype(np.int64)
    block_hashes = ordered["block"].to_numpy()
    pairs = []
    for distance in range(1, _WINDOW + 1):
        is_same_block = block_hashes[:-distance] == block_hashes[distance:]
        pairs.append((rows[:-distance][is_same_block], rows[distance:][is_same_block]))
    return pairs


def _neighbours_when_sorted(texts: pl.Series) -> RowPairs:
    order = texts.arg_sort().to_numpy().astype(np.int64)
    return order[:-1], order[1:]


def _distinct_pairs(pairs: list[RowPairs], case_count: int) -> RowPairs:
    """Return each pair of two different cases once, in order."""
    left_rows = np.concatenate([left for left, _ in pairs])
    right_rows = np.concatenate([right for _, right in pairs])
    pair_codes = np.minimum(left_rows, right_rows) * case_count + np.maximum(left_rows, right_rows)
    distinct_codes = pl.Series(pair_codes).filter(left_rows != right_rows).unique().sort()
    return np.divmod(distinct_codes.to_numpy(), case_count)
