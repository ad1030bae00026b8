"""Compare records field by field: each field's level of agreement, and how often that level occurs by chance."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import polars as pl

from cbr.records.agreement.own_measures import has_own_measure, own_similarities
from cbr.registry import COMPARISONS
from cbr.retrieval import Index
from cbr.schema import Field
from cbr.schema.fields import IDENTIFYING
from cbr.schema.values import NO_VALUE
from cbr.similarity.identities import Comparison, Forms

LEVELS = ("agrees", "nearly agrees", "is similar", "is a little alike", "differs")
# An array of levels holds positions in `LEVELS`, or `MISSING` where either record lacks the field.
_AGREES, NEARLY_AGREES, _SIMILAR, _A_LITTLE_ALIKE, _DIFFERS = range(len(LEVELS))
MISSING = len(LEVELS)
# The least similarity of each level but the last.
_LEAST_SIMILARITY = np.array([0.9999, 0.86, 0.7, 0.45])

# A value of these types means the same in any column of its type.
POOLED_TYPES = ("phone", "email")

_RANDOM_PAIRS = 30_000
# In a small file, random pairs are too often duplicates to be believed alone. So they are mixed with this many
# imagined pairs, which have these shares of the levels.
_IMAGINED_PAIRS = 2_000
_IMAGINED_SHARES = np.array([0, 2e-5, 3e-4, 1e-2, 1])
# A few cases cannot show how rare a value is, so a value counts as one of at least this many. Symbols are exempt.
_FEWEST_VALUES = 500
# A slip of a common value is common too: it occurs by chance at least this often, relative to the value itself.
_SLIP_FREQUENCY = 0.25
_LEAST_CHANCE = 1e-9
# A few cases cannot show that values never repeat.
_IMAGINED_REPEATS = 10
_LEAST_COUNT = 0.05


@dataclass(frozen=True)
class EncodedColumn:
    """One field of some records, with each distinct value held once.

    Attributes:
        forms: the standard forms of the distinct values.
        codes: for each record, the position of its value among the distinct ones, or -1 if it has none.
        frequencies: for each distinct value, the share of the cases that have it.
        stored: each record's value as it is stored, for a measure of the user's own.
    """

    forms: Forms
    codes: np.ndarray
    frequencies: np.ndarray
    stored: pl.Series

    def keys(self) -> pl.Series:
        """Return each record's value in its standard form, or null: `(419) 555-0142` gives `4195550142`."""
        # The code -1 picks the appended null.
        return pl.Series([*self.forms["key"], None], dtype=pl.String).gather(self.codes)

    def frequencies_at(self, rows: np.ndarray) -> np.ndarray:
        """Return how common these records' values are. A missing value gives 0."""
        return np.append(self.frequencies, 0)[self.codes[rows]]

    def forms_at(self, codes: np.ndarray) -> Forms:
        """Return the forms of the distinct values with these codes."""
        return {name: texts[codes] for name, texts in self.forms.items()}


@dataclass(frozen=True)
class ComparedPairs:
    """Pairs of records, with a row for each pair and a column for each field.

    Attributes:
        levels: the level of agreement.
        log_chances: the log of the chance that two unrelated records are at that level (Fellegi and Sunter's u).
    """

    levels: np.ndarray
    log_chances: np.ndarray


