"""Going through the pairs of cases whose answers would settle most."""

import json
from dataclasses import dataclass
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
import pydantic

from cbr.casebase import CaseBase
from cbr.cycle import pair_decisions
from cbr.cycle.duplicate_rule import DuplicateRule
from cbr.cycle.pair_decisions import DIFFERENT, OTHER, SAME
from cbr.cycle.result_columns import EDITION
from cbr.errors import InputError
from cbr.jobs.headings import typed_line
from cbr.jobs.steps import Step, take_back
from cbr.schema import KEY, cell_text
from cbr.store import skips

if TYPE_CHECKING:
    from cbr.records.dedupe.duplicates import Duplicates

SOURCE = "review of duplicates"
# The groups are found again after this many answers, since that takes a while in a large base.
_ROUND = 20
_USUAL_RULE = DuplicateRule()


class Pair(NamedTuple):
    """Two cases of one edition, the chance that they are one entity, and why."""

    id: str
    other_id: str
    edition: str
    confidence: float
    reason: str

    @classmethod
    def of(cls, stamp: str) -> "Pair":
        """Read a pair's `stamp`."""
        try:
            return _PAIR_READER.validate_json(stamp)
        except pydantic.ValidationError:
            raise InputError("That is no pair of this review.") from None

    @property
    def stamp(self) -> str:
        """The pair as one text, which its card, its step and its skip carry."""
        return json.dumps(self)

    @property
    def ids(self) -> frozenset[str]:
        """Both ids, in no order."""
        return frozenset((self.id, self.other_id))


_PAIR_READER = pydantic.TypeAdapter(Pair)


@dataclass(frozen=True)
class Question:
    """The card of a pair. Each of `values` is a column's name with the value of each case."""

    id: str
    other_id: str
    values: list[tuple[str, str, str]]
    confidence: float
    reason: str
    stamp: str


class PairQueue:
    """The doubtful pairs of one base. Answers and skips are stored at once, so a new queue goes on from there.

    Attributes:
        rule: what the reviewer takes a duplicate to be.
    """

    def __init__(self, base: CaseBase, rule: DuplicateRule = _USUAL_RULE) -> None:
        self.base = base
        self.rule = rule
        self._waiting: list[Pair] = []
        self._groups: tuple[object, pl.DataFrame, list[str]] | None = None

    def duplicates(self) -> "Duplicates":
        """Return the duplicates, by the rule of this review."""
        return self.base.records.matching.duplicates(self.rule)

    def groups(self) -> tuple[pl.DataFrame, list[str]]:
        """Return `Duplicates.groups` and their notes. They are found once for each version of the base."""
        version = self.base.view.version
        if self._groups is None or self._groups[0] != version:
            duplicates = self.duplicates()
            self._groups = version, duplicates.groups(), duplicates.notes
        return self._groups[1:]

    def skipped(self) -> list[Pair]:
        """Return the skipped pairs that have no answer yet, the one that was skipped last at the end."""
        return self._unanswered([Pair.of(stamp) for stamp in skips.read(self.base.view.database, SOURCE)])

    def next(self, *, skipped: bool = False) -> Question | None:
        """Return the card of the next doubtful pair, or with `skipped` of the one skipped longest ago."""
        pairs = self.skipped() if skipped else self._open_pairs()
        return self.open(pairs[0].stamp) if pairs else None

    def open(self, stamp: str) -> Question:
        """Return the card of any pair."""
        pair = self._current(stamp)
        cases = self.base.view.cases.find([pair.id, pair.other_id])
        values = []
        for name in self.base.view.schema.columns:
            text = cell_text(cases[pair.id][name]) or ""
            other_text = cell_text(cases[pair.other_id][name]) or ""
            if name != KEY and (text or other_text):
                values.append((name, text, other_text))
        return Question(pair.id, pair.other_id, values, pair.confidence, pair.reason, stamp)

    def decide(self, stamp: str, *, same: bool) -> Step:
        """Keep the answer on a pair that was shown, unless it has got one since."""
        with self.base.locked():
            pair = self._current(stamp)
            if not self._unanswered([pair]):
                raise InputError("Nothing was stored. Since this pair was shown, it has been answered.")
            entry = self.base.decide_pair(pair.id, pair.other_id, same=same, source=SOURCE)
        verdict = f"the {SAME}" if same else DIFFERENT
        action = (entry.id, entry.at) if entry else None
        return Step(f"{self.name_of(pair)} are {verdict}", action=action, pair=stamp)

    def skip(self, stamp: str) -> Step:
        """Pass over a pair. It is then the last of the skipped ones."""
        pair = self._current(stamp)
        was_skipped = pair in self.skipped()
        skips.add(self.base.view.database, SOURCE, stamp)
        return Step(f"{self.name_of(pair)} are skipped", skipped="" if was_skipped else stamp, pair=stamp)

    def undo(self, step: Step) -> Step:
        """Take back a step, and put its pair first again."""
        pair = self._current(step.pair)
        take_back(self.base, step, SOURCE)
        self._waiting.insert(0, pair)
        return step

    def name_of(self, pair: Pair) -> str:
        """Return a pair in a few words, such as `Ann Lee (4) and A. Lee (9)`."""
        cases = self.base.view.cases.find([pair.id, pair.other_id])
        names = []
        for case_id in (pair.id, pair.other_id):
            name, _, _ = typed_line(self.base.domain, cases[case_id]).partition(" · ")
            names.append(f"{name} ({case_id})")
        return " and ".join(names)

    def _open_pairs(self) -> list[Pair]:
        """Return the pairs that are neither answered nor skipped, and find more when none is left."""
        skipped_ids = {pair.ids for pair in self.skipped()}
        self._waiting = [pair for pair in self._unanswered(self._waiting) if pair.ids not in skipped_ids]
        if not self._waiting:
            table = self.duplicates().questions(_ROUND + len(skipped_ids))
            rows = table.select(KEY, OTHER, EDITION, "cbr_confidence", "cbr_reason").iter_rows()
            self._waiting = [pair for pair in starmap(Pair, rows) if pair.ids not in skipped_ids]
        return self._waiting

    def _unanswered(self, pairs: list[Pair]) -> list[Pair]:
        answers, _ = pair_decisions.in_force(self.base.domain)
        answered_ids = set(map(frozenset, answers))
        return [pair for pair in pairs if pair.ids not in answered_ids and self._exists(pair)]

    def _exists(self, pair: Pair) -> bool:
        view = self.base.view
        return pair.edition == view.edition and len(view.cases.find([pair.id, pair.other_id])) == 2

    def _current(self, stamp: str) -> Pair:
        pair = Pair.of(stamp)
        if not self._exists(pair):
            raise InputError("Nothing was stored. Since this pair was shown, its cases were removed or replaced.")
        return pair


def summary(groups: pl.DataFrame) -> dict[str, int]:
    """Count the cases, the entities, those entities that have several cases, and the cases that are held."""
    duplicated = groups.filter(groups["cbr_size"] > 1)
    return {
        "cases": groups.height,
        "entities": groups["cbr_entity"].n_unique(),
        "with_duplicates": duplicated["cbr_entity"].n_unique(),
        "held": groups["cbr_held_with"].count(),
    }
