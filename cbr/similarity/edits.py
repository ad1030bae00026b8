"""Text by edit distance, with RapidFuzz."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from rapidfuzz import distance, fuzz, process

from cbr.similarity.base import Basis, Codes

SCORERS: dict[str, Any] = {
    "indel": distance.Indel.normalized_similarity,
    "levenshtein": distance.Levenshtein.normalized_similarity,
    "damerau": distance.OSA.normalized_similarity,
    "jaro_winkler": distance.JaroWinkler.normalized_similarity,
    "token_set": fuzz.token_set_ratio,
}
# Below this many characters in all, scoring every value costs less than choosing which to score.
_CHEAP_CHARACTERS = 40_000


class Edits:
    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._scorer = SCORERS[name]
        self._top = 100 if name == "token_set" else 1
        self._fold = basis.field.ignore_case or name == "token_set"
        self._values = np.array(self._folded(values), dtype=object)
        self.costly = sum(map(len, values)) > _CHEAP_CHARACTERS

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        queries = self._folded(queries)
        if codes is None:
            scores = self._matcher.all(queries, dtype=np.float64)
        else:
            scores = process.cdist(queries, self._values[codes].tolist(), scorer=self._scorer, dtype=np.float64)
        return scores if self._top == 1 else scores / self._top

    @cached_property
    def _matcher(self) -> Any:
        return process.Matcher(self._values.tolist(), scorer=self._scorer)

    def _folded(self, texts: Sequence[str]) -> Sequence[str]:
        return [text.casefold() for text in texts] if self._fold else texts
