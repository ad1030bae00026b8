"""Finding the two cases of a pair again. A pair is kept as copies of its cases, since their ids may be row numbers."""

from collections.abc import Sequence

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.find_again import find_again
from cbr.schema import KEY, Schema
from cbr.store import cases, change_log
from cbr.store.decisions import Case, Decision

# Today's id of each of a pair's cases, or None for one that is gone.
PairIds = tuple[str | None, str | None]


def copies_of(decision: Decision) -> tuple[Case, Case]:
    """Return the two cases of a decision on a pair, as they were then or in the last edition that had them."""
    return decision.query, decision.case or {}


def stored_pair_ids(domain: Domain) -> list[PairIds]:
    """Return today's ids for each stored decision on a pair."""
    view = domain.view
    pairs = [copies_of(decision) for decision in view.pairs]
    listed = view.cases.find([copy[KEY] for pair in pairs for copy in pair])

    def kept_id(decision: Decision, copy: Case) -> str | None:
        case = listed.get(copy[KEY])
        if case is None:
            return None
        agreements = _agreements(view.schema, copy, case)
        is_changed_in_place = is_mostly_same(view.schema, copy, case) and not decision.stale
        if all(agreements) or is_changed_in_place and not _is_reused(domain, decision, copy[KEY]):
            return copy[KEY]
        return None

    known = [
        (kept_id(decision, first), kept_id(decision, second))
        for decision, (first, second) in zip(view.pairs, pairs, strict=True)
    ]
    return find_pairs(domain, pairs, known)


def find_pairs(domain: Domain, pairs: Sequence[tuple[Case, Case]], known: Sequence[PairIds]) -> list[PairIds]:
    """Return the `known` ids of each pair of copies, with the missing ones found by their values.

    Two equal copies are never taken for one case.
    """
    missing = [
        copy
        for copies, ids in zip(pairs, known, strict=True)
        for copy, case_id in zip(copies, ids, strict=True)
        if case_id is None
    ]
    if not missing:
        return list(known)
    candidates = _cases_like(domain, missing)
    completed = []
    for (first, second), (first_id, second_id) in zip(pairs, known, strict=True):
        first_id = first_id or _find(domain, first, candidates, but=second_id)
        second_id = second_id or _find(domain, second, candidates, but=first_id)
        completed.append((first_id, second_id))
    return completed


def is_mostly_same(schema: Schema, copy: Case, case: Case) -> bool:
    """Say whether a case still has over two thirds of a copy's values."""
    agreements = _agreements(schema, copy, case)
    return 3 * sum(agreements) > 2 * len(agreements)


def _agreements(schema: Schema, copy: Case, case: Case) -> list[bool]:
    return [case.get(name) == copy[name] for name in schema.fields if name in copy]


def _is_reused(domain: Domain, decision: Decision, case_id: str) -> bool:
    """Say whether an id may be a row number that an edition has given to another case since a decision.

    A new edition updates the copies. In a base of an earlier release it did not, so its moves are consulted.
    """
    view = domain.view
    has_moved = any(moves.action > decision.action and case_id in moves.later for moves in view.past_editions)
    if not (case_id.isdigit() and has_moved):
        return False
    with view.database.reading() as session:
        is_edited_by_user = case_id in change_log.changed_in_edition(session)
    return not is_edited_by_user


def _cases_like(domain: Domain, copies: Sequence[Case]) -> pl.DataFrame:
    """Return the cases that have the values of one of the copies."""
    schema = domain.view.schema
    current = domain.view.snapshot.current()
    wanted = domain.identity.contents(schema, pl.concat(_as_frame(schema, copy) for copy in copies))
    return current.filter(domain.identity.contents(schema, current).is_in(wanted.implode()))


def _find(domain: Domain, copy: Case, among: pl.DataFrame, but: str | None) -> str | None:
    schema = domain.view.schema
    others = among.filter(pl.col(KEY).ne_missing(but))
    return find_again(domain, schema, _as_frame(schema, copy), others).get(copy[KEY])


def _as_frame(schema: Schema, copy: Case) -> pl.DataFrame:
    """Return a copy as a frame of one row, or of none if it does not fit the schema."""
    try:
        return cases.frame_of(schema, [copy])
    except ValueError:
        return cases.frame_of(schema, [])