class RecordComparer:
    """Compares records with the cases of an index. A pair is a position in `left_rows` and one in `case_rows`.

    Attributes:
        fields: the fields that are compared, by name.
        case_columns: the cases' values, in the order of `fields`.
    """

    def __init__(self, index: Index, left_out: Collection[str] = ()) -> None:
        self.fields: Mapping[str, Field] = {
            name: field
            for name, field in index.schema.compared.items()
            if field.weight and field.type != "vector" and name not in left_out
        }
        self.case_count = index.cases.height
        self._index = index
        self._kinds = [_comparison_name(field) for field in self.fields.values()]

        columns = [index.series(name) for name in self.fields]
        # A row that is repeated whole does not make its values common.
        is_counted = _is_first_of_equal_rows(columns)
        self._key_counts: list[Counter[str]] = []
        self._unique_counts: list[float] = []
        self.case_columns: list[EncodedColumn] = []
        for kind, column in zip(self._kinds, columns, strict=True):
            forms, codes = _encode(column, kind)
            key_counts = _count_keys(forms, codes[is_counted])
            unique_count = _count_of_unique(key_counts, kind)
            frequencies = _frequencies(forms, key_counts, kind, unique_count, is_counted=True)
            self._unique_counts.append(unique_count)
            self._key_counts.append(key_counts)
            self.case_columns.append(EncodedColumn(forms, codes, frequencies, column))
        self._chance_shares = self._level_shares_of_random_pairs()

    def encode_queries(self, columns: Sequence[pl.Series]) -> list[EncodedColumn]:
        """Encode records that are not cases. They come as one column for each of `fields`."""
        encoded = []
        for field, (kind, column) in enumerate(zip(self._kinds, columns, strict=True)):
            forms, codes = _encode(column, kind)
            frequencies = _frequencies(
                forms, self._key_counts[field], kind, self._unique_counts[field], is_counted=False
            )
            encoded.append(EncodedColumn(forms, codes, frequencies, column))
        return encoded

    def compare(self, left: Sequence[EncodedColumn], left_rows: np.ndarray, case_rows: np.ndarray) -> ComparedPairs:
        """Compare records with cases. `left` is `case_columns`, or comes from `encode_queries`."""
        levels = self.levels(left, left_rows, case_rows)
        log_chances = np.zeros(levels.shape, dtype=np.float32)
        for field, case_column in enumerate(self.case_columns):
            frequency = np.maximum(left[field].frequencies_at(left_rows), case_column.frequencies_at(case_rows))
            log_chances[:, field] = _log_chances(levels[:, field], frequency, self._chance_shares[field])
        return ComparedPairs(levels, log_chances)

    def levels(self, left: Sequence[EncodedColumn], left_rows: np.ndarray, case_rows: np.ndarray) -> np.ndarray:
        """Return the levels of agreement, with a row for each pair and a column for each field."""
        similarities = np.empty((len(self.fields), len(left_rows)), dtype=np.float32)
        for field in range(len(self.fields)):
            similarities[field] = self.similarities(field, left, left_rows, case_rows)
        self._allow_swapped_names(similarities, left, left_rows, case_rows)
        self._allow_other_columns(similarities, left, left_rows, case_rows)
        bounds_missed = (similarities[..., None] < _LEAST_SIMILARITY).sum(axis=-1)
        levels = np.where(similarities < 0, MISSING, bounds_missed)
        return levels.T.astype(np.int8)

    def similarities(
        self, field: int, left: Sequence[EncodedColumn], left_rows: np.ndarray, case_rows: np.ndarray
    ) -> np.ndarray:
        """Return each pair's similarity in the field at a position, or -1 where a value is missing."""
        name = list(self.fields)[field]
        case_column = self.case_columns[field]
        similarities = _similarities(self._kinds[field], left[field], left_rows, case_column, case_rows)
        if has_own_measure(self.fields[name]):
            complete = np.flatnonzero(similarities >= 0)
            similarities[complete] = own_similarities(
                self._index, name, left[field].stored, left_rows[complete], case_rows[complete]
            )
        return similarities

    def _allow_other_columns(
        self, similarities: np.ndarray, left: Sequence[EncodedColumn], left_rows: np.ndarray, case_rows: np.ndarray
    ) -> None:
        """Raise `similarities` where a phone or an email stands in another column of its type."""
        for kind in POOLED_TYPES:
            pooled = [field for field, own_kind in enumerate(self._kinds) if own_kind == kind]
            for field, other in permutations(pooled, 2):
                crosswise = _similarities(kind, left[field], left_rows, self.case_columns[other], case_rows)
                # One number that stands in two columns counts once.
                is_counted = (similarities[[field, other]] >= _LEAST_SIMILARITY[_AGREES]).any(axis=0)
                is_found = (crosswise >= _LEAST_SIMILARITY[NEARLY_AGREES]) & ~is_counted
                similarities[field, is_found] = crosswise[is_found]

    def _allow_swapped_names(
        self, similarities: np.ndarray, left: Sequence[EncodedColumn], left_rows: np.ndarray, case_rows: np.ndarray
    ) -> None:
        """Raise `similarities` where the first and the last name stand in each other's columns."""
        name_fields = [field for field, kind in enumerate(self._kinds) if kind == "name"]
        if len(name_fields) < 2:
            return
        first = name_fields[0]
        last = name_fields[-1]
        best_unswapped = np.maximum(similarities[first], similarities[last])
        unlike = np.flatnonzero(best_unswapped < _LEAST_SIMILARITY[_SIMILAR])

        def crosswise(left_field: int, case_field: int) -> np.ndarray:
            case_column = self.case_columns[case_field]
            return _similarities("name", left[left_field], left_rows[unlike], case_column, case_rows[unlike])

        first_as_last = crosswise(first, last)
        last_as_first = crosswise(last, first)
        nearly_agrees = _LEAST_SIMILARITY[NEARLY_AGREES]
        is_swapped = np.maximum(first_as_last, last_as_first) >= nearly_agrees
        swapped = unlike[is_swapped]
        # A swapped name at best nearly agrees.
        similarities[first, swapped] = np.minimum(first_as_last[is_swapped], nearly_agrees)
        similarities[last, swapped] = np.minimum(last_as_first[is_swapped], nearly_agrees)

    def _level_shares_of_random_pairs(self) -> np.ndarray:
        """Return, for each field, the share of unrelated pairs at each level."""
        pair_count = min(_RANDOM_PAIRS, self.case_count**2)
        left_rows, right_rows = np.random.default_rng(0).integers(max(self.case_count, 1), size=(2, pair_count))
        is_two_cases = left_rows != right_rows
        levels = self.levels(self.case_columns, left_rows[is_two_cases], right_rows[is_two_cases])
        counts = count_levels(levels)
        totals = counts.sum(axis=1, keepdims=True)
        return (counts + _IMAGINED_PAIRS * _IMAGINED_SHARES) / (totals + _IMAGINED_PAIRS)


