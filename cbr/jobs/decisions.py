"""Retaining a person's decisions, all of them or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cbr.cycle.memory import Case, find_cases
from cbr.cycle.refine import listed_id
from cbr.cycle.retain import Entry
from cbr.errors import InputError
from cbr.jobs.desk import DECISION, OK, Columns, Desk, Ruling
from cbr.schema import KEY
from cbr.schema.rows import ROW, text_frame


@dataclass(frozen=True)
class Retained:
    """`entry` is None where all the decisions were in force already."""

    decisions: int
    entry: Entry | None


def retain_table(desk: Desk, table: pl.DataFrame, columns: Columns, source: str) -> Retained:
    table = table.rename(
        {name: plain for name in table.columns if (plain := "_".join(name.lower().split())).startswith("cbr_")}
    )
    if DECISION not in table.columns:
        raise InputError(f"{source} has no column {DECISION!r}. Add one, and fill it with a case id, ok, none or new.")
    said = text_frame(table.select(name for name in table.columns if name.startswith("cbr_")))
    said = said.with_columns(pl.exclude(ROW).str.strip_chars().replace("", None))
    is_decided = said[DECISION].is_not_null()
    table, said = table.filter(is_decided), said.filter(is_decided)
    if not {"cbr_id", "cbr_solution"} & set(said.columns) and OK in said[DECISION].str.to_lowercase():
        said = said.with_columns(text_frame(desk.results(table, columns)).drop(ROW))
    return retain_rows(desk, desk.queries(table, columns), said.to_dicts(), source)


def retain_rows(desk: Desk, queries: Sequence[Case], rows: Sequence[Case], source: str) -> Retained:
    """Each row holds `cbr_decision`, its number, and the result's columns that the person saw."""
    named = [row[name] for row in rows for name in (DECISION, "cbr_id") if row.get(name)]
    found = find_cases(desk.base._view().snapshot, [*named, *(name.removesuffix(".0") for name in named)])
    known = {case[KEY]: case for case in found.iter_rows(named=True)}
    problems: list[tuple[int, str]] = []
    by_key: dict[str, list[tuple[int, Ruling]]] = {}
    for query, key, row in zip(queries, desk.keys(queries), rows, strict=True):
        try:
            if not key:
                raise InputError("it has a decision but no input")
            by_key.setdefault(key, []).append((row[ROW], _ruling(desk, query, row, known)))
        except InputError as error:
            problems.append((row[ROW], str(error).rstrip(".")))
    for same in by_key.values():
        for number, ruling in same:
            if rivals := [
                n for n, other in same if (other.decided.case_id, other.new) != (ruling.decided.case_id, ruling.new)
            ]:
                problems.append((number, f"it contradicts row {rivals[0]}, which has the same input"))
    if problems:
        lines = "".join(f"\n  row {number}: {problem}." for number, problem in sorted(problems))
        raise InputError(f"Nothing was retained. Mend these rows of {source}:{lines}")
    rulings, in_force = {key: same[0][1] for key, same in by_key.items()}, desk.memory.in_force
    if all(key in in_force and in_force[key].case_id == ruling.decided.case_id for key, ruling in rulings.items()):
        return Retained(len(rulings), None)
    return Retained(len(rulings), desk.keep(list(rulings.values()), source))


def _ruling(desk: Desk, query: Case, row: Case, known: Mapping[str, Case]) -> Ruling:
    shown = {"cbr_id": listed_id(row["cbr_id"], known)} if row.get("cbr_id") else {}
    return desk.ruling(query, listed_id(row[DECISION], known), {**row, **shown}, known)
