"""Revise: from what a person wrote in `cbr_decision` to decisions, all of which are retained or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from cbr.advice import composed, preceded
from cbr.cycle.answers import results, studied
from cbr.cycle.domain import Domain
from cbr.cycle.edited_inputs import displaced_checks
from cbr.cycle.pair_decisions import is_pair_table, retain_pair_table
from cbr.cycle.result_columns import CHOSEN, EDITION, ID, INPUT_CHECK, SOLUTION, are_results, names_a_case
from cbr.cycle.retain import retain
from cbr.cycle.reviewed_rows import LOST, NEW, NONE, OK, RULE, Reviewed, RowReader, is_in_force
from cbr.cycle.rules import new_rules
from cbr.errors import InputError
from cbr.files.header import plain_name
from cbr.schema import ROW, Columns, Queries, text_frame
from cbr.schema.headers import DECISION
from cbr.store.change_log import log_changes
from cbr.store.decisions import Case, Decision, Rule
from cbr.store.history import Entry

__all__ = [
    "CHOSEN",
    "DECISION",
    "LOST",
    "NEW",
    "NONE",
    "OK",
    "RULE",
    "Retained",
    "Reviewed",
    "is_in_force",
    "read_decisions",
    "retain_said",
    "retain_table",
    "with_plain_names",
]


@dataclass(frozen=True)
class Retained:
    """How many decisions were given, and their action. It is None where all were in force already."""

    decisions: int
    entry: Entry | None


def with_plain_names(table: pl.DataFrame) -> pl.DataFrame:
    """Return a table with headers such as `CBR Decision` as `cbr_decision`."""
    plain_names = {name: plain_name(name) for name in table.columns}
    respelled = {name: plain for name, plain in plain_names.items() if plain not in table.columns}
    # A column such as `CBR Score` is the user's own, unless that of the answer is spelled so too.
    if ID in respelled.values() or SOLUTION in respelled.values():
        return table.rename({name: plain for name, plain in respelled.items() if plain.startswith("cbr_")})
    return table.rename({name: plain for name, plain in respelled.items() if plain == DECISION})


def read_decisions(domain: Domain, table: pl.DataFrame, *, is_old: bool = False) -> list[Reviewed]:
    """Return what each row with a `cbr_decision` means. The domain's `study` says how to read the table.

    `is_old` says that its file may have been saved before the last edition came.
    """
    all_cells = _result_cells(table)
    is_decided = all_cells[DECISION].is_not_null()
    decided_rows = table.filter(is_decided)
    cells = all_cells.filter(is_decided)
    has_results = are_results(cells.columns)
    if not has_results and OK in cells[DECISION].str.to_lowercase():
        # With no results beside it, `ok` means today's answer.
        cells = cells.with_columns(text_frame(results(domain, decided_rows)).drop(ROW))

    @cache
    def displaced() -> set[str]:
        keys = domain.query_reader.keys(domain.query_reader.queries(table, domain.study.columns))
        return displaced_checks(all_cells.select(INPUT_CHECK).to_dicts(), keys)

    queries = domain.query_reader.queries(decided_rows, domain.study.columns).all_readable()
    has_old_ids = is_old and not has_results and CHOSEN not in cells.columns
    return RowReader(domain, queries, cells.to_dicts(), has_old_ids=has_old_ids, displaced=displaced).read()


def retain_table(
    domain: Domain, table: pl.DataFrame, columns: Columns, source: str, *, is_old: bool = False
) -> Retained:
    """Retain the decisions in a reviewed table, or name every row that is wrong.

    `is_old` says that its file may have been saved before the last edition came.
    """
    table = with_plain_names(table)
    if DECISION not in table.columns:
        raise InputError(f"{source} has no column {DECISION!r}. Add one, and fill it with a case id, ok, none or new.")
    if is_pair_table(table):
        return Retained(*retain_pair_table(domain, table, source, is_old=is_old))
    domain = studied(domain, table, columns, learn=not names_a_case(table.columns))
    rows = read_decisions(domain, table, is_old=is_old)
    _require_no_problems(rows, source)
    by_key: dict[str, Decision] = {}
    rules: list[Rule] = []
    for row in rows:
        if row.decision and row.key:
            by_key.setdefault(row.key, row.decision)
        elif row.decision:
            rules += row.decision.rules
    retained = _retain_unless_known(domain, by_key, source, rules)
    if retained.entry:
        _mark_as_added(domain, rows)
    return retained


def retain_said(
    domain: Domain, decided: Sequence[tuple[Case, str]], edition: str, source: str, action: int | None = None
) -> Retained:
    """Retain queries, each with its `cbr_decision`, made with that edition in view. `action` is as for `retain`."""
    queries = Queries.of([query for query, _ in decided])
    cells = [{DECISION: cell, EDITION: edition} for _, cell in decided]
    by_key = {}
    for row in RowReader(domain, queries, cells).read():
        if row.decision is None:
            raise InputError(preceded("Not retained: ", row.problem))
        by_key[row.key] = row.decision
    return _retain_unless_known(domain, by_key, source, action=action)


def _result_cells(table: pl.DataFrame) -> pl.DataFrame:
    """Return a table's `cbr_` columns as trimmed text, with each row's number. A blank cell is None."""
    cells = text_frame(table.select(name for name in table.columns if name.startswith("cbr_")))
    return cells.with_columns(pl.exclude(ROW).str.strip_chars().replace("", None))


def _require_no_problems(rows: Sequence[Reviewed], source: str) -> None:
    problems = [(row.cells[ROW], row.problem) for row in rows if row.problem]
    problems += _contradictions(rows)
    if not problems:
        return
    lines = [preceded(f"\n  row {number}: ", problem) for number, problem in sorted(problems)]
    listing = composed(lambda *texts: "".join(texts), *lines)
    raise InputError(preceded(f"Nothing was retained. Mend these rows of {source}:", listing))


def _contradictions(rows: Sequence[Reviewed]) -> list[tuple[int, str]]:
    """Return the number and the problem of each row that decides an input otherwise than another row does."""
    meanings_by_key: dict[str, list[tuple[int, object]]] = {}
    for row in rows:
        if row.decision and row.key:
            meaning = (row.decision.case_id, row.decision.new_case)
            meanings_by_key.setdefault(row.key, []).append((row.cells[ROW], meaning))
    problems = []
    for meanings in meanings_by_key.values():
        for number, meant in meanings:
            rival = next((other_number for other_number, other in meanings if other != meant), None)
            if rival is not None:
                problems.append((number, f"it contradicts row {rival}, which has the same input"))
    return problems


def _retain_unless_known(
    domain: Domain, by_key: Mapping[str, Decision], source: str, rules: Sequence[Rule] = (), action: int | None = None
) -> Retained:
    rules = new_rules(rules, domain.view.rule_sets)
    if not rules and all(is_in_force(domain, key, decision) for key, decision in by_key.items()):
        return Retained(len(by_key), None)
    entry = retain(domain, list(by_key.values()), source, rules=rules, action=action)
    return Retained(len(by_key), entry)


def _mark_as_added(domain: Domain, rows: Sequence[Reviewed]) -> None:
    """An export's list holds the cases that its user added. Mark them, so that they outlive the next edition here."""
    added = set()
    for row in rows:
        is_exported_addition = row.cells[DECISION] == NEW and row.cells.get(CHOSEN)
        if is_exported_addition and row.decision and row.decision.case_id:
            added.add(row.decision.case_id)
    if added:
        with domain.view.database.writing() as session:
            log_changes(session, sorted(added))
