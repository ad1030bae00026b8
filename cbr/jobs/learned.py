"""The history and the rules of a case base, laid out for a person."""

from collections.abc import Sequence

from cbr.casebase import CaseBase
from cbr.cycle.domain import Domain
from cbr.cycle.rules import removed_by
from cbr.jobs.headings import headline, typed_line
from cbr.jobs.paging import Page, PageRow, place_of_page
from cbr.schema import KEY, cell_text
from cbr.store import decisions
from cbr.store.cases import frame_of
from cbr.store.decisions import PAIR, Decision, Rule
from cbr.store.history import Entry

PAGE_ITEMS = 25
_IDS_SHOWN = 5
_KINDS = {
    "replace": "Replaced the list",
    "schema": "Changed the schema",
    "streets": "Imported street centrelines",
    "areas": "Imported areas",
    "update": "Changed a case",
    "remove": "Removed cases",
    "prune": "Pruned cases",
    "retain": "Added cases",
}


def history_page(base: CaseBase, search: str, page: int) -> Page:
    """Return a page of the history, newest first. Each decision is one row, and so is any other action.

    A search for `decision 16` finds just the one that answers name so.
    """
    rows_by_action = _decision_rows(base.domain)
    rows = []
    for entry in reversed(base.history()):
        action_rows = rows_by_action.get(entry.id) or [_other_action(entry)]
        about_action: PageRow = {"action": entry.id, "at": entry.at, "source": entry.source, "size": len(action_rows)}
        if entry.undone:
            about_action["state"] = "undone"
        rows += [row | about_action for row in action_rows]
    named_rows = [row for row in rows if row.get("name") == search.strip().lower()]
    if named_rows:
        return _page(named_rows, [], "", page)
    return _page(rows, ["typed", "meant", "source", "state"], search, page)


def rules_page(base: CaseBase, search: str, page: int) -> Page:
    """Return a page of the rules in force, newest first: each once, with the inputs that taught it."""
    domain = base.domain
    teachers_by_rule: dict[Rule, list[str]] = {}
    sources = {entry.id: entry.source for entry in base.history()}
    for rule, decision in reversed(domain.stored_rules):
        teacher = f"{_input(domain, decision)} ({decision.name})" if decision.query else sources[decision.action]
        teachers_by_rule.setdefault(rule, []).append(teacher)
    suggesting = domain.review_hints.suggesting_rules() if teachers_by_rule else set()
    rows = []
    for rule, teachers in teachers_by_rule.items():
        rows.append(rule._asdict() | {"decisions": teachers, "suggests": rule in suggesting})
    return _page(rows, [*Rule._fields, "decisions"], search, page)


def _page(rows: list[PageRow], searched_names: list[str], search: str, page: int) -> Page:
    """Return one page of the rows that hold every word of a search."""
    for word in search.lower().split():
        rows = [row for row in rows if any(word in str(row[name]).lower() for name in searched_names)]
    place = place_of_page(page, len(rows), PAGE_ITEMS)
    return Page(rows=rows[place.start : place.stop], page=place.number, pages=place.pages, total=len(rows))


def _decision_rows(domain: Domain) -> dict[int, list[PageRow]]:
    """Return a row for every decision that was ever stored, by the number of its action."""
    view = domain.view
    with view.database.reading() as session:
        undone = decisions.read(session, undone=True)
    stored = [*view.decisions, *view.rule_sets, *view.pairs, *undone]
    in_force = [*domain.memory.in_force.values(), *view.rule_sets, *view.pairs]
    states = {decision.number: "in force" for decision in in_force}
    states |= {decision.number: f"stale: {reason}" for decision, reason in domain.memory.stale}

    case_labels = _case_labels(domain, stored)
    rows_by_action: dict[int, list[PageRow]] = {}
    for decision in stored:
        row: PageRow = {
            "name": decision.name if decision.query else None,
            "typed": _input(domain, decision),
            "meant": _meaning(domain, decision, case_labels.get(decision.number, "none")),
            "state": states.get(decision.number, "replaced"),
        }
        rows_by_action.setdefault(decision.action, []).append(row)
    return rows_by_action


def _other_action(entry: Entry) -> PageRow:
    ids = ", ".join(entry.cases[:_IDS_SHOWN])
    if len(entry.cases) > _IDS_SHOWN:
        ids += f" and {len(entry.cases) - _IDS_SHOWN:,} more"
    return {"typed": _KINDS.get(entry.kind, entry.kind), "meant": ids, "state": "in force"}


def _input(domain: Domain, decision: Decision) -> str:
    """Return what a decision is about, in one line."""
    if PAIR in decision.query:
        return domain.label(decision.query)
    if decision.query:
        return typed_line(domain, decision.query)
    if all(removed_by(rule) for rule in decision.rules):
        return "Removed a rule"
    return f"Kept rules: {len(decision.rules):,}"


def _case_labels(domain: Domain, stored: Sequence[Decision]) -> dict[int, str]:
    """Return the label of each decision's case as it was then, by the decision's number."""
    cases_by_number = {decision.number: decision.case for decision in stored if decision.case}
    cases = frame_of(domain.view.schema, cases_by_number.values())
    labels = {}
    for number, case, label in zip(cases_by_number, cases.to_dicts(), domain.identity.labels(cases), strict=True):
        labels[number] = f"{headline(domain, case) or label} (id {case[KEY]})"
    return labels


def _meaning(domain: Domain, decision: Decision, case_label: str) -> str:
    """Return what a decision says, in one line."""
    if not decision.query:
        rule = removed_by(decision.rules[0]) or decision.rules[0]
        more = ", and more" if len(decision.rules) > 1 else ""
        return f"{rule.kind} {rule.typed} means {rule.meant}{more}"
    if PAIR in decision.query:
        return f"{decision.query[PAIR]}: {case_label}"
    target = domain.view.schema.target
    if target and decision.case:
        return f"{target}: {cell_text(decision.case.get(target))}"
    return case_label
