"""Which of the stored decisions are in force."""

from collections.abc import Callable, Sequence

from cbr.cycle.view import View
from cbr.schema import KEY, Queries
from cbr.store.decisions import Case, Decision


class Memory:
    """For each query's key the latest decision, as long as its case is still the same case.

    `in_force` has those by key. `stale` has the decisions that no longer apply, each with the reason.
    """

    def __init__(self, view: View, keys: Callable[[Queries], Sequence[str]], identity: Callable[[Case], object]):
        self._keys, queries = keys, Queries.of([decision.query for decision in view.decisions])
        latest = dict(zip(keys(queries) if queries.count else [], view.decisions, strict=True))
        cases = view.snapshot.find([decision.case_id for decision in latest.values() if decision.case_id is not None])
        self.in_force: dict[str, Decision] = {}
        self.stale: list[tuple[Decision, str]] = []
        for key, decision in latest.items():
            if decision.case_id is not None and decision.case_id not in cases:
                self.stale.append((decision, "its case is gone"))
            elif decision.case and identity(cases[decision.case[KEY]]) != identity(decision.case):
                self.stale.append((decision, "its id now names something else"))
            else:
                self.in_force[key] = decision

    @property
    def decisions(self) -> list[Decision]:
        """The decisions in force, oldest first."""
        return sorted(self.in_force.values(), key=lambda decision: decision.number)

    def decided(self, queries: Queries) -> dict[int, Decision]:
        """Return the decision on each query that has one, by its position."""
        keys = self._keys(queries) if self.in_force else []
        return {at: self.in_force[key] for at, key in enumerate(keys) if key in self.in_force}

    def earlier(self, query: Case) -> Decision | None:
        """Return the decision on one query, if there is one."""
        return self.decided(Queries.of([query])).get(0)
