"""Domain: what one kind of case supplies to the cycle.

Each optional part is imported when it is first asked for, so that one query loads only what it uses.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cbr.cycle.acceptance import STATUSES, Status
from cbr.cycle.answer import Answer
from cbr.cycle.evidence import DEFAULT_NONE, NONE_OF_THESE, Evidence
from cbr.cycle.memory import Memory
from cbr.cycle.rules import rules_in_force, source_of
from cbr.cycle.study import LEARNED, Study
from cbr.cycle.view import View
from cbr.errors import InputError, SchemaError, unknown
from cbr.store.decisions import Case, Decision, Rule

if TYPE_CHECKING:
    import polars as pl

    from cbr.cycle.protocols.evaluation_hints import EvaluationHints
    from cbr.cycle.protocols.file_study import FileStudy
    from cbr.cycle.protocols.identity import Identity
    from cbr.cycle.protocols.learner import Learner
    from cbr.cycle.protocols.line_matcher import LineMatcher
    from cbr.cycle.protocols.list_reader import ListReader
    from cbr.cycle.protocols.locating import Locating
    from cbr.cycle.protocols.matcher import Matcher
    from cbr.cycle.protocols.query_reader import QueryReader
    from cbr.cycle.protocols.review_hints import ReviewHints
    from cbr.schema.schema import SchemaSource

_LONGEST_VALUE_IN_LABEL = 80
_WORD = re.compile(r"[^\W_]+")


class Domain:
    """One kind of case. Subclass it, and give the subclass as the `schema` of `CaseBase.from_table` or `create`.

    A domain needs only `schema`, `evidence` and `candidates`. The cycle adds chances, acceptance, remembered
    decisions, undo and refitting. An instance stands for one case base at one moment, so it may cache freely.
    For the command line, name the subclass in the entry point group `cbr.domains`.

    Attributes:
        schema: the schema of its cases, in any form that `Schema.load` takes.
        text_field: the name of a query that is one line of text. With None, a query has the fields of a case.
        evidence: the kinds of `Evidence` that it gives. With none named `none`, "none of these" costs 4.6.
        statuses: each `Status` by name, the accepted ones first. A veto may name one that is added here.
        accept: the least confidence at which an answer is accepted.
        wording: what the page calls its things.
    """

    schema: SchemaSource | None = None
    text_field: str | None = None
    evidence: Sequence[Evidence] = ()
    statuses: Mapping[str, Status] = STATUSES
    accept = 0.95
    wording: Mapping[str, str] = {"file": "Answer a file", "rows": "queries", "search": "Search the list"}

    # Whether `cbr correct` takes a base of this domain.
    can_correct = True
    # How exactly a case may be asked for, such as `unit` and `building`. The usual one is first.
    levels: Sequence[str] = ()
    # What `result` makes of an answer. The description of the HTTP API needs it before there is a base.
    result_type: type = Answer
    # What the file at hand has shown, and which of its `levels` it is answered at. See `for_file`.
    study = Study()
    level = ""

    def __init_subclass__(cls) -> None:
        """Refuse a faulty declaration where it is written, and give "none of these" a cost if it has none."""
        super().__init_subclass__()
        if not isinstance(cls.evidence, Sequence):
            return
        _require_statuses_of_vetoes(cls)
        has_own_candidates = cls.candidates is not Domain.candidates
        declares_none = any(kind.name == NONE_OF_THESE for kind in cls.evidence)
        if has_own_candidates and not declares_none:
            cls.evidence = [*cls.evidence, DEFAULT_NONE]

    def __init__(self, view: View) -> None:
        self.view = view

    # What the manual shows.

    @cached_property
    def cases(self) -> pl.DataFrame:
        """The stored cases, as a Polars frame with the column `id`."""
        return self.view.cached("cases", self.view.snapshot.current)

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules in force, those of the decisions first."""
        return [rule for rule, _ in self.sourced_rules]

    def candidates(self, query: Case) -> Mapping[str, Mapping[str, float]]:
        """Return the cases that a query could mean: by id, the amount of each kind of evidence against it."""
        raise NotImplementedError(f"{type(self).__name__} must define `candidates`.")

    def key(self, query: Case) -> str:
        """Return a text that is equal for two queries that count as the same, and empty for an empty query."""
        if not self.text_field:
            return self._key_of_fields(query)
        text = query.get(self.text_field) or ""
        return " ".join(_WORD.findall(text.casefold()))

    def label(self, values: Case) -> str:
        """Return a case, or a query of fields, as one line for a person."""
        from cbr.schema import cell_text

        parts = []
        for name in self.view.schema.compared:
            text = cell_text(values.get(name))
            if not text:
                continue
            if len(text) > _LONGEST_VALUE_IN_LABEL:
                text = text[:_LONGEST_VALUE_IN_LABEL] + "…"
            parts.append(f"{name}: {text}")
        return ", ".join(parts)

    def new_case(self, query: Case) -> Case:
        """Return the case that the decision `new` adds for a query, or raise `InputError`."""
        if not set(query) <= set(self.view.schema.columns):
            raise InputError("a case cannot be made from this query. Import the list again with that case in it")
        return self.view.cases.shown(query)

    def rules_from(self, decisions: Sequence[Decision]) -> Iterable[Iterable[Rule]]:
        """Return the rules that each decision teaches. Its `case` is None unless it names a stored one."""
        return [() for _ in decisions]

    def practice(self) -> Iterable[tuple[Case, str | None]]:
        """Yield made-up queries, each with the id of its case or None. An import learns the costs from them."""
        return ()

    # The optional parts, which the built-in domains replace. Each is described in `cbr.cycle.protocols`.

    @classmethod
    def list_reader(cls) -> ListReader:
        from cbr.cycle.protocols.list_reader import ListReader

        return ListReader(cls)

    @cached_property
    def query_reader(self) -> QueryReader:
        from cbr.cycle.protocols.query_reader import QueryReader

        return QueryReader(self)

    @cached_property
    def matcher(self) -> Matcher:
        from cbr.cycle.protocols.matcher import Matcher

        return Matcher(self)

    @cached_property
    def learner(self) -> Learner:
        from cbr.cycle.protocols.learner import Learner

        return Learner(self)

    @cached_property
    def review_hints(self) -> ReviewHints:
        from cbr.cycle.protocols.review_hints import ReviewHints

        return ReviewHints(self)

    @cached_property
    def evaluation_hints(self) -> EvaluationHints:
        from cbr.cycle.protocols.evaluation_hints import EvaluationHints

        return EvaluationHints(self)

    @cached_property
    def identity(self) -> Identity:
        from cbr.cycle.protocols.identity import Identity

        return Identity(self)

    @property
    def line_matcher(self) -> LineMatcher | None:
        return None

    @property
    def file_study(self) -> FileStudy | None:
        return None

    @property
    def locating(self) -> Locating | None:
        return None

    # What the cycle keeps for every domain.

    @cached_property
    def costs(self) -> dict[str, float]:
        """The cost of each kind of evidence, by name: the learned one, or else its default."""
        return {kind.name: self.view.learned_costs.get(kind.name, kind.cost) for kind in self.evidence}

    @cached_property
    def memory(self) -> Memory:
        """The decisions in force."""
        return Memory(self.view, self.key, lambda then, now: self.identity.objections(then, now))

    @property
    def stored_rules(self) -> list[tuple[Rule, Decision]]:
        """Each stored rule in force, with the decision or the rule set that holds it."""
        return rules_in_force([*self.memory.decisions, *self.view.rule_sets])

    @property
    def sourced_rules(self) -> list[tuple[Rule, str]]:
        """Each rule in force with its source in words, such as `rule of decision 3`. The file's own come last."""
        stored = [(rule, source_of(holder)) for rule, holder in self.stored_rules]
        from_file = [(rule, LEARNED) for rule, _ in self.study.rules]
        return [*stored, *from_file]

    def result(self, answer: Answer) -> object:
        """Return an answer as the `result_type` that `cbr correct --json` and `/api/correct` give."""
        return answer

    @classmethod
    def for_view(cls, view: View) -> Domain:
        """Return the domain of a case base at one moment."""
        return cls(view)

    def for_file(self, study: Study, level: str | None = None) -> Domain:
        """Return the domain with what a file has shown, and at one of its `levels`."""
        if level and not self.levels:
            raise InputError("These cases have no levels.")
        if level and level not in self.levels:
            raise InputError(unknown("level", level, self.levels))
        for_this_file = type(self)(self.view)
        for_this_file.study = study
        for_this_file.level = level or ""
        for_this_file.memory = self.memory
        return for_this_file

    def at_level(self, level: str | None) -> Domain:
        """Return the domain at one of its `levels`, or itself for the usual one."""
        usual_levels = self.levels[:1]
        if not level or level in usual_levels:
            return self
        if level not in self._at_other_levels:
            self._at_other_levels[level] = self.for_file(self.study, level)
        return self._at_other_levels[level]

    @cached_property
    def _at_other_levels(self) -> dict[str, Domain]:
        return {}

    @cached_property
    def _key_of_fields(self) -> Callable[[Case], str]:
        from cbr.cycle.keys import key_maker

        return key_maker(self.view)


def _require_statuses_of_vetoes(domain_type: type[Domain]) -> None:
    """Raise `SchemaError` for a veto that names a status which the domain lacks, or which counts as accepted."""
    for kind in domain_type.evidence:
        if not kind.veto:
            continue
        where = f"The evidence {kind.name!r} of {domain_type.__name__} has the veto {kind.veto!r}"
        status = domain_type.statuses.get(kind.veto)
        if status is None:
            declared = ", ".join(domain_type.statuses)
            raise SchemaError(f"{where}, which is not one of its statuses: {declared}. Add it to `statuses`.")
        if status.accepted:
            raise SchemaError(f"{where}, which is an accepted status. Name one that is not, such as 'review'.")
