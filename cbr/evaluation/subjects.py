"""Labelled queries for one kind of case base: the engine's answers, and the forms that its rivals need."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address import Corrector, written
from cbr.address.cleaning import comparable
from cbr.address.corrector import texts_of
from cbr.address.listing import split_fields
from cbr.address.standard import DIRECTIONS, STATE_NAMES, TYPES, UNIT_TYPES, UNITS_WITHOUT_VALUE
from cbr.address.verdicts import ACCEPTED
from cbr.casebase import CaseBase
from cbr.cycle import recall, refine
from cbr.cycle.reasoner import PLAIN
from cbr.evaluation.rankings import Ranked
from cbr.evaluation.rivals import ACCEPT, Contest
from cbr.files.frames import renamed
from cbr.retrieval.terms import JOINED, query_values
from cbr.schema import KEY
from cbr.schema.rows import GivenRows, Queries

_AT_ONCE = 25_000
_STANDARD_WORDS = (
    STATE_NAMES
    | TYPES
    | DIRECTIONS
    | {word: "" for word, kind in UNIT_TYPES.items() if kind not in UNITS_WITHOUT_VALUE}
)


class Records:
    def __init__(self, base: CaseBase, table: pl.DataFrame, columns: Mapping[str, str] | None) -> None:
        self._view = base._view()
        self._queries = refine.queries_among(self._view.whole, GivenRows(renamed(table, columns)))
        self.texts = [text or "" for text in query_values(self._queries, JOINED)]

    def answers(self, k: int) -> Ranked:
        found = [ranking for ranking, _ in recall.ranked(self._view, self._queries, k, PLAIN)]
        confidence = np.array([ranking[0][2] if ranking else 0 for ranking in found])
        return Ranked([[key for key, *_ in ranking] for ranking in found], confidence, confidence >= ACCEPT)

    def case_texts(self) -> pl.Series:
        return self._view.whole.series(JOINED).fill_null("")

    def contest(self, rows: np.ndarray, k: int) -> Contest:
        texts = [self.texts[row] for row in rows]
        return Contest(self._view.whole, self._queries.take(rows), self.case_texts().to_list(), texts, k)


class Addresses:
    def __init__(self, base: CaseBase, table: pl.DataFrame, columns: Mapping[str, str] | None) -> None:
        self._corrector, self._index = Corrector(base), base._view().whole
        self._texts = texts_of(table, columns).fill_null("")
        self.texts: list[str] = self._texts.to_list()

    def answers(self, k: int) -> Ranked:
        ids, frames = [], []
        for start in range(0, len(self._texts), _AT_ONCE):
            answers = self._corrector._answer(self._texts.slice(start, _AT_ONCE))
            frames.append(answers.frame.select("confidence", pl.col("status").is_in(ACCEPTED)))
            ids += [[key] if key else [] for key in answers.frame[KEY]]
            for query, key in answers.alternatives.select("query", KEY).iter_rows():
                if 0 < len(own := ids[start + query]) < k and key != own[0]:
                    own.append(key)
        return Ranked(ids, *(column.to_numpy() for column in pl.concat(frames)))

    def case_texts(self) -> pl.Series:
        return self._index.cases.select(written.address()).to_series().fill_null("")

    def contest(self, rows: np.ndarray, k: int) -> Contest:
        texts = self._texts.gather(rows)
        queries = Queries(split_fields(texts).to_dict(as_series=False), len(rows))
        return Contest(self._index, queries, _standard(self.case_texts()), _standard(texts), k, r" \d{5}$")


def _standard(texts: pl.Series) -> list[str]:
    """The rivals get the standard spellings too, as anyone who wrote such a script would give them."""
    words = comparable(texts).str.replace(r"(\d{5})-\d{4}$", "$1").str.split(" ")
    return words.list.eval(pl.element().replace(_STANDARD_WORDS)).list.join(" ").to_list()