def count_levels(levels: np.ndarray, pair_weights: np.ndarray | None = None) -> np.ndarray:
    """Count the pairs at each of `LEVELS`, with a row for each field. Missing values are not counted."""
    counts = np.zeros((levels.shape[1], len(LEVELS)))
    for field, field_levels in enumerate(levels.T):
        counts[field] = np.bincount(field_levels, pair_weights, minlength=MISSING + 1)[:MISSING]
    return counts


def running_number_fields(index: Index) -> list[str]:
    """Name the identifiers that no two cases share, such as a row number, unless they are all that is compared.

    Among the cases themselves these are no evidence: neighbours in such a series only look like slips.
    """
    fields = {name: field for name, field in index.schema.compared.items() if field.weight}
    names = []
    for name, field in fields.items():
        if field.type != "identifier":
            continue
        values = index.series(name).drop_nulls().to_list()
        keys = COMPARISONS.get("identifier").forms_of(values)["key"]
        if len(set(keys)) == len(keys):
            names.append(name)
    return names if len(names) < len(fields) else []


def _comparison_name(field: Field) -> str:
    """Name the entry of `COMPARISONS` for a field. Numbers, dates and the like are only equal or not, as symbols."""
    return field.type if field.type in (*IDENTIFYING, "text") else "symbol"


def _is_first_of_equal_rows(columns: Sequence[pl.Series]) -> np.ndarray:
    if not columns:
        return np.zeros(0, dtype=bool)
    return pl.DataFrame(columns).to_struct().is_first_distinct().to_numpy()


