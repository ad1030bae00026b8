"""Going through a table's doubtful rows, those that one decision would settle together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from cbr.advice import count
from cbr.cycle.answer import Alternative
from cbr.cycle.retain import retain
from cbr.cycle.revise import NEW, NONE, retain_said
from cbr.errors import InputError
from cbr.jobs import cards
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.cards import Choice, Group
from cbr.jobs.headings import answer_lines, typed_line
from cbr.jobs.steps import Step, take_back
from cbr.store import skips
from cbr.store.decisions import Decision, Rule
from cbr.store.history import Entry


@dataclass(frozen=True)
class Scope:
    """Which doubts to go through: those of a `status` or a `reason`, and the `skipped` ones or the others."""

    status: str = ""
    reason: str = ""
    skipped: bool = False

    def within(self, doubts: pl.DataFrame) -> pl.DataFrame:
        """Return those of some doubtful rows that are in this scope."""
        doubts = doubts.filter(skipped=self.skipped)
        if self.status:
            doubts = doubts.filter(status=self.status)
        if self.reason:
            doubts = doubts.filter(reason=self.reason)
        return doubts


EVERY = Scope()
_SETTLED_SHOWN = 8
_NO_SUCH_ROW = "That row is not in the file under review."


class _Sharing(NamedTuple):
    """The rows that share a `doubt`: one of them for each distinct input, and how many there are in all."""

    inputs: list[int]
    row_count: int
    doubt: str


class ReviewQueue:
    """The doubtful rows of a table. Decisions and skips are stored at once, so a new queue goes on from there.

    `source` is what the history calls the review. Skips are kept under the name `file`, by default the source.
    """

    def __init__(self, answered: AnsweredTable, source: str, file: str = "") -> None:
        self.answered = answered
        self.base = answered.base
        self._source = source
        self._file = file or source
        self._shown_in = self.base.view.edition

    @property
    def rows_left(self) -> int:
        """The number of rows still in doubt, the skipped ones included."""
        return self._doubt_of_each_row.count()

    def counts(self, scope: Scope = EVERY) -> dict[str, dict[str, int] | int]:
        """Return the number of rows `in_scope`, `skipped` and `open`, the last also by `statuses` and by `reasons`."""
        doubts = self._doubts()
        open_doubts = doubts.filter(skipped=False)
        return {
            "in_scope": scope.within(doubts).height,
            "open": open_doubts.height,
            "skipped": doubts.height - open_doubts.height,
            "statuses": _commonest_first(open_doubts["status"]),
            "reasons": _commonest_first(open_doubts["reason"]),
        }

    def next(self, scope: Scope = EVERY) -> Group | None:
        """Return the card of the largest group within a scope, or of the one skipped longest ago, if there is one.

        It shows the group's commonest input.
        """
        doubts = self._doubts(scope)
        if doubts.is_empty():
            # Before it says that none is left, it makes sure of the settled rows too.
            doubts = self._doubts(scope, whole=True)
        if doubts.is_empty():
            return None
        if scope.skipped:
            turn_by_doubt = {doubt: turn for turn, doubt in enumerate(self._skipped_doubts())}
            group = doubts.filter(doubt=min(doubts["doubt"].unique(), key=turn_by_doubt.__getitem__))
        else:
            group = _rows_of_commonest(doubts, "doubt")
        commonest_input = _rows_of_commonest(group, "key")
        return self.open(commonest_input["row"][0], scope)

    def open(self, row: int, scope: Scope | None = None) -> Group:
        """Return the card of any row, with the rows in the scope that share its doubt, or with no scope by itself."""
        inputs, rows, doubt = self._sharing(row, scope)
        self._shown_in = self.base.view.edition
        return cards.card(self.answered, inputs, rows, doubt)

    def decide(self, row: int, value: str, scope: Scope | None = None, edition: str = "", stamp: str = "") -> Step:
        """Keep a `cbr_decision` on a row, and with a scope on the rows in it that share its doubt.

        `edition` and `stamp` are those of the card that was shown.
        """
        was_in_doubt = self._doubt_of_each_row.is_not_null()
        if not self.answered.keys[self._checked(row)]:
            raise InputError("This row is blank, so there is nothing to decide.")
        with self.base.locked():
            sharing = self._sharing(row, scope)
            self.require_current(sharing.inputs, stamp, is_alone=scope is None)
            rules_before = set(self.answered.domain.rules)
            entry = self._retain(row, value, edition or self._shown_in)

        other_inputs = sharing.inputs[1:]
        entry_with_group = None if value == NEW else self._retain_rest(row, other_inputs, entry)
        name = self._name_of_step(row, value)
        if entry_with_group:
            entry = entry_with_group
            name += ", and so for its group"

        news = [] if entry else ["That was decided already, so nothing changed."]
        news += self._rule_news(rules_before)
        news += self._open_news(other_inputs)
        is_settled = was_in_doubt & self._doubt_of_each_row.is_null()
        settled_rows = [other for other in is_settled.arg_true() if other != row]
        action = (entry.id, entry.at) if entry else None
        return Step(
            name, row, action, settled=len(settled_rows), settled_lines=self._lines(settled_rows), news=tuple(news)
        )

    def effects(self, row: int, case_id: str, scope: Scope, most: int) -> list[Alternative | None]:
        """Return what a choice would make of the first few other inputs of a row's group."""
        other_inputs = self._sharing(row, scope).inputs[1:]
        queries = self.answered.queries
        others = queries.take(other_inputs[:most])
        return self.answered.domain.review_hints.counterparts(queries.row(row), case_id, others)

    def skip(self, row: int, stamp: str = "") -> Step:
        """Pass over a row's doubt. It is then the last of the skipped ones."""
        self.require_current([self._checked(row)], stamp, is_alone=True)
        doubt = self._doubt_of_each_row[row]
        if not doubt:
            raise InputError("That row is no longer in doubt, so there is nothing to skip.")
        was_skipped = doubt in self._skipped_doubts()
        skips.add(self.base.view.database, self._file, doubt)
        line = typed_line(self.answered.domain, self.answered.queries.row(row))
        return Step(f"{line} is skipped", row, skipped="" if was_skipped else doubt)

    def undo(self, step: Step) -> Step:
        """Take back a step, and return it with news of the rows that are in doubt again."""
        rows_left_before = self.rows_left
        take_back(self.base, step, self._file)
        reopened_count = self.rows_left - rows_left_before
        news = (f"That puts {count(reopened_count, 'row')} back in doubt.",) if reopened_count > 0 else ()
        return replace(step, news=news)

    def search(self, text: str, row: int) -> list[Choice]:
        """Return other choices for a row, from a reviewer's own words."""
        if self.base.view.edition != self._shown_in:
            raise InputError("The list has got a new edition. Decide or skip this row, or open the review again.")
        query = self.answered.queries.row(self._checked(row))
        choices = self.base.domain.review_hints.search(text, cards.CHOICES)
        return cards.compared(self.answered, query, choices)

    @property
    def _doubt_of_each_row(self) -> pl.Series:
        return self.answered.answers(whole=False)["doubt"]

    def _checked(self, row: int) -> int:
        if not 0 <= row < self.answered.table.height:
            raise InputError(_NO_SUCH_ROW)
        return row

    def _doubts(self, scope: Scope | None = None, *, whole: bool = False) -> pl.DataFrame:
        """Return the doubtful rows: their `row`, `doubt`, `status`, `reason`, `key`, and whether they are `skipped`."""
        answers = self.answered.answers(whole=whole).select("doubt", "status", "reason", self.answered.keys)
        doubts = answers.with_row_index("row").drop_nulls("doubt")
        doubts = doubts.with_columns(skipped=pl.col("doubt").is_in(self._skipped_doubts()))
        return scope.within(doubts) if scope else doubts

    def _skipped_doubts(self) -> list[str]:
        """Return the skipped doubts, the one that was skipped last at the end."""
        stored_skips = skips.read(self.base.view.database, self._file)
        # Up to format 2, a skip was stored as its doubt was typed.
        return [self.answered.domain.review_hints.standard_doubt(skip) for skip in stored_skips]

    def _sharing(self, row: int, scope: Scope | None) -> _Sharing:
        """Return the rows in a scope that share a row's doubt, with that row first. With no scope, it stands alone."""
        key = self.answered.keys[self._checked(row)]
        doubt = self._doubt_of_each_row[row] or ""
        group = self._doubts(scope).filter(doubt=doubt) if scope and doubt else None
        if group is None or group.is_empty():
            equal_rows = int((self.answered.keys == key).sum())
            return _Sharing([row], equal_rows, doubt)
        other_inputs = group.filter(pl.col("key").is_first_distinct(), pl.col("key") != key)
        return _Sharing([row, *other_inputs["row"]], group.height, doubt)

    def require_current(self, inputs: Sequence[int], stamp: str, *, is_alone: bool) -> None:
        """Refuse a step from a card that no longer shows things as they are."""
        if not stamp:
            return
        shown_row, _, shown_group = stamp.partition(":")
        current_row, _, current_group = cards.stamp(self.answered, inputs).partition(":")
        if shown_row == current_row and (is_alone or shown_group == current_group):
            return
        current = self.answered.answers(whole=False).row(inputs[0], named=True)
        change = "it changed"
        if current["decided_by"]:
            change = f"it is now {current['label'] or NONE}, by {current['decided_by']}"
        raise InputError(f"Nothing was stored. Since this row was shown, {change}.")

    def _retain(self, row: int, value: str, edition: str) -> Entry | None:
        domain = self.answered.domain
        query = self.answered.queries.row(row)
        if value == NEW and domain.review_hints.can_add and domain.memory.earlier(query):
            # In a file, `new` beside an earlier decision repeats that one. Here it is meant to replace it.
            row_key = self.answered.keys[row]
            other_decisions = [decision for key, decision in domain.memory.latest.items() if key != row_key]
            undecided = domain.for_view(domain.view.but(decisions=other_decisions))
            return retain(domain, [Decision(query, new_case=undecided.new_case(query))], self._source)
        return retain_said(domain, [(query, value)], edition, self._source).entry

    def _retain_rest(self, row: int, other_inputs: list[int], first: Entry | None) -> Entry | None:
        """Decide those other inputs of a group that the first's rules have not settled, in the same action."""
        doubts = self._doubt_of_each_row
        unsettled_rows = [other for other in other_inputs if doubts[other]]
        if not unsettled_rows:
            return None
        unsettled = self.answered.queries.take(unsettled_rows)
        with self.base.locked():
            domain = self.answered.domain
            case_id = domain.memory.in_force[self.answered.keys[row]].case_id
            if case_id:
                counterparts = domain.review_hints.counterparts(self.answered.queries.row(row), case_id, unsettled)
                pairs = zip(unsettled.rows(), counterparts, strict=True)
                decisions = [(query, counterpart.id) for query, counterpart in pairs if counterpart]
            else:
                decisions = [(query, NONE) for query in unsettled.rows()]
            if not decisions:
                return None
            action = first.id if first else None
            return retain_said(domain, decisions, domain.view.edition, self._source, action).entry

    def _name_of_step(self, row: int, value: str) -> str:
        """Return a decision in words, such as `12 Mian St means 12 MAIN ST`."""
        domain = self.answered.domain
        line = typed_line(domain, self.answered.queries.row(row))
        row_answer = self.answered.answers(whole=False).row(row, named=True)
        (label,) = answer_lines(domain, [row_answer])
        if value == NEW and domain.review_hints.can_add:
            return f"{line} is added as {label if domain.text_field else 'a new case'}"
        if domain.view.schema.target:
            return f"{line} means {value}"
        return f"{line} means {label or NONE}"

    def _lines(self, rows: list[int]) -> tuple[str, ...]:
        """Return the first few inputs of some rows, each with its answer: `14 Mian St -> 14 MAIN ST`."""
        domain = self.answered.domain
        first_by_key = dict(zip(self.answered.keys.gather(rows[::-1]), rows[::-1], strict=True))
        shown_rows = sorted(first_by_key.values())[:_SETTLED_SHOWN]
        labels = answer_lines(domain, self.answered.answers(whole=False)[shown_rows].to_dicts()) if rows else []
        typed = [typed_line(domain, self.answered.queries.row(row)) for row in shown_rows]
        lines = [f"{text} -> {label or NONE}" for text, label in zip(typed, labels, strict=True)]
        unshown_count = len(first_by_key) - len(lines)
        return (*lines, f"and {count(unshown_count, 'other input')}") if unshown_count else tuple(lines)

    def _rule_news(self, rules_before: set[Rule]) -> list[str]:
        domain = self.answered.domain
        news = []
        for rule in dict.fromkeys(domain.rules):
            if rule in rules_before:
                continue
            scope = f" in {rule.scope}" if rule.scope else ""
            sentence = f"New rule: {rule.kind} {rule.typed} means {rule.meant}{scope}."
            if rule in domain.review_hints.suggesting_rules():
                sentence += " It only suggests, as the typed name has another meaning there."
            news.append(sentence)
        return news

    def _open_news(self, other_inputs: list[int]) -> list[str]:
        left = self._doubt_of_each_row.gather(other_inputs).count()
        if not left:
            return []
        verb = "stays" if left == 1 else "stay"
        return [f"It does not fit {left:,} of the others, which {verb} in doubt."]


def _commonest_first(column: pl.Series) -> dict[str, int]:
    return dict(column.drop_nulls().value_counts(sort=True).rows())


def _rows_of_commonest(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """Return the rows that hold a column's commonest value. Of equally common ones, the first wins."""
    sizes = table.group_by(column, maintain_order=True).len()
    commonest = sizes[column][sizes["len"].arg_max() or 0]
    return table.filter(pl.col(column) == commonest)
