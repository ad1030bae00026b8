"""Retain: storing decisions and changes to the cases, each time as one action that can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from cbr.cycle.domain import Domain
from cbr.cycle.rules import new_rules, removal_of
from cbr.errors import InputError
from cbr.schema import KEY, Queries, Schema, typed_cases
from cbr.store import cases, decisions, history
from cbr.store.decisions import Case, Decision, Rule
from cbr.store.history import Entry
from cbr.store.session import Session

FROM_PYTHON = "Python"


def retain(
    domain: Domain,
    decided: Sequence[Decision],
    source: str,
    other_cases: Sequence[Case] = (),
    rules: Sequence[Rule] = (),
    action: int | None = None,
) -> Entry:
    """Store decisions with the rules that they teach and the cases that they add, and any `other_cases` and `rules`.

    The caller holds the base's lock from before it took the domain, so that both see the same cases.
    With an `action`, they become part of that one.
    """
    schema = domain.view.schema
    _require_queries(domain, decided)
    to_store = _with_taught_rules(domain, decided)
    with domain.view.database.writing() as session:
        action = action or history.begin(session, "retain", source)
        to_store = _add_new_cases(session, schema, action, to_store, other_cases)
        named_ids = [decision.case_id for decision in to_store if decision.case_id is not None]
        named_cases = history.require_cases(session, schema, named_ids)
        if rules:
            to_store.append(Decision({}, rules=tuple(rules)))
        decisions.write(session, action, to_store, named_cases)
        return history.entries(session, action)[0]


def _require_queries(domain: Domain, decided: Sequence[Decision]) -> None:
    queries = Queries.of([decision.query for decision in decided], domain.query_reader.inputs)
    if "" in domain.query_reader.keys(queries):
        subject = domain.text_field or "query"
        raise InputError(f"A decision needs the {subject} that it is about, and this one is empty.")


def _with_taught_rules(domain: Domain, decided: Sequence[Decision]) -> list[Decision]:
    cases_by_id = domain.view.cases.find([decision.case_id for decision in decided if decision.case_id])
    with_cases = [replace(decision, case=cases_by_id.get(decision.case_id or "")) for decision in decided]
    taught = domain.rules_from(with_cases)
    return [replace(decision, rules=tuple(rules)) for decision, rules in zip(decided, taught, strict=True)]


def _add_new_cases(
    session: Session, schema: Schema, action: int, decided: list[Decision], other_cases: Sequence[Case]
) -> list[Decision]:
    """Store the decisions' new cases and the other ones, and return the decisions with the ids of theirs."""
    # Several decisions may add one and the same case.
    distinct_cases = {repr(decision.new_case): decision.new_case for decision in decided if decision.new_case}
    new_cases = [*distinct_cases.values(), *other_cases]
    if not new_cases:
        return decided
    typed, _ = typed_cases(schema, new_cases)
    numbered = cases.with_free_ids(session, schema, typed)
    history.edit(session, schema, action, numbered)

    new_ids = dict(zip(distinct_cases, numbered[KEY], strict=False))
    return [
        replace(decision, case_id=new_ids[repr(decision.new_case)]) if decision.new_case else decision
        for decision in decided
    ]


def retain_rules(domain: Domain, rules: Sequence[Rule], source: str) -> Entry | None:
    """Store rules that rest on no decision. Return None if all are stored already."""
    new = new_rules(rules, domain.view.rule_sets)
    return _store_rules(domain, new, "rules", source) if new else None


def remove_rule(domain: Domain, rule: Rule, source: str) -> Entry:
    """Put a rule out of force. The decisions that taught it stay."""
    if rule not in domain.rules:
        raise InputError("That rule is not in force, so nothing was removed.")
    return _store_rules(domain, (removal_of(rule),), "remove rule", source)


def _store_rules(domain: Domain, rules: tuple[Rule, ...], kind: str, source: str) -> Entry:
    with domain.view.database.writing() as session:
        action = history.begin(session, kind, source)
        decisions.write(session, action, [Decision({}, rules=rules)], {})
        return history.entries(session, action)[0]
