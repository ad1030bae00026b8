"""Candidates in the form in which the cycle learns from them: a row of ones and zeros for the faults of each."""

from collections.abc import Sequence

import numpy as np

from cbr.address.faults import FAULTS
from cbr.address.match.candidates import Candidate, faults_of_none
from cbr.learning.chances import Candidates

_BYTES_PER_SET = len(FAULTS) // 8 + 1


def for_learner(candidates_by_query: Sequence[list[Candidate]]) -> Candidates:
    """Return each query's candidates as one batch."""
    counts = [len(candidates) for candidates in candidates_by_query]
    all_candidates = [candidate for candidates in candidates_by_query for candidate in candidates]
    return Candidates(
        query=np.arange(len(counts)).repeat(np.array(counts, dtype=int)),
        # The learner asks only whether a candidate is a stored case.
        row=np.array([0 if candidate.address else -1 for candidate in all_candidates], dtype=int),
        evidence=_as_matrix([candidate.faults for candidate in all_candidates]),
        none=_as_matrix([faults_of_none(candidates) for candidates in candidates_by_query]),
    )


def _as_matrix(fault_sets: Sequence[int]) -> np.ndarray:
    """Return a row for each set, with a column for each fault."""
    packed = b"".join(found.to_bytes(_BYTES_PER_SET, "little") for found in fault_sets)
    rows = np.frombuffer(packed, dtype=np.uint8).reshape(-1, _BYTES_PER_SET)
    return np.unpackbits(rows, axis=1, count=len(FAULTS), bitorder="little").astype(np.float32)
