"""Decisions on pairs of cases: that two are the same entity, or that they are different ones."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.find_again import find_again
from cbr.cycle.result_columns import EDITION
from cbr.cycle.reviewed_ids import as_number
from cbr.errors import InputError
from cbr.schema import KEY, ROW, text_frame
from cbr.schema.headers import DECISION
from cbr.store import decisions, history
from cbr.store.cases import frame_of
from cbr.store.decisions import PAIR, Case, Decision
from cbr.store.history import Entry

SAME, DIFFERENT, OTHER = "same", "different", "other_id"
Pair = tuple[str, str]


class PairAnswer(NamedTuple):
    """What was said of a pair, and by which decision."""

    is_same: bool
    name: str


def in_force(domain: Domain) -> tuple[dict[Pair, PairAnswer], list[str]]:
    """Return the latest answer on each pair, by today's ids, and notes on the answers that do not hold."""
    view, latest, lost = domain.view, dict[Pair, PairAnswer](), 0
    copies = [copy for own in view.pairs for copy in (own.query, own.case or {})]
    ids = _ids_now(domain, copies)
    for decision, one, other in zip(view.pairs, ids[::2], ids[1::2], strict=True):
        if one is None or other is None or one == other:
            lost += 1
            continue
        latest.pop(pair := _ordered(one, other), None)
        latest[pair] = PairAnswer(decision.query[PAIR] == SAME, decision.name)
    newest_first = list(reversed(latest))
    notes = [f"Answers on pairs of which a case is gone: {lost:,}."] * bool(lost)
    for at in contradicting([(*pair, latest[pair].is_same) for pair in newest_first]):
        one, other = newest_first[at]
        notes.append(
            f"{latest.pop((one, other)).name.capitalize()} on {one} and {other} is contradicted by later ones."
        )
    return latest, notes


def contradicting(answers: Sequence[tuple[str, str, bool]]) -> list[int]:
    """Return the positions of the answers that contradict the ones before them."""
    group: dict[str, set[str]] = {}
    apart: dict[str, set[str]] = {}
    found = []
    for at, (one, other, is_same) in enumerate(answers):
        left, right = sorted((group.setdefault(key, {key}) for key in (one, other)), key=len)
        if any(apart.get(key, set()) & right for key in left) if is_same else left is right:
            found.append(at)
        elif is_same:
            right |= left
            group |= dict.fromkeys(left, right)
        else:
            apart.setdefault(one, set()).add(other)
            apart.setdefault(other, set()).add(one)
    return found


def is_pair_table(table: pl.DataFrame) -> bool:
    """Say whether a reviewed table is one of pairs."""
    return {KEY, OTHER, DECISION} <= set(table.columns) and "cbr_id" not in table.columns


def retain_pair_table(domain: Domain, table: pl.DataFrame, source: str) -> tuple[int, Entry | None]:
    """Retain the answers in a table of pairs, or name every row that is wrong. Return their number and the action."""
    cells, answers, rows, problems = text_frame(table), [], [], []
    known = domain.view.whole.cases[KEY].to_list()
    by_number: dict[str, list[str]] = {}
    for key in known:
        by_number.setdefault(as_number(key), []).append(key)
    for row in cells.filter(pl.col(DECISION).str.strip_chars() != "").iter_rows(named=True):
        # A spreadsheet may have turned 00064 into 64.
        fitting = [
            (own, by_number.get(as_number(own), [])) for own in ((row[name] or "").strip() for name in (KEY, OTHER))
        ]
        one, other = (own if own in found else found[0] if len(found) == 1 else None for own, found in fitting)
        if (said := row[DECISION].strip().lower()) not in (SAME, DIFFERENT):
            problems.append((row[ROW], f"{said!r} is neither {SAME!r} nor {DIFFERENT!r}"))
        elif row.get(EDITION) not in (None, domain.view.edition):
            problems.append((row[ROW], "it was asked of another edition of the cases, whose ids may differ. Ask again"))
        elif one is None or other is None or one == other:
            problems.append((row[ROW], f"{row[KEY]!r} and {row[OTHER]!r} are not the ids of two cases"))
        else:
            answers.append((one, other, said == SAME))
            rows.append(row[ROW])
    problems += [(rows[at], problem) for at, problem in _contradictions(domain, answers).items()]
    if problems:
        lines = "".join(f"\n  row {number}: {problem}." for number, problem in sorted(problems))
        raise InputError(f"Nothing was retained. Mend these rows of {source}:{lines}")
    return len(answers), retain_pairs(domain, answers, source)


def retain_pairs(domain: Domain, answers: Sequence[tuple[str, str, bool]], source: str) -> Entry | None:
    """Store answers as one action, or return None if all hold already. The caller holds the base's lock."""
    for problem in _contradictions(domain, answers).values():
        raise InputError(f"Not retained: {problem}.")
    held, view = in_force(domain)[0], domain.view
    if not (new := [own for own in answers if (held.get(_ordered(*own[:2])) or [None])[0] != own[2]]):
        return None
    with view.database.writing() as session:
        cases = history.require_cases(session, view.schema, [key for own in new for key in own[:2]])
        action = history.begin(session, "retain", source)
        said = [Decision({**cases[one], PAIR: SAME if is_same else DIFFERENT}, other) for one, other, is_same in new]
        decisions.write(session, action, said, cases)
        return history.entries(session, action)[0]


def _contradictions(domain: Domain, answers: Sequence[tuple[str, str, bool]]) -> Mapping[int, str]:
    """Say why each new answer cannot hold beside the others, if so. One on the same pair replaces the old."""
    asked = {_ordered(*own[:2]) for own in answers}
    earlier = [(*pair, own.is_same) for pair, own in in_force(domain)[0].items() if pair not in asked]
    found = {}
    for at in contradicting([*earlier, *answers]):
        one, other, is_same = answers[at - len(earlier)]
        found[at - len(earlier)] = (
            f"it contradicts other answers, by which {one} and {other} are {DIFFERENT if is_same else 'the same'}"
        )
    return found


def _ordered(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)


def _ids_now(domain: Domain, copies: Sequence[Case]) -> list[str | None]:
    """Return the id that each copy of a case has today. It keeps its own while most of its values are the same."""
    schema, now = domain.view.schema, domain.view.snapshot.find([copy[KEY] for copy in copies])

    def is_unchanged(copy: Case) -> bool:
        case = now.get(copy[KEY], {})
        return bool(case) and all(case.get(name) == value for name, value in copy.items() if name in schema.fields)

    ids: list[str | None] = []
    for copy in copies:
        if is_unchanged(copy):
            ids.append(copy[KEY])
            continue
        try:
            moved = find_again(domain, schema, frame_of(schema, [copy]), domain.view.snapshot.current()).get(copy[KEY])
        except ValueError:
            moved = None
        case = now.get(copy[KEY], {})
        agreeing = [case.get(name) == copy[name] for name in schema.fields if name in copy]
        ids.append(moved or (copy[KEY] if case and 3 * sum(agreeing) > 2 * len(agreeing) else None))
    return ids
