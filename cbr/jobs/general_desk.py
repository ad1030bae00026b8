"""The desk of any other case base. With a target its answers are solutions, and without one they are cases."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle import recall, refine
from cbr.cycle.memory import Case, Decided, Memory, as_json
from cbr.cycle.reasoner import PLAIN, Wishes
from cbr.cycle.refine import Learning
from cbr.errors import InputError, unknown
from cbr.files.frames import renamed
from cbr.jobs.desk import NEW, NONE, OK, Card, Choice, Columns, Desk, Ruling
from cbr.retrieval import Match
from cbr.retrieval.matches import shown
from cbr.schema import KEY
from cbr.schema.headers import matching_headers
from cbr.schema.rows import GivenRows, Queries, cell_text, typed_cases

SOLUTION = "cbr_solution"
_SURE = 0.9
_CHOICES = 5
_LONGEST_VALUE = 80


class GeneralDesk(Desk):
    def __init__(self, base: CaseBase, accept: float | None = None) -> None:
        super().__init__(base)
        self._accept = _SURE if accept is None else accept

    @property
    def memory(self) -> Memory:
        return self.base._view().memory

    def columns_used(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        fields = self.base._view().schema.compared
        for field, name in (columns or {}).items():
            if field not in fields:
                raise InputError(unknown("field", field, fields))
            if name and name not in table.columns:
                raise InputError(unknown("column", name, table.columns))
        mapped = dict(columns or {})
        found = matching_headers((field for field in fields if field not in mapped), table.columns) | mapped
        return {field: found[field] for field in fields if found.get(field)}

    def queries(self, table: pl.DataFrame, columns: Columns) -> list[dict[str, Any]]:
        typed = self.typed(table, columns)
        return [typed.row(row) for row in range(typed.count)]

    def typed(self, table: pl.DataFrame, columns: Columns) -> Queries:
        given = GivenRows(table)
        given.columns = {field: given.columns[name] for field, name in self.columns_used(table, columns).items()}
        return refine.queries_among(self.base._view().index, given)

    def keys(self, queries: Sequence[Case]) -> list[str]:
        return [as_json(query) if query else "" for query in queries]

    def results(self, table: pl.DataFrame, columns: Columns, keep: Sequence[str] = ()) -> pl.DataFrame:
        return self.solutions(table, columns) if self.base._view().schema.target else self.matches(table, columns, keep)

    def matches(
        self, table: pl.DataFrame, columns: Columns, keep: Sequence[str] = (), k: int = _CHOICES, wishes: Wishes = PLAIN
    ) -> pl.DataFrame:
        view = self.base._view()
        for name in keep:
            if name not in view.schema.columns:
                raise InputError(unknown("column of the cases", name, view.schema.columns))
        queries = self.typed(table, columns)
        ranked = recall.ranked(view, queries, k, wishes)
        rows = [
            (
                *(found[0] if found else (None, None, 0.0)),
                "; ".join(f"{key}: {score}" for key, score, _ in found[1:]) or None,
                name,
            )
            for found, name in ranked
        ]
        types = {"cbr_id": pl.String, "cbr_similarity": pl.Float64, "cbr_confidence": pl.Float64}
        results = pl.DataFrame(
            rows, types | dict.fromkeys(["cbr_alternatives", "cbr_decided_by"], pl.String), orient="row"
        )
        if not keep:
            return results
        kept = view.whole.cases.select(
            pl.col(KEY).alias("cbr_id"),
            *(view.whole.cases[name].alias(f"cbr_case_{name}") for name in dict.fromkeys(keep)),
        )
        return results.join(kept, on="cbr_id", how="left", maintain_order="left")

    def solutions(
        self, table: pl.DataFrame, columns: Columns, k: int | None = None, method: str = "auto", wishes: Wishes = PLAIN
    ) -> pl.DataFrame:
        view = self.base._view()
        rows = [
            (
                s.value if view.schema.predicts_number else cell_text(s.value),
                round(s.confidence, 4),
                ";".join(m.id for m in s.cases) or None,
                s.decided_by,
            )
            for s in recall.solve(view, self.typed(table, columns), method, k, wishes)
        ]
        types = {SOLUTION: pl.Float64 if view.schema.predicts_number else pl.String, "cbr_confidence": pl.Float64}
        return pl.DataFrame(rows, types | dict.fromkeys(["cbr_cases", "cbr_decided_by"], pl.String), orient="row")

    def doubts(self, queries: Sequence[Case]) -> list[str | None]:
        view, typed = self.base._view(), self._as_queries(queries)
        if view.schema.target:
            chances = [solution.confidence for solution in view.reasoner.solve(typed)]
        else:
            chances = view.reasoner.rank(typed, 1)[1].sum(axis=1).tolist()
        pairs = zip(self.keys(queries), chances, strict=True)
        return [
            key if key and chance < self._accept and key not in view.memory.in_force else None for key, chance in pairs
        ]

    def card(self, query: Case) -> Card:
        view, typed = self.base._view(), self._as_queries([query])
        text = self._label(shown(view.schema, query))
        if not view.schema.target:
            return Card(text, "review", [], list(map(self._choice, recall.retrieve(view, typed, _CHOICES, PLAIN)[0])))
        solution = recall.solve(view, typed, "auto", None, PLAIN)[0]
        votes = solution.votes or ({} if solution.value is None else {round(solution.value, 4): solution.confidence})
        choices = [
            Choice(str(cell_text(v)), f"{view.schema.target}: {cell_text(v)}", share) for v, share in votes.items()
        ]
        notes = [
            f"case {m.id}, {cell_text(m.case[view.schema.target])}: {self._label(m.case)}" for m in solution.cases[:3]
        ]
        return Card(text, "review", notes, choices[:9])

    def search(self, text: str) -> list[Choice]:
        """With a target, the text is a solution of the reviewer's own."""
        schema = self.base._view().schema
        if schema.target:
            return [Choice(text.strip(), f"{schema.target}: {text.strip()}")]
        found = []
        with suppress(InputError):
            found.append(Choice(text.strip(), self._label(self.base.get(text.strip()))))
        words = {name: text for name, field in schema.compared.items() if field.type in ("text", "symbol")}
        return found + [Choice(m.id, self._label(m.case)) for m in (self.base.retrieve(words, 8) if words else [])]

    def ruling(self, query: Case, value: str, row: Case, known: Mapping[str, Case]) -> Ruling:
        view, word = self.base._view(), value.lower() if value not in known else ""
        if view.schema.target and "cbr_id" not in row:
            return self._solved(query, value, row)
        if word == NONE:
            return Ruling(Decided(dict(query), None))
        if word == NEW and not view.schema.target:
            earlier = self.memory.in_force.get(as_json(query))
            return (
                Ruling(Decided(dict(query), earlier.case_id)) if earlier and earlier.case_id else self._new(query, {})
            )
        if word == OK and not (value := row.get("cbr_id") or ""):
            raise InputError("'ok' needs a candidate, and this row has none")
        if value not in known:
            raise InputError(f"there is no case with the id {value!r}")
        return Ruling(Decided(dict(query), value))

    def learn(self, table: pl.DataFrame | None, columns: Columns, weights: str) -> Learning:
        if table is not None:
            table = renamed(table, self.columns_used(table, columns))
        return self.base.learn(table, weights=weights)

    def _solved(self, query: Case, value: str, row: Case) -> Ruling:
        view = self.base._view()
        target, classes = str(view.schema.target), [] if view.schema.predicts_number else view.reasoner.classes
        word = value.lower() if value not in classes else ""
        if word == NONE:
            return Ruling(Decided(dict(query), None))
        if word == OK and not (value := row.get(SOLUTION) or ""):
            raise InputError("'ok' needs a solution, and this row has none")
        try:
            stored = typed_cases(view.schema, [shown(view.schema, query) | {target: value}])[0][target][0]
        except InputError as error:
            raise InputError(str(error).partition(": ")[2].rstrip(".")) from None
        if stored is None:
            raise InputError(f"{value!r} is no value for {target!r}")
        earlier = self.memory.in_force.get(as_json(query))
        if earlier and earlier.case and earlier.case.get(target) == stored:
            return Ruling(Decided(dict(query), earlier.case_id))
        return self._new(query, {target: value})

    def _new(self, query: Case, solution: Case) -> Ruling:
        return Ruling(Decided(dict(query), ""), shown(self.base._view().schema, query) | dict(solution))

    def _as_queries(self, queries: Sequence[Case]) -> Queries:
        fields = self.base._view().schema.compared
        return Queries({name: [query.get(name) for query in queries] for name in fields}, len(queries))

    def _choice(self, match: Match) -> Choice:
        return Choice(match.id, self._label(match.case), match.confidence)

    def _label(self, case: Case) -> str:
        values = ((name, cell_text(case.get(name))) for name in self.base._view().schema.compared)
        return ", ".join(f"{name}: {text[:_LONGEST_VALUE]}" for name, text in values if text)
