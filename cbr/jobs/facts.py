"""What a case base holds and has learned, as plain data."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from cbr.address.faults import FAULTS
from cbr.cycle.memory import Decided
from cbr.errors import InputError
from cbr.files import require_distinct, write_table
from cbr.jobs.desk import DECISION, NEW, NONE, Desk
from cbr.retrieval.matches import shown
from cbr.schema.rows import ROW, cell_text, text_frame
from cbr.store import FORMAT_VERSION, cases

_RULE_COLUMNS = ["kind", "scope", "typed", "meant", "decision", "action"]


def info(desk: Desk) -> dict[str, Any]:
    view = desk.base._view()
    schema = view.reasoner.schema
    fields = {
        name: {"type": field.type, "measures": field.shares, "weight": field.weight, "values": list(field.values)}
        for name, field in schema.compared.items()
    }
    costs = view.model.domain
    return {
        "format": FORMAT_VERSION,
        "cases": view.count,
        "domain": schema.domain,
        "target": schema.target,
        "fields": fields,
        "carried": list(schema.carried),
        "weights_from": view.model.source,
        "costs": [{"field": f.field, "fault": f.says, "cost": costs[f.name]} for f in FAULTS if f.name in costs],
        "decisions": len(desk.memory.in_force),
        "stale_decisions": len(desk.memory.stale),
        "rules": len(rules(desk)),
    }


def check(desk: Desk) -> list[str]:
    """What is wrong with a base. Damaged search data is no fault: opening the base has made it again."""
    view, database = desk.base._view(), desk.base._database
    faults = database.faults()
    with database.reading() as session:
        if cases.revision(session) == view.snapshot.revision and not cases.read(session, view.schema).equals(
            view.snapshot.current()
        ):
            faults.append("the cases differ from the search data. Export them, and import them with --replace")
    return faults


def history(desk: Desk) -> dict[str, list[dict[str, Any]]]:
    actions = {entry.id: entry for entry in desk.base.history()}
    states = {d.number: "in force" for d in desk.memory.in_force.values()} | {
        d.number: f"stale: {why}" for d, why in desk.memory.stale
    }

    def dated(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"at": actions[row["action"]].at, "source": actions[row["action"]].source}

    decisions = [_described(d) | {"state": states.get(d.number, "replaced")} for d in desk.base._view().decisions]
    return {
        "actions": [asdict(entry) for entry in actions.values()],
        "decisions": [dated(row) for row in decisions if row["action"] in actions],
        "rules": [dated(row) for row in rules(desk) if row["action"] in actions],
    }


def rules(desk: Desk) -> list[dict[str, Any]]:
    decisions = sorted(desk.memory.in_force.values(), key=lambda decision: decision.number)
    return [lesson._asdict() | {"decision": d.number, "action": d.action} for d in decisions for lesson in d.lessons]


def stale_decisions(desk: Desk) -> list[dict[str, object]]:
    return [_described(decision) | {"why": why} for decision, why in desk.memory.stale]


def export(desk: Desk, folder: Path, extension: str) -> dict[Path, int]:
    """The files written, each with its number of rows."""
    view = desk.base._view()
    tables = {
        "cases": view.snapshot.current(),
        "decisions": _decision_table(desk),
        "rules": pl.DataFrame(rules(desk), _RULE_COLUMNS),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    written = {}
    for name, table in tables.items():
        require_distinct(path := folder / f"{name}.{extension}", desk.base.path)
        write_table(path, table)
        written[path] = table.height
    return written


def _decision_table(desk: Desk) -> pl.DataFrame:
    """In the form that `cbr retain` reads. A case that a decision added is one that another base lacks."""
    schema, actions = desk.base._view().schema, {entry.id: entry for entry in desk.base.history()}
    added = {key for entry in actions.values() if entry.kind == "retain" for key in entry.cases}
    rows = []
    for decision in sorted(desk.memory.in_force.values(), key=lambda decision: decision.number):
        case, action = decision.case or {}, actions[decision.action]
        if schema.target:
            said = {DECISION: shown(schema, case).get(schema.target, NONE)}
        elif decision.case_id in added:
            said = {DECISION: NEW}
        else:
            seen = {f"cbr_{name}": case.get(name) for name in ("number", "street") if schema.domain}
            said = {DECISION: decision.case_id or NONE, "cbr_id": decision.case_id, **seen}
        rows.append(shown(schema, decision.query) | said | {"cbr_at": action.at, "cbr_source": action.source})
    inputs = ["address"] if schema.domain else list(schema.compared)
    empty = pl.DataFrame(schema=dict.fromkeys([*inputs, DECISION], pl.String))
    return pl.concat([empty, text_frame(rows).drop(ROW)], how="diagonal") if rows else empty


def _described(decision: Decided) -> dict[str, Any]:
    values = decision.query.items()
    text = ", ".join(
        str(cell_text(value)) if len(values) == 1 else f"{name}: {cell_text(value)}" for name, value in values
    )
    return {"decision": decision.number, "action": decision.action, "input": text, "case_id": decision.case_id}
