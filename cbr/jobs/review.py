"""Going through a table's doubtful rows, those that one decision would settle together."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cbr.cycle.memory import Case
from cbr.errors import InputError
from cbr.jobs.decisions import retain_rows
from cbr.jobs.desk import DECISION, Card, Choice, Columns, Desk
from cbr.schema.rows import ROW
from cbr.store.tables import read_setting, write_setting

# A text as words, each with whether the other text lacks it.
Marked = list[tuple[str, bool]]
_AT_ONCE = 25_000
_SKIPPED = "skipped"


@dataclass(frozen=True)
class Group:
    """`key` names the input that is shown, and `rows` counts all that share its doubt."""

    key: str
    doubt: str
    rows: int
    card: Card
    others: list[str]


class Review:
    """Every decision and every skip goes into the case base at once, so a new review goes on where this one stops."""

    def __init__(self, desk: Desk, queries: Sequence[Case], source: str) -> None:
        self.desk, self._source = desk, source
        self._queries: dict[str, Case] = {}
        self._counts: dict[str, int] = {}
        for key, query in zip(desk.keys(queries), queries, strict=True):
            self._queries.setdefault(key, query)
            self._counts[key] = self._counts.get(key, 0) + 1
        self._seen: set[int] | None = None
        self._version: object = None
        self._doubts: dict[str, str] = {}

    @classmethod
    def of(cls, desk: Desk, table: pl.DataFrame, columns: Columns, source: str) -> "Review":
        return cls(desk, desk.queries(table, columns), source)

    @property
    def rows_left(self) -> int:
        return sum(self._counts[key] for key in self._current())

    def groups(self) -> dict[str, list[str]]:
        """The inputs of each doubt, the one with the most rows first."""
        groups: dict[str, list[str]] = {}
        for key, doubt in self._current().items():
            groups.setdefault(doubt, []).append(key)
        return dict(sorted(groups.items(), key=lambda group: -sum(self._counts[key] for key in group[1])))

    def next(self) -> Group | None:
        skipped = self.skipped()
        for doubt, keys in self.groups().items():
            if doubt not in skipped:
                first, *others = sorted(keys, key=lambda key: -self._counts[key])
                texts = [self.desk.card(self._queries[key]).text for key in others[:3]]
                return Group(
                    first, doubt, sum(map(self._counts.__getitem__, keys)), self.desk.card(self._queries[first]), texts
                )
        return None

    def decide(self, key: str, value: str) -> int:
        """Keep a decision, and say how many other rows it settled."""
        if key not in self._queries:
            raise InputError("That row is not in the file under review.")
        before = self.rows_left
        try:
            retain_rows(self.desk, [self._queries[key]], [{DECISION: value, ROW: 1}], self._source)
        except InputError as error:
            raise InputError(f"Not retained: {str(error).rpartition('row 1: ')[2]}") from None
        return max(before - self.rows_left - 1, 0)

    def undo(self) -> None:
        """Take back the last decision of a review of this file."""
        own = [e.id for e in self.desk.base.history() if e.source == self._source and not e.undone]
        if not own:
            raise InputError("This review has no decision to undo.")
        self.desk.base.undo(own[-1])

    def skipped(self) -> set[str]:
        with self.desk.base._database.reading() as session:
            return set(json.loads(read_setting(session, _SKIPPED) or "[]"))

    def skip(self, doubt: str) -> None:
        self._set_skipped(self.skipped() | {doubt})

    def unskip(self) -> None:
        self._set_skipped(self.skipped() - self.groups().keys())

    def marked(self, text: str, choice: Choice) -> tuple[Marked, Marked]:
        """The typed text and a candidate, each with the words that the other lacks."""
        typed, listed = self.desk.words(text), self.desk.words(choice.label)
        return _marked(text, typed, set(listed)), _marked(choice.label, listed, set(typed))

    def _set_skipped(self, doubts: set[str]) -> None:
        with self.desk.base._database.writing(stamp=False) as session:
            write_setting(session, _SKIPPED, json.dumps(sorted(doubts)))

    def _current(self) -> dict[str, str]:
        view = self.desk.base._view()
        if self._version != view.version:
            standing = {decision.number for decision in view.decisions}
            # After new decisions alone, only the rows in doubt are looked at again.
            keys = list(self._doubts if self._seen is not None and self._seen < standing else self._queries)
            parts = [keys[start : start + _AT_ONCE] for start in range(0, len(keys), _AT_ONCE)]
            doubts = [doubt for part in parts for doubt in self.desk.doubts([self._queries[key] for key in part])]
            self._doubts = {key: doubt for key, doubt in zip(keys, doubts, strict=True) if doubt}
            self._version, self._seen = view.version, standing
        return self._doubts


def _marked(text: str, words: list[str], others: set[str]) -> Marked:
    return [(shown, bool(word) and word not in others) for shown, word in zip(text.split(), words, strict=True)]
