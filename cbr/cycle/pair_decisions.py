"""Decisions on pairs of cases: that two are the same entity, or that they are different ones."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.pair_ids import PairIds, find_pairs, stored_pair_ids
from cbr.cycle.result_columns import CHOSEN, EDITION, ID
from cbr.cycle.reviewed_ids import as_number, require_same_meaning, spelled_as
from cbr.errors import InputError
from cbr.schema import KEY, ROW, text_frame
from cbr.schema.headers import DECISION
from cbr.store import decisions, history
from cbr.store.decisions import PAIR, Case, Decision, as_json
from cbr.store.history import Entry

SAME = "same"
DIFFERENT = "different"
OTHER = "other_id"
Pair = tuple[str, str]
# Two ids, and whether their cases are the same entity.
Verdict = tuple[str, str, bool]


class PairAnswer(NamedTuple):
    """What was said of a pair, and by which decision."""

    is_same: bool
    name: str


def in_force(domain: Domain) -> tuple[dict[Pair, PairAnswer], list[str]]:
    """Return the latest answer on each pair, by today's ids, and notes on the answers that do not hold."""
    latest: dict[Pair, PairAnswer] = {}
    lost = 0
    for decision, (first, second) in zip(domain.view.pairs, stored_pair_ids(domain), strict=True):
        if first is None or second is None or first == second:
            lost += 1
            continue
        pair = _ordered(first, second)
        # The order of the keys is that of the latest answers.
        latest.pop(pair, None)
        latest[pair] = PairAnswer(decision.query[PAIR] == SAME, decision.name)
    notes = [f"Answers on pairs of which a case is gone: {lost:,}."] if lost else []
    newest_first = list(reversed(latest))
    for position in contradicting([(*pair, latest[pair].is_same) for pair in newest_first]):
        first, second = newest_first[position]
        overruled = latest.pop((first, second))
        notes.append(f"{overruled.name.capitalize()} on {first} and {second} is contradicted by later ones.")
    return latest, notes


def contradicting(answers: Sequence[Verdict]) -> list[int]:
    """Return the positions of the answers that contradict the ones before them."""
    group_of: dict[str, set[str]] = {}
    different_from: dict[str, set[str]] = {}
    positions = []
    for position, (first, second, is_same) in enumerate(answers):
        groups = group_of.setdefault(first, {first}), group_of.setdefault(second, {second})
        smaller, larger = sorted(groups, key=len)
        if is_same and any(different_from.get(member, set()) & larger for member in smaller):
            positions.append(position)
        elif is_same:
            larger |= smaller
            group_of |= dict.fromkeys(smaller, larger)
        elif smaller is larger:
            positions.append(position)
        else:
            different_from.setdefault(first, set()).add(second)
            different_from.setdefault(second, set()).add(first)
    return positions


def exported_pairs(domain: Domain) -> pl.DataFrame:
    """Return the answers in force as `cbr retain` reads them. Each has copies of its cases, as ids differ by base."""
    answers, _ = in_force(domain)
    cases = domain.view.cases.find([case_id for pair in answers for case_id in pair])
    rows = []
    for (first, second), answer in answers.items():
        copies = f"[{as_json(cases[first])}, {as_json(cases[second])}]"
        rows.append((first, second, _word(answer.is_same), copies, domain.view.edition))
    return pl.DataFrame(rows, dict.fromkeys([KEY, OTHER, DECISION, CHOSEN, EDITION], pl.String), orient="row")


def is_pair_table(table: pl.DataFrame) -> bool:
    """Say whether a reviewed table is one of pairs."""
    return {KEY, OTHER, DECISION} <= set(table.columns) and ID not in table.columns


def retain_pair_table(
    domain: Domain, table: pl.DataFrame, source: str, *, is_old: bool = False
) -> tuple[int, Entry | None]:
    """Retain the answers in a table of pairs, or name every row that is wrong. Return their number and the action.

    `is_old` says that its file may have been saved before the last edition came.
    """
    rows = text_frame(table).filter(pl.col(DECISION).str.strip_chars() != "").to_dicts()
    reader = _PairReader(domain, rows, is_old=is_old)
    answers = []
    numbers = []
    problems = []
    for position, row in enumerate(rows):
        try:
            answers.append(reader.verdict(position))
            numbers.append(row[ROW])
        except InputError as error:
            problems.append((row[ROW], str(error)))
    problems += [(numbers[position], problem) for position, problem in _contradictions(domain, answers).items()]
    if problems:
        lines = "".join(f"\n  row {number}: {problem}." for number, problem in sorted(problems))
        raise InputError(f"Nothing was retained. Mend these rows of {source}:{lines}")
    return len(answers), retain_pairs(domain, answers, source)


