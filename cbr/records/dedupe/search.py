"""One search for duplicates: from the scored pairs, a person's answers and her rule to the groups."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cbr.cycle.duplicate_rule import DuplicateRule
from cbr.records.dedupe.grouping import Answers, Edges, Grouping, connected_groups, group_cases
from cbr.records.dedupe.holds import NO_CONFLICT, Holds
from cbr.records.dedupe.households import household_pairs
from cbr.records.dedupe.scoring import PairScorer
from cbr.registry import COMPARISONS
from cbr.retrieval import Index
from cbr.schema import cell_text
from cbr.schema.fields import IDENTIFYING
from cbr.schema.spelling import loose_key

# Records of people often lack fields, so that many pairs within a large group say little. See `AverageLinkage`.
_SIZE_BONUS = 0.7
# A pair with lower log odds is too unlike for its conflict to matter: it weighs against a join anyway.
_UNLIKE_LOG_ODDS = -6


class Search:
    """Groups the cases of an index."""

    def __init__(self, index: Index, scorer: PairScorer, holds: Holds, answers: Answers, rule: DuplicateRule) -> None:
        self._index = index
        self._scorer = scorer
        self._holds = holds
        self._answers = answers
        self._rule = rule
        self._agreeing_codes = [_value_codes(index, name) for name in rule.agree]
        self._factors = self._learned_factors()

    def grouping(self) -> Grouping:
        """Return the groups, with the joins that are doubtful or held."""
        scorer = self._scorer
        candidates = scorer.candidates
        edges = Edges(candidates.left_rows, candidates.right_rows, scorer.log_odds(candidates, self._factors))
        size_bonus = _SIZE_BONUS if scorer.is_by_fields else 0.0
        return group_cases(self._first_groups(), edges, self._judge, self._answers, self._rule.accept, size_bonus)

    def _judge(self, left_rows: np.ndarray, right_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pairs = self._scorer.compare(left_rows, right_rows)
        log_odds = self._scorer.log_odds(pairs, self._factors)
        conflicts = self._holds.conflicts(pairs, np.flatnonzero(log_odds > _UNLIKE_LOG_ODDS))
        return log_odds, conflicts, self._disagree(left_rows, right_rows)

    def _disagree(self, left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
        """Mark the pairs that have two values in a column that must agree."""
        disagree = np.zeros(len(left_rows), dtype=bool)
        for codes in self._agreeing_codes:
            left = codes[left_rows]
            right = codes[right_rows]
            disagree |= (left != right) & (left >= 0) & (right >= 0)
        return disagree

    def _conflicts(self, pairs: np.ndarray) -> np.ndarray:
        compared = self._scorer.compare(pairs[:, 0], pairs[:, 1])
        return self._holds.conflicts(compared, np.arange(len(pairs))) != NO_CONFLICT

    def _learned_factors(self) -> np.ndarray:
        """Fit to the answers. One on a held pair is about its conflict, and says nothing of what a field is worth."""
        pairs = np.vstack(self._answers)
        is_same = np.arange(len(pairs)) < len(self._answers.same)
        is_telling = ~self._conflicts(pairs)
        if not is_telling.any():
            return self._scorer.default_factors
        left_rows, right_rows = pairs[is_telling].T
        return self._scorer.fit_factors(self._scorer.compare(left_rows, right_rows), is_same[is_telling])

    def _first_groups(self) -> np.ndarray:
        """Pairs that a person called the same start as one group. So do equal rows, and at that level households."""
        pairs = self._equal_pairs()
        if self._rule.level == "household":
            pairs = np.vstack([pairs, household_pairs(self._index, self._scorer)])
        pairs = pairs[~self._disagree(pairs[:, 0], pairs[:, 1])]
        groups = self._connected(pairs)

        # Her answer "different" outweighs equality. Two people of one household differ, and are still one household.
        different = self._answers.different
        contradicted = different[groups[different[:, 0]] == groups[different[:, 1]]]
        if not len(contradicted) or self._rule.level == "household":
            return groups
        answered = np.vstack(self._answers).ravel()
        set_apart = answered[np.isin(groups[answered], groups[contradicted])]
        return self._connected(self._equal_pairs(left_out=set_apart.tolist()))

    def _connected(self, pairs: np.ndarray) -> np.ndarray:
        joined = np.vstack([pairs, self._answers.same])
        return connected_groups(self._index.cases.height, joined[:, 0], joined[:, 1])

    def _equal_pairs(self, left_out: Sequence[int] = ()) -> np.ndarray:
        """Pair each repeated row with the first that equals it, unless a registered id tells the two apart."""
        row_keys = self._scorer.row_keys
        for codes in self._agreeing_codes:
            row_keys = row_keys + "\n" + pl.Series(codes).cast(pl.String)
        if left_out:
            row_keys = row_keys.clone().scatter(left_out, None)
        firsts = first_rows(row_keys)
        repeats = np.flatnonzero((firsts != np.arange(len(row_keys))) & row_keys.is_not_null().to_numpy())
        pairs = np.column_stack([repeats, firsts[repeats]])
        return pairs[~self._conflicts(pairs)]


def first_rows(values: pl.Series) -> np.ndarray:
    """Return, for each value, the row at which it first stands: `a, b, a` gives 0, 1, 0."""
    rows = values.to_frame("value").with_row_index()
    firsts = rows.select(pl.col("index").min().over("value")).to_series()
    return firsts.to_numpy().astype(np.int64)


def _value_codes(index: Index, name: str) -> np.ndarray:
    """Return a number for each case that is the same for any spelling of its value in a column, or -1 for none."""
    field = index.schema.fields.get(name)
    texts = [cell_text(value) or "" for value in index.series(name)]
    distinct = list(dict.fromkeys(texts))
    if field and field.type in IDENTIFYING:
        keys = list(COMPARISONS.get(field.type).forms(distinct)["key"])
    else:
        keys = [loose_key(text) for text in distinct]
    code_of_key = {key: code for code, key in enumerate(keys)} | {"": -1}
    code_of_text = {text: code_of_key[key] for text, key in zip(distinct, keys, strict=True)}
    return np.array([code_of_text[text] for text in texts], dtype=np.int64)
