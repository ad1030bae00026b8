"""All that correction needs of a case base at one moment: the list's search data, the costs and the decisions."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from cbr.address import gazetteer as gazetteers
from cbr.address.answers import Answers
from cbr.address.cleaning import LONGEST, comparable, peel
from cbr.address.faults import Costs
from cbr.address.gazetteer import FIELDS, Gazetteer
from cbr.address.options import Finder, Typed
from cbr.address.outlines import Outliner
from cbr.address.reading import Reader
from cbr.address.rules import Rules
from cbr.address.streets import Streets
from cbr.address.verdicts import reach
from cbr.cycle.memory import Case, Decided, Identity, Memory
from cbr.cycle.view import View
from cbr.schema import KEY
from cbr.store import Database, derived

TEXT = "address"


def text_keys(texts: pl.Series) -> pl.Series:
    return comparable(texts.str.head(2 * LONGEST))


def _keys(queries: Sequence[Case]) -> list[str]:
    return text_keys(pl.Series([query.get(TEXT) for query in queries], dtype=pl.String)).to_list() if queries else []


def _door_of(case: Case) -> str:
    """A new ZIP, or the same words in other columns, does not make it another address."""
    return "".join(filter(str.isalnum, "".join(case.get(field) or "" for field in FIELDS[:-1]))).upper()


IDENTITY = Identity(_keys, _door_of)


class Shelf:
    """The part that depends on the cases alone, with what it has read so far. It outlives a decision."""

    def __init__(self, gazetteer: Gazetteer, revision: int = 0) -> None:
        self.gazetteer, self.revision = gazetteer, revision
        self.reader, self.streets = Reader(gazetteer), Streets(gazetteer)
        self.outliner = Outliner(gazetteer, self.reader)

    @classmethod
    def load(cls, database: Database, view: View) -> "Shelf":
        cases, revision = view.snapshot.current(), view.snapshot.revision
        with database.reading() as session:
            saved_at, parts = derived.load(session, gazetteers.NAME) or (None, {})
        if saved_at != revision:
            parts = gazetteers.derive(cases)
            derived.offer(database, gazetteers.NAME, revision, parts)
        return cls(Gazetteer(cases, parts), revision)

    def finder(self, costs: Costs, decisions: Sequence[Decided] = ()) -> Finder:
        rules = Rules(decisions, self.gazetteer, self.streets)
        return Finder(self.gazetteer, self.reader, self.outliner, self.streets, rules, costs)


class Clerk:
    def __init__(self, view: View, shelf: Shelf) -> None:
        self.view, self.shelf, self.gazetteer = view, shelf, shelf.gazetteer
        self.memory = Memory(view.decisions, view.snapshot, IDENTITY)
        self.finder = shelf.finder(Costs(view.model.domain), list(self.memory.in_force.values()))

    def answer(self, texts: pl.Series, accept: float) -> Answers:
        peeled, typed = peel(texts, self.gazetteer.zips), Typed()
        found = reach(self.finder, peeled, typed, accept)
        remembered = {}
        if in_force := self.memory.in_force:
            keys = text_keys(texts)
            for query in keys.is_in(list(in_force)).arg_true():
                decision = in_force[keys[query]]
                remembered[query] = self._decided_rows.get(decision.case_id or "", -1), decision.name
        return Answers(texts, peeled, found, typed, self.finder, remembered)

    def rows_of(self, ids: Sequence[str]) -> dict[str, int]:
        known = self.gazetteer.cases[KEY]
        rows = known.is_in(list(ids)).arg_true()
        return dict(zip(known.gather(rows), rows, strict=True))

    @cached_property
    def _decided_rows(self) -> dict[str, int]:
        return self.rows_of([d.case_id for d in self.memory.in_force.values() if d.case_id is not None])
