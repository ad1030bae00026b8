"""Going through a table's doubtful rows, those that one decision would settle together."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answer import Alternative
from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain
from cbr.cycle.revise import retain_one
from cbr.cycle.study import Study
from cbr.errors import InputError
from cbr.schema import Queries
from cbr.store import skips

# A text as words, each with whether the other text lacks it.
Marked = list[tuple[str, bool]]
_CHOICES = 9


@dataclass(frozen=True)
class Group:
    """The `rows` that share one `doubt`, laid out for a person: the query of that `key`, and a few `others`."""

    key: str
    doubt: str
    rows: int
    text: str
    status: str
    notes: list[str]
    choices: list[Alternative]
    others: list[str]
    edition: str
    # Its longitude and latitude, where it is located.
    place: tuple[float, float] | None


class ReviewQueue:
    """The doubtful rows of a table. Decisions and skips are stored at once, so a new queue goes on from there."""

    def __init__(
        self,
        base: CaseBase,
        table: pl.DataFrame,
        source: str,
        study: Study,
        accept: float | None = None,
        level: str | None = None,
    ):
        self.base, self._source, self._accept, self._level = base, source, accept, level
        self._domain = base.domain.for_file(study, level)
        self._queries = base.domain.queries(table, study.columns)
        keys = base.domain.keys(self._queries)
        self._counts, self._rows = Counter(keys), dict(zip(keys[::-1], range(len(keys))[::-1], strict=True))
        self._seen: set[int] | None = None
        self._version: object = None
        self._doubts: dict[str, str] = {}
        # The editions in which the doubts were found, and in which the last choices were shown.
        self._doubts_in = self._shown_in = base.view.edition

    @property
    def domain(self) -> Domain:
        """The base's domain as of now, with what the table has shown."""
        if self._domain.view is not (now := self.base.domain).view:
            self._domain = now.for_file(self._domain.study, self._level)
        return self._domain

    @property
    def rows_left(self) -> int:
        """The number of rows still in doubt."""
        return sum(self._counts[key] for key in self._current())

    def groups(self) -> dict[str, list[str]]:
        """The inputs of each doubt, the one with the most rows first."""
        groups: dict[str, list[str]] = {}
        for key, doubt in self._current().items():
            groups.setdefault(doubt, []).append(key)
        return dict(sorted(groups.items(), key=lambda group: -sum(self._counts[key] for key in group[1])))

    def next(self) -> Group | None:
        """Return the largest group that is not skipped, if there is one."""
        domain, skipped = self.domain, skips.read(self.base.view.database)
        for doubt, keys in self.groups().items():
            if doubt not in skipped:
                queries = self._of(shown := sorted(keys, key=lambda key: -self._counts[key])[:4])
                first, *others = next(in_batches(domain, queries, self._accept))
                notes = [*filter(None, [first.message]), *first.notes, *filter(None, [first.decided_by])]
                choices, rows = domain.choices(queries.row(0), first)[:_CHOICES], sum(self._counts[key] for key in keys)
                self._shown_in, also = domain.view.edition, [answer.text for answer in others]
                place = None if first.lon is None or first.lat is None else (first.lon, first.lat)
                return Group(
                    shown[0], doubt, rows, first.text, first.status, notes, choices, also, self._shown_in, place
                )
        return None

    def decide(self, key: str, value: str, edition: str = "") -> int:
        """Keep a decision, and say how many other rows it settled. `edition` is that of the choices that were shown."""
        if key not in self._rows:
            raise InputError("That row is not in the file under review.")
        before = self.rows_left
        with self.base.locked():
            retain_one(self.domain, self._queries.row(self._rows[key]), value, edition or self._shown_in, self._source)
        return max(before - self.rows_left - 1, 0)

    def undo(self) -> None:
        """Take back the last decision of a review of this file."""
        own = [e.id for e in self.base.history() if e.source == self._source and not e.undone]
        if not own:
            raise InputError("This review has no decision to undo.")
        self.base.undo(own[-1])

    def skip(self, doubt: str) -> None:
        """Pass over a doubt until `unskip`."""
        skips.change(self.base.view.database, add=[doubt])

    def unskip(self) -> None:
        """Show this table's skipped doubts again."""
        skips.change(self.base.view.database, remove=self.groups())

    def search(self, text: str) -> list[Alternative]:
        """Return other choices, for a reviewer's own words."""
        if self.base.view.edition != self._shown_in:
            raise InputError("The list has got a new edition. Decide or skip this row, or open the review again.")
        return self.base.domain.search(text, _CHOICES)

    def marked(self, text: str, choice: Alternative) -> tuple[Marked, Marked]:
        """The typed text and a candidate, each with the words that the other lacks."""
        typed, listed = self.base.domain.words(text), self.base.domain.words(choice.label)
        return _marked(text, typed, set(listed)), _marked(choice.label, listed, set(typed))

    def _of(self, keys: list[str]) -> Queries:
        return self._queries.take(self._rows[key] for key in keys)

    def _current(self) -> dict[str, str]:
        view = (domain := self.domain).view
        if self._version != view.version:
            standing = {decision.number for decision in view.decisions}
            is_same, self._doubts_in = self._doubts_in == view.edition, view.edition
            # After new decisions alone, only the rows in doubt are looked at again.
            keys = list(self._doubts if is_same and self._seen is not None and self._seen < standing else self._counts)
            doubts = [doubt for batch in in_batches(domain, self._of(keys), self._accept) for doubt in batch.doubts()]
            self._doubts = {key: doubt for key, doubt in zip(keys, doubts, strict=True) if doubt}
            self._version, self._seen = view.version, standing
        return self._doubts


def _marked(text: str, words: list[str], others: set[str]) -> Marked:
    return [(shown, bool(word) and word not in others) for shown, word in zip(text.split(), words, strict=True)]
