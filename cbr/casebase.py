"""CaseBase: retrieve, reuse, revise and retain, on one SQLite file."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeAlias

import polars as pl
from pydantic import BaseModel

from cbr.cycle import recall, refit
from cbr.cycle.answer import Answer
from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain, domain_type
from cbr.cycle.pair_decisions import retain_pairs
from cbr.cycle.refit import Learning
from cbr.cycle.retain import FROM_PYTHON, retain
from cbr.cycle.reuse import COVERAGE, Adaptation, Method, Solution
from cbr.cycle.view import View
from cbr.editions.schema_change import change_schema
from cbr.editions.table_import import import_table
from cbr.errors import InputError, StoreError, UnknownIdError
from cbr.files.reading import table_of
from cbr.records.reasoner import QueryOptions
from cbr.records.solve import pruning
from cbr.records.solve.pruning import Pruning
from cbr.registry import DOMAINS, PLAIN_DOMAIN
from cbr.results import Results, frame_html, frame_of
from cbr.retrieval import Match
from cbr.retrieval.matches import shown
from cbr.schema import KEY, GivenRows, ImportOptions, Queries, Rows, Schema, matching_header, typed_cases, typed_queries
from cbr.schema.given_rows import as_mapping
from cbr.schema.schema import SchemaSource
from cbr.schema.type_records import with_python_types
from cbr.store import Database, Edition, cases, history, publish, replacing
from cbr.store.decisions import Decision
from cbr.store.history import Entry
from cbr.store.settings import write_setting

Query: TypeAlias = Mapping[str, Any] | BaseModel
Where: TypeAlias = Mapping[str, Any] | None
Weights: TypeAlias = Mapping[str, float] | None
Measures: TypeAlias = Mapping[str, Callable[..., Any]] | None


class CaseBase:
    """Cases in one SQLite file, to retrieve, reuse, revise and retain. Get one from `from_table`, `create` or `open`.

    It sees other processes' changes, and threads may share it. Each change to the history takes a `source`, which
    `history` shows. Like a collection, it has a length, yields its cases, and looks up an id by `[]` and `in`.

    Example:
        from cbr import CaseBase

        with CaseBase.create("flats.db", {"fields": {"rooms": {"type": "number"}}}) as base:
            base.add([{"rooms": 2}, {"rooms": 5}])
            print(base.retrieve({"rooms": 3}, k=1))
    """

    def __init__(self, database: Database, measures: Measures = None) -> None:
        self._database = database
        self._measures = dict(measures or {})
        self._refreshing = threading.Lock()
        self._view: View | None = None
        self._domain: Domain | None = None
        self._remove_file: Callable[[], object] | None = None

    @classmethod
    def create(cls, path: str | PathLike[str], schema: SchemaSource, *, measures: Measures = None) -> Self:
        """Make a new, empty base.

        Args:
            schema: a TOML file, a mapping of the same shape, or a pydantic model.
            measures: as for `open`.
        """
        loaded = Schema.load(schema)
        publish(Path(path), Edition(loaded, typed_cases(loaded, [])[0]))
        return cls.open(path, measures=measures)

    @classmethod
    def from_table(
        cls,
        table: Rows,
        path: str | PathLike[str] | None = None,
        *,
        target: str | Sequence[str] | None = None,
        schema: "SchemaSource | None" = None,
        embed: str | Sequence[str] = (),
        model: str | None = None,
        measures: Measures = None,
    ) -> Self:
        """Make a base of a table's rows, and learn its weights.

        Args:
            table: a pandas or Polars frame, mappings, or the path of a file.
            path: the base's file. With none, the base lasts only until it is closed.
            target: the column to predict, or several.
            schema: by default it is inferred.
            embed: the text fields to compare by meaning too.
            model: their sentence model: a name on Hugging Face, a folder, or `python:NAME`.
            measures: as for `open`.

        Example:
            from cbr import CaseBase

            flats = [{"area": 30 + n, "rent": 500 + 9 * n} for n in range(40)]
            print(CaseBase.from_table(flats, target="rent").solve({"area": 52.5}).value)
        """
        first, *others = _several(target) or [""]
        options = ImportOptions(target=first or None, other_targets=others, embed=_several(embed), model=model)
        loaded = None if schema is None else Schema.load(schema)
        with ExitStack() as stack:
            db = (
                Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "cases.db")
                if path is None
                else Path(path)
            )
            kind = domain_type(loaded.domain if loaded else None)
            import_table(kind, table_of(table), db, loaded, options, functions=measures, origin=table)
            base = cls.open(db, measures=measures)
            base._remove_file = weakref.finalize(base, stack.pop_all().close) if path is None else None
        return base

    @classmethod
    def open(cls, path: str | PathLike[str], *, measures: Measures = None) -> Self:
        """Open a base. `measures` holds a function for each measure or model that the schema names as `python:NAME`."""
        return cls(Database.open(Path(path)), measures)

    def close(self) -> None:
        """Close the file."""
        self._database.close()
        if self._remove_file:
            self._remove_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.view.count

    def __iter__(self) -> Iterator[dict[str, Any]]:
        view = self.view
        return (shown(view.schema, case) for case in view.snapshot.current().iter_rows(named=True))

    def __contains__(self, case_id: object) -> bool:
        return bool(self.view.snapshot.find([str(case_id)]))

    def __getitem__(self, case_id: str | int) -> dict[str, Any]:
        view, key = self.view, str(case_id)
        if key not in (found := view.snapshot.find([key])):
            raise UnknownIdError(f"There is no case with the id {key!r}.")
        return shown(view.schema, found[key])

    def __repr__(self) -> str:
        try:
            count, schema = len(self), self.view.schema
        except StoreError:
            return "<CaseBase, closed>"
        names, place = list(schema.compared), "" if self._remove_file else f" in {self.path}"
        fields = ", ".join(names[:6]) + f" and {len(names) - 6} more" * (len(names) > 6)
        return (
            f"<CaseBase of {count:,} cases{place}: {fields}{' -> ' * bool(schema.target)}{', '.join(schema.targets)}>"
        )

    def _repr_html_(self) -> str:
        return frame_html(frame_of(list(islice(self, 10))), repr(self).strip("<>"))

    def to_frame(self) -> pl.DataFrame:
        """Return all cases as a Polars frame."""
        return frame_of(list(self)) if len(self) else self.view.snapshot.current()

    @property
    def path(self) -> Path:
        """The base's file."""
        return self._database.path

    @property
    def schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.view.reasoner.schema

    @property
    def view(self) -> View:
        """The cases, the model and the decisions as of now. It is for cbr's own parts, and may change."""
        if self._view is None or self._view.version != self._database.version():
            with self._refreshing:
                if self._view is None or self._view.version != self._database.version():
                    self._view = View.load(self._database, self._measures, self._view)
        return self._view

    @property
    def domain(self) -> Domain:
        """The base's `Domain`, as of now."""
        return self._domain_of(self.view)

    def _domain_of(self, view: View) -> Domain:
        if (domain := self._domain) is None or domain.view is not view:
            domain = self._domain = domain_type(view.schema.domain).for_view(view)
        return domain

    @contextmanager
    def locked(self) -> Iterator[Domain]:
        """Yield the domain while no other writer can change the base. It is for cbr's own parts, and may change."""
        self._database.version()
        with self._database.writing():
            yield self.domain

    def get(self, case_id: str) -> dict[str, Any]:
        """Return the case with that id, or raise `InputError`."""
        schema = self.view.schema
        with self._database.reading() as session:
            return shown(schema, history.require_cases(session, schema, [str(case_id)])[str(case_id)])

    def add(self, rows: Rows) -> list[str]:
        """Store mappings, models or a data frame, all or none, and return their ids."""
        with self._changing(given := GivenRows(rows)) as (session, schema):
            new, _ = typed_cases(schema, given)
            new = cases.with_free_ids(session, schema, new)
            cases.insert(session, new)
        return new[KEY].to_list()

    def answer(self, query: Query | str, *, accept: float | None = None, level: str | None = None) -> Answer:
        """Say what one query means, in any domain.

        Args:
            accept: replaces the domain's threshold.
            level: for addresses, `building` accepts a building when only the unit is in doubt.
        """
        return self.answer_many([query], accept=accept, level=level)[0]

    def answer_many(self, queries: Rows, *, accept: float | None = None, level: str | None = None) -> Results[Answer]:
        """Answer mappings, a data frame, or lines of text where the domain takes those."""
        typed = _queries(domain := self.domain.at_level(level), queries)
        return Results(one for batch in in_batches(domain, typed, accept) for one in batch)

    def retrieve(
        self,
        query: Query,
        k: int = 10,
        *,
        where: Where = None,
        weights: Weights = None,
        accept: float | None = None,
        min_similarity: float = 0,
    ) -> Results[Match]:
        """Return the k most similar cases, most similar first.

        Args:
            query: values by field. Fields that it leaves out do not count.
            where: hard filters, such as `{"price": {"<=": 9000}}`.
            weights: fields' weights, for this query only.
            accept: the least confidence for the status `accepted`, by default 0.9.
            min_similarity: leaves out the cases that are less similar.
        """
        domain, options = self._by_fields(), QueryOptions(where, weights, accept, min_similarity)
        return Results(recall.retrieve(domain, _one(domain, query), k, options)[0])

    def retrieve_many(
        self,
        queries: Rows,
        k: int = 10,
        *,
        where: Where = None,
        weights: Weights = None,
        accept: float | None = None,
        min_similarity: float = 0,
    ) -> Results[Results[Match]]:
        """Retrieve for each of many mappings, or each row of a data frame."""
        domain, options = self._by_fields(), QueryOptions(where, weights, accept, min_similarity)
        return Results(map(Results, recall.retrieve(domain, typed_queries(domain.view.schema, queries), k, options)))

    def solve(
        self,
        query: Query,
        k: int | None = None,
        *,
        method: Method = "auto",
        where: Where = None,
        weights: Weights = None,
        adapt: Adaptation | None = None,
        accept: float | None = None,
        min_similarity: float = 0,
        coverage: float = COVERAGE,
    ) -> Solution:
        """Predict the target's value for a query.

        Args:
            k: how many cases take part. By default the method decides.
            method: `auto`, `vote`, `distance` or `regression`.
            where: hard filters, as for `retrieve`.
            weights: fields' weights, for this query only.
            adapt: takes the query and the cases, and returns a value of your own. The confidence is then that value's.
            accept: the least confidence for the status `accepted`, by default 0.9.
            min_similarity: leaves out the cases that are less similar.
            coverage: the share of true numbers that intervals should hold.
        """
        domain, options = self._by_fields(), QueryOptions(where, weights, accept, min_similarity, coverage)
        return recall.solve(domain, _one(domain, query), method, k, options, adapt)[0]

    def solve_many(
        self,
        queries: Rows,
        k: int | None = None,
        *,
        method: Method = "auto",
        where: Where = None,
        weights: Weights = None,
        accept: float | None = None,
        min_similarity: float = 0,
        coverage: float = COVERAGE,
    ) -> Results[Solution]:
        """Solve each of many mappings, or each row of a data frame."""
        domain, options = self._by_fields(), QueryOptions(where, weights, accept, min_similarity, coverage)
        return Results(recall.solve(domain, typed_queries(domain.view.schema, queries), method, k, options))

    def retain(self, case: Query, solution: Any = None, *, source: str = FROM_PYTHON) -> Entry:
        """Keep a case with its revised solution. The same input gets that solution from then on."""
        values, target = dict(as_mapping(case)), self.view.schema.target
        if solution is not None:
            if target is None:
                raise InputError("This case base has no target, so a case has no solution. Use `decide` for a match.")
            values[target] = solution
        with self._changing(GivenRows([values])) as (_, schema):
            if typed_cases(schema, [values])[0][target or KEY].has_nulls() and target:
                raise InputError(f"A retained case needs a solution: a value for {target!r}.")
            domain = type(self.domain)(replace(self.view, schema=schema))
            decision = Decision(_one(domain, values).row(0), new_case=values)
            return retain(domain, [decision], source) if target else retain(domain, [], source, [values])

    def decide(self, query: Query | str, case_id: str | None, *, source: str = FROM_PYTHON) -> Entry:
        """Record which case a query means, or with None that it means none."""
        with self.locked() as domain:
            typed = _queries(domain, [query]) if domain.text_field or isinstance(query, str) else _one(domain, query)
            return retain(domain, [Decision(typed.row(0), None if case_id is None else str(case_id))], source)

    def dedupe(self) -> Any:
        """Find the cases that are one entity, and return them as `cbr.records.Duplicates`. No case is changed."""
        return self.domain.duplicates()

    def decide_pair(self, case_id: str, other_id: str, *, same: bool, source: str = FROM_PYTHON) -> Entry | None:
        """Record that two cases are the same entity, or different ones. Return None if that is recorded already."""
        if str(case_id) == str(other_id):
            raise InputError(f"A pair needs two cases, and both are {str(case_id)!r}.")
        with self.locked() as domain:
            return retain_pairs(domain, [(str(case_id), str(other_id), bool(same))], source)

    def update(self, case_id: str, changes: Mapping[str, Any], *, source: str = FROM_PYTHON) -> Entry:
        """Change some values of a case, as an action that `undo` takes back."""
        key = str(case_id)
        with self._changing(GivenRows([changes])) as (session, schema):
            case = history.require_cases(session, schema, [key])[key]
            values = {**shown(schema, case), **changes, KEY: key}
            action = history.begin(session, "update", source)
            history.edit(session, schema, action, typed_cases(schema, [values])[0])
            return history.entries(session, action)[0]

    def remove(self, case_ids: str | Iterable[str], *, source: str = FROM_PYTHON) -> Entry:
        """Remove one case or several, as an action that `undo` takes back."""
        ids = [case_ids] if isinstance(case_ids, str | int) else case_ids
        return self._remove(list(dict.fromkeys(map(str, ids))), "remove", source)

    def history(self) -> list[Entry]:
        """Return every action, oldest first."""
        with self._database.reading() as session:
            return history.entries(session)

    def undo(self, action: int | None = None) -> Entry:
        """Take back an action of the history, by default the last, with the rules that rested on it."""
        self._database.version()
        with self._database.writing() as session:
            return replacing.undo(session, self.view.schema, action)

    def change_schema(self, schema: SchemaSource, *, source: str = FROM_PYTHON) -> Entry:
        """Add fields, or change their types or settings, as an action that `undo` takes back.

        The cases and the history stay. A column that the new schema lacks is carried along.
        """
        return change_schema(self.domain, Schema.load(schema), source)

    def learn(self, labelled: Rows | None = None, *, weights: str = "learned") -> Learning:
        """Learn from labelled queries, else from the target, else from the decisions.

        From a target, `weights` may be "stretched" or "equal" instead.
        """
        domain = self.domain
        if labelled is not None and not matching_header(
            domain.text_field or "", (labelled := GivenRows(labelled)).columns
        ):
            domain = self._by_fields()
        return refit.learn(domain, labelled, weights=weights)

    def prune(self, *, apply: bool = False) -> Pruning:
        """Find the cases that the base can do without. Only `apply` removes them, and `undo` brings them back."""
        planned = pruning.plan(self.domain)
        if not apply or not planned.ids:
            return planned
        removal = self._remove(planned.ids, "prune", "prune")
        return replace(planned, action=removal.id)

    @contextmanager
    def _changing(self, given: GivenRows) -> Iterator[tuple[Any, Schema]]:
        """Yield a transaction, and the schema with the Python types of these rows noted in it."""
        self._database.version()
        with self._database.writing() as session:
            view = self.view
            schema = with_python_types(view.schema, given, lambda name: view.snapshot.current()[name])
            if schema != view.schema:
                write_setting(session, "schema", schema.model_dump_json(exclude_defaults=True))
            yield session, schema

    def _by_fields(self) -> Domain:
        """A domain that takes lines of text, or is not installed, has no decisions on queries of fields."""
        view = self.view
        if DOMAINS.get(view.schema.domain or PLAIN_DOMAIN) and not (domain := self._domain_of(view)).text_field:
            return domain
        return domain_type(PLAIN_DOMAIN)(replace(view, decisions=()))

    def _remove(self, ids: list[str], kind: str, source: str) -> Entry:
        view = self.view
        with self._database.writing() as session:
            history.require_cases(session, view.schema, ids)
            action = history.begin(session, kind, source)
            history.edit(session, view.schema, action, view.snapshot.settled.clear(), ids)
            return history.entries(session, action)[0]


def _several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _one(domain: Domain, query: Query) -> Queries:
    schema = domain.view.schema
    if not (typed := typed_queries(schema, [query])).row(0):
        raise InputError(f"The query has no value for any field. The fields are: {', '.join(schema.compared)}.")
    return typed


def _queries(domain: Domain, queries: Rows) -> Queries:
    if isinstance(queries, list | tuple) and all(isinstance(query, str) for query in queries):
        return domain.text_queries(queries) if queries else Queries({}, 0)
    return domain.queries(queries)
