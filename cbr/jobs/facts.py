"""What a case base holds and has learned, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.pair_decisions import DIFFERENT, OTHER, SAME, in_force
from cbr.cycle.revise import CHOSEN, DECISION, NEW, NONE, RULE
from cbr.cycle.rules import removals
from cbr.errors import InputError
from cbr.files import replacing, require_distinct, write_table
from cbr.retrieval.matches import shown
from cbr.schema import KEY, ROW, cell_text, text_frame
from cbr.store import cases
from cbr.store.decisions import PAIR, Decision, as_json
from cbr.store.history import originals
from cbr.store.settings import format_of

SCHEMA_FILE = "schema.toml"
_RULE_COLUMNS = ["kind", "scope", "typed", "meant", "decision", "action"]


def info(base: CaseBase) -> dict[str, Any]:
    """Return what `cbr info` shows."""
    view, domain = base.view, base.domain
    schema = view.reasoner.schema
    with view.database.reading() as session:
        stored_format = format_of(session)
    fields = {
        name: {"type": field.type, "measures": field.shares, "weight": field.weight, "values": list(field.values)}
        for name, field in schema.compared.items()
    }
    return {
        "format": stored_format,
        "edition": view.edition,
        "cases": view.count,
        "streets": lines["sides"].height // 2 if (lines := view.layer_tables) else 0,
        "domain": schema.domain,
        "target": schema.target,
        "fields": fields,
        "carried": list(schema.carried),
        "weights_from": view.model.source,
        "costs": [
            {"field": e.field, "fault": e.note or e.name, "cost": cost}
            for e, cost in zip(domain.evidence, domain.costs.tolist(), strict=False)
        ],
        "decisions": len(base.domain.memory.in_force) + len(in_force(domain)[0]),
        "stale_decisions": len(base.domain.memory.stale),
        "rules": len(rules(base)),
    }


def check(base: CaseBase) -> list[str]:
    """What is wrong with a base. Damaged search data is no fault: opening the base has made it again."""
    view, database = base.view, base.view.database
    faults = database.faults()
    with database.reading() as session:
        if cases.revision(session) == view.snapshot.revision and not cases.read(session, view.schema).equals(
            view.snapshot.current()
        ):
            faults.append("the cases differ from the search data. Export them, and import them with --replace --fresh")
    return faults


def history(base: CaseBase) -> dict[str, list[dict[str, Any]]]:
    """Return the actions, the decisions and the rules, with when and whence."""
    actions = {entry.id: entry for entry in base.history()}
    states = {d.number: "in force" for d in base.domain.memory.in_force.values()} | {
        d.number: f"stale: {why}" for d, why in base.domain.memory.stale
    }

    def dated(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"at": actions[row["action"]].at, "source": actions[row["action"]].source}

    decisions = [_described(d) | {"state": states.get(d.number, "replaced")} for d in base.view.decisions]
    decisions += [
        _described(replace(d, query={KEY: f"{d.query[PAIR]}: case {d.query[KEY]}"})) | {"state": "on a pair"}
        for d in base.view.pairs
    ]
    return {
        "actions": [asdict(entry) for entry in actions.values()],
        "decisions": [dated(row) for row in decisions if row["action"] in actions],
        "rules": [dated(row) for row in rules(base) if row["action"] in actions],
    }


def rules(base: CaseBase) -> list[dict[str, Any]]:
    """Return the rules in force."""
    return [
        rule._asdict() | {"decision": own.number if own.query else None, "action": own.action}
        for rule, own in base.domain.stored_rules
    ]


def stale_decisions(stale: Sequence[tuple[Decision, str]]) -> list[dict[str, object]]:
    """Return decisions that no longer apply, each with the reason, as plain data."""
    return [_described(decision) | {"why": why} for decision, why in stale]


def export(base: CaseBase, folder: Path, extension: str) -> dict[Path, int]:
    """Write the cases, decisions and rules, and a plain table's schema. Return each table with its number of rows."""
    view = base.view
    tables = {
        "cases": view.snapshot.current(),
        "decisions": _decision_table(base),
        "rules": pl.DataFrame(rules(base), _RULE_COLUMNS, infer_schema_length=None),
    }
    if pairs := [(*pair, SAME if own.is_same else DIFFERENT) for pair, own in in_force(base.domain)[0].items()]:
        tables["pairs"] = pl.DataFrame(pairs, [KEY, OTHER, DECISION], orient="row")
    if (streets := base.domain.streets_table()) is not None:
        tables["streets"] = streets
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    written = {}
    for name, table in tables.items():
        require_distinct(path := folder / f"{name}.{extension}", base.path)
        write_table(path, table)
        written[path] = table.height
    if not base.domain.schema:
        with replacing(folder / SCHEMA_FILE) as file:
            file.write(base.schema.to_toml().encode())
    return written


def _decision_table(base: CaseBase) -> pl.DataFrame:
    """In the form that `cbr retain` reads. Each row has a copy of what it names, as ids differ between bases."""
    domain, actions, rows = base.domain, {entry.id: entry for entry in base.history()}, []
    with base.view.database.reading() as session:
        added = {key for key, listed in originals(session, base.view.schema).items() if listed is None}
    for decision in domain.memory.decisions:
        said = domain.decision_cells(decision, NEW if decision.case_id in added else decision.case_id or NONE)
        when = {"cbr_at": actions[decision.action].at, "cbr_source": actions[decision.action].source}
        copy = decision.case and as_json({**decision.case, DECISION: cell_text(said[DECISION])})
        rows.append({**shown(domain.view.schema, decision.query), **said, **when, CHOSEN: copy})
    alone = [rule for rule, own in domain.stored_rules if not own.query]
    for rule in (*alone, *removals([*domain.memory.decisions, *base.view.rule_sets])):
        rows.append({DECISION: RULE, CHOSEN: as_json({**rule._asdict(), DECISION: RULE})})
    empty = pl.DataFrame(schema=dict.fromkeys([*domain.inputs, DECISION], pl.String))
    return pl.concat([empty, text_frame(rows).drop(ROW)], how="diagonal") if rows else empty


def _described(decision: Decision) -> dict[str, Any]:
    values = decision.query.items()
    text = ", ".join(
        str(cell_text(value)) if len(values) == 1 else f"{name}: {cell_text(value)}" for name, value in values
    )
    return {"decision": decision.number, "action": decision.action, "input": text, "case_id": decision.case_id}
