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
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

import polars as pl
from pydantic import BaseModel

from cbr.cycle import case_edits, refit
from cbr.cycle.answer import Answer
from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import domain_of, domain_type, schema_of
from cbr.cycle.duplicate_rule import EVEN_CHANCE, DuplicateRule, Level
from cbr.cycle.pair_decisions import retain_pairs
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.refit import Learning
from cbr.cycle.retain import FROM_PYTHON, retain
from cbr.cycle.solution import COVERAGE, Adaptation, Method, Solution
from cbr.cycle.view import View
from cbr.editions.schema_change import change_schema
from cbr.editions.table_import import import_table
from cbr.errors import InputError, StoreError, UnknownIdError
from cbr.files.reading import table_of
from cbr.registry import PLAIN_DOMAIN
from cbr.results import Results, frame_html, frame_of
from cbr.retrieval import Match
from cbr.retrieval.matches import shown
from cbr.retrieval.queries import noting_targets
from cbr.schema import KEY, GivenRows, ImportOptions, Queries, Rows, Schema, matching_header, typed_cases, typed_queries
from cbr.schema.fields import Tolerance
from cbr.schema.given_rows import as_mapping
from cbr.schema.schema import SchemaSource
from cbr.store import Database, history, replacing
from cbr.store.decisions import Decision
from cbr.store.edition import Edition, publish
from cbr.store.history import Entry
from cbr.store.session import Session

if TYPE_CHECKING:
    from cbr.records.dedupe.duplicates import Duplicates
    from cbr.records.domain import Records
    from cbr.records.solve.pruning import Pruning

Query: TypeAlias = Mapping[str, Any] | BaseModel
Where: TypeAlias = Mapping[str, Any] | None
Weights: TypeAlias = Mapping[str, float] | None
Measures: TypeAlias = Mapping[str, Callable[..., Any]] | None
SchemaOrDomain: TypeAlias = "SchemaSource | type[Domain]"