def retain_pairs(domain: Domain, answers: Sequence[Verdict], source: str) -> Entry | None:
    """Store answers as one action, or return None if all hold already. The caller holds the base's lock."""
    for problem in _contradictions(domain, answers).values():
        raise InputError(f"Not retained: {problem}.")
    stored = {pair: answer.is_same for pair, answer in in_force(domain)[0].items()}
    new = [(first, second, same) for first, second, same in answers if stored.get(_ordered(first, second)) != same]
    if not new:
        return None
    ids = [case_id for first, second, _ in new for case_id in (first, second)]
    with domain.view.database.writing() as session:
        cases = history.require_cases(session, domain.view.schema, ids)
        action = history.begin(session, "retain", source)
        decided = [Decision({**cases[first], PAIR: _word(is_same)}, second) for first, second, is_same in new]
        decisions.write(session, action, decided, cases)
        return history.entries(session, action)[0]


class _PairReader:
    """Reads the rows of a table of pairs. An exported row is read by its copies of the cases, any other by its ids."""

    def __init__(self, domain: Domain, rows: Sequence[Case], *, is_old: bool) -> None:
        self._view = domain.view
        self._rows = rows
        self._is_old = is_old
        # A spreadsheet may have turned 00064 into 64.
        self._ids_by_number: dict[str, list[str]] = {}
        for case_id in domain.view.whole.cases[KEY]:
            self._ids_by_number.setdefault(as_number(case_id), []).append(case_id)
        copies_of_rows = [_exported_copies(row) for row in rows]
        exported = {position: copies for position, copies in enumerate(copies_of_rows) if copies}
        unknown: list[PairIds] = [(None, None) for _ in exported]
        self._copied_ids = dict(zip(exported, find_pairs(domain, list(exported.values()), unknown), strict=True))

    def verdict(self, position: int) -> Verdict:
        """Return what a row says, or raise `InputError`."""
        row = self._rows[position]
        word = row[DECISION].strip().lower()
        if word not in (SAME, DIFFERENT):
            raise InputError(f"{word!r} is neither {SAME!r} nor {DIFFERENT!r}")
        if position not in self._copied_ids:
            return *self._typed_ids(row), word == SAME
        first, second = self._copied_ids[position]
        if first is None or second is None:
            lacking = row[KEY] if first is None else row[OTHER]
            raise InputError(f"this base lacks the case that had the id {lacking!r}")
        return first, second, word == SAME

    def _typed_ids(self, row: Case) -> Pair:
        if row.get(EDITION) not in (None, self._view.edition):
            raise InputError("it was asked of another edition of the cases, whose ids may differ. Ask again")
        first = self._listed_id(row[KEY])
        second = self._listed_id(row[OTHER])
        if first is None or second is None or first == second:
            raise InputError(f"{row[KEY]!r} and {row[OTHER]!r} are not the ids of two cases")
        if self._is_old and not row.get(EDITION):
            require_same_meaning(self._view, first)
            require_same_meaning(self._view, second)
        return first, second

    def _listed_id(self, cell: str | None) -> str | None:
        typed_id = (cell or "").strip()
        return spelled_as(typed_id, self._ids_by_number.get(as_number(typed_id), []))


def _exported_copies(row: Case) -> tuple[Case, Case] | None:
    """Return an exported row's copies of its two cases, unless its ids have been changed since."""
    try:
        first, second = json.loads(row.get(CHOSEN) or "null")
        copied_ids = [as_number(first[KEY]), as_number(second[KEY])]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    typed_ids = [as_number((row[name] or "").strip()) for name in (KEY, OTHER)]
    return (first, second) if copied_ids == typed_ids else None


def _contradictions(domain: Domain, answers: Sequence[Verdict]) -> Mapping[int, str]:
    """Say why each new answer cannot hold beside the others, if so. One on the same pair replaces the old."""
    asked = {_ordered(first, second) for first, second, _ in answers}
    earlier = [(*pair, answer.is_same) for pair, answer in in_force(domain)[0].items() if pair not in asked]
    problems = {}
    for position_in_all in contradicting([*earlier, *answers]):
        position = position_in_all - len(earlier)
        first, second, is_same = answers[position]
        implied = DIFFERENT if is_same else "the same"
        problems[position] = f"it contradicts other answers, by which {first} and {second} are {implied}"
    return problems


def _word(is_same: bool) -> str:
    return SAME if is_same else DIFFERENT


def _ordered(first: str, second: str) -> Pair:
    return min(first, second), max(first, second)