def _encode(column: pl.Series, kind: str) -> tuple[Forms, np.ndarray]:
    """Return the forms of a column's distinct values, and each record's code. `unknown` and `n/a` are missing."""
    texts = column.cast(pl.String)
    is_placeholder = texts.str.to_lowercase().is_in([*NO_VALUE, "unknown"]).fill_null(False)
    texts = texts.set(is_placeholder, None)
    distinct = texts.drop_nulls().unique().sort()
    forms = COMPARISONS.get(kind).forms_of(distinct.to_list())
    codes = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    # A value with an empty key, such as the phone 000-0000, is missing too.
    has_key = np.append(forms["key"] != "", False)
    return forms, np.where(has_key[codes], codes, -1)


def _count_keys(forms: Forms, codes: np.ndarray) -> Counter[str]:
    """Count the records that have each key. Several spellings may share one."""
    value_counts = np.bincount(codes[codes >= 0], minlength=len(forms["key"]))
    key_counts: Counter[str] = Counter()
    for key, count in zip(forms["key"], value_counts.tolist(), strict=True):
        key_counts[key] += count
    return key_counts


def _count_of_unique(key_counts: Counter[str], kind: str) -> float:
    """Return how many strangers share a value that just one case has, after Good and Turing.

    Where hardly any two cases share a whole name, a query that has one of them is hardly a stranger.
    """
    if kind == "symbol":
        return 1
    values_by_count = Counter(key_counts.values())
    expected = (2 * values_by_count[2] + _IMAGINED_REPEATS) / max(values_by_count[1], 1)
    return min(max(expected, _LEAST_COUNT), 1)


def _frequencies(
    forms: Forms, key_counts: Counter[str], kind: str, unique_count: float, *, is_counted: bool
) -> np.ndarray:
    """Return the share of the other cases that have each value. `is_counted` says that the records are the cases."""
    itself = 1 if is_counted else 0
    others = np.array([key_counts[key] - itself for key in forms["key"]], dtype=float)
    is_unique = others + itself <= 1
    others[is_unique] = unique_count
    fewest = 1 if kind == "symbol" else _FEWEST_VALUES
    return others / max(key_counts.total(), fewest)


def _similarities(
    kind: str, left: EncodedColumn, left_rows: np.ndarray, right: EncodedColumn, right_rows: np.ndarray
) -> np.ndarray:
    """Return each pair's similarity, or -1 where a value is missing. Each distinct pair of values is compared once."""
    left_codes = left.codes[left_rows]
    right_codes = right.codes[right_rows]
    similarities = np.full(len(left_rows), -1.0, dtype=np.float32)
    complete = np.flatnonzero((left_codes >= 0) & (right_codes >= 0))
    if not len(complete):
        return similarities

    right_count = len(right.frequencies)
    pair_codes = left_codes[complete] * right_count + right_codes[complete]
    distinct_pairs, pair_positions = np.unique(pair_codes, return_inverse=True)
    distinct_left, distinct_right = np.divmod(distinct_pairs, right_count)
    comparison: Comparison = COMPARISONS.get(kind)
    scores = comparison.scores(left.forms_at(distinct_left), right.forms_at(distinct_right), in_pairs=True)
    similarities[complete] = scores[pair_positions]
    return similarities


def _log_chances(levels: np.ndarray, frequency: np.ndarray, chance_shares: np.ndarray) -> np.ndarray:
    """Return the log of the chance of one field's levels among unrelated records. Two Smiths agree often by chance.

    Args:
        frequency: for each pair, how common the commoner of its two values is.
        chance_shares: the share of random pairs at each level.
    """
    of_level = np.append(chance_shares, 1)[levels]
    of_slip = np.maximum(of_level, frequency * _SLIP_FREQUENCY)
    chances = np.select([levels == _AGREES, levels <= _SIMILAR], [frequency, of_slip], of_level)
    return np.log(np.maximum(chances, _LEAST_CHANCE))
