"""Which rules are in force, and removing one while its decisions stay."""

from collections.abc import Sequence

from cbr.store.decisions import Decision, Rule

# A removal is stored as the rule itself, with this before its kind.
_REMOVED = "removed "


def removal_of(rule: Rule) -> Rule:
    """Return what is stored to remove a rule."""
    return rule._replace(kind=_REMOVED + rule.kind)


def removed_by(rule: Rule) -> Rule | None:
    """Return the rule that a stored one removes, if it is a removal."""
    if not rule.kind.startswith(_REMOVED):
        return None
    return rule._replace(kind=rule.kind.removeprefix(_REMOVED))


def rules_in_force(decisions: Sequence[Decision]) -> list[tuple[Rule, Decision]]:
    """Return each rule with the decision or rule set that holds it. A later action may teach a removed rule anew."""
    taught = []
    removing_actions = {}
    for decision in decisions:
        for rule in decision.rules:
            removed_rule = removed_by(rule)
            if removed_rule:
                removing_actions[removed_rule] = decision.action
            else:
                taught.append((rule, decision))
    return [(rule, decision) for rule, decision in taught if decision.action > removing_actions.get(rule, -1)]


def source_of(holder: Decision) -> str:
    """Return where a stored rule comes from, as `decided_by` says it: `rule of decision 3`."""
    if holder.query:
        return f"rule of {holder.name}"
    return f"rule of action {holder.action}"


def removals(decisions: Sequence[Decision]) -> list[Rule]:
    """Return the removals that no later action has overruled."""
    in_force = {rule for rule, _ in rules_in_force(decisions)}
    standing = []
    for decision in decisions:
        for rule in decision.rules:
            removed_rule = removed_by(rule)
            if removed_rule and removed_rule not in in_force:
                standing.append(rule)
    return list(dict.fromkeys(standing))


def new_rules(rules: Sequence[Rule], rule_sets: Sequence[Decision]) -> tuple[Rule, ...]:
    """Return those rules that the rule sets do not hold already."""
    stored = {rule for rule, _ in rules_in_force(rule_sets)}
    stored.update(removals(rule_sets))
    return tuple(rule for rule in dict.fromkeys(rules) if rule not in stored)
