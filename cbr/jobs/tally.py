"""What a job on a file has found, counted as its chunks come in."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from cbr.advice import advised, count, has_remedy, worded
from cbr.cycle.acceptance import Status
from cbr.cycle.domain import Domain
from cbr.cycle.kept import NOTHING_KEPT, AreaField, Kept
from cbr.jobs.sample import ROWS, Sample, items_of
from cbr.store import checks
from cbr.store.checks import Check
from cbr.store.decisions import Rule
from cbr.store.history import Entry

# Below this share of accepted rows, something about the whole file is likely wrong.
_LEAST_ACCEPTED_SHARE = 0.5
# A shorter file is warned of only if none of its rows is accepted.
_FEWEST_ROWS = 3
# A reason points to a cause only if it has this share of the rows.
_LEAST_REASON_SHARE = 0.25


@dataclass
class AreaCounts:
    """The located rows by their value in one field of a layer, and those that have none by the reason."""

    counted: AreaField
    by_value: Counter[str] = field(default_factory=Counter)
    by_why_none: Counter[str] = field(default_factory=Counter)

    def add(self, results: pl.DataFrame) -> None:
        """Count one chunk's results."""
        found = self.counted.values_at(results)
        self.by_value.update(dict(found["value"].drop_nulls().value_counts().iter_rows()))
        self.by_why_none.update(dict(found["why_none"].drop_nulls().value_counts().iter_rows()))

    @property
    def rows(self) -> list[tuple[str, int]]:
        """Each value with its count, `2` before `10`, and then each reason with its own."""
        by_value = sorted(self.by_value.items(), key=lambda counted: re.sub(r"\d+", _padded, counted[0].casefold()))
        return [*by_value, *((f"({why_none})", rows) for why_none, rows in sorted(self.by_why_none.items()))]

    @property
    def sentence(self) -> str:
        """The counts in one line."""
        others = "".join(f", {rows:,} {why_none}" for why_none, rows in sorted(self.by_why_none.items()))
        in_areas = f"{count(self.by_value.total(), 'row')} in {count(len(self.by_value), 'area')}"
        return f"By {self.counted.full_name}: {in_areas}{others}."


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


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
        areas: the count of those rows by area, for one field of each layer.
        checks: the base's checks of accepted answers.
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
    areas: list[AreaCounts] = field(default_factory=list)
    checks: Sequence[Check] = field(default=(), repr=False)
    _items: list[pl.DataFrame] = field(default_factory=list, repr=False, compare=False)
    has_cases: bool = field(default=True, repr=False)

    @classmethod
    def of(cls, domain: Domain, kept: Kept = NOTHING_KEPT) -> "Tally":
        """Return the tally of no rows, with what the domain's file has shown."""
        study = domain.study
        return cls(
            meanings=domain.statuses,
            causes=domain.review_hints.causes,
            notes=list(study.notes),
            learned=list(study.rules),
            areas=[AreaCounts(counted) for counted in kept.counted_fields(domain)],
            checks=checks.read(domain.view.database),
            has_cases=domain.view.has_list,
        )

    def add(self, results: pl.DataFrame) -> None:
        """Count one chunk's results."""
        self.rows += results.height
        counters = {"cbr_status": self.statuses, "cbr_reason": self.reasons, "cbr_located": self.located}
        for column, counter in counters.items():
            if column in results.columns:
                value_counts = results[column].drop_nulls().value_counts()
                counter.update(dict(value_counts.iter_rows()))
        for area_counts in self.areas:
            area_counts.add(results)
        if self.checks:
            self._items.append(items_of(results, self.meanings))

    @property
    def checked(self) -> str | None:
        """What a checked sample of these rows says of all accepted ones, if there is one."""
        return Sample(pl.concat(self._items), self.checks, ROWS).sentence if self._items else None

    @property
    def commonest_reasons(self) -> list[tuple[str, int]]:
        """Each reason with its count, the commonest first."""
        return sorted(self.reasons.items(), key=lambda counted: (-counted[1], counted[0]))

    @property
    def warning(self) -> str | None:
        """A sentence with the likely cause, where few rows are accepted."""
        if not self.has_cases:
            return "The base holds no address list, so no row is accepted. Rows are only located."
        accepted = sum(rows for status, rows in self.statuses.items() if self.meanings[status].accepted)
        if not self.reasons or accepted >= _LEAST_ACCEPTED_SHARE * self.rows:
            return None
        if accepted and self.rows < _FEWEST_ROWS:
            return None
        reason, rows = self.commonest_reasons[0]
        if rows < _LEAST_REASON_SHARE * self.rows:
            return None
        cause = f" The likely cause: {self.causes[reason]}." if reason in self.causes else ""

        def sentence(reason_name: str) -> str:
            few_accepted = f"Few rows are accepted: {accepted:,} of {self.rows:,}."
            return f"{few_accepted} The commonest reason is {reason_name} ({rows:,}).{cause}"

        problem = worded(sentence(reason), sentence(repr(reason.replace("_", " "))))
        remedy = f"mostly_{reason}"
        return advised(problem, remedy) if has_remedy(remedy) else problem
