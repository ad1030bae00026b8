"""Domain: what one kind of case supplies to the cycle."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.cycle.acceptance import STATUSES, Status, Verdicts
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.case_reader import CaseReader
from cbr.cycle.keys import key_maker
from cbr.cycle.memory import Memory
from cbr.cycle.result_columns import shown_id
from cbr.cycle.rules import rules_in_force
from cbr.cycle.study import LEARNED, Study
from cbr.cycle.training import Examples, Training
from cbr.cycle.view import View
from cbr.errors import InputError, StoreError, unknown
from cbr.files.header import Hints
from cbr.files.svg_map import Background, Bounds
from cbr.learning import Model
from cbr.learning.chances import Candidates, Correction
from cbr.registry import DOMAINS, PLAIN_DOMAIN
from cbr.retrieval.matches import shown
from cbr.retrieval.queries import queries_among
from cbr.retrieval.terms import JOINED, query_values
from cbr.schema import KEY, GivenRows, Queries, Rows, Schema, cell_text, typed_queries
from cbr.schema.fields import TEXTS
from cbr.schema.headers import Columns, mapped_columns
from cbr.store.cases import frame_of
from cbr.store.decisions import Case, Decision, Rule

_LONGEST_VALUE = 80
# The signs that writers put in or leave out at will. A decimal point or a minus is not among them.
_SIGNS = re.compile(r"""(?<!\d)\.|\.(?!\d)|(?<=\w)-|-(?!\d)|[/,;:()'"·]""")


class Evidence(NamedTuple):
    """One kind of evidence against a candidate.

    Attributes:
        name: what `Domain.candidates` calls it. The one named `none` is the cost of "none of these".
        cost: the cost of one unit before learning. A cost of 2.3 makes a candidate ten times less likely.
        field: the part of the case that it is about.
        note: how an answer's reasons put it.
        veto: the status of an answer with this evidence, which is then never accepted without a decision.
        fixed: whether learning leaves the cost alone.
    """

    name: str
    cost: float
    field: str = ""
    note: str = ""
    veto: str | None = None
    fixed: bool = False


class Domain(CaseReader):
    """One kind of case. Subclass it, and name the subclass in the entry point group `cbr.domains`.

    A domain needs only `schema`, `evidence` and `candidates`. The cycle adds chances, acceptance, remembered
    decisions, undo and refitting. An instance stands for one case base at one moment, so it may cache freely.

    Attributes:
        schema: the schema of its cases, in any form that `Schema.load` takes.
        text_field: the name of a query that is one line of text. With None, a query has the fields of a case.
        evidence: the kinds of `Evidence` that it gives.
        statuses: each `Status` by name, the accepted ones first. A veto may name one that is added here.
        accept: the least confidence at which an answer is accepted.
        wording: what the page calls its things.
    """

    evidence: Sequence[Evidence] = ()
    statuses: Mapping[str, Status] = STATUSES
    accept = 0.95
    wording: Mapping[str, str] = {"file": "Answer a file", "rows": "queries", "search": "Search the list"}

    # The built-in domains also set these. They, and the methods that the API reference leaves out, may change.
    answers_type: Any = None
    result_type: Any = Answer
    correction: Correction | None = None
    evaluated_at: float | None = None
    can_add, can_correct, can_prune, studies_files = True, True, False, False
    # How exactly a case may be asked for, the usual level first; each reason's sentence, and its likely cause.
    levels: Sequence[str] = ()
    reasons: Mapping[str, str] = {}
    causes: Mapping[str, str] = {}
    study, level = Study(), ""

    def __init__(self, view: View) -> None:
        self.view = view

    @cached_property
    def cases(self) -> pl.DataFrame:
        """The stored cases, as a Polars frame with the column `id`."""
        return self.view.cached("cases", self.view.snapshot.current)

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules in force, those of the decisions first."""
        return [rule for rule, _ in self.sourced_rules]

    @property
    def sourced_rules(self) -> list[tuple[Rule, str]]:
        """Each rule in force with its source: a decision, an action that stored rules alone, or the file."""
        return [
            *(
                (rule, f"rule of {own.name}" if own.query else f"rule of action {own.action}")
                for rule, own in self.stored_rules
            ),
            *((rule, LEARNED) for rule, _ in self.study.rules),
        ]

    @property
    def stored_rules(self) -> list[tuple[Rule, Decision]]:
        """Each stored rule in force, with the decision or the rule set that holds it."""
        return rules_in_force([*self.memory.decisions, *self.view.rule_sets])

    def candidates(self, query: Case) -> Mapping[str, Mapping[str, float]]:
        """Return the cases that a query could mean: by id, the amount of each kind of evidence against it."""
        raise NotImplementedError(f"{type(self).__name__} must define `candidates`.")

    def key(self, query: Case) -> str:
        """Return a text that is equal for two queries that count as the same, and empty for an empty query."""
        if self.text_field:
            return " ".join(re.findall(r"[^\W_]+", (query.get(self.text_field) or "").casefold()))
        return self._key_of_fields(query)

    @cached_property
    def _key_of_fields(self) -> Callable[[Case], str]:
        return key_maker(self.view)

    def label(self, values: Case) -> str:
        """Return a case, or a query of fields, as one line for a person."""
        texts = ((name, cell_text(values.get(name))) for name in self.view.schema.compared)
        cut = ((name, text[:_LONGEST_VALUE] + "…" * (len(text) > _LONGEST_VALUE)) for name, text in texts if text)
        return ", ".join(f"{name}: {text}" for name, text in cut)

    def new_case(self, query: Case) -> Case:
        """Return the case that the decision `new` adds for a query, or raise `InputError`."""
        if not set(query) <= set(self.view.schema.columns):
            raise InputError("a case cannot be made from this query. Import the list again with that case in it")
        return shown(self.view.schema, query)

    def rules_from(self, decisions: Sequence[Decision]) -> Iterable[Iterable[Rule]]:
        """Return the rules that each decision teaches. Its `case` is None unless it names a stored one."""
        return [() for _ in decisions]

    def practice(self) -> Iterable[tuple[Case, str | None]]:
        """Yield made-up queries, each with the id of its case or None. An import learns the costs from them."""
        return ()

    # Importing.

    @classmethod
    def for_view(cls, view: View) -> "Domain":
        """Return the domain of a case base at one moment."""
        return cls(view)

    @property
    def file_hints(self) -> Hints:
        """The `hints` for this case base."""
        return self.hints(self.view.schema)

    def streets_table(self) -> pl.DataFrame | None:
        """Return the base's centrelines as `read_streets` takes them, if it has any."""
        return None

    def first_model(self) -> Model | None:
        """Return what an import learns, where that is more than `practice` can teach."""
        return None

    # Queries.

    @property
    def inputs(self) -> list[str]:
        """The fields of a query."""
        return [self.text_field] if self.text_field else list(self.view.schema.compared)

    @property
    def query_fields(self) -> list[str]:
        """The fields to which the columns of a file of queries can be mapped."""
        return self.inputs

    def query_columns(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        """Return the table's column for each of `query_fields` that it has. `columns` is the user's own choice."""
        return mapped_columns(self.inputs, table.columns, columns)

    def queries(self, table: Rows, columns: Columns = None) -> Queries:
        """Read the queries in a table, which may hold other columns too."""
        (given := GivenRows(table)).unnest(self.view.schema.columns)
        used = mapped_columns(self.inputs, list(given.columns), columns)
        given.columns = {field: given.columns[name] for field, name in used.items()}
        if not self.text_field:
            return queries_among(self.view.index, given)
        if not used:
            raise InputError(advised(f"No column is named {self.text_field!r}.", "name_column", field=self.text_field))
        return self.text_queries(given.columns[self.text_field])

    def study_sample(self, sample: pl.DataFrame, columns: Columns, *, learn: bool) -> Study:
        """Return what a sample of a file shows. Without `learn`, only its columns are chosen."""
        return Study(columns)

    def for_file(self, study: Study, level: str | None = None) -> "Domain":
        """Return the domain with what a file has shown, and at one of its `levels`."""
        if level and level not in self.levels:
            raise InputError(unknown("level", level, self.levels) if self.levels else "These cases have no levels.")
        own = type(self)(self.view) if self.studies_files else copy(self)
        own.study, own.level = study, level or ""
        return own

    def at_level(self, level: str | None) -> "Domain":
        """Return the domain at one of its `levels`, or itself for the usual one."""
        return self if not level or level in self.levels[:1] else self.for_file(self.study, level)

    def read_rules(self, table: pl.DataFrame, columns: Columns) -> tuple[list[Rule], list[str]]:
        """Return the rules in a table of aliases, and notes on the rows that give none."""
        raise InputError("Only an address list takes a table of aliases.")

    def text_queries(self, texts: Iterable[Any]) -> Queries:
        """Return one query for each line of text."""
        if not self.text_field:
            raise InputError(f"A query of this case base is no text. Its fields are: {', '.join(self.inputs)}.")
        return Queries({self.text_field: (lines := [cell_text(text) or "" for text in texts])}, len(lines))

    def keys(self, queries: Queries) -> list[str]:
        """Return the `key` of each query."""
        return list(map(self.key, queries.rows()))

    # Answering.

    @cached_property
    def costs(self) -> np.ndarray:
        """The cost of each kind of evidence: the learned one, or else its default."""
        return self.costs_in(self.view.model)

    @cached_property
    def vetoes(self) -> np.ndarray:
        """1 for each kind of evidence that is a veto, and else 0."""
        return np.array([bool(kind.veto) for kind in self.evidence], dtype=float)

    def costs_in(self, model: Model) -> np.ndarray:
        """Return the costs that a model gives the evidence."""
        return np.array([model.domain.get(kind.name, kind.cost) for kind in self.evidence], dtype=float)

    @cached_property
    def memory(self) -> Memory:
        """The decisions in force."""
        return Memory(self.view, self.keys, self._objections)

    @property
    def matching(self) -> "Domain":
        """The domain that answers with cases: this one, unless it answers with solutions."""
        return self

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the row in `cases` of each id that has one."""
        rows = self.cases[KEY].is_in(pl.Series(list(ids), dtype=pl.String).implode()).arg_true()
        return dict(zip(self.cases[KEY].gather(rows), rows, strict=True))

    def prepare(self) -> None:
        """Load what a search needs, ahead of the first query."""

    def batch_candidates(self, queries: Queries, k: int | None = None) -> Candidates:
        """Return the candidates of a whole batch. A fast domain overrides this in place of `candidates`."""
        names, asked = [kind.name for kind in self.evidence], list(enumerate(queries.rows()))
        found = [(at, *pair) for at, query in asked if self.key(query) for pair in self.candidates(query).items()]
        rows = self.rows_of(key for _, key, _ in found)
        evidence, places = np.zeros((len(found), len(names))), np.zeros((2, len(found)), dtype=int)
        for at, (query, key, amounts) in enumerate(found):
            if key not in rows or amounts.keys() - names:
                odd = unknown("evidence", min(amounts.keys() - names), names) if key in rows else f"No case is {key!r}."
                raise InputError(f"{type(self).__name__}.candidates gave something that it does not have. {odd}")
            evidence[at], places[:, at] = [amounts.get(name, 0) for name in names], (query, rows[key])
        order, none = np.lexsort((evidence @ self.costs, places[0])), [[name == "none" for name in names]]
        query, row = places[:, order]
        return Candidates(query=query, row=row, evidence=evidence[order], none=np.repeat(none, queries.count, 0) * 1.0)

    def more_candidates(self, verdicts: Verdicts) -> Candidates | None:
        """Search harder for the queries left in doubt, and return the whole batch's candidates. None: no need."""
        return None

    def result(self, answer: Answer) -> Any:
        """Return an answer as the `result_type` that `cbr correct --json` and `/api/correct` give."""
        return answer

    # Reviewing.

    def choices(self, query: Case, answer: Answer) -> list[Alternative]:
        """Return what a reviewer may choose for a query, likeliest first."""
        rivals = [rival for rival in answer.alternatives if rival.id != answer.id]
        if answer.id is None or answer.adapted:
            return rivals
        # The answer's own label may hold typed parts that its case lacks. A choice shows what choosing it stores.
        (label,) = self.labels(self.cases[list(self.rows_of([answer.id]).values())])
        return [Alternative(answer.id, label, answer.confidence), *rivals]

    def search(self, text: str, k: int) -> list[Alternative]:
        """Return the case with that id, and the cases that are most like the text."""
        schema, found = self.view.schema, self.view.snapshot.find([text.strip()]).values()
        words = {name: text for name, field in schema.compared.items() if field.type in (*TEXTS, "symbol")}
        (matches,) = self.view.reasoner.retrieve(typed_queries(schema, [words]), k)
        cases = [*(shown(schema, case) for case in found), *(match.case for match in matches)]
        return [Alternative(case[KEY], self.label(case)) for case in cases[:k]]

    def is_safe_default(self, answer: Answer, choice: Alternative) -> bool:
        """Say whether Enter may take this first choice."""
        return answer.status != "no_match"

    def standard_doubt(self, name: str) -> str:
        """Return the one name of all doubts that differ from this one only in spelling."""
        return name

    def counterparts(self, first: Case, case_id: str, others: Queries) -> list[Alternative | None]:
        """Return what each other query of a group means if its first means that case, or None where that is open."""
        return [None] * others.count

    def suggestions(self, text: str, k: int) -> list[Alternative]:
        """Return the cases that a line of text could be the beginning of."""
        return []

    def terms_of(self, rules: Collection[Rule]) -> set[str] | None:
        """Return the terms among the answers' `mentions` that these rules reach. None: they may change any answer."""
        return None

    def suggesting_rules(self) -> set[Rule]:
        """Return the rules in force that only suggest."""
        return set()

    def words(self, text: str) -> list[str]:
        """Return each word of a text in the form in which two spellings of it are equal."""
        return [_SIGNS.sub("", word).casefold() for word in text.split()]

    @property
    def decision_words(self) -> list[str]:
        """The words that a `cbr_decision` may hold."""
        return ["ok", "none", *["new"] * self.can_add]

    def own_decision(self, query: Case, said: str, row: Case) -> Decision | None:
        """Return what a `cbr_decision` means where the domain reads it in its own way, or raise `InputError`."""
        return None

    def require_ok(self, row: Case, case: Case) -> None:
        """Raise `InputError` where `ok` cannot mean this case, whose id a results row holds."""

    def listed_as(self, query: Case) -> str | None:
        """Return the id of a case that is just what the decision `new` would add for a query, if there is one."""
        return None

    def decision_cells(self, decision: Decision, said: str) -> Case:
        """Return the `cbr_` cells with which an export writes a decision. `said` is its id, `none` or `new`."""
        return {"cbr_decision": said} | ({} if said == "new" != decision.case_id else {"cbr_id": decision.case_id})

    def duplicates(self) -> Any:
        """Return the base's groups of cases that are one entity."""
        return domain_type(PLAIN_DOMAIN)(self.view).duplicates()

    def points(self, rows: np.ndarray) -> np.ndarray:
        """Return the longitude and latitude of some cases, with NaN for -1 and for a case that has no place."""
        return np.full((len(rows), 2), np.nan)

    def background(self, bounds: Bounds) -> Background:
        """Return what a map shows of the base within some bounds."""
        return Background()

    # Finding a case again.

    def identities(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        """Return what makes each case the same case: its words, since a new price does not make it another product."""
        names = [name for name in schema.compared if name in cases.columns]
        return _joined(cases, [name for name in names if schema.fields[name].type in TEXTS] or names)

    def contents(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        """Return what two cases share if one makes the other needless: by default all their fields."""
        return _joined(cases, list(schema.fields))

    def lapse(self, then: Case, now: Case) -> str | None:
        """Say why a decision no longer holds, although its case is still the same one."""
        return None

    def labels(self, cases: pl.DataFrame) -> list[str]:
        """Return the `label` of each of some stored cases."""
        return [self.label(shown(self.view.schema, case)) for case in cases.iter_rows(named=True)]

    def marks(self, cases: pl.DataFrame) -> list[str]:
        """Return what a results row holds of each case beside its id: by default its label."""
        return self.labels(cases)

    def shown_cases(self, row: Case) -> dict[str, str]:
        """Return the mark of each case that a results row shows, by its id."""
        pieces = re.split(r"(?:^|; )([^;:]+): ", row.get("cbr_alternatives") or "")
        case_id = shown_id(row)
        own = {case_id: row["cbr_case"]} if case_id and row.get("cbr_case") else {}
        return dict(zip(pieces[1::2], pieces[2::2], strict=True)) | own

    def ids_of_labels(self, labels: Sequence[str]) -> list[list[str]]:
        """Return the ids of the cases that each mark could have been written for."""
        ids: dict[str, list[str]] = {}
        for key, label in zip((cases := self.view.snapshot.current())[KEY], self.marks(cases), strict=True):
            ids.setdefault(label, []).append(key)
        return [ids.get(label, []) for label in labels]

    def _objections(self, then: Sequence[Case], now: Sequence[Case]) -> list[str | None]:
        schema = self.view.schema
        was, became = (self.identities(schema, frame_of(schema, own)) for own in (then, now))
        pairs = zip(then, now, was == became, strict=True)
        return [self.lapse(old, new) if is_same else "its id now names something else" for old, new, is_same in pairs]

    # Learning and evaluating.

    def training(self, examples: Examples, weights: str) -> Training | None:
        """Return the domain's own way to refit. With None, the cycle refits the costs of the evidence."""
        return None

    def training_candidates(self, queries: Queries) -> Candidates:
        """Return the candidates to learn from, found without the rules, which would give the answers away."""
        plain = type(self)(self.view)
        plain.rules = []
        return plain.batch_candidates(queries)

    def field_weights(self, costs: np.ndarray) -> Mapping[str, float]:
        """Return the weights that the costs imply for retrieval by field similarity."""
        return {}

    def query_texts(self, queries: Queries) -> list[str]:
        """Return each query as plain text."""
        return [text or "" for text in query_values(queries, JOINED)]

    def case_texts(self) -> pl.Series:
        """Return each current case as plain text."""
        return self.view.whole.series(JOINED).fill_null("")

    def for_baselines(self, queries: Queries) -> tuple[Queries, list[str], list[str], str]:
        """Return the queries as fields, the cases and the queries as texts, and a pattern for an optional ending."""
        return queries, self.case_texts().to_list(), self.query_texts(queries), "$"


def _joined(cases: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    texts = (pl.col(name).cast(pl.String).str.to_lowercase().fill_null("") for name in names)
    return cases.select(pl.concat_str(texts, separator="\n").str.replace_all(r"[^\S\n]+", " ")).to_series()


def domain_type(name: str | None) -> type[Domain]:
    """Return the domain of that name. A schema that names none is of plain records."""
    found = DOMAINS.get(name or PLAIN_DOMAIN)
    if not (isinstance(found, type) and issubclass(found, Domain)):
        raise StoreError(f"{unknown('domain', name, DOMAINS.names())} Install the package that offers it.")
    return found
