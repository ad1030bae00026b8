"""The steps of any review, of rows, pairs or a sample, and taking one back."""

from dataclasses import dataclass

from cbr.casebase import CaseBase
from cbr.errors import InputError
from cbr.store import checks, skips


@dataclass(frozen=True)
class Step:
    """One step of a reviewer, which she holds on to, so that an undo takes back no other.

    Attributes:
        name: what was done, in a few words.
        row: the position of the row whose card it was.
        action: the number and the time of the action that stored it. A new base counts from 1 again.
        skipped: the doubt, if it was skipped.
        settled: how many other rows are no longer in doubt.
        settled_lines: some of those, each with its answer.
        news: what else it has brought about, in sentences.
        pair: the `stamp` of the pair whose card it was.
        checked: the input and the answer that it checked.
        repair: the repair of a checked row that was wrong, if other accepted rows have it too.
    """

    name: str
    row: int = 0
    action: tuple[int, str] | None = None
    skipped: str = ""
    settled: int = 0
    settled_lines: tuple[str, ...] = ()
    news: tuple[str, ...] = ()
    pair: str = ""
    checked: tuple[str, str] | None = None
    repair: str = ""

    @property
    def can_be_undone(self) -> bool:
        """Whether it has stored anything."""
        return bool(self.action or self.skipped or self.checked)


def take_back(base: CaseBase, step: Step, file: str) -> None:
    """Undo a step's decision, skip and check. `file` is the name under which its review keeps skips."""
    if step.action:
        standing_actions = [(entry.id, entry.at) for entry in base.history() if not entry.undone]
        if step.action not in standing_actions:
            raise InputError(f"That step is no longer in force: {step.name}.")
        number, _ = step.action
        base.undo(number)
    if step.skipped:
        skips.remove(base.view.database, file, step.skipped)
    if step.checked:
        checks.remove(base.view.database, *step.checked)
