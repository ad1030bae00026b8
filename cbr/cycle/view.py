"""A case base at one moment. It never changes, so threads can share it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import pydantic

from cbr.cycle.memory import Identity, Memory, read_decisions
from cbr.cycle.reasoner import Reasoner
from cbr.errors import StoreError
from cbr.learning import Model
from cbr.retrieval import Index
from cbr.schema import KEY, Schema
from cbr.similarity import CustomMeasure
from cbr.store import Database, cases, derived, snapshot
from cbr.store.tables import read_setting

T = TypeVar("T")


class View:
    def __init__(self, database: Database, custom: Mapping[str, CustomMeasure], previous: "View | None") -> None:
        with database.reading() as session:
            self.version = read_setting(session, "stamp"), cases.revision(session)
            try:
                self.schema: Schema = Schema.model_validate_json(read_setting(session, "schema"))
                self.model = Model.model_validate_json(read_setting(session, "model"))
                self.decisions = read_decisions(session)
            except (pydantic.ValidationError, ValueError):
                raise StoreError(f"{database.path} is damaged: its settings or decisions cannot be read.") from None
            previous = previous if previous and previous.schema == self.schema else None
            self.snapshot: snapshot.Snapshot = snapshot.load(
                session, self.schema, previous.snapshot if previous else None
            )
        is_same = previous is not None and previous.snapshot.settled is self.snapshot.settled
        if not self.snapshot.is_saved and self.snapshot.settled.height >= snapshot.SMALL:
            derived.offer(database, snapshot.NAME, self.snapshot.revision, {snapshot.NAME: self.snapshot.settled})
        settled = previous.index if previous and is_same else Index.of(self.schema, self.snapshot.settled, custom)
        self.index: Index = settled.with_changes(self.snapshot.changed_ids, self.snapshot.recent)
        self.reasoner = Reasoner(self.index, self.model)
        self._extras: dict[str, Any] = {}

    @property
    def count(self) -> int:
        return self.index.cases.height - (0 if self.index.outdated is None else len(self.index.outdated))

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.decisions, self.snapshot, Identity.plain(self.schema))

    @cached_property
    def whole(self) -> Index:
        """One segment with no outdated cases, as learning and evaluation need it."""
        if not self.snapshot.changed_ids:
            return self.index
        return Index.of(self.schema, self.snapshot.current(), self.index.segments[0].custom)

    def position(self, case_id: str) -> int:
        return int((self.index.cases[KEY] == case_id).arg_true()[-1])

    def extra(self, name: str, make: Callable[[], T]) -> T:
        """Something that a domain works out once for this moment."""
        if name not in self._extras:
            self._extras[name] = make()
        return self._extras[name]
