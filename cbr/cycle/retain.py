"""Retain: storing decisions and changes to the cases, each time as one action that can be undone."""

from collections.abc import Sequence
from dataclasses import replace

from cbr.cycle.domain import Domain
from cbr.cycle.rules import new_rules, removal_of
from cbr.errors import InputError
from cbr.schema import KEY, Queries, typed_cases
from cbr.store import cases, decisions, history
from cbr.store.decisions import Case, Decision, Rule
from cbr.store.history import Entry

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
    view, schema = domain.view, domain.view.schema
    if "" in domain.query_reader.keys(Queries.of([decision.query for decision in decided], domain.query_reader.inputs)):
        raise InputError(
            f"A decision needs the {domain.text_field or 'query'} that it is about, and this one is empty."
        )
    known = view.snapshot.find([decision.case_id for decision in decided if decision.case_id])
    taught = domain.rules_from([replace(decision, case=known.get(decision.case_id or "")) for decision in decided])
    decided = [replace(decision, rules=tuple(own)) for decision, own in zip(decided, taught, strict=True)]
    with view.database.writing() as session:
        action = action or history.begin(session, "retain", source)
        # Several decisions may add one and the same case.
        wanted = {repr(decision.new_case): decision.new_case for decision in decided if decision.new_case}
        if added := [*wanted.values(), *other_cases]:
            new = cases.with_free_ids(session, schema, typed_cases(schema, added)[0])
            history.edit(session, schema, action, new)
            ids = dict(zip(wanted, new[KEY], strict=False))
            decided = [replace(d, case_id=ids[repr(d.new_case)]) if d.new_case else d for d in decided]
        named = history.require_cases(session, schema, [d.case_id for d in decided if d.case_id is not None])
        decisions.write(session, action, [*decided, *[Decision({}, rules=tuple(rules))] * bool(rules)], named)
        return history.entries(session, action)[0]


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
