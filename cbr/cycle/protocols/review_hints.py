"""What a review, and the reading of its decisions, asks of a domain."""

import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from cbr.cycle.answer import Alternative, Answer
from cbr.retrieval import weighted_terms
from cbr.retrieval.index import require_k
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Queries, typed_queries
from cbr.schema.fields import TEXTS
from cbr.store.decisions import Case, Decision, Rule

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain

# The signs that writers put in or leave out at will. A decimal point or a minus is not among them.
_OPTIONAL_SIGNS = re.compile(r"""(?<!\d)\.|\.(?!\d)|(?<=\w)-|-(?!\d)|[/,;:()'"·]""")
_SEARCHED_TYPES = (*TEXTS, "symbol")


class ReviewHints:
    """The choices that a reviewer is offered, and what her words mean.

    Attributes:
        can_add: whether the decision `new` can add a case.
        reasons: the sentence for each word of `Answer.reason`.
        causes: what many rows with such a reason usually point to.
    """

    can_add = True
    reasons: Mapping[str, str] = {}
    causes: Mapping[str, str] = {}

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain

    # Offering choices.

    def choices(self, query: Case, answer: Answer) -> list[Alternative]:
        """Return what a reviewer may choose for a query, likeliest first."""
        rivals = [rival for rival in answer.alternatives if rival.id != answer.id]
        if answer.id is None or answer.adapted:
            return rivals
        # The answer's own label may hold typed parts that its case lacks. A choice shows what choosing it stores.
        best = Alternative(answer.id, self.domain.label(answer.case or {}), answer.confidence)
        return [best, *rivals]

    def is_safe_default(self, answer: Answer, choice: Alternative) -> bool:
        """Say whether Enter may take this first choice."""
        return answer.status != "no_match"

    def search(self, text: str, k: int) -> list[Alternative]:
        """Return up to k choices for what a reviewer typed: the case with that id, and the cases most like the text."""
        view = self.domain.view
        schema = view.learned_schema
        with_that_id = view.cases.find([text.strip()]).values()

        query = {name: text for name, field in schema.compared.items() if field.type in _SEARCHED_TYPES}
        nearest = view.index.search(typed_queries(schema, [query]), weighted_terms(schema), require_k(k))
        positions = nearest.positions[nearest.positions >= 0]
        most_alike = view.index.cases[positions].iter_rows(named=True)

        stored_cases = [*with_that_id, *most_alike][:k]
        cases = [shown(schema, case) for case in stored_cases]
        return [Alternative(case[KEY], self.domain.label(case)) for case in cases]

    def suggestions(self, text: str, k: int) -> list[Alternative]:
        """Return the cases that a line of text could be the beginning of, to complete it as it is typed."""
        return []

    def words(self, text: str) -> list[str]:
        """Return each word of a text in the form in which two spellings of it are equal: `St.` and `ST` give `st`."""
        return [_OPTIONAL_SIGNS.sub("", word).casefold() for word in text.split()]

    def unchecked_words(self, typed: str, listed: str) -> Collection[str]:
        """Return the typed words of which a case says nothing, such as a ZIP where it has none. They are no mistake."""
        return ()

    # Settling several rows at once.

    def standard_doubt(self, name: str) -> str:
        """Return the key that groups rows in a review: for addresses, `Elm Street` and `ELM ST` share one."""
        return name

    def counterparts(self, first: Case, case_id: str, others: Queries) -> list[Alternative | None]:
        """Carry a decision on a group's first query over to its other queries. None leaves a query open.

        For addresses: if `12 Old Rd` means `12 MILL RD`, the counterpart of `14 Old Rd` is `14 MILL RD`.
        """
        return [None] * others.count

    def terms_of(self, rules: Collection[Rule]) -> set[str] | None:
        """Return the terms, such as street names, that a query must mention for these rules to change its answer.

        A review then answers again only the rows whose `mentions` hold one. With None, it answers all again.
        """
        return None

    def suggesting_rules(self) -> set[Rule]:
        """Return the rules in force that offer a case for review, and never get one accepted."""
        return set()

    # Reading and writing decisions.

    @property
    def decision_words(self) -> list[str]:
        """The words that a `cbr_decision` may hold."""
        return ["ok", "none", "new"] if self.can_add else ["ok", "none"]

    def unfilled_columns(self) -> list[str]:
        """Return the result columns, less `cbr_`, that the cases can never fill, so that a download can do without."""
        return []

    def own_decision(self, query: Case, cell: str, row: Case) -> Decision | None:
        """Return what a `cbr_decision` cell means where the domain reads it in its own way, or raise `InputError`."""
        return None

    def require_ok(self, row: Case, case: Case) -> None:
        """Raise `InputError` where `ok` cannot mean this case, whose id a results row holds."""

    def listed_as(self, query: Case) -> str | None:
        """Return the id of a case that is just what the decision `new` would add for a query, if there is one."""
        return None

    def decision_cells(self, decision: Decision, cell: str) -> Case:
        """Return the `cbr_` cells with which an export writes a decision. `cell` is its case's id, `none` or `new`."""
        adds_a_case = cell == "new" and decision.case_id != "new"
        if adds_a_case:
            return {"cbr_decision": cell}
        # The id tells a case that is called `none` or `new` from those words.
        return {"cbr_decision": cell, "cbr_id": decision.case_id}
