"""What a job on a file has found, counted as its chunks come in."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from cbr.advice import advised, has_remedy, worded
from cbr.cycle.acceptance import Status
from cbr.cycle.domain import Domain
from cbr.store.decisions import Rule
from cbr.store.history import Entry

# Below this share of accepted rows, something about the whole file is likely wrong.
_FEW = 0.5
_FEWEST_ROWS = 3
# A reason points to a cause only if it has this share of the rows.
_TELLING = 0.25


@dataclass
class Tally:
    """What a job has answered.

    Attributes:
        rows: the number of rows.
        statuses: their count by status.
        columns: the column that was used for each field.
        reasons: the count of unaccepted rows by reason.
        notes: what to know of the columns, and of how well the cases cover the file.
        learned: the rules that the file taught, each with the number of sampled rows that show it.
        located: the count of rows that have a place, by how it was found.
        kept: the action that stored those rules, if that was asked for and any was new.
    """

    rows: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)
    meanings: Mapping[str, Status] = field(default_factory=dict, repr=False, compare=False)
    reasons: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    learned: list[tuple[Rule, int]] = field(default_factory=list)
    kept: Entry | None = None
    causes: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    located: Counter[str] = field(default_factory=Counter)
    has_cases: bool = field(default=True, repr=False)

    @classmethod
    def of(cls, domain: Domain) -> "Tally":
        """Return the tally of no rows, with what the domain's file has shown."""
        study, view = domain.study, domain.view
        tally = cls(meanings=domain.statuses, causes=domain.causes, notes=list(study.notes), learned=list(study.rules))
        tally.has_cases = bool(view.count) or view.layer is None
        return tally

    def add(self, results: pl.DataFrame) -> None:
        """Count one chunk's results."""
        self.rows += results.height
        for name, counts in (
            ("cbr_status", self.statuses),
            ("cbr_reason", self.reasons),
            ("cbr_located", self.located),
        ):
            if name in results.columns:
                counts.update(dict(results[name].drop_nulls().value_counts().iter_rows()))

    @property
    def commonest_reasons(self) -> list[tuple[str, int]]:
        """Each reason with its count, the commonest first."""
        return sorted(self.reasons.items(), key=lambda own: (-own[1], own[0]))

    @property
    def warning(self) -> str | None:
        """A sentence with the likely cause, where few rows are accepted."""
        accepted = sum(count for name, count in self.statuses.items() if self.meanings[name].accepted)
        if not self.has_cases:
            return "The base holds no address list, so no row is accepted. Rows are only located."
        if not self.reasons or accepted >= _FEW * self.rows or accepted and self.rows < _FEWEST_ROWS:
            return None
        reason, count = self.commonest_reasons[0]
        if count < _TELLING * self.rows:
            return None
        cause = f" The likely cause: {self.causes[reason]}." if reason in self.causes else ""
        few = f"Few rows are accepted: {accepted:,} of {self.rows:,}."
        names = reason, repr(reason.replace("_", " "))
        problem = worded(*(f"{few} The commonest reason is {name} ({count:,}).{cause}" for name in names))
        return advised(problem, f"mostly_{reason}") if has_remedy(f"mostly_{reason}") else problem
