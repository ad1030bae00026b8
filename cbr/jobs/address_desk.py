"""The desk of an address list."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cbr.address import Corrector, faults, searching
from cbr.address.changes import has
from cbr.address.cleaning import comparable
from cbr.address.clerk import IDENTITY, TEXT, text_keys
from cbr.address.corrector import texts_of
from cbr.address.layouts import census_header, find_layout
from cbr.address.phrases import name_words
from cbr.address.verdicts import ACCEPTED
from cbr.casebase import CaseBase
from cbr.cycle.memory import Case, Decided, Memory
from cbr.cycle.refine import Learning
from cbr.cycle.retain import Entry
from cbr.errors import InputError
from cbr.jobs.desk import NEW, NONE, OK, Card, Choice, Columns, Desk, Ruling

_CHOICES = 9
_STREET_DOUBT = (
    faults.of_field("street") | faults.of_field("street_type") | faults.of_field("directional")
) & ~faults.OMISSIONS
_CITY_DOUBT = faults.CITY_UNKNOWN | faults.CITY_RELATED | faults.CITY_TYPO


class AddressDesk(Desk):
    headless = staticmethod(census_header)

    def __init__(self, base: CaseBase, accept: float | None = None) -> None:
        super().__init__(base)
        self.corrector = Corrector(base, accept=accept)

    @property
    def memory(self) -> Memory:
        return self.corrector._clerk().memory

    def columns_used(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        return find_layout(table, columns, is_list=False)

    def queries(self, table: pl.DataFrame, columns: Columns) -> list[dict[str, Any]]:
        return [{TEXT: text or ""} for text in texts_of(table, columns)]

    def keys(self, queries: Sequence[Case]) -> list[str]:
        return IDENTITY.keys(queries)

    def results(self, table: pl.DataFrame, columns: Columns, keep: Sequence[str] = ()) -> pl.DataFrame:
        return self.corrector._answer(texts_of(table, columns)).table(self.corrector._kept(keep))

    def doubts(self, queries: Sequence[Case]) -> list[str | None]:
        """A rule can settle a street's or a city's spelling for many doors. Any other doubt is about one text."""
        texts = pl.Series([query[TEXT] for query in queries], dtype=pl.String)
        answers = self.corrector._answer(texts)
        status, key = pl.col("status"), pl.col("key")
        by_rule = status.is_in(["review", "no_match"]) & ~has(faults.RULE_SUGGESTS).fill_null(False)
        street = pl.concat_str("phrase", "typed_city", separator=", ", ignore_nulls=True)
        group = (
            pl.when(status.is_in([*ACCEPTED, "not_street"]) | pl.col("is_decided") | (key == ""))
            .then(None)
            .when(by_rule & has(_STREET_DOUBT))
            .then("street " + street)
            .when(by_rule & has(_CITY_DOUBT))
            .then(pl.format("city {} for {}", "typed_city", "city"))
            .when(by_rule & pl.col("faults").is_null())
            .then("street " + pl.col("skeleton").str.replace_all(r" [,%]|@ ", ""))
            .otherwise("text " + key)
        )
        frame = answers.frame.with_columns(
            answers.peeled["skeleton"], key=text_keys(texts), is_decided=answers.is_decided
        )
        return frame.select(group).to_series().to_list()

    def card(self, query: Case) -> Card:
        answer, clerk = self.corrector.correct(query[TEXT]), self.corrector._clerk()
        chances = {answer.id: answer.confidence} if answer.id and answer.status != "unknown_number" else {}
        chances |= {other.id: other.confidence for other in answer.alternatives}
        rows = clerk.rows_of(list(chances))
        likely = [rows[key] for key in chances if key in rows]
        if answer.status in ("no_match", "unknown_number"):
            likely += searching.same_door_in_town(clerk, query[TEXT], _CHOICES)
        found = searching.candidates(clerk, list(dict.fromkeys(likely))[:_CHOICES])
        notes = [*answer.changes, *([answer.decided_by] if answer.decided_by else [])]
        return Card(answer.text, answer.status, notes, [Choice(c.id, c.address, chances.get(c.id)) for c in found])

    def search(self, text: str) -> list[Choice]:
        return [Choice(found.id, found.address) for found in self.corrector.search(text, _CHOICES)]

    def ruling(self, query: Case, value: str, row: Case, known: Mapping[str, Case]) -> Ruling:
        word = value.lower() if value not in known else ""
        if word == NONE:
            return Ruling(Decided(dict(query), None))
        if word == NEW:
            earlier = self.memory.in_force.get(self.keys([query])[0])
            if earlier and earlier.case_id:
                return Ruling(Decided(dict(query), earlier.case_id))
            return Ruling(Decided(dict(query), ""), self.corrector._new_case(query[TEXT]))
        if word == OK:
            if row.get("cbr_status") == "unknown_number":
                raise InputError(
                    "'ok' would take the neighbour's door, as the list lacks this number. Write 'new', 'none' or an id"
                )
            if not (value := row.get("cbr_id") or ""):
                raise InputError("'ok' needs a candidate, and this row has none")
        if value not in known:
            raise InputError(f"there is no case with the id {value!r}")
        if value == row.get("cbr_id") and row.get("cbr_status") != "unknown_number" and _has_moved(row, known[value]):
            raise InputError(f"the id {value!r} now names another address than the file shows. Correct the file again")
        return Ruling(Decided(dict(query), value))

    def keep(self, rulings: Sequence[Ruling], source: str) -> Entry:
        return self.corrector._keep([r.decided for r in rulings], [r.new for r in rulings if r.new], source)

    def learn(self, table: pl.DataFrame | None, columns: Columns, weights: str) -> Learning:
        return self.corrector.learn(table, columns=columns)

    def words(self, text: str) -> list[str]:
        cleaned = comparable(pl.Series(text.split(), dtype=pl.String).str.replace(r"^(\d{5})-\d{4}$|^#", "$1"))
        return ["".join(name_words(tuple(word.split()))) for word in cleaned]


def _has_moved(row: Case, case: Case) -> bool:
    """A spreadsheet may rewrite a house number, so only plain digits are compared."""
    street, number, listed = row.get("cbr_street"), row.get("cbr_number") or "", case["number"] or ""
    is_other_number = number.isdecimal() and listed.isdecimal() and number.lstrip("0") != listed.lstrip("0")
    return is_other_number or bool(street and street.casefold() != (case["street"] or "").casefold())
