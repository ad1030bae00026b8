"""Going through the pairs of cases whose answers would settle most."""

from dataclasses import dataclass
from typing import Any

from cbr.casebase import CaseBase
from cbr.cycle.pair_decisions import OTHER
from cbr.cycle.result_columns import EDITION
from cbr.errors import InputError
from cbr.schema import KEY, cell_text

SOURCE = "review of duplicates"
# The groups are found again after this many answers, since that takes a while in a large base.
_ROUND = 20


@dataclass(frozen=True)
class Question:
    """Two cases side by side. Each of `values` is a column's name with the value of each."""

    id: str
    other_id: str
    values: list[tuple[str, str, str]]
    confidence: float
    reason: str
    edition: str


class PairQueue:
    """The questions of one base. Each answer is stored at once."""

    def __init__(self, base: CaseBase) -> None:
        self._base = base
        self._waiting: list[Question] = []
        self._skipped: set[tuple[str, str]] = set()
        # Each step of this review, with its action unless it was a skip.
        self._steps: list[tuple[Question, int | None]] = []

    def next(self) -> Question | None:
        """Return the next pair, if any is in doubt."""
        if not self._waiting or self._waiting[0].edition != self._base.view.edition:
            rows = self._base.dedupe().questions(_ROUND + len(self._skipped)).iter_rows(named=True)
            self._waiting = [own for own in map(self._question, rows) if (own.id, own.other_id) not in self._skipped]
        return self._waiting[0] if self._waiting else None

    def answer(self, case_id: str, other_id: str, same: bool | None) -> None:
        """Keep the answer on the pair that is shown, or with None skip it."""
        if (shown := self.next()) is None or (shown.id, shown.other_id) != (case_id, other_id):
            raise InputError("That pair is no longer the one in question. Nothing was stored.")
        entry = None if same is None else self._base.decide_pair(case_id, other_id, same=same, source=SOURCE)
        if same is None:
            self._skipped.add((case_id, other_id))
        self._steps.append((self._waiting.pop(0), entry.id if entry else None))

    def undo(self) -> None:
        """Take back this review's last step, and show its pair again."""
        if not self._steps:
            raise InputError("This review has no step to undo.")
        question, action = self._steps.pop()
        if action:
            self._base.undo(action)
        self._skipped.discard((question.id, question.other_id))
        self._waiting.insert(0, question)

    def _question(self, row: dict[str, Any]) -> Question:
        columns = self._base.view.schema.columns[1:]
        values = [(name, cell_text(row[name]) or "", cell_text(row[f"other_{name}"]) or "") for name in columns]
        about = row["cbr_confidence"], row["cbr_reason"], row[EDITION]
        return Question(row[KEY], row[OTHER], [own for own in values if own[1] or own[2]], *about)


def summary(groups: Any) -> dict[str, int]:
    """Count the cases, the entities, and those entities that have several cases."""
    several = groups.filter(groups["cbr_size"] > 1)["cbr_entity"]
    return {"cases": groups.height, "entities": groups["cbr_entity"].n_unique(), "with_duplicates": several.n_unique()}
