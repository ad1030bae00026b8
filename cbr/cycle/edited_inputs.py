"""Finding the rows of a results file whose input is no longer the one that was answered."""

from collections.abc import Sequence

from cbr.cycle.answer import Answer
from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import INPUT_CHECK, input_check
from cbr.schema import Queries
from cbr.store.decisions import Case

# A rival with at least this chance could have been the suggestion of an earlier run.
_PLAUSIBLE = 0.05


def is_edited(row: Case, key: str) -> bool:
    """Say whether a results row was written for another input than the one with this key."""
    checksum = row.get(INPUT_CHECK)
    return bool(checksum) and checksum != input_check(key)


def displaced_checks(rows: Sequence[Case], keys: Sequence[str]) -> set[str]:
    """Return the checksums of the inputs that stand beside another's results, as after a sort of some columns."""
    return {input_check(key) for row, key in zip(rows, keys, strict=True) if is_edited(row, key)}


def listed_answers(domain: Domain, queries: Queries) -> list[Answer]:
    """Return the case that each query gets with no decisions in force."""
    undecided = domain.for_view(domain.view.but(decisions=()))
    return _answers(undecided.matcher.case_finder, queries)


def could_be_suggested(domain: Domain, queries: Queries, case_ids: Sequence[str]) -> list[bool]:
    """Say for each query whether answering it could have shown that case.

    This stands in for the checksum, which a file of an earlier release lacks. So the query is answered again.
    """
    if not case_ids:
        return []
    decided_answers = _answers(domain.matcher.case_finder, queries)
    rows = zip(case_ids, decided_answers, listed_answers(domain, queries), strict=True)
    return [_offers(decided, case_id) or _offers(listed, case_id) for case_id, decided, listed in rows]


def _offers(answer: Answer, case_id: str) -> bool:
    if answer.accepted or answer.id == case_id:
        return answer.id == case_id
    return any(rival.id == case_id and (rival.confidence or 0) >= _PLAUSIBLE for rival in answer.alternatives)


def _answers(domain: Domain, queries: Queries) -> list[Answer]:
    return [answer for batch in in_batches(domain, queries) for answer in batch]
