"""Revise: from what a person wrote in `cbr_decision` to decisions, all of which are retained or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cbr.cycle.answers import results, studied
from cbr.cycle.domain import Domain
from cbr.cycle.refit import listed_id
from cbr.cycle.retain import retain
from cbr.errors import InputError
from cbr.schema import ROW, Columns, text_frame
from cbr.store.decisions import Case, Decision
from cbr.store.history import Entry

DECISION = "cbr_decision"
OK, NONE, NEW = "ok", "none", "new"


@dataclass(frozen=True)
class Retained:
    """How many decisions were given, and their action. It is None where all were in force already."""

    decisions: int
    entry: Entry | None


def retain_table(domain: Domain, table: pl.DataFrame, columns: Columns, source: str) -> Retained:
    """Retain the decisions in a reviewed table, or name every row that is wrong."""
    table = table.rename(
        {name: plain for name in table.columns if (plain := "_".join(name.lower().split())).startswith("cbr_")}
    )
    if DECISION not in table.columns:
        raise InputError(f"{source} has no column {DECISION!r}. Add one, and fill it with a case id, ok, none or new.")
    said = text_frame(table.select(name for name in table.columns if name.startswith("cbr_")))
    said = said.with_columns(pl.exclude(ROW).str.strip_chars().replace("", None))
    domain, is_decided = (
        studied(domain, table, columns, learn="cbr_id" not in said.columns),
        said[DECISION].is_not_null(),
    )
    table, said = table.filter(is_decided), said.filter(is_decided)
    if not {"cbr_id", "cbr_solution"} & set(said.columns) and OK in said[DECISION].str.to_lowercase():
        said = said.with_columns(text_frame(results(domain, table)).drop(ROW))
    queries, rows = domain.queries(table, domain.study.columns), said.to_dicts()
    known = _named_cases(domain, rows)
    problems: list[tuple[int, str]] = []
    by_key: dict[str, list[tuple[int, Decision]]] = {}
    for query, key, row in zip(queries.rows(), domain.keys(queries), rows, strict=True):
        try:
            if not key:
                raise InputError("it has a decision but no input")
            by_key.setdefault(key, []).append((row[ROW], _decision(domain, query, row, known)))
        except InputError as error:
            problems.append((row[ROW], str(error).rstrip(".")))
    for same in by_key.values():
        for number, one in same:
            if rivals := [n for n, other in same if (other.case_id, other.new_case) != (one.case_id, one.new_case)]:
                problems.append((number, f"it contradicts row {rivals[0]}, which has the same input"))
    if problems:
        lines = "".join(f"\n  row {number}: {problem}." for number, problem in sorted(problems))
        raise InputError(f"Nothing was retained. Mend these rows of {source}:{lines}")
    return _retain_changed(domain, {key: same[0][1] for key, same in by_key.items()}, source)


def retain_one(domain: Domain, key: str, query: Case, said: str, source: str) -> Retained:
    """Retain one `cbr_decision` on the query of that key."""
    try:
        decision = _decision(domain, query, {DECISION: said}, _named_cases(domain, [{DECISION: said}]))
    except InputError as error:
        raise InputError(f"Not retained: {str(error).rstrip('.')}.") from None
    return _retain_changed(domain, {key: decision}, source)


def _retain_changed(domain: Domain, by_key: Mapping[str, Decision], source: str) -> Retained:
    held = domain.memory.in_force
    is_known = all(key in held and held[key].case_id == d.case_id and not d.new_case for key, d in by_key.items())
    return Retained(len(by_key), None if is_known else retain(domain, list(by_key.values()), source))


def _named_cases(domain: Domain, rows: Sequence[Case]) -> dict[str, Case]:
    named = [row[name] for row in rows for name in (DECISION, "cbr_id") if row.get(name)]
    return domain.view.snapshot.find([*named, *(name.removesuffix(".0") for name in named)])


def _decision(domain: Domain, query: Case, row: Case, known: Mapping[str, Case]) -> Decision:
    said = listed_id(row[DECISION], known)
    row = {**row, "cbr_id": listed_id(row["cbr_id"], known)} if row.get("cbr_id") else row
    if own := domain.own_decision(query, said, row):
        return own
    word = said.lower() if said not in known else ""
    if word == NONE:
        return Decision(query, None)
    if word == NEW and domain.can_add:
        if (earlier := domain.memory.earlier(query)) and earlier.case_id:
            return Decision(query, earlier.case_id)
        return Decision(query, new_case=domain.new_case(query))
    if word == OK and not (said := row.get("cbr_id") or ""):
        raise InputError("'ok' needs a candidate, and this row has none")
    if said not in known:
        raise InputError(f"there is no case with the id {said!r}")
    domain.require_choice(known[said], row, is_ok=word == OK)
    return Decision(query, said)
