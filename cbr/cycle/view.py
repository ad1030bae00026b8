"""A case base at one moment."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

import polars as pl

from cbr.errors import StoreError
from cbr.learning import Model
from cbr.retrieval import Index
from cbr.schema import Schema
from cbr.similarity import Context, CustomMeasure
from cbr.store import Database, cases, decisions, derived, layers, replacing, snapshot
from cbr.store.decisions import PAIR, Decision
from cbr.store.settings import edition_name, read_setting
from cbr.store.snapshot import Snapshot

T = TypeVar("T")
_MOST_DECIMALS = 4


@dataclass(eq=False)
class View:
    """The cases, the model and the decisions at one moment. It never changes, so threads can share it."""

    schema: Schema
    snapshot: Snapshot
    index: Index
    database: Database
    model: Model = Model()
    decisions: Sequence[Decision] = ()
    # None while an import works out what it will store.
    version: tuple[str, int] | None = None
    # The edition's name, and the file that it was read from.
    edition: str = ""
    file: object = None
    # Rules that were stored with no decision behind them.
    rule_sets: Sequence[Decision] = ()
    # Decisions on pairs of cases.
    pairs: Sequence[Decision] = ()
    # The action that stored the tables beside the cases, if there are any.
    layer: int | None = None
    # The search data that an import has built, by name.
    unsaved: dict[str, derived.Parts] = field(default_factory=dict)
    _cache: dict[str, Any] = field(default_factory=dict)
    _settled_cache: dict[str, Any] = field(default_factory=dict)
    _lock: AbstractContextManager[bool] = field(default_factory=threading.RLock)

    @classmethod
    def load(cls, database: Database, measures: Mapping[str, CustomMeasure], previous: "View | None") -> "View":
        """Read the base as it is now, and reuse what still holds of the previous view."""
        with database.reading() as session:
            version = read_setting(session, "stamp"), cases.revision(session)
            try:
                schema = Schema.stored(read_setting(session, "schema"))
                model = Model.model_validate_json(read_setting(session, "model"))
                stored_decisions = decisions.read(session)
            except ValueError:
                raise StoreError(f"{database.path} is damaged: its settings or decisions cannot be read.") from None
            edition = edition_name(session)
            layer = layers.in_force(session)
            if previous and (previous.schema, previous.edition, previous.file) != (schema, edition, database.file):
                previous = None
            current = snapshot.load(session, schema, previous.snapshot if previous else None)

        if not current.is_saved and current.settled.height >= snapshot.SMALL:
            derived.offer(database, snapshot.NAME, current.revision, {snapshot.NAME: current.settled})
        if previous and previous.snapshot.settled is current.settled:
            settled_index = previous.index
        else:
            settled_index = Index.of(schema, current.settled, _context_of(database, measures))

        view = cls(
            schema=schema,
            snapshot=current,
            index=settled_index.with_changes(current.changed_ids, current.recent),
            database=database,
            model=model,
            decisions=[decision for decision in stored_decisions if decision.query and PAIR not in decision.query],
            pairs=[decision for decision in stored_decisions if PAIR in decision.query],
            rule_sets=[decision for decision in stored_decisions if not decision.query],
            version=version,
            edition=edition,
            file=database.file,
            layer=layer,
        )
        if previous:
            view._share_caches_with(previous)
        return view

    def _share_caches_with(self, previous: "View") -> None:
        """Take over those caches of an earlier view whose cases have not changed since."""
        if previous.snapshot.settled is self.snapshot.settled:
            self._settled_cache = previous._settled_cache
            self._lock = previous._lock
        if previous.snapshot.revision == self.snapshot.revision:
            self._cache = previous._cache
            self._lock = previous._lock

    @property
    def count(self) -> int:
        """The number of cases."""
        return self.index.cases.height - (0 if self.index.outdated is None else len(self.index.outdated))

    @cached_property
    def learned_schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.model.applied(self.index.schema)

    @cached_property
    def whole(self) -> Index:
        """The index as one segment with no outdated cases, as learning and evaluation need it."""
        return self.index.subset(self.snapshot.current()) if self.snapshot.changed_ids else self.index

    @cached_property
    def past_editions(self) -> list[replacing.Moves]:
        """The moves of ids from each earlier edition to the next, oldest first."""
        return replacing.past_editions(self.database)

    @property
    def layer_tables(self) -> Mapping[str, pl.DataFrame] | None:
        """The tables that the domain keeps beside the cases, such as street centrelines."""
        if self.layer is None:
            return None
        return self.cached(f"layer {self.layer}", partial(layers.read, self.database, self.layer))

    def decimals(self, name: str) -> int:
        """Return how many decimals a field's numbers have, up to 4."""

        def count_decimals() -> int:
            numbers = self.index.cases[name].drop_nulls().cast(pl.Float64)
            for digits in range(_MOST_DECIMALS):
                if (numbers.round(digits) == numbers).all():
                    return digits
            return _MOST_DECIMALS

        return self.cached(f"decimals {name}", count_decimals)

    @property
    def has_only_additions(self) -> bool:
        """Whether the settled cases are all as they were."""
        return self.index.outdated is None or not len(self.index.outdated)

    def cached(self, name: str, make: Callable[[], T], *, of_settled: bool = False) -> T:
        """Return something that depends on the cases alone. It is made once, and outlives new decisions.

        What is only `of_settled` cases outlives small changes too.
        """
        cache = self._settled_cache if of_settled else self._cache
        with self._lock:
            if name not in cache:
                cache[name] = make()
            return cache[name]

    def search_data(self, name: str, build: Callable[[], derived.Parts], *, of_settled: bool = False) -> derived.Parts:
        """Return tables derived from the cases: those saved in the base where they are current, or else new ones."""
        if self.version is None:
            return self.unsaved.setdefault(name, build())
        revision = self.snapshot.settled_at if of_settled else self.snapshot.revision
        with self.database.reading() as session:
            saved = derived.load(session, name)
            is_same_edition = edition_name(session) == self.edition
        if saved and is_same_edition and saved.revision == revision:
            return saved.parts
        parts = build()
        if is_same_edition:
            derived.offer(self.database, name, revision, parts, self.snapshot.revision)
        return parts


def _context_of(database: Database, measures: Mapping[str, CustomMeasure]) -> Context:
    """Return what lets measures find the user's functions, and keep their vectors in the base."""

    def save(name: str, parts: derived.Parts) -> None:
        derived.offer(database, name, None, parts)

    return Context(measures, partial(derived.named, database), save)