_FIELDS_IN_REPR = 6
_CASES_IN_NOTEBOOK = 10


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
        self._records: Records | None = None
        self._remove_file: Callable[[], object] | None = None

    @classmethod
    def create(cls, path: str | PathLike[str], schema: SchemaOrDomain, *, measures: Measures = None) -> Self:
        """Make a new, empty base.

        Args:
            schema: a TOML file, a mapping of the same shape, a pydantic model, or a subclass of `Domain`.
            measures: as for `open`.
        """
        loaded_schema = schema_of(schema)
        no_cases, _ = typed_cases(loaded_schema, [])
        publish(Path(path), Edition(loaded_schema, no_cases))
        return cls.open(path, measures=measures)

    @classmethod
    def from_table(
        cls,
        table: Rows,
        path: str | PathLike[str] | None = None,
        *,
        target: str | Sequence[str] | None = None,
        schema: "SchemaOrDomain | None" = None,
        id: str | None = None,
        carried: str | Sequence[str] = (),
        types: Mapping[str, str] | None = None,
        decimal: str | None = None,
        embed: str | Sequence[str] = (),
        model: str | None = None,
        measures: Measures = None,
    ) -> Self:
        """Make a base of a table's rows, and learn its weights.

        Args:
            table: a pandas or Polars frame, mappings, or the path of a file.
            path: the base's file. With none, the base lasts only until it is closed.
            target: the column to predict, or several.
            schema: as for `create`. By default it is inferred.
            id: the column of ids, if it has another name.
            carried: the columns to keep out of the similarity.
            types: the type of some fields, such as `{"zip": "symbol"}`. The others are inferred.
            decimal: the numbers' decimal mark, where the values leave it open.
            embed: the text fields to compare by meaning too.
            model: their sentence model: a name on Hugging Face, a folder, or `python:NAME`.
            measures: as for `open`.

        Example:
            from cbr import CaseBase

            flats = [{"area": 30 + n, "rent": 500 + 9 * n} for n in range(40)]
            print(CaseBase.from_table(flats, target="rent").solve({"area": 52.5}).value)
        """
        targets = _as_list(target)
        first_target = targets[0] if targets else None
        options = ImportOptions(
            target=first_target or None,
            other_targets=targets[1:],
            columns={KEY: id} if id else None,
            carried=_as_list(carried),
            types=types or {},
            spelling={"decimal": decimal} if decimal else {},
            embed=_as_list(embed),
            model=model,
        )
        loaded_schema = None if schema is None else schema_of(schema)
        domain_class = domain_type(loaded_schema.domain if loaded_schema else None)

        with ExitStack() as cleanup:
            if path is None:
                folder = cleanup.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
                db = Path(folder, "cases.db")
            else:
                db = Path(path)
            import_table(domain_class, table_of(table), db, loaded_schema, options, functions=measures, origin=table)
            base = cls.open(db, measures=measures)
            if path is None:
                remove_folder = cleanup.pop_all().close
                base._remove_file = weakref.finalize(base, remove_folder)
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
        return bool(self.view.cases.find([str(case_id)]))

    def __getitem__(self, case_id: str | int) -> dict[str, Any]:
        view = self.view
        key = str(case_id)
        stored_case = view.cases.find([key]).get(key)
        if stored_case is None:
            raise UnknownIdError(f"There is no case with the id {key!r}.")
        return shown(view.schema, stored_case)

    def __repr__(self) -> str:
        try:
            view = self.view
        except StoreError:
            return "<CaseBase, closed>"
        place = "" if self._remove_file else f" in {self.path}"
        return f"<CaseBase of {view.count:,} cases{place}: {_outline(view.schema)}>"

    def _repr_html_(self) -> str:
        first_cases = list(islice(self, _CASES_IN_NOTEBOOK))
        title = repr(self).strip("<>")
        return frame_html(frame_of(first_cases), title)

    def to_frame(self) -> pl.DataFrame:
        """Return all cases as a Polars frame."""
        if not len(self):
            return self.view.snapshot.current()
        return frame_of(list(self))

    @property
    def path(self) -> Path:
        """The base's file."""
        return self._database.path

    @property
    def schema(self) -> Schema:
        """The schema, with the learned weights."""
        return self.view.learned_schema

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
        view = self.view
        domain = self._domain
        if domain is None or domain.view is not view:
            domain = domain_of(view)
            self._domain = domain
        return domain

    @property
    def records(self) -> "Records":
        """The base as a plain table, whatever its domain. It is for cbr's own parts, and may change."""
        view = self.view
        if view.schema.domain in (None, PLAIN_DOMAIN):
            return cast("Records", self.domain)
        records = self._records
        if records is None or records.view is not view:
            records = cast("Records", domain_type(PLAIN_DOMAIN).for_view(view))
            self._records = records
        return records

    @contextmanager
    def locked(self) -> Iterator[Domain]:
        """Yield the domain while no other writer can change the base. It is for cbr's own parts, and may change."""
        with self._writing():
            yield self.domain

    def get(self, case_id: str) -> dict[str, Any]:
        """Return the case with that id, or raise `InputError`."""
        schema = self.view.schema
        key = str(case_id)
        with self._database.reading() as session:
            stored_cases = history.require_cases(session, schema, [key])
        return shown(schema, stored_cases[key])

    def add(self, rows: Rows) -> list[str]:
        """Store mappings, models or a data frame, all or none, and return their ids."""
        given_rows = GivenRows(rows)
        with self._writing() as session:
            return case_edits.add(session, self.view, given_rows)

    def answer(self, query: Query | str, *, accept: float | None = None, level: str | None = None) -> Answer:
        """Say what one query means, in any domain.

        Args:
            accept: replaces the domain's threshold.
            level: for addresses, `building` accepts a building when only the unit is in doubt.
        """
        return self.answer_many([query], accept=accept, level=level)[0]

    def answer_many(self, queries: Rows, *, accept: float | None = None, level: str | None = None) -> Results[Answer]:
        """Answer mappings, a data frame, or lines of text where the domain takes those."""
        domain = self.domain.at_level(level)
        batches = in_batches(domain, _read_queries(domain, queries), QueryOptions(accept=accept))
        return Results(answer for batch in batches for answer in batch)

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

        In a base of another domain, a match is `accepted` only if `answer` accepts that case too.

        Args:
            query: values by field. Fields that it leaves out do not count.
            where: hard filters, such as `{"price": {"<=": 9000}}`.
            weights: fields' weights, for this query only.
            accept: the least confidence for the status `accepted`, by default 0.9.
            min_similarity: leaves out the cases that are less similar.
        """
        options = QueryOptions(k=k, where=where, weights=weights, accept=accept, min_similarity=min_similarity)
        records = self.records
        schema = records.view.schema
        (matches,) = records.retrieve(noting_targets(schema, query, _one_query(schema, query)), options)
        return Results(matches)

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
        """Retrieve for each of many mappings, or each row of a data frame. A bad cell fails only its own query."""
        options = QueryOptions(k=k, where=where, weights=weights, accept=accept, min_similarity=min_similarity)
        records = self.records
        given_rows = GivenRows(queries)
        typed = typed_queries(records.view.schema, given_rows, is_batch=True)
        noted = noting_targets(records.view.schema, given_rows, typed)
        results = Results(map(Results, records.retrieve(noted, options)))
        for position, problem in typed.notes.items():
            results[position].notes = (problem,)
        return results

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
        tolerance: Tolerance | None = None,
        class_weights: Mapping[Any, float] | str | None = None,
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
            tolerance: how far off a number may be and still count as right, such as 50 or "5%".
            class_weights: what a vote for each class counts for, such as `{"stroke": 10}`, or "balanced".
        """
        options = QueryOptions(
            k=k,
            method=method,
            where=where,
            weights=weights,
            adapt=adapt,
            accept=accept,
            min_similarity=min_similarity,
            coverage=coverage,
            tolerance=tolerance,
            class_weights=class_weights,
        )
        records = self.records
        (solution,) = records.solve(_one_query(records.view.schema, query), options)
        return solution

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
        tolerance: Tolerance | None = None,
        class_weights: Mapping[Any, float] | str | None = None,
    ) -> Results[Solution]:
        """Solve each of many mappings, or each row of a data frame. A bad cell fails only its own query."""
        options = QueryOptions(
            k=k,
            method=method,
            where=where,
            weights=weights,
            accept=accept,
            min_similarity=min_similarity,
            coverage=coverage,
            tolerance=tolerance,
            class_weights=class_weights,
        )
        records = self.records
        return Results(records.solve(typed_queries(records.view.schema, queries, is_batch=True), options))

    def retain(self, case: Query, solution: Any = None, *, source: str = FROM_PYTHON) -> Entry:
        """Keep a case with its revised solution. The same input gets that solution from then on."""
        values = dict(as_mapping(case))
        target = self.view.schema.target
        if solution is not None:
            if target is None:
                raise InputError("This case base has no target, so a case has no solution. Use `decide` for a match.")
            values[target] = solution

        with self._writing() as session:
            schema = case_edits.note_python_types(session, self.view, GivenRows([values]))
            stored_cases, _ = typed_cases(schema, [values])
            if target and stored_cases[target].has_nulls():
                raise InputError(f"A retained case needs a solution: a value for {target!r}.")
            domain = type(self.domain)(self.view.but(schema=schema))
            query = _one_query(schema, values).row(0)
            if target is None:
                return retain(domain, [], source, [values])
            return retain(domain, [Decision(query, new_case=values)], source)

    def decide(self, query: Query | str, case_id: str | None, *, source: str = FROM_PYTHON) -> Entry:
        """Record which case a query means, or with None that it means none."""
        with self.locked() as domain:
            if domain.text_field or isinstance(query, str):
                queries = _read_queries(domain, [query])
            else:
                queries = _one_query(domain.view.schema, query)
            decision = Decision(queries.row(0), None if case_id is None else str(case_id))
            return retain(domain, [decision], source)

    def dedupe(
        self, *, accept: float | None = None, agree: str | Sequence[str] = (), level: Level | None = None
    ) -> "Duplicates":
        """Find the cases that are one entity, and return them as `cbr.records.Duplicates`. No case is changed.

        Args:
            accept: the least chance at which cases are merged, by default 0.5. Those between 0.5 and it are held.
            agree: the columns in which one entity never has two values.
            level: `household` also joins the people of one family name at one address.
        """
        rule = DuplicateRule(EVEN_CHANCE if accept is None else accept, _as_list(agree), level or "person")
        return self.records.matching.duplicates(rule)

    def decide_pair(self, case_id: str, other_id: str, *, same: bool, source: str = FROM_PYTHON) -> Entry | None:
        """Record that two cases are the same entity, or different ones. Return None if that is recorded already."""
        if str(case_id) == str(other_id):
            raise InputError(f"A pair needs two cases, and both are {str(case_id)!r}.")
        with self.locked() as domain:
            return retain_pairs(domain, [(str(case_id), str(other_id), bool(same))], source)

    def update(self, case_id: str, changes: Mapping[str, Any], *, source: str = FROM_PYTHON) -> Entry:
        """Change some values of a case, as an action that `undo` takes back."""
        with self._writing() as session:
            return case_edits.update(session, self.view, str(case_id), changes, source)

    def remove(self, case_ids: str | Iterable[str], *, source: str = FROM_PYTHON) -> Entry:
        """Remove one case or several, as an action that `undo` takes back."""
        given_ids = [case_ids] if isinstance(case_ids, str | int) else case_ids
        distinct_ids = list(dict.fromkeys(map(str, given_ids)))
        with self._writing() as session:
            return case_edits.remove(session, self.view, distinct_ids, "remove", source)

    def history(self) -> list[Entry]:
        """Return every action, oldest first."""
        with self._database.reading() as session:
            return history.entries(session)

    def undo(self, action: int | None = None) -> Entry:
        """Take back an action of the history, by default the last, with the rules that rested on it."""
        with self._writing() as session:
            return replacing.undo(session, self.view.schema, action)

    def change_schema(self, schema: SchemaOrDomain, *, source: str = FROM_PYTHON) -> Entry:
        """Add fields, or change their types or settings, as an action that `undo` takes back.

        The cases and the history stay. A column that the new schema lacks is carried along.
        """
        return change_schema(self.domain, schema_of(schema), source)

    def learn(self, labelled: Rows | None = None, *, weights: str = "learned") -> Learning:
        """Learn from labelled queries, else from the target, else from the decisions.

        From a target, `weights` may be "stretched" or "equal" instead.
        """
        domain = self.domain
        if labelled is None:
            return refit.learn(domain, None, weights=weights)
        labelled_rows = GivenRows(labelled)
        if domain.text_field and not matching_header(domain.text_field, labelled_rows.columns):
            # Queries of fields teach the weights by which `retrieve` ranks.
            domain = self.records.matching
        return refit.learn(domain, labelled_rows, weights=weights)

    def prune(self, *, apply: bool = False) -> "Pruning":
        """Find the cases that the base can do without. Only `apply` removes them, and `undo` brings them back."""
        if not self.domain.learner.can_prune:
            name = self.view.schema.domain
            raise InputError(f"This base holds an official {name} list, from which nothing is ever pruned.")
        pruning = self.records.pruning()
        if not apply or not pruning.ids:
            return pruning
        with self._writing() as session:
            removal = case_edits.remove(session, self.view, pruning.ids, "prune", "prune")
        return replace(pruning, action=removal.id)

    @contextmanager
    def _writing(self) -> Iterator[Session]:
        """Yield a transaction, during which no other writer can change the base."""
        # Notices a file that another process has replaced, which cannot be done inside a transaction.
        self._database.version()
        with self._database.writing() as session:
            yield session


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    if isinstance(names, str):
        return [names]
    return list(names or ())


def _outline(schema: Schema) -> str:
    """Return a schema's first fields and its targets in one line, such as `area, rooms -> rent`."""
    names = list(schema.compared)
    outline = ", ".join(names[:_FIELDS_IN_REPR])
    if len(names) > _FIELDS_IN_REPR:
        outline += f" and {len(names) - _FIELDS_IN_REPR} more"
    if schema.targets:
        outline += " -> " + ", ".join(schema.targets)
    return outline


def _one_query(schema: Schema, query: Query) -> Queries:
    """Read one query of fields, which must have a value."""
    queries = typed_queries(schema, [query])
    if not queries.row(0):
        raise InputError(f"The query has no value for any field. The fields are: {', '.join(schema.compared)}.")
    return queries


def _read_queries(domain: Domain, queries: Rows) -> Queries:
    """Read a table of queries, or a list of lines of text."""
    if not isinstance(queries, list | tuple) or not all(isinstance(query, str) for query in queries):
        return domain.query_reader.queries(queries)
    return domain.query_reader.text_queries(queries) if queries else Queries({}, 0)
