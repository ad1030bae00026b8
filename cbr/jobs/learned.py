"""The history and the rules of a case base, laid out for a person."""

from collections.abc import Sequence
from typing import Any

from cbr.casebase import CaseBase
from cbr.cycle.domain import Domain
from cbr.cycle.rules import removed_by
from cbr.jobs.headings import headline, typed_line
from cbr.schema import KEY, cell_text
from cbr.store import decisions
from cbr.store.cases import frame_of
from cbr.store.decisions import PAIR, Decision, Rule
from cbr.store.history import Entry

PAGE_ITEMS = 25
_KINDS = {
    "replace": "Replaced the list",
    "schema": "Changed the schema",
    "streets": "Imported street centrelines",
    "update": "Changed a case",
    "remove": "Removed cases",
    "prune": "Pruned cases",
    "retain": "Added cases",
}


def history_page(base: CaseBase, search: str, page: int) -> dict[str, Any]:
    """Return a page of the history, newest first. Each decision is one item, and so is any other action."""
    domain, view = base.domain, base.view
    with view.database.reading() as session:
        stored = [*view.decisions, *view.rule_sets, *view.pairs, *decisions.read(session, undone=True)]
    states = {d.number: "in force" for d in (*domain.memory.in_force.values(), *view.rule_sets, *view.pairs)}
    states |= {d.number: f"stale: {why}" for d, why in domain.memory.stale}
    by_action: dict[int, list[dict[str, str]]] = {}
    for decision, meant in zip(stored, _meanings(domain, stored), strict=True):
        item = {"typed": _input(domain, decision), "meant": meant, "state": states.get(decision.number, "replaced")}
        by_action.setdefault(decision.action, []).append(item)
    items = [
        item | {"action": e.id, "at": e.at, "source": e.source, "size": len(own)} | _undone(e)
        for e in reversed(base.history())
        for own in [by_action.get(e.id) or [_other_action(e)]]
        for item in own
    ]
    return _page(items, ["typed", "meant", "source", "state"], search, page)


def rules_page(base: CaseBase, search: str, page: int) -> dict[str, Any]:
    """Return a page of the rules in force, newest first: each once, with the inputs that taught it."""
    domain, taught = base.domain, dict[Rule, list[str]]()
    for rule, decision in reversed(domain.learner.stored_rules):
        taught.setdefault(rule, []).append(_input(domain, decision) if decision.query else f"action {decision.action}")
    suggesting = domain.review_hints.suggesting_rules() if taught else set()
    items = [rule._asdict() | {"decisions": own, "suggests": rule in suggesting} for rule, own in taught.items()]
    return _page(items, [*Rule._fields, "decisions"], search, page)


def _page(items: list[dict[str, Any]], searched: list[str], search: str, page: int) -> dict[str, Any]:
    for word in search.lower().split():
        items = [item for item in items if any(word in str(item[name]).lower() for name in searched)]
    pages = max(-(-len(items) // PAGE_ITEMS), 1)
    page = min(max(page, 1), pages)
    shown = items[(page - 1) * PAGE_ITEMS : page * PAGE_ITEMS]
    return {"rows": shown, "page": page, "pages": pages, "total": len(items)}


def _undone(entry: Entry) -> dict[str, str]:
    return {"state": "undone"} if entry.undone else {}


def _other_action(entry: Entry) -> dict[str, str]:
    cases = ", ".join(entry.cases[:5]) + f" and {len(entry.cases) - 5:,} more" * (len(entry.cases) > 5)
    return {"typed": _KINDS.get(entry.kind, entry.kind), "meant": cases, "state": "in force"}


def _input(domain: Domain, decision: Decision) -> str:
    if PAIR in decision.query:
        return domain.label(decision.query)
    if decision.query:
        return typed_line(domain, decision.query)
    return "Removed a rule" if all(map(removed_by, decision.rules)) else f"Kept rules: {len(decision.rules):,}"


def _meanings(domain: Domain, stored: Sequence[Decision]) -> list[str]:
    """Return what each decision says, with its case as it was then."""
    schema, found = domain.view.schema, []
    cases = frame_of(schema, [own.case for own in stored if own.case])
    labels = (
        headline(domain, case) or own for case, own in zip(cases.to_dicts(), domain.identity.labels(cases), strict=True)
    )
    for decision in stored:
        label = f"{next(labels)} (id {decision.case[KEY]})" if decision.case else "none"
        if not decision.query:
            rule = removed_by(decision.rules[0]) or decision.rules[0]
            label = f"{rule.kind} {rule.typed} means {rule.meant}" + ", and more" * (len(decision.rules) > 1)
        elif PAIR in decision.query:
            label = f"{decision.query[PAIR]}: {label}"
        elif schema.target and decision.case:
            label = f"{schema.target}: {cell_text(decision.case.get(schema.target))}"
        found.append(label)
    return found
