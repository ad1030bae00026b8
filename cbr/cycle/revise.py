"""Revise: from what a person wrote in `cbr_decision` to decisions, all of which are retained or none."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from cbr.advice import composed, preceded
from cbr.cycle.answers import in_batches, results, studied
from cbr.cycle.domain import Domain
from cbr.cycle.find_again import find_again
from cbr.cycle.pair_decisions import is_pair_table, retain_pair_table
from cbr.cycle.result_columns import EDITION, ID, SOLUTION, are_results, names_a_case, shown_id
from cbr.cycle.retain import retain
from cbr.cycle.reviewed_ids import Choices, as_number
from cbr.cycle.rules import new_rules
from cbr.errors import InputError
from cbr.files.header import plain_name
from cbr.retrieval.matches import shown
from cbr.schema import KEY, ROW, Columns, Queries, Schema, text_frame
from cbr.schema.headers import DECISION
from cbr.store.cases import frame_of, log_changes
from cbr.store.decisions import Case, Decision, Rule
from cbr.store.history import Entry

# An export's column, with a copy of what the decision names: its case, or a rule.
CHOSEN = "cbr_chosen"
# Marks a decision whose case could not be found when its file was corrected again.
LOST = "decide again, was: "
OK, NONE, NEW, RULE = "ok", "none", "new", "rule"


@dataclass(frozen=True)
class Retained:
    """How many decisions were given, and their action. It is None where all were in force already."""

    decisions: int
    entry: Entry | None


@dataclass(frozen=True)
class Reviewed:
    """One row with a decision: its query's key, its `cbr_` cells, and what it means or else what is wrong with it."""

    key: str
    cells: Case
    decision: Decision | None = None
    problem: str = ""


def with_plain_names(table: pl.DataFrame) -> pl.DataFrame:
    """Return a table with headers such as `CBR Decision` as `cbr_decision`."""
    plain = {name: plain_name(name) for name in table.columns}
    # A column such as `CBR Score` is the user's own, unless that of the answer is spelled so too.
    is_respelled = any(own not in table.columns and own in plain.values() for own in (ID, SOLUTION))
    ours = {n: own for n, own in plain.items() if own == DECISION or is_respelled and own.startswith("cbr_")}
    return table.rename({name: own for name, own in ours.items() if own not in table.columns})


def read_decisions(domain: Domain, table: pl.DataFrame) -> list[Reviewed]:
    """Return what each row with a `cbr_decision` means. The domain's `study` says how to read the table."""
    said = text_frame(table.select(name for name in table.columns if name.startswith("cbr_")))
    said = said.with_columns(pl.exclude(ROW).str.strip_chars().replace("", None))
    table, said = table.filter(is_decided := said[DECISION].is_not_null()), said.filter(is_decided)
    if not are_results(said.columns) and OK in said[DECISION].str.to_lowercase():
        said = said.with_columns(text_frame(results(domain, table)).drop(ROW))
    return _read(domain, domain.queries(table, domain.study.columns), said.to_dicts())


def retain_table(
    domain: Domain, table: pl.DataFrame, columns: Columns, source: str, *, is_old: bool = False
) -> Retained:
    """Retain the decisions in a reviewed table, or name every row that is wrong.

    `is_old` says that its file was saved before the last edition came.
    """
    if DECISION not in (table := with_plain_names(table)).columns:
        raise InputError(f"{source} has no column {DECISION!r}. Add one, and fill it with a case id, ok, none or new.")
    if is_pair_table(table):
        return Retained(*retain_pair_table(domain, table, source))
    domain = studied(domain, table, columns, learn=not names_a_case(table.columns))
    rows = read_decisions(domain, table)
    problems = [(row.cells[ROW], row.problem) for row in rows if row.problem]
    problems += (
        _retained_before(domain, rows) if is_old and not {"cbr_id", EDITION, CHOSEN} & set(table.columns) else []
    )
    by_key: dict[str, list[tuple[int, Decision]]] = {}
    for row in rows:
        if row.decision and row.key:
            by_key.setdefault(row.key, []).append((row.cells[ROW], row.decision))
    for same in by_key.values():
        for number, one in same:
            if rivals := [n for n, other in same if (other.case_id, other.new_case) != (one.case_id, one.new_case)]:
                problems.append((number, f"it contradicts row {rivals[0]}, which has the same input"))
    if problems:
        lines = composed(lambda *own: "".join(own), *(preceded(f"\n  row {n}: ", own) for n, own in sorted(problems)))
        raise InputError(preceded(f"Nothing was retained. Mend these rows of {source}:", lines))
    rules = [rule for row in rows if row.decision and not row.key for rule in row.decision.rules]
    retained = _retain_changed(domain, {key: same[0][1] for key, same in by_key.items()}, source, rules)
    # An export's list holds the cases that its user added. They must outlive the next edition here too.
    added = {r.decision.case_id for r in rows if r.decision and r.cells[DECISION] == NEW and r.cells.get(CHOSEN)}
    if retained.entry and (own := sorted(filter(None, added))):
        with domain.view.database.writing() as session:
            log_changes(session, own)
    return retained


def _retained_before(domain: Domain, rows: Sequence[Reviewed]) -> list[tuple[int, str]]:
    """Name the rows that were retained under an earlier edition, and whose ids mean other cases now."""
    choices, latest = Choices(domain, []), domain.memory.latest
    return [
        (row.cells[ROW], f"it was retained before the last edition, and {row.cells[DECISION]!r} now names another case")
        for row in rows
        if row.decision and row.key in latest and choices.named_it_before(row.cells[DECISION], latest[row.key])
    ]


