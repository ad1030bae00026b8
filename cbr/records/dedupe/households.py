"""Households, as a mailing needs them: the people of one family name at one address."""

import numpy as np

from cbr.errors import InputError
from cbr.records.agreement.comparison import MISSING, NEARLY_AGREES
from cbr.records.agreement.odds import is_place
from cbr.records.conflicts import marks
from cbr.records.conflicts.relations import Relation
from cbr.records.dedupe.holds import MarkColumn
from cbr.records.dedupe.scoring import PairScorer
from cbr.retrieval import Index


def household_pairs(index: Index, scorer: PairScorer) -> np.ndarray:
    """Return a line with two rows for each pair of cases in one household. With no address, a phone stands in."""
    family_mark = next((mark for mark in marks.marks_of(index) if mark.kind == marks.FAMILY_NAME), None)
    fields = scorer.comparer.fields
    types = np.array([field.type for field in fields.values()])
    if family_mark is None or not np.isin(types, ("address", "phone")).any():
        raise InputError("Households need a field of the type name, and one of the type address or phone.")

    pairs = scorer.candidates
    levels = pairs.fields.levels
    address_levels = levels[:, types == "address"]
    has_one_address = (address_levels <= NEARLY_AGREES).any(axis=1)
    lacks_address = (address_levels == MISSING).all(axis=1)
    has_one_phone = (levels[:, types == "phone"] <= NEARLY_AGREES).any(axis=1)
    # Many towns have a 12 Main St. A town may have two names, though, so one part of the place is enough.
    is_town = np.array([is_place(name, field) for name, field in fields.items()]) & ~np.isin(
        types, ("address", "phone")
    )
    is_town &= np.array(["state" not in name.lower() and "country" not in name.lower() for name in fields])
    town_levels = levels[:, is_town]
    is_elsewhere = (town_levels != MISSING).any(axis=1) & ~(town_levels <= NEARLY_AGREES).any(axis=1)
    at_one_place = np.flatnonzero((has_one_address & ~is_elsewhere) | (lacks_address & has_one_phone))

    left_rows = pairs.left_rows[at_one_place]
    right_rows = pairs.right_rows[at_one_place]
    relations = MarkColumn(index, family_mark).relations(left_rows, right_rows)
    is_one_family = np.isin(relations, (Relation.AGREES, Relation.NEAR))
    return np.column_stack([left_rows, right_rows])[is_one_family]
