"""Which of the stored decisions are in force."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from cbr.cycle.view import View
from cbr.store.decisions import Case, Decision

GONE = "its case is gone"
OUTRANKED = "the new edition has a case that fits its input"
# Takes cases as they were decided on and as they are now, and says for each why the decision no longer holds.
Objections = Callable[[Sequence[Case], Sequence[Case]], Sequence[str | None]]


class Memory:
    """For each query's key the latest decision, as long as its case is still the same case.

    Attributes:
        in_force: those decisions by key.
        stale: the decisions that no longer apply, each with why.
        latest: both kinds by key.
        cases: the cases that they name, by id.
    """

    def __init__(self, view: View, key: Callable[[Case], str], objections: Objections) -> None:
        self._key = key
        self.latest = {key(decision.query): decision for decision in view.decisions}
        self.cases = view.cases.find([decision.case_id for decision in self.latest.values() if decision.case_id])

        lapses = self._lapses(self.latest.values(), objections)
        self.in_force: dict[str, Decision] = {}
        self.out_of_force: dict[str, Decision] = {}
        self.stale: list[tuple[Decision, str]] = []
        for query_key, decision in self.latest.items():
            reason = decision.stale or lapses.get(decision.number)
            if reason:
                self.stale.append((decision, reason))
                self.out_of_force[query_key] = replace(decision, stale=reason)
            else:
                self.in_force[query_key] = decision

    @property
    def decisions(self) -> list[Decision]:
        """The decisions in force, oldest first."""
        return sorted(self.in_force.values(), key=lambda decision: decision.number)

    def overruling(self, key: str, *, is_accepted: bool) -> Decision | None:
        """Return the decision that overrules the engine's answer to the query with this key, if one does.

        One in force replaces the answer. One that is `stale` bars an accepted answer, which she may have rejected.
        """
        if key in self.in_force:
            return self.in_force[key]
        return self.out_of_force.get(key) if is_accepted else None

    def earlier(self, query: Case) -> Decision | None:
        """Return the decision in force on one query, if there is one."""
        return self.in_force.get(self._key(query))

    def _lapses(self, decisions: Iterable[Decision], objections: Objections) -> dict[int, str | None]:
        """Return why a decision no longer holds, by its number, for those whose case is gone or has changed."""
        reasons: dict[int, str | None] = {}
        changed_numbers = []
        cases_then = []
        cases_now = []
        for decision in decisions:
            if decision.case_id is None or decision.stale:
                continue
            case = self.cases.get(decision.case_id)
            if case is None:
                reasons[decision.number] = GONE
            elif decision.case and any(decision.case.get(name) != value for name, value in case.items()):
                changed_numbers.append(decision.number)
                cases_then.append(decision.case)
                cases_now.append(case)
        if changed_numbers:
            reasons.update(zip(changed_numbers, objections(cases_then, cases_now), strict=True))
        return reasons