def retain_said(
    domain: Domain, said: Sequence[tuple[Case, str]], edition: str, source: str, action: int | None = None
) -> Retained:
    """Retain queries, each with its `cbr_decision`, made with that edition in view. `action` is as for `retain`."""
    queries = Queries.of([query for query, _ in said])
    rows = _read(domain, queries, [{DECISION: word, EDITION: edition} for _, word in said])
    if problem := next((row.problem for row in rows if row.decision is None), None):
        raise InputError(preceded("Not retained: ", problem))
    return _retain_changed(domain, {row.key: row.decision for row in rows if row.decision}, source, action=action)


def is_in_force(domain: Domain, key: str, decision: Decision) -> bool:
    """Say whether the base holds this decision already."""
    held = domain.memory.in_force.get(key)
    return held is not None and held.case_id == decision.case_id and not decision.new_case


def _retain_changed(
    domain: Domain, by_key: Mapping[str, Decision], source: str, rules: Sequence[Rule] = (), action: int | None = None
) -> Retained:
    rules = new_rules(rules, domain.view.rule_sets)
    is_known = not rules and all(is_in_force(domain, *pair) for pair in by_key.items())
    return Retained(len(by_key), None if is_known else retain(domain, list(by_key.values()), source, (), rules, action))


def _read(domain: Domain, queries: Queries, rows: Sequence[Case]) -> list[Reviewed]:
    choices = Choices(domain, [(row, key) for row in rows for key in (row[DECISION], shown_id(row)) if key])
    copies = [_copy(row) for row in rows]
    schema, found = domain.view.schema, []
    named = {str(at): copy for at, copy in enumerate(copies) if KEY in copy}
    listed = _find_copies(domain, named) if named else {}
    unseen = _unseen_answers(domain, queries, rows, choices)
    for at, (query, key, row) in enumerate(zip(queries.rows(), domain.keys(queries), rows, strict=True)):
        try:
            if set(Rule._fields) <= copies[at].keys() and not key:
                decision = Decision({}, rules=(Rule(*(str(copies[at][name]) for name in Rule._fields)),))
            elif not key:
                raise InputError("it has a decision but no input")
            elif str(at) in listed:
                decision = Decision(query, listed[str(at)])
            elif str(at) in named and row[DECISION] == NEW:
                decision = Decision(query, new_case=_as_new(schema, copies[at]))
            else:
                decision = _decision(domain, query, row, choices, is_gone=str(at) in named)
            if at in unseen and decision.case_id != unseen[at][0] and not is_in_force(domain, key, decision):
                raise InputError(
                    f"a newer edition has {unseen[at][1]} for it. Correct the file again, and decide this row anew"
                )
            found.append(Reviewed(key, row, decision))
        except InputError as error:
            found.append(Reviewed(key, row, problem=composed(lambda own: own.rstrip("."), error)))
    return found


def _copy(row: Case) -> Case:
    """Return an exported row's copy of what it names, unless its decision has been changed since."""
    try:
        copy = json.loads(row.get(CHOSEN) or "{}")
    except (ValueError, RecursionError):
        return {}
    return copy if isinstance(copy, dict) and as_number(str(copy.get(DECISION))) == as_number(row[DECISION]) else {}


def _as_new(schema: Schema, copy: Case) -> Case:
    try:
        return shown(schema, frame_of(schema, [copy]).drop(KEY).row(0, named=True))
    except ValueError:
        raise InputError(f"its {CHOSEN} does not fit this base's schema") from None


def _find_copies(domain: Domain, copies: Mapping[str, Case]) -> dict[str, str]:
    """Return the id of the case that each copy is, by the copy's name."""
    schema, by_content = domain.view.schema, {json.dumps(copy, sort_keys=True): copy for copy in copies.values()}
    frame = frame_of(schema, by_content.values())
    found = find_again(domain, schema, frame.filter(frame[KEY].is_unique()), domain.view.snapshot.current())
    return {name: found[copy[KEY]] for name, copy in copies.items() if copy[KEY] in found}


def _unseen_answers(
    domain: Domain, queries: Queries, rows: Sequence[Case], choices: Choices
) -> dict[int, tuple[str, str]]:
    """Return the id and the label of each row's accepted answer, where its case came after the row's edition."""
    found, chosen = {}, [at for at, row in enumerate(rows) if choices.is_outdated(row) and CHOSEN not in row]
    plain = domain.for_view(replace(domain.view, decisions=())).matching
    answers = (one for batch in in_batches(plain, queries.take(chosen)) for one in batch)
    for at, answer in zip(chosen, answers, strict=True):
        if answer.accepted and answer.id and choices.is_newer(rows[at], answer.id):
            found[at] = answer.id, answer.label or answer.id
    return found


def _decision(domain: Domain, query: Case, row: Case, choices: Choices, *, is_gone: bool) -> Decision:
    said = row[DECISION]
    if said.startswith(LOST):
        raise InputError(f"it awaits a new decision, as the old one ({said.removeprefix(LOST)}) no longer fits")
    if own := domain.own_decision(query, said, row):
        return own
    if is_gone:
        raise InputError(f"this base lacks the case that had the id {said!r}")
    word = said.lower() if not choices.is_id(said) else ""
    if word == NONE:
        return Decision(query, None)
    if word == NEW and domain.can_add:
        earlier = domain.memory.earlier(query)
        listed = earlier and earlier.case_id or domain.listed_as(query)
        return Decision(query, listed) if listed else Decision(query, new_case=domain.new_case(query))
    if word == OK:
        if not (said := shown_id(row) or ""):
            raise InputError("'ok' needs a candidate, and this row has none")
        case_id = choices.case_id(row, said)
        domain.require_ok(row, choices.case(case_id))
        return Decision(query, case_id)
    return Decision(query, choices.case_id(row, said))
