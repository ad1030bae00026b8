"""The review of a file's rows in a terminal: its doubtful ones, or a sample of the accepted."""

import click

from cbr.cli import show
from cbr.cli.key_loop import INDENT, NO_SUCH_KEY, KeyLoop
from cbr.cli.options import printable
from cbr.cycle.revise import NEW, NONE
from cbr.errors import InputError
from cbr.jobs.cards import Choice, Group
from cbr.jobs.checking import RowCheck
from cbr.jobs.review import ReviewQueue, Scope
from cbr.jobs.sample import Sample
from cbr.jobs.steps import Step
from cbr.jobs.word_diff import Marked

_ESCAPE = "\x1b"
_ENTER = ("\r", "\n")


class _RowScreen(KeyLoop[Group]):
    """A row with its choices, and the search for others."""

    def __init__(self, review: ReviewQueue) -> None:
        super().__init__()
        self._review = review
        # While there are any, they stand in place of the card's own choices.
        self._search_results: list[Choice] | None = None

    def undo(self, step: Step) -> Step:
        self._search_results = None
        return self._review.undo(step)

    def _searched(self, group: Group, key: str) -> bool:
        """Begin or leave a search, if that is what a key stands for."""
        if key == "/":
            text = click.prompt("Search", default="", show_default=False)
            self._search_results = self._review.search(text, group.row)
        elif key == _ESCAPE:
            self._search_results = None
        return key in ("/", _ESCAPE)

    def _decision(self, group: Group, key: str) -> str:
        """Return the `cbr_decision` that a key stands for, and leave any search."""
        decisions = {str(number): choice.id for number, choice in enumerate(self._choices(group), 1)}
        decisions |= {"n": NONE, "a": NEW}
        if key not in decisions:
            raise InputError(NO_SUCH_KEY)
        self._search_results = None
        return decisions[key]

    def _choices(self, group: Group) -> list[Choice]:
        return group.choices if self._search_results is None else self._search_results

    def _draw_row(self, group: Group) -> None:
        choices = self._choices(group)
        typed = _with_differences(choices[0].typed) if choices else printable(group.text)
        show.line()
        click.echo(f"  typed  {typed}")
        meaning = self._review.base.domain.statuses[group.status].meaning
        cells = ", ".join(f"{name}: {value}" for name, value in group.cells)
        other_inputs = [f"also: {text}" for text in group.others]
        for detail in [f"{group.status}: {meaning}", *group.notes, f"row {group.number}  {cells}", *other_inputs]:
            show.line(f"{INDENT}{detail}", dim=True)
        show.line()
        _draw_choices(choices)
        show.line()


class ReviewScreen(_RowScreen):
    """The doubts that `scope` lets through."""

    def __init__(self, review: ReviewQueue, scope: Scope) -> None:
        super().__init__(review)
        self._scope = scope
        self._decides_one_row = False

    def next_card(self) -> Group | None:
        return self._review.next(self._scope)

    def draw(self, card: Group) -> None:
        rows_left = show.count(self._review.rows_left, "doubtful row")
        skipped = self._review.counts()["skipped"]
        show.line(f"{rows_left} left, {skipped:,} of them skipped. This doubt is in {show.count(card.rows, 'row')}.")
        self._draw_row(card)
        if card.inputs > 1:
            reach = "the whole group. o: only this row"
            if self._decides_one_row:
                reach = "only this row, though a rule from it may reach others. o: the whole group"
            show.line(f"A choice or none decides {reach}")
        default = " (Enter: 1)" if self._has_default(card) else ""
        show.line(f"1-9 choose{default}   n none   a add as new   / search   s skip   u undo   q quit")

    def act(self, card: Group, key: str) -> Step | None:
        if self._searched(card, key):
            return None
        if key == "o":
            self._decides_one_row = not self._decides_one_row
            return None
        if key == "y" or (key in _ENTER and self._has_default(card)):
            key = "1"
        if key == "s":
            self._search_results = None
            step = self._review.skip(card.row, card.stamp)
        else:
            scope = None if self._decides_one_row else self._scope
            step = self._review.decide(card.row, self._decision(card, key), scope, card.edition, card.stamp)
        self._decides_one_row = False
        return step

    def last_words(self) -> list[str]:
        # An added case may have put settled rows in doubt, and the last count must be true.
        self._review.answered.answers(whole=True)
        skipped = self._review.counts()["skipped"]
        reminder = f" You skipped {skipped:,} of them, and --skipped shows those." if skipped else ""
        return [f"{show.count(self._review.rows_left, 'doubtful row')} left.{reminder}"]

    def _has_default(self, group: Group) -> bool:
        return group.has_default and self._search_results is None


