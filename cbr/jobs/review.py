"""Going through a table's doubtful rows, those that one decision would settle together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from cbr.cycle.answer import Alternative
from cbr.cycle.answer_batch import query_line
from cbr.cycle.retain import retain
from cbr.cycle.revise import NEW, NONE, retain_said
from cbr.errors import InputError
from cbr.jobs import cards
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.cards import Choice, Group
from cbr.jobs.headings import answer_lines, typed_line
from cbr.store import skips
from cbr.store.decisions import Case, Decision, Rule
from cbr.store.history import Entry


@dataclass(frozen=True)
class Scope:
    """Which doubts to go through: those of a `status` or a `reason`, and the `skipped` ones or the others."""

    status: str = ""
    reason: str = ""
    skipped: bool = False

    def within(self, doubts: pl.DataFrame) -> pl.DataFrame:
        """Return those of some doubtful rows that are in this scope."""
        return doubts.filter(**{name: value for name, value in vars(self).items() if value != ""})


@dataclass(frozen=True)
class Step:
    """One step of a reviewer, which `undo` takes back.

    Attributes:
        name: what was done, in a few words.
        row: the position of the row whose card it was.
        action: the number and the time of the action that stored it. A new base counts from 1 again.
        skipped: the doubt, if it was skipped.
        settled: how many other rows are no longer in doubt.
        news: what else it has brought about, in sentences.
    """

    name: str
    row: int
    action: tuple[int, str] | None = None
    skipped: str = ""
    settled: int = 0
    news: tuple[str, ...] = ()


EVERY = Scope()


class ReviewQueue:
    """The doubtful rows of a table. Decisions and skips are stored at once, so a new queue goes on from there.

    `source` is what the history calls the review. Skips are kept under the name `file`, by default the source.
    """

    def __init__(self, answered: AnsweredTable, source: str, file: str = "") -> None:
        self.answered, self.base, self._source = answered, answered.base, source
        self._file = file or source
        self._shown_in = self.base.view.edition

    @property
    def rows_left(self) -> int:
        """The number of rows still in doubt, the skipped ones included."""
        return self.answered.answers(whole=False)["doubt"].count()

    def counts(self, scope: Scope = EVERY) -> dict[str, dict[str, int] | int]:
        """Return the number of rows `in_scope`, `skipped` and `open`, the last also by `statuses` and by `reasons`."""
        doubts = self._doubts()
        own = doubts.filter(~pl.col("skipped"))
        status, reason = (dict(own[name].drop_nulls().value_counts(sort=True).rows()) for name in ("status", "reason"))
        rows = {"in_scope": scope.within(doubts).height, "open": own.height, "skipped": doubts.height - own.height}
        return {**rows, "statuses": status, "reasons": reason}

    def next(self, scope: Scope = EVERY) -> Group | None:
        """Return the largest group within a scope, if there is one."""
        # Before it says that none is left, it makes sure of the settled rows too.
        for whole in (False, True):
            if (doubts := self._doubts(scope, whole=whole)).height:
                sizes = doubts.group_by("doubt", maintain_order=True).len()
                own = doubts.filter(doubt=sizes["doubt"][sizes["len"].arg_max() or 0])
                return self.open(own.filter(pl.len().over("key") == pl.len().over("key").max())["row"][0], scope)
        return None

    def open(self, row: int, scope: Scope | None = None) -> Group:
        """Return the card of any row, with the rows in the scope that share its doubt, or with no scope by itself."""
        inputs, rows, doubt = self._group(row, scope)
        self._shown_in = self.base.view.edition
        return cards.card(self.answered, inputs, rows, doubt)

    def row_of(self, name: str) -> int:
        """Return the first row with this key, or else with this doubt, or else with this text."""
        answered = self.answered
        found = (own.index_of(name) for own in (answered.keys, answered.answers(whole=False)["doubt"]))
        lines = (at for at, query in enumerate(answered.queries.rows()) if query_line(answered.domain, query) == name)
        return self._checked(next((row for row in chain(found, lines) if row is not None), -1))

    def decide(self, row: int, value: str, scope: Scope | None = None, edition: str = "", stamp: str = "") -> Step:
        """Keep a `cbr_decision` on a row, and with a scope on the rows in it that share its doubt.

        `edition` and `stamp` are those of the card that was shown.
        """
        before, answered = self.rows_left, self.answered
        if not answered.keys[self._checked(row)]:
            raise InputError("This row is blank, so there is nothing to decide.")
        with self.base.locked():
            inputs, _, doubt = self._group(row, scope)
            self._require_current(inputs, stamp, is_alone=scope is None)
            rules = set(answered.domain.rules)
            entry = self._retain(row, value, edition or self._shown_in)
        rest = None if value == NEW else self._retain_rest(row, inputs[1:], entry)
        entry, name = rest or entry, self._named(row, value) + ", and so for its group" * bool(rest)
        news = [] if entry else ["That was decided already, so nothing changed."]
        news += self._rule_news(rules) + self._open_news(inputs[1:])
        settled, action = max(before - self.rows_left - bool(doubt), 0), (entry.id, entry.at) if entry else None
        return Step(name, row, action, settled=settled, news=tuple(news))

    def effects(self, row: int, case_id: str, scope: Scope, most: int) -> list[Alternative | None]:
        """Return what a choice would make of the first few other inputs of a row's group."""
        others, queries = self._group(row, scope)[0][1 : most + 1], self.answered.queries
        return self.answered.domain.review_hints.counterparts(queries.row(row), case_id, queries.take(others))

    def skip(self, row: int, stamp: str = "") -> Step:
        """Pass over a row's doubt. It is then among the skipped ones."""
        self._require_current([self._checked(row)], stamp, is_alone=True)
        if not (doubt := self._group(row, None)[2]):
            raise InputError("That row is no longer in doubt, so there is nothing to skip.")
        skips.change(self.base.view.database, self._file, add=[doubt])
        return Step(f"{typed_line(self.answered.domain, self.answered.queries.row(row))} is skipped", row, None, doubt)

    def unskip(self) -> None:
        """Put the skipped doubts back among the others."""
        database = self.base.view.database
        skips.change(database, self._file, remove=skips.read(database, self._file))

    def undo(self, step: Step | None = None) -> Step:
        """Take back a step, by default the last decision of any review of this file."""
        standing = [(e.id, e.at) for e in self.base.history() if e.source == self._source and not e.undone]
        if step is None and not standing:
            raise InputError("This review has no decision to undo.")
        step = step or Step(f"action {standing[-1][0]}, of an earlier review", 0, standing[-1])
        if step.action and step.action not in standing:
            raise InputError(f"That step is no longer in force: {step.name}.")
        if step.action:
            self.base.undo(step.action[0])
        skips.change(self.base.view.database, self._file, remove=[step.skipped])
        return step

    def search(self, text: str, row: int | str) -> list[Choice]:
        """Return other choices from a reviewer's own words, for the row at a position or with a typed text."""
        if self.base.view.edition != self._shown_in:
            raise InputError("The list has got a new edition. Decide or skip this row, or open the review again.")
        domain = self.base.domain
        if isinstance(row, str) and domain.text_field:
            query: Case = {domain.text_field: row}
        else:
            query = self.answered.queries.row(self.row_of(row) if isinstance(row, str) else self._checked(row))
        return cards.compared(self.answered, query, domain.review_hints.search(text, cards.CHOICES))

    def _checked(self, row: int) -> int:
        if not 0 <= row < self.answered.table.height:
            raise InputError("That row is not in the file under review.")
        return row

    def _doubts(self, scope: Scope | None = None, *, whole: bool = False) -> pl.DataFrame:
        answers = self.answered.answers(whole=whole).select("doubt", "status", "reason", self.answered.keys)
        # Up to format 2, a skip was stored as its doubt was typed.
        names = map(self.answered.domain.review_hints.standard_doubt, skips.read(self.base.view.database, self._file))
        skipped = pl.col("doubt").is_in(list(names))
        doubts = answers.with_row_index("row").drop_nulls("doubt").with_columns(skipped=skipped)
        return scope.within(doubts) if scope else doubts

    def _group(self, row: int, scope: Scope | None) -> tuple[list[int], int, str]:
        """Return one row for each input of a row's group, that row first; the number of its rows; and its doubt."""
        key, doubt = self.answered.keys[self._checked(row)], self.answered.answers(whole=False)["doubt"][row] or ""
        if scope is None or not doubt or (own := self._doubts(scope).filter(doubt=doubt)).is_empty():
            return [row], int((self.answered.keys == key).sum()), doubt
        return [row, *own.filter(pl.col("key").is_first_distinct(), pl.col("key") != key)["row"]], own.height, doubt

    def _require_current(self, inputs: Sequence[int], stamp: str, *, is_alone: bool) -> None:
        parts = 1 if is_alone else 2
        if stamp and stamp.split(":")[:parts] != cards.stamp(self.answered, inputs).split(":")[:parts]:
            now = self.answered.answers(whole=False).row(inputs[0], named=True)
            change = f"it is now {now['label'] or NONE}, by {now['decided_by']}" if now["decided_by"] else "it changed"
            raise InputError(f"Nothing was stored. Since this row was shown, {change}.")

    def _retain(self, row: int, value: str, edition: str) -> Entry | None:
        domain, query = self.answered.domain, self.answered.queries.row(row)
        if value == NEW and domain.review_hints.can_add and domain.memory.earlier(query):
            # In a file, `new` beside an earlier decision repeats that one. Here it is meant to replace it.
            key = self.answered.keys[row]
            rest = [own for other, own in domain.memory.latest.items() if other != key]
            case = domain.for_view(replace(domain.view, decisions=rest)).new_case(query)
            return retain(domain, [Decision(query, new_case=case)], self._source)
        return retain_said(domain, [(query, value)], edition, self._source).entry

    def _retain_rest(self, row: int, others: list[int], first: Entry | None) -> Entry | None:
        """Decide those other inputs of a group that the first's rules have not settled, in the same action."""
        doubts, queries = self.answered.answers(whole=False)["doubt"], self.answered.queries
        if not (others := [other for other in others if doubts[other]]):
            return None
        with self.base.locked():
            domain, said = self.answered.domain, [(queries.row(other), NONE) for other in others]
            if case_id := domain.memory.in_force[self.answered.keys[row]].case_id:
                found = domain.review_hints.counterparts(queries.row(row), case_id, queries.take(others))
                said = [(query, own.id) for (query, _), own in zip(said, found, strict=True) if own]
            action = first.id if first else None
            return retain_said(domain, said, domain.view.edition, self._source, action).entry if said else None

    def _named(self, row: int, value: str) -> str:
        domain = self.answered.domain
        line = typed_line(domain, self.answered.queries.row(row))
        (label,) = answer_lines(domain, [self.answered.answers(whole=False).row(row, named=True)])
        if value == NEW and domain.review_hints.can_add:
            return f"{line} is added as {label if domain.text_field else 'a new case'}"
        return f"{line} means {value if domain.view.schema.target else label or NONE}"

    def _rule_news(self, before: set[Rule]) -> list[str]:
        domain = self.answered.domain
        new = [rule for rule in dict.fromkeys(domain.rules) if rule not in before]
        return [
            f"New rule: {rule.kind} {rule.typed} means {rule.meant}{f' in {rule.scope}' * bool(rule.scope)}."
            + " It only suggests, as the typed name has another meaning there."
            * (rule in domain.review_hints.suggesting_rules())
            for rule in new
        ]

    def _open_news(self, others: list[int]) -> list[str]:
        left = self.answered.answers(whole=False)["doubt"].gather(others).count()
        return [f"It does not fit {left:,} of the others, which stay{'s' * (left == 1)} in doubt."] * bool(left)
