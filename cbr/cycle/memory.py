"""Which of the stored decisions are in force."""

from collections.abc import Callable, Sequence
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
        self._keys, queries = keys, Queries.of([decision.query for decision in view.decisions])
        self.latest = dict(zip(keys(queries) if queries.count else [], view.decisions, strict=True))
        named = [d for d in self.latest.values() if d.case_id is not None and not d.stale]
        cases = view.snapshot.find([str(decision.case_id) for decision in named])
        why: dict[int, str | None] = {d.number: GONE for d in named if d.case_id not in cases}
        pairs = [(d.number, d.case, cases[d.case_id]) for d in named if d.case and d.case_id in cases]
        if changed := [own for own in pairs if any(own[1].get(name) != value for name, value in own[2].items())]:
            numbers, then, now = zip(*changed, strict=True)
            why |= dict(zip(numbers, objections(then, now), strict=True))
        self.in_force: dict[str, Decision] = {}
        self.out_of_force: dict[str, Decision] = {}
        self.stale: list[tuple[Decision, str]] = []
        for key, decision in self.latest.items():
            if reason := decision.stale or why.get(decision.number):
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
        keys = self._keys(queries) if by_key else []
        return {at: by_key[key] for at, key in enumerate(keys) if key in by_key}