class CheckScreen(_RowScreen):
    """A sample of so many accepted rows. After a wrong one, she may turn to the rows that had the same repair."""

    def __init__(self, check: RowCheck, size: int) -> None:
        super().__init__(check.review)
        self._check = check
        self._size = size
        self._offered_repair = ""
        self._repair = ""

    def next_card(self) -> Group | None:
        card = self._check.next(self._size, self._repair) if self._repair else None
        if card:
            return card
        self._repair = ""
        card = self._check.next(self._size)
        if card is None and self._offered_repair:
            # The sample is whole, so nothing else is left to show.
            self._repair = self._offered_repair
            self._offered_repair = ""
            return self._check.next(self._size, self._repair)
        return card

    def draw(self, card: Group) -> None:
        if self._repair:
            show.line(f"{show.count(self._check.count_with(self._repair), 'row')} left with the repair {self._repair}.")
        else:
            show.line(progress_of(self._check.sample(), self._size))
        show.line("Is the first one right?", bold=True)
        self._draw_row(card)
        if self._repair or self._offered_repair:
            show.line("r back to the sample" if self._repair else "r go through the rows that had the same repair")
        show.line("y right   2-9 another is   n none is   / search   s cannot tell   u undo   q quit")

    def act(self, card: Group, key: str) -> Step | None:
        if self._searched(card, key):
            return None
        if key == "r" and (self._repair or self._offered_repair):
            self._repair = "" if self._repair else self._offered_repair
            self._offered_repair = ""
            return None
        if key == "y" and self._search_results is None:
            return self._check.confirm(card.row, card.stamp)
        if key == "s":
            self._search_results = None
            return self._check.doubt(card.row, card.stamp)
        step = self._check.decide(card.row, self._decision(card, key), card.edition, card.stamp)
        if not self._repair:
            self._offered_repair = step.repair or self._offered_repair
        return step

    def last_words(self) -> list[str]:
        return findings_of(self._check.sample(), offers_threshold=self._check.has_threshold)


def progress_of(sample: Sample, size: int) -> str:
    """Return how far a check has come: `Checked 12 of 300, and 1 wrong.`"""
    return f"Checked {sample.checked_count:,} of {min(size, sample.drawn.height):,}, and {sample.wrong_count:,} wrong."


def findings_of(sample: Sample, *, offers_threshold: bool) -> list[str]:
    """Return what a check has shown."""
    if not sample.drawn.height:
        return ["Nothing is accepted, so there is nothing to check."]
    findings = [sample.sentence or "Nothing is checked yet."]
    threshold = sample.threshold() if offers_threshold else None
    if threshold:
        findings.append(threshold.sentence)
    if threshold and threshold.accept:
        findings.append(f"To use it, add --accept {threshold.accept:g}.")
    return findings


def _draw_choices(choices: list[Choice]) -> None:
    if not choices:
        show.line(f"{INDENT}No candidate. Press / to search.")
    for number, choice in enumerate(choices, 1):
        chance = f", {choice.confidence:.0%}" if choice.confidence else ""
        id_and_chance = click.style(printable(f"({choice.id}{chance})"), dim=True)
        click.echo(f"      {number}  {_with_differences(choice.listed)}  {id_and_chance}")
        for name, listed, _ in choice.fields:
            if listed not in choice.label:
                show.line(f"{INDENT}{name}: {listed}", dim=True)


def _with_differences(words: Marked) -> str:
    """Return a line in which the words that differ are yellow, and in brackets for where there is no colour."""
    return " ".join(
        click.style(f"[{printable(word)}]", fg="yellow", bold=True) if differs else printable(word)
        for word, differs in words
    )
