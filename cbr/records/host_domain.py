"""`retrieve` and `solve` work on a base of any domain, and must not accept what that domain would not."""

from collections.abc import Sequence
from dataclasses import dataclass

from cbr.cycle.answer_batch import AnswerBatch
from cbr.cycle.answers import answer
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import QueryOptions
from cbr.schema import KEY, Queries

_NOT_INSTALLED = "The domain {name!r} is not installed, so its vetoes cannot be checked."
_INCOMPLETE = "The domain's vetoes are checked only for a query that has every field."
_NOT_OFFERED = "The domain does not take this case for the query."
_NOT_ACCEPTED = "The domain does not accept this case for the query."
_VETOED = "The domain vetoes this case: {notes}."


@dataclass(frozen=True)
class HostDomain:
    """The domain that a base's schema names, where that is not the one of plain tables.

    Attributes:
        name: its name in the schema.
        domain: the domain itself, or None if it is not installed.
    """

    name: str
    domain: Domain | None

    def objections(
        self, queries: Queries, case_ids: Sequence[Sequence[str]], accept: float | None, *, as_answer: bool
    ) -> list[list[str | None]]:
        """Return for some cases of each query why the domain bars them, or None for a case that it does not bar.

        It bars a case that is not among its candidates or has a veto, unless a decision chose it. `as_answer` also
        bars every case but the one that it accepts.
        """
        if self.domain is None:
            return _for_every_case(case_ids, _NOT_INSTALLED.format(name=self.name))

        objections = _for_every_case(case_ids, _INCOMPLETE)
        checked = _answerable(self.domain, queries)
        if not checked:
            return objections
        domain_queries = self.domain.query_reader.from_fields(queries.take(checked))
        answers = answer(self.domain, domain_queries, QueryOptions(accept=accept))
        for position, query in enumerate(checked):
            objections_by_id = _objections_to_candidates(answers, position, as_answer=as_answer)
            objections[query] = [objections_by_id.get(case_id, _NOT_OFFERED) for case_id in case_ids[query]]
        return objections


def _for_every_case(case_ids: Sequence[Sequence[str]], objection: str) -> list[list[str | None]]:
    return [[objection for _ in ids] for ids in case_ids]


def _answerable(domain: Domain, queries: Queries) -> list[int]:
    """Return the positions of the queries to put to a domain. Its `candidates` may count on every field."""
    if domain.text_field:
        return list(range(queries.count))
    fields = set(domain.query_reader.inputs)
    return [position for position, query in enumerate(queries.rows()) if fields <= query.keys()]


def _objections_to_candidates(answers: AnswerBatch, query: int, *, as_answer: bool) -> dict[str, str | None]:
    """Return the objection to each of a query's candidates, or None, by its case's id."""
    objections: dict[str, str | None] = {}
    for case_id, vetoes in answers.vetoes_by_case(query).items():
        if vetoes:
            notes = "; ".join(kind.note or kind.name for kind in vetoes)
            objections[case_id] = _VETOED.format(notes=notes)
        else:
            objections[case_id] = _NOT_ACCEPTED if as_answer else None
    if answers.accepted[query]:
        objections[answers.frame[KEY][query]] = None
    return objections
