"""The result columns and explanations of plain tables."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cbr.cycle import recall
from cbr.cycle.acceptance import ACCEPTED, REVIEW
from cbr.cycle.answer import Alternative
from cbr.cycle.answers import Answers, at_rows
from cbr.cycle.reuse import Solution
from cbr.retrieval.unknown_symbols import unknown_symbols
from cbr.schema import KEY, cell_text
from cbr.store.decisions import Decision

_CASES_NOTED = 3


class Matches(Answers):
    """The most similar cases of a batch."""

    domain: Any

    @cached_property
    def similarity(self) -> np.ndarray:
        """The similarity of each query's case, or NaN."""
        return np.append(self.verdicts.candidates.details.round(4), np.nan)[self.verdicts.best]

    def remember(self, query: int, decision: Decision, row: int) -> None:
        """Apply a decision. Where the filters bar its case, the best allowed one stays, with no confidence."""
        own, match = (
            self.row[query],
            recall.decided_match(self.domain, self.queries.take([query]), decision, self.domain.options),
        )
        super().remember(query, decision, row if match else -1)
        if match or row < 0:
            self.similarity[query] = round(match[0].similarity, 4) if match else np.nan
        else:
            self.row[query] = own

    def explanations(self) -> Iterator[dict[str, Any]]:
        """Add the matches, with each field's part."""
        found = recall.retrieve(self.domain, self.queries, self.k, self.domain.options)
        return (own | {"matches": matches} for own, matches in zip(super().explanations(), found, strict=True))

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        """Return the columns of `cbr retrieve`."""
        scores = self.verdicts.candidates.details.round(4).tolist()
        others = [
            "; ".join(f"{key}: {scores[at]}" for key, at in own if scores[at] >= self.domain.options.min_similarity)
            or None
            for own in self.by_query(KEY, "candidate")
        ]
        own = self.frame.with_columns(
            similarity=pl.Series(self.similarity, nan_to_null=True), alternatives=pl.Series(others, dtype=pl.String)
        )
        marks = pl.Series(self.domain.marks(at_rows(self.domain.cases, self.row)), dtype=pl.String)
        names = [KEY, "similarity", "confidence", "alternatives", "decided_by"]
        table = self.with_kept(own.select(names), keep, self.row)
        return table.with_columns(
            cbr_fingerprint=marks.set(own[KEY].is_null(), None),
            cbr_status=own["status"],
            cbr_message=_sentences(unknown_symbols(self.domain.view.index, self.queries)),
        )


class Solutions(Answers):
    """The predicted classes or numbers of a batch."""

    def statuses(self) -> np.ndarray:
        """Return the cycle's statuses, but for accepting a query with a symbol that no case has."""
        status, has_notes = super().statuses(), [bool(own.notes) for own in self.verdicts.candidates.details]
        return np.where((status == ACCEPTED) & np.array(has_notes, dtype=bool), REVIEW, status)

    def explanations(self) -> Iterator[dict[str, Any]]:
        """Give the solution as the value, the votes as alternatives, and the cases behind it."""
        return map(self._explained, self.verdicts.candidates.details)

    def overview(self) -> pl.DataFrame:
        """Label each answer with its solution."""
        values = (self._rounded(own.value) for own in self.verdicts.candidates.details)
        labels = [None if own is None else f"{self.domain.view.schema.target}: {cell_text(own)}" for own in values]
        return self.frame.with_columns(label=pl.Series(labels, dtype=pl.String))

    def _rounded(self, value: Any) -> Any:
        view = self.domain.view
        return round(value, view.decimals(str(view.schema.target))) if isinstance(value, float) else value

    def _explained(self, solution: Any) -> dict[str, Any]:
        target = self.domain.view.schema.target
        if solution.value is None:
            return {}
        votes = solution.votes or {self._rounded(solution.value): solution.confidence}
        others = [Alternative(str(cell_text(v)), f"{target}: {cell_text(v)}", share) for v, share in votes.items()]
        cases = solution.cases[:_CASES_NOTED]
        notes = [f"case {m.id}, {cell_text(m.case[target])}: {self.domain.label(m.case)}" for m in cases]
        own = {"value": solution.value, "adapted": True, "label": others[0].label, "matches": solution.cases}
        return own | {"alternatives": others, "notes": notes, "message": " ".join(solution.notes) or None}

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        """Return the columns of `cbr solve`."""
        schema, solutions = self.domain.view.schema, self.verdicts.candidates.details
        own = _columns(solutions, schema.predicts_number) | {"cbr_status": self.frame["status"]}
        cases = pl.Series([";".join(m.id for m in s.cases) or None for s in solutions], dtype=pl.String)
        released = {name: own.pop(name) for name in ("cbr_solution", "cbr_confidence")}
        released |= {
            "cbr_cases": cases,
            "cbr_decided_by": pl.Series([s.decided_by for s in solutions], dtype=pl.String),
        }
        for name in schema.other_targets:
            others = [s.others.get(name) or Solution(None, 0.0, [], []) for s in solutions]
            own |= {
                f"{key}_{name}": column
                for key, column in _columns(others, schema.fields[name].type == "number").items()
            }
        return pl.DataFrame(released | own | {"cbr_message": _sentences([s.notes for s in solutions])})


def _columns(solutions: Sequence[Solution], is_number: bool) -> dict[str, pl.Series]:
    values = [s.value if is_number else cell_text(s.value) for s in solutions]
    columns = {
        "cbr_solution": pl.Series(values, dtype=pl.Float64 if is_number else pl.String),
        "cbr_confidence": pl.Series([round(s.confidence, 4) for s in solutions], dtype=pl.Float64),
        "cbr_status": pl.Series([s.status for s in solutions], dtype=pl.String),
    }
    ends = {f"cbr_{end}": pl.Series([getattr(s, end) for s in solutions], dtype=pl.Float64) for end in ("low", "high")}
    return columns | ends if is_number else columns


def _sentences(notes: Sequence[Sequence[str]]) -> pl.Series:
    return pl.Series([" ".join(own) or None for own in notes], dtype=pl.String)
