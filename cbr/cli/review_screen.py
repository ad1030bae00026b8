"""The review in a terminal: one screen and one key for each doubt."""

import sys

import click

from cbr.cli import show
from cbr.cli.options import printable
from cbr.cycle.revise import NEW, NONE
from cbr.errors import InputError
from cbr.jobs.cards import Choice, Group
from cbr.jobs.review import ReviewQueue, Scope, Step
from cbr.jobs.word_diff import Marked

_KEYS = "n none   a add as new   / search   s skip   u undo   q quit"
_ESCAPE = "\x1b"
_ENTER = ("\r", "\n")
_INDENT = " " * 9


class ReviewScreen:
    """One run of a review, on the doubts that `scope` lets through."""

    def __init__(self, review: ReviewQueue, scope: Scope) -> None:
        self._review = review
        self._scope = scope
        self._steps: list[Step] = []
        # What the last key has done.
        self._message = ""
        self._settled_lines: tuple[str, ...] = ()
        # While there are any, they stand in place of the card's own choices.
        self._search_results: list[Choice] | None = None
        self._decides_one_row = False

    def run(self) -> None:
        """Show each doubt and act on a key, until none is left or the user quits."""
        while group := self._review.next(self._scope):
            self._draw(group)
            self._message = ""
            self._settled_lines = ()
            key = read_key()
            if key == "q":
                break
            if key == "y" or (key in _ENTER and self._has_default(group)):
                key = "1"
            try:
                self._handle(group, key)
            except InputError as error:
                self._message = str(error)
        self._show_what_is_left()

    def _choices(self, group: Group) -> list[Choice]:
        return group.choices if self._search_results is None else self._search_results

    def _has_default(self, group: Group) -> bool:
        return group.has_default and self._search_results is None

    def _handle(self, group: Group, key: str) -> None:
        if key == "/":
            text = click.prompt("Search", default="", show_default=False)
            self._search_results = self._review.search(text, group.row)
        elif key == _ESCAPE:
            self._search_results = None
        elif key == "o":
            self._decides_one_row = not self._decides_one_row
        elif key == "s" and self._scope.skipped:
            self._message = "This row is skipped already. Decide it, or quit."
        else:
            self._message = self._take_step(group, key)
            self._search_results = None
            self._decides_one_row = False

    def _take_step(self, group: Group, key: str) -> str:
        """Decide, skip or undo, and return the message for the next screen."""
        decisions = {str(number): choice.id for number, choice in enumerate(self._choices(group), 1)}
        decisions |= {"n": NONE, "a": NEW}
        if key in decisions:
            return self._decide(group, decisions[key])
        if key == "s":
            self._steps.append(self._review.skip(group.row, group.stamp))
            return "Skipped."
        if key != "u":
            return "That key does nothing here."
        if not self._steps:
            return "This run has no step to undo. `cbr undo` takes back earlier ones."
        undone = self._review.undo(self._steps.pop())
        return f"Took back this step: {undone.name}."

    def _decide(self, group: Group, decision: str) -> str:
        scope = None if self._decides_one_row else self._scope
        step = self._review.decide(group.row, decision, scope, group.edition, group.stamp)
        self._steps.append(step)
        sentences = [f"Retained: {step.name}."]
        if step.settled:
            sentences.append(f"It settled {show.count(step.settled, 'other row')}.")
        self._settled_lines = step.settled_lines
        return " ".join([*sentences, *step.news])

    def _show_what_is_left(self) -> None:
        if self._message:
            show.line(self._message)
            self._draw_settled()
        # An added case may have put settled rows in doubt, and the last count must be true.
        self._review.answered.answers(whole=True)
        skipped = self._review.counts()["skipped"]
        reminder = f" You skipped {skipped:,} of them, and --skipped shows those." if skipped else ""
        show.line(f"{show.count(self._review.rows_left, 'doubtful row')} left.{reminder}")

    def _draw(self, group: Group) -> None:
        click.clear()
        show.line(self._message, colour="green")
        self._draw_settled()
        rows_left = show.count(self._review.rows_left, "doubtful row")
        skipped = self._review.counts()["skipped"]
        show.line(f"{rows_left} left, {skipped:,} of them skipped. This doubt is in {show.count(group.rows, 'row')}.")
        show.line()
        self._draw_input(group)
        show.line()
        _draw_choices(self._choices(group))
        show.line()
        self._draw_keys(group)

    def _draw_settled(self) -> None:
        for line in self._settled_lines:
            show.line(f"{_INDENT}{line}", dim=True)

    def _draw_input(self, group: Group) -> None:
        choices = self._choices(group)
        typed = _with_differences(choices[0].typed) if choices else printable(group.text)
        click.echo(f"  typed  {typed}")
        meaning = self._review.base.domain.statuses[group.status].meaning
        cells = ", ".join(f"{name}: {value}" for name, value in group.cells)
        other_inputs = [f"also: {text}" for text in group.others]
        for detail in [f"{group.status}: {meaning}", *group.notes, f"row {group.number}  {cells}", *other_inputs]:
            show.line(f"{_INDENT}{detail}", dim=True)

    def _draw_keys(self, group: Group) -> None:
        if group.inputs > 1:
            reach = "the whole group. o: only this row"
            if self._decides_one_row:
                reach = "only this row, though a rule from it may reach others. o: the whole group"
            show.line(f"A choice or none decides {reach}")
        default = " (Enter: 1)" if self._has_default(group) else ""
        show.line(f"1-9 choose{default}   {_KEYS}")


def read_key() -> str:
    """Return the next key, in lower case. The end of the input is `q`."""
    try:
        key = click.getchar() if sys.stdin.isatty() else _piped_key()
    except (KeyboardInterrupt, EOFError):
        return "q"
    return key.lower() or "q"


def _piped_key() -> str:
    """Return the next character that is no white space, since a line end in piped keys must accept nothing."""
    key = sys.stdin.read(1)
    while key.isspace():
        key = sys.stdin.read(1)
    return key


def _draw_choices(choices: list[Choice]) -> None:
    if not choices:
        show.line(f"{_INDENT}No candidate. Press / to search.")
    for number, choice in enumerate(choices, 1):
        chance = f", {choice.confidence:.0%}" if choice.confidence else ""
        id_and_chance = click.style(printable(f"({choice.id}{chance})"), dim=True)
        click.echo(f"      {number}  {_with_differences(choice.listed)}  {id_and_chance}")
        for name, listed, _ in choice.fields:
            if listed not in choice.label:
                show.line(f"{_INDENT}{name}: {listed}", dim=True)


def _with_differences(words: Marked) -> str:
    """Return a line in which the words that differ are yellow, and in brackets for where there is no colour."""
    return " ".join(
        click.style(f"[{printable(word)}]", fg="yellow", bold=True) if differs else printable(word)
        for word, differs in words
    )
