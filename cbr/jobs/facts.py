"""What a case base holds and has learned, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from cbr.casebase import CaseBase
from cbr.cycle.pair_decisions import in_force
from cbr.schema import KEY, cell_text
from cbr.store import cases
from cbr.store.decisions import PAIR, Decision
from cbr.store.settings import format_of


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


def _described(decision: Decision) -> dict[str, Any]:
    values = decision.query.items()
    text = ", ".join(
        str(cell_text(value)) if len(values) == 1 else f"{name}: {cell_text(value)}" for name, value in values
    )
    return {"decision": decision.number, "action": decision.action, "input": text, "case_id": decision.case_id}
