"""CaseBase: retrieve, reuse, revise and retain, on one SQLite file."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

from pydantic import BaseModel

from cbr.cycle import maintenance, recall, refine, retain
from cbr.cycle.maintenance import Pruning
from cbr.cycle.memory import Decided
from cbr.cycle.reasoner import Wishes
from cbr.cycle.refine import Learning
from cbr.cycle.retain import Entry
from cbr.cycle.reuse import Adaptation, Method, Solution
from cbr.cycle.view import View
from cbr.errors import InputError, StoreError
from cbr.learning import Model
from cbr.retrieval import Match
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Schema
from cbr.schema.rows import Queries, Rows, typed_cases, typed_queries
from cbr.schema.schema import SchemaSource
from cbr.similarity import CustomMeasure
from cbr.store import Database, Edition, cases, publish
from cbr.store.tables import read_setting, write_setting

Query: TypeAlias = Mapping[str, Any] | BaseModel
Where: TypeAlias = Mapping[str, Any] | None
Weights: TypeAlias = Mapping[str, float] | None
Measures: TypeAlias = Mapping[str, CustomMeasure] | None
_SOURCE = "Python"


class CaseBase:
    """Get one from `create` or `open`. It sees other processes' changes, and threads may share it."""

    def __init__(self, database: Database, measures: Measures = None) -> None:
        self._database = database
        self._measures = dict(measures or {})
        self._refreshing = threading.Lock()
        self._last_view: View | None = None

    @classmethod
    def create(cls, path: str | PathLike[str], schema: SchemaSource, *, measures: Measures = None) -> Self:
        """A new, empty base. The schema is a TOML file, a mapping of the same shape, or a pydantic model."""
        loaded = Schema.load(schema)
        publish(Path(path), Edition(loaded, typed_cases(loaded, [])[0]))
        return cls.open(path, measures=measures)

    @classmethod
    def open(cls, path: str | PathLike[str], *, measures: Measures = None) -> Self:
        """`measures` holds a function for each measure that the schema names as `python:NAME`."""
        return cls(Database.open(Path(path)), measures)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._view().count

    @property
    def path(self) -> Path:
        return self._database.path

    @property
    def schema(self) -> Schema:
        """With the learned weights."""
        return self._view().reasoner.schema

    def get(self, case_id: str) -> dict[str, Any]:
        schema = self._view().schema
        with self._database.reading() as session:
            return shown(schema, retain.require_cases(session, schema, [str(case_id)])[str(case_id)])

    def add(self, rows: Rows) -> list[str]:
        """Store mappings, models or a data frame, all or none, and return their ids."""
        schema = self._view().schema
        new, _ = typed_cases(schema, rows)
        with self._database.writing() as session:
            new = cases.with_free_ids(session, schema, new)
            cases.insert(session, new)
        return new[KEY].to_list()

    def retrieve(self, query: Query, k: int = 10, *, where: Where = None, weights: Weights = None) -> list[Match]:
        """The k most similar cases that meet `where`. Fields left out of the query do not count."""
        view = self._view()
        return recall.retrieve(view, _one(view, query), k, Wishes(where, weights))[0]

    def retrieve_many(
        self, queries: Rows, k: int = 10, *, where: Where = None, weights: Weights = None
    ) -> list[list[Match]]:
        view = self._view()
        return recall.retrieve(view, typed_queries(view.schema, queries, tolerant=True), k, Wishes(where, weights))

    def solve(
        self,
        query: Query,
        k: int | None = None,
        *,
        method: Method = "auto",
        where: Where = None,
        weights: Weights = None,
        adapt: Adaptation | None = None,
    ) -> Solution:
        """The target's value for a query. `adapt(query, cases)` replaces the value with one of your own."""
        view = self._view()
        typed = _one(view, query)
        solution = recall.solve(view, typed, method, k, Wishes(where, weights))[0]
        if adapt is None or not solution.cases or solution.decided_by:
            return solution
        return replace(solution, value=adapt(shown(view.schema, typed.row(0)), solution.cases))

    def solve_many(
        self,
        queries: Rows,
        k: int | None = None,
        *,
        method: Method = "auto",
        where: Where = None,
        weights: Weights = None,
    ) -> list[Solution]:
        view = self._view()
        typed = typed_queries(view.schema, queries, tolerant=True)
        return recall.solve(view, typed, method, k, Wishes(where, weights))

    def retain(self, case: Query, solution: Any = None, *, source: str = _SOURCE) -> Entry:
        """Keep a case with its revised solution. The same input gets that solution from then on."""
        schema = self._view().schema
        values = case.model_dump() if isinstance(case, BaseModel) else dict(case)
        if solution is not None:
            if schema.target is None:
                raise InputError("This case base has no target, so a case has no solution. Use `decide` for a match.")
            values[schema.target] = solution
        new, _ = typed_cases(schema, [values])
        if schema.target and new[schema.target].has_nulls():
            raise InputError(f"A retained case needs a solution: a value for {schema.target!r}.")
        query = _one(self._view(), values).row(0)
        return self._keep([Decided(query, "")] if schema.target else [], [values], source)

    def decide(self, query: Query, case_id: str | None, *, source: str = _SOURCE) -> Entry:
        """Record which case a query means, or with None that it means none."""
        view = self._view()
        if view.schema.domain:
            raise InputError(f"Decide on {view.schema.domain} input through cbr.{view.schema.domain}.")
        return self._keep([Decided(_one(view, query).row(0), None if case_id is None else str(case_id))], [], source)

    def update(self, case_id: str, changes: Mapping[str, Any], *, source: str = _SOURCE) -> Entry:
        schema, key = self._view().schema, str(case_id)
        with self._database.writing() as session:
            case = retain.require_cases(session, schema, [key])[key]
            values = {**shown(schema, case), **changes, KEY: key}
            action = retain.begin(session, "update", source)
            retain.edit(session, schema, action, typed_cases(schema, [values])[0])
            return retain.history(session, action)[0]

    def remove(self, case_ids: str | Iterable[str], *, source: str = _SOURCE) -> Entry:
        ids = [case_ids] if isinstance(case_ids, str | int) else case_ids
        return self._remove(list(dict.fromkeys(map(str, ids))), "remove", source)

    def history(self) -> list[Entry]:
        with self._database.reading() as session:
            return retain.history(session)

    def undo(self, action: int | None = None) -> Entry:
        """Take back an action of the history, by default the last, with the rules that rested on it."""
        schema = self._view().schema
        with self._database.writing() as session:
            return retain.history(session, retain.undo(session, schema, action))[0]

    def learn(self, labelled: Rows | None = None, *, weights: str = "learned") -> Learning:
        """Learn from labelled queries, else from the target, else from the decisions.

        From a target, `weights` may be "stretched" or "equal" instead.
        """
        view = self._view()
        if labelled is not None:
            model, learning = refine.with_labels(
                view, refine.labelled_queries(view.whole, labelled), "labelled queries"
            )
        elif view.schema.target:
            model, learning = refine.with_target(view, weights)
        elif view.schema.domain:
            raise InputError(f"Learn from {view.schema.domain} decisions through cbr.{view.schema.domain}.")
        else:
            model, learning = refine.with_labels(view, refine.from_decisions(view), "decisions")
        if learning.kept:
            self._save_model(view, model.but(domain=view.model.domain))
        return learning

    def prune(self, *, apply: bool = False) -> Pruning:
        """Find the cases that the base can do without. Only `apply` removes them, and `undo` brings them back."""
        pruning = maintenance.plan(self._view())
        return (
            replace(pruning, action=self._remove(pruning.ids, "prune", "prune").id)
            if apply and pruning.ids
            else pruning
        )

    # What follows is for the other parts of this package.

    def _view(self) -> View:
        view = self._last_view
        if view is None or view.version != self._database.version():
            with self._refreshing:
                view = self._last_view
                if view is None or view.version != self._database.version():
                    view = self._last_view = View(self._database, self._measures, view)
        return view

    def _keep(self, decisions: list[Decided], new_cases: Sequence[Mapping[str, Any]], source: str) -> Entry:
        """One action. Decisions with an empty case id take those of the new cases, in order."""
        schema = self._view().schema
        with self._database.writing() as session:
            action = retain.begin(session, "retain", source)
            if new_cases:
                new = cases.with_free_ids(session, schema, typed_cases(schema, new_cases)[0])
                retain.edit(session, schema, action, new)
                ids = iter(new[KEY])
                decisions = [replace(d, case_id=next(ids)) if d.case_id == "" else d for d in decisions]
            retain.record(session, schema, action, decisions)
            return retain.history(session, action)[0]

    def _remove(self, ids: list[str], kind: str, source: str) -> Entry:
        view = self._view()
        with self._database.writing() as session:
            retain.require_cases(session, view.schema, ids)
            action = retain.begin(session, kind, source)
            retain.edit(session, view.schema, action, view.snapshot.settled.clear(), ids)
            return retain.history(session, action)[0]

    def _save_model(self, learned_on: View, model: Model) -> None:
        with self._database.writing() as session:
            if Schema.model_validate_json(read_setting(session, "schema")) != learned_on.schema:
                raise StoreError(f"{self.path} got another schema while learning. Nothing was changed; learn again.")
            write_setting(session, "model", model.model_dump_json(exclude_defaults=True))


def _one(view: View, query: Query) -> Queries:
    typed = typed_queries(view.schema, [query], tolerant=True)
    if not typed.row(0):
        raise InputError(f"The query has no value for any field. The fields are: {', '.join(view.schema.compared)}.")
    return typed
