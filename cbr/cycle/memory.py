"""Which of the stored decisions are in force."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from cbr.cycle.view import View
from cbr.schema import Queries
from cbr.store.decisions import Case, Decision

GONE = "its case is gone"
OUTRANKED = "the new edition has a case that fits its input"
# Takes cases as they were decided on and as they are now, and says for each why the decision no longer holds.
Objections = Callable[[Sequence[Case], Sequence[Case]], Sequence[str | None]]


class Memory:
    """For each query's key the latest decision, as long as its case is still the same case.

    `in_force` has those by key. `stale` has the decisions that no longer apply, each with why. `latest` has both.
    """

    def __init__(self, view: View, keys: Callable[[Queries], Sequence[str]], objections: Objections):
        self._keys = keys
        self.latest: dict[str, Decision] = {}
        if view.decisions:
            queries = Queries.of([decision.query for decision in view.decisions])
            self.latest = dict(zip(keys(queries), view.decisions, strict=True))

        lapses = _lapses(view, self.latest.values(), objections)
        self.in_force: dict[str, Decision] = {}
        self.out_of_force: dict[str, Decision] = {}
        self.stale: list[tuple[Decision, str]] = []
        for key, decision in self.latest.items():
            reason = decision.stale or lapses.get(decision.number)
            if reason:
                self.stale.append((decision, reason))
                self.out_of_force[key] = replace(decision, stale=reason)
            else:
                self.in_force[key] = decision

    @property
    def decisions(self) -> list[Decision]:
        """The decisions in force, oldest first."""
        return sorted(self.in_force.values(), key=lambda decision: decision.number)

    def decided(self, queries: Queries) -> dict[int, Decision]:
        """Return the decision on each query that has one, by its position."""
        return self._on(queries, self.in_force)

    def lapsed(self, queries: Queries) -> dict[int, Decision]:
        """Return the decision on each query whose decision no longer applies, by its position. `stale` says why."""
        return self._on(queries, self.out_of_force)

    def earlier(self, query: Case) -> Decision | None:
        """Return the decision on one query, if there is one."""
        return self.decided(Queries.of([query])).get(0)

    def _on(self, queries: Queries, by_key: dict[str, Decision]) -> dict[int, Decision]:
        if not by_key:
            return {}
        return {position: by_key[key] for position, key in enumerate(self._keys(queries)) if key in by_key}


def _lapses(view: View, decisions: Iterable[Decision], objections: Objections) -> dict[int, str | None]:
    """Return why a decision no longer holds, by its number, for those whose case is gone or has changed."""
    on_cases = [decision for decision in decisions if decision.case_id is not None and not decision.stale]
    current_cases = view.snapshot.find([str(decision.case_id) for decision in on_cases])
    reasons: dict[int, str | None] = {}
    changed_numbers = []
    cases_then = []
    cases_now = []
    for decision in on_cases:
        case = current_cases.get(str(decision.case_id))
        if case is None:
            reasons[decision.number] = GONE
        elif decision.case and any(decision.case.get(name) != value for name, value in case.items()):
            changed_numbers.append(decision.number)
            cases_then.append(decision.case)
            cases_now.append(case)
    if changed_numbers:
        reasons.update(zip(changed_numbers, objections(cases_then, cases_now), strict=True))
    return reasons
