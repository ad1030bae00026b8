"""What a case base holds and has learned, as plain data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, TypedDict

from cbr.casebase import CaseBase
from cbr.cycle.pair_decisions import in_force
from cbr.schema import KEY, cell_text
from cbr.store import cases, change_log
from cbr.store.decisions import PAIR, Decision
from cbr.store.settings import format_of

# One line of the history, as JSON has it.
HistoryRow = dict[str, Any]
# A centreline has a left and a right side.
_SIDES = 2


class FieldInfo(TypedDict):
    """A compared field: its type, each measure's share, its weight, and its values if they have an order."""

    type: str
    measures: dict[str, float]
    weight: float
    values: list[str]


class CostInfo(TypedDict):
    """The cost of one kind of evidence."""

    field: str | None
    fault: str
    cost: float


class AreaInfo(TypedDict):
    """A layer: the number of its areas, and their fields."""

    count: int
    fields: list[str]


class BaseInfo(TypedDict):
    """What `cbr info` shows."""

    format: int
    edition: str
    cases: int
    streets: int
    areas: dict[str, AreaInfo]
    domain: str | None
    target: str | None
    fields: dict[str, FieldInfo]
    carried: list[str]
    weights_from: str
    costs: list[CostInfo]
    decisions: int
    stale_decisions: int
    rules: int


def info(base: CaseBase) -> BaseInfo:
    """Return what `cbr info` shows."""
    view = base.view
    domain = base.domain
    schema = view.learned_schema
    with view.database.reading() as session:
        stored_format = format_of(session)
    fields = {
        name: FieldInfo(type=field.type, measures=field.shares, weight=field.weight, values=list(field.values))
        for name, field in schema.compared.items()
    }
    costs = [
        CostInfo(field=evidence.field, fault=evidence.note or evidence.name, cost=cost)
        for evidence, cost in zip(domain.evidence, domain.matcher.costs.tolist(), strict=False)
    ]
    street_tables = view.layer_tables
    pair_answers, _ = in_force(domain)
    return BaseInfo(
        format=stored_format,
        edition=view.edition,
        cases=view.count,
        streets=street_tables["sides"].height // _SIDES if street_tables else 0,
        areas={layer.name: AreaInfo(count=layer.table.height, fields=layer.fields) for layer in view.areas},
        domain=schema.domain,
        target=schema.target,
        fields=fields,
        carried=list(schema.carried),
        weights_from=view.model.source,
        costs=costs,
        decisions=len(domain.memory.in_force) + len(pair_answers),
        stale_decisions=len(domain.memory.stale),
        rules=len(rules(base)),
    )


def check(base: CaseBase) -> list[str]:
    """Return what is wrong with a base. Damaged search data is no fault: opening the base has made it again."""
    view = base.view
    faults = view.database.faults()
    with view.database.reading() as session:
        is_view_current = change_log.revision(session) == view.cases.revision
        if is_view_current and not cases.read(session, view.schema).equals(view.snapshot.current()):
            faults.append("the cases differ from the search data. Export them, and import them with --replace --fresh")
    return faults


def history(base: CaseBase) -> dict[str, list[HistoryRow]]:
    """Return the actions, the decisions and the rules, each with its time and its source."""
    actions = {entry.id: entry for entry in base.history()}

    def with_time_and_source(rows: list[HistoryRow]) -> list[HistoryRow]:
        # An action that another process has stored just now may be in the view, and not yet among the actions.
        known_rows = [row for row in rows if row["action"] in actions]
        return [row | {"at": actions[row["action"]].at, "source": actions[row["action"]].source} for row in known_rows]

    return {
        "actions": [asdict(entry) for entry in actions.values()],
        "decisions": with_time_and_source([*_decisions_on_queries(base), *_decisions_on_pairs(base)]),
        "rules": with_time_and_source(rules(base)),
    }


def rules(base: CaseBase) -> list[HistoryRow]:
    """Return the rules in force."""
    return [
        rule._asdict() | {"decision": decision.number if decision.query else None, "action": decision.action}
        for rule, decision in base.domain.stored_rules
    ]


def stale_decisions(stale: Sequence[tuple[Decision, str]]) -> list[HistoryRow]:
    """Return decisions that no longer apply, each with the reason, as plain data."""
    return [_described(decision) | {"why": why} for decision, why in stale]


def _decisions_on_queries(base: CaseBase) -> list[HistoryRow]:
    memory = base.domain.memory
    states = {decision.number: "in force" for decision in memory.in_force.values()}
    states |= {decision.number: f"stale: {why}" for decision, why in memory.stale}
    return [
        _described(decision) | {"state": states.get(decision.number, "replaced")} for decision in base.view.decisions
    ]


def _decisions_on_pairs(base: CaseBase) -> list[HistoryRow]:
    rows = []
    for decision in base.view.pairs:
        answer = f"{decision.query[PAIR]}: case {decision.query[KEY]}"
        rows.append(_described(decision) | {"input": answer, "state": "on a pair"})
    return rows


def _described(decision: Decision) -> HistoryRow:
    if len(decision.query) == 1:
        parts = [str(cell_text(value)) for value in decision.query.values()]
    else:
        parts = [f"{name}: {cell_text(value)}" for name, value in decision.query.items()]
    text = ", ".join(parts)
    return {"decision": decision.number, "action": decision.action, "input": text, "case_id": decision.case_id}
