"""Going through the pairs of cases whose answers would settle most."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.duplicate_rule import DuplicateRule
from cbr.cycle.pair_decisions import OTHER
from cbr.cycle.result_columns import EDITION
from cbr.errors import InputError
from cbr.schema import KEY, cell_text
from cbr.store.decisions import Case

if TYPE_CHECKING:
    from cbr.records.dedupe.duplicates import Duplicates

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
        self._rule = DuplicateRule()
        self._waiting: list[Question] = []
        self._skipped: set[tuple[str, str]] = set()
        # Each step of this review, with its action unless it was a skip.
        self._steps: list[tuple[Question, int | None]] = []

    def duplicates(self) -> "Duplicates":
        """Return the groups, by the rule of this review."""
        return self._base.records.matching.duplicates(self._rule)

    @property
    def rule(self) -> DuplicateRule:
        """What the reviewer takes a duplicate to be."""
        return self._rule

    def choose_rule(self, rule: DuplicateRule) -> None:
        """Take another rule, unless the base cannot be grouped by it."""
        self._base.records.matching.duplicates(rule).questions(1)
        self._rule = rule
        self._waiting = []

    def next(self) -> Question | None:
        """Return the next pair, if any is in doubt."""
        if not self._waiting or self._waiting[0].edition != self._base.view.edition:
            table = self.duplicates().questions(_ROUND + len(self._skipped))
            questions = [self._question(row) for row in table.iter_rows(named=True)]
            self._waiting = [pair for pair in questions if (pair.id, pair.other_id) not in self._skipped]
        return self._waiting[0] if self._waiting else None

    def answer(self, case_id: str, other_id: str, same: bool | None) -> None:
        """Keep the answer on the pair that is shown, or with None skip it."""
        shown = self.next()
        if shown is None or (shown.id, shown.other_id) != (case_id, other_id):
            raise InputError("That pair is no longer the one in question. Nothing was stored.")
        if same is None:
            self._skipped.add((case_id, other_id))
            action = None
        else:
            entry = self._base.decide_pair(case_id, other_id, same=same, source=SOURCE)
            action = entry.id if entry else None
        self._steps.append((self._waiting.pop(0), action))

    def undo(self) -> None:
        """Take back this review's last step, and show its pair again."""
        if not self._steps:
            raise InputError("This review has no step to undo.")
        question, action = self._steps.pop()
        if action:
            self._base.undo(action)
        self._skipped.discard((question.id, question.other_id))
        self._waiting.insert(0, question)

    def _question(self, row: Case) -> Question:
        values = []
        for name in self._base.view.schema.columns:
            text = cell_text(row[name]) or ""
            other_text = cell_text(row[f"other_{name}"]) or ""
            if name != KEY and (text or other_text):
                values.append((name, text, other_text))
        return Question(row[KEY], row[OTHER], values, row["cbr_confidence"], row["cbr_reason"], row[EDITION])


def summary(groups: pl.DataFrame) -> dict[str, int]:
    """Count the cases, the entities, those entities that have several cases, and the cases that are held."""
    duplicated = groups.filter(groups["cbr_size"] > 1)
    return {
        "cases": groups.height,
        "entities": groups["cbr_entity"].n_unique(),
        "with_duplicates": duplicated["cbr_entity"].n_unique(),
        "held": groups["cbr_held_with"].count(),
    }
