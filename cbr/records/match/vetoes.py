"""Why a similar case is not accepted for a query: the two conflict, or the base is too small to judge."""

from collections.abc import Mapping, Sequence
from typing import Any

from cbr.records.conflicts import marks
from cbr.records.conflicts.codes import conflicting_codes
from cbr.records.conflicts.marks import Mark, naming_text
from cbr.records.conflicts.relations import Relation

TOO_FEW_CASES = "The base has too few cases to show how near a wrong one comes, so only an equal case is accepted."
_LONGEST_SHOWN = 60


def conflict_between(all_marks: Sequence[Mark], query: Mapping[str, Any], case: Mapping[str, Any]) -> str | None:
    """Return a sentence on the first conflict between a query and a case, if they have one."""
    related = [(mark, mark.relate(mark.values_in(query), mark.values_in(case))) for mark in all_marks]
    agreeing = {mark.kind for mark, relation in related if relation in (Relation.AGREES, Relation.SLIP)}
    # One registered id is one party, whatever else was mistyped or has changed.
    if any(mark.kind == marks.REGISTERED_ID and _is_same_id(relation, agreeing) for mark, relation in related):
        return None
    for mark, relation in related:
        if relation is Relation.CONFLICT and not _is_outweighed(mark, agreeing):
            return _sentence(mark, query, case)
        if mark.kind == marks.GENERATION and marks.BIRTH_DATE not in agreeing and _may_be_child(mark, query, case):
            return _sentence(mark, query, case)
    return None


def _is_same_id(relation: Relation, agreeing: set[str]) -> bool:
    """Twins get neighbouring numbers, so an id with a slip counts only beside the given name."""
    return relation is Relation.AGREES or (relation is Relation.SLIP and marks.GIVEN_NAME in agreeing)


def _is_outweighed(mark: Mark, agreeing: set[str]) -> bool:
    """Beside the same given name and birth date, another family name is a marriage, and another id a mistake."""
    if mark.kind == marks.FAMILY_NAME:
        return {marks.GIVEN_NAME, marks.BIRTH_DATE} <= agreeing
    if mark.kind == marks.REGISTERED_ID:
        return {marks.GIVEN_NAME, marks.FAMILY_NAME, marks.BIRTH_DATE} <= agreeing
    return False


def _may_be_child(mark: Mark, query: Mapping[str, Any], case: Mapping[str, Any]) -> bool:
    """Say whether the query is a Junior and the case is not. A father seldom calls himself Senior."""
    typed_generation = marks.generation_in(mark.values_in(query))
    return typed_generation not in ("", "sr") and not marks.generation_in(mark.values_in(case))


def _sentence(mark: Mark, query: Mapping[str, Any], case: Mapping[str, Any]) -> str:
    typed = naming_text(mark.values_in(query))
    stored = naming_text(mark.values_in(case))
    if mark.kind == marks.CODE:
        typed, stored = conflicting_codes(typed, stored) or (typed, stored)
    return (
        f"The {mark.kind} differs: the query has {typed[:_LONGEST_SHOWN]!r}, and the case {stored[:_LONGEST_SHOWN]!r}."
    )
