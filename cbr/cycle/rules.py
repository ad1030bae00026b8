"""Which rules are in force, and removing one while its decisions stay."""

from collections.abc import Sequence

import numpy as np

from cbr.store.decisions import Decision, Rule

# Queries' positions, some terms by which a rule is looked up, and which of them goes with each position.
Mentions = tuple[np.ndarray, list[str], np.ndarray]
# A removal is stored as the rule itself, with this before its kind.
_REMOVED = "removed "


def removal_of(rule: Rule) -> Rule:
    """Return what is stored to remove a rule."""
    return rule._replace(kind=_REMOVED + rule.kind)


def removed_by(rule: Rule) -> Rule | None:
    """Return the rule that a stored one removes, if it is a removal."""
    return rule._replace(kind=rule.kind.removeprefix(_REMOVED)) if rule.kind.startswith(_REMOVED) else None


def rules_in_force(decisions: Sequence[Decision]) -> list[tuple[Rule, Decision]]:
    """Return each rule with the decision or rule set that holds it. A later action may teach a removed rule anew."""
    stored = [(rule, decision) for decision in decisions for rule in decision.rules]
    removed = {removed_by(rule): decision.action for rule, decision in stored}
    return [(rule, own) for rule, own in stored if not removed_by(rule) and own.action > removed.get(rule, -1)]


def removals(decisions: Sequence[Decision]) -> list[Rule]:
    """Return the removals that no later action has overruled."""
    held = {None, *(rule for rule, _ in rules_in_force(decisions))}
    return list(dict.fromkeys(rule for own in decisions for rule in own.rules if removed_by(rule) not in held))


def new_rules(rules: Sequence[Rule], rule_sets: Sequence[Decision]) -> tuple[Rule, ...]:
    """Return those rules that the rule sets do not hold already."""
    held = {*(rule for rule, _ in rules_in_force(rule_sets)), *removals(rule_sets)}
    return tuple(rule for rule in dict.fromkeys(rules) if rule not in held)
