"""Why a similar case is not accepted for a query: the two conflict, or the base is too small to judge."""

from collections.abc import Mapping, Sequence
from typing import Any

from rapidfuzz.distance import OSA

from cbr.records.conflicts import marks
from cbr.records.conflicts.codes import conflicting_codes
from cbr.records.conflicts.marks import Mark, naming_text
from cbr.records.conflicts.relations import Relation

TOO_FEW_CASES = "The base has too few cases to show how near a wrong one comes, so only an equal case is accepted."
_LONGEST_SHOWN = 60


def conflict_between(all_marks: Sequence[Mark], query: Mapping[str, Any], case: Mapping[str, Any]) -> str | None:
    """Return a sentence on the first conflict between a query and a case, if they have one."""
    related = [(mark, mark.relate(mark.values_in(query), mark.values_in(case))) for mark in all_marks]
    agreeing = {mark.kind for mark, relation in related if relation in (Relation.AGREES, Relation.NEAR)}
    # One registered id is one party, whatever else was mistyped or has changed.
    if any(mark.kind == marks.REGISTERED_ID and _is_same_id(mark, query, case, agreeing) for mark in all_marks):
        return None
    for mark, relation in related:
        if relation is Relation.CONFLICT and not _is_outweighed(mark, agreeing):
            return _sentence(mark, query, case)
        if mark.kind == marks.GENERATION and marks.BIRTH_DATE not in agreeing and _may_be_child(mark, query, case):
            return _sentence(mark, query, case)
    return None


def _is_same_id(mark: Mark, query: Mapping[str, Any], case: Mapping[str, Any], agreeing: set[str]) -> bool:
    """Say whether two ids are one, allowing for slips. Twins get neighbouring numbers, which end differently."""
    typed, stored = (marks.id_in(mark.values_in(record)) for record in (query, case))
    if not typed or not stored or typed == stored:
        return bool(typed) and typed == stored
    are_neighbours = typed[:-1] == stored[:-1]
    if are_neighbours and marks.GIVEN_NAME not in agreeing:
        return False
    most_slips = 2 if marks.BIRTH_DATE in agreeing else 1
    is_of_person = not agreeing.isdisjoint((marks.GIVEN_NAME, marks.FAMILY_NAME, marks.BIRTH_DATE))
    return is_of_person and OSA.distance(typed, stored) <= most_slips


def _is_outweighed(mark: Mark, agreeing: set[str]) -> bool:
    """Beside the same birth date, another family name is a marriage, and another id a mistake.

    A twin is still held back, by her given name.
    """
    return mark.kind in (marks.FAMILY_NAME, marks.REGISTERED_ID) and marks.BIRTH_DATE in agreeing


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
