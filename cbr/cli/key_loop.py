"""What every review in a terminal shares: one screen and one key for each card, with undo."""

import sys
from typing import Generic, TypeVar

import click

from cbr.cli import show
from cbr.errors import InputError
from cbr.jobs.steps import Step

Card = TypeVar("Card")
INDENT = " " * 9
NO_SUCH_KEY = "That key does nothing here."


class KeyLoop(Generic[Card]):
    """One run of a review. A subclass says what its cards look like, and what its keys do.

    Attributes:
        messages: what the last key has done. The first is the main one.
    """

    def __init__(self) -> None:
        self.messages: list[str] = []
        self._steps: list[Step] = []

    def next_card(self) -> Card | None:
        """Return the card to show, if any is left."""
        raise NotImplementedError

    def draw(self, card: Card) -> None:
        """Show a card with its keys."""
        raise NotImplementedError

    def act(self, card: Card, key: str) -> Step | None:
        """Do what a key stands for, and return the step if it was one."""
        raise NotImplementedError

    def undo(self, step: Step) -> Step:
        """Take back one of this run's steps."""
        raise NotImplementedError

    def last_words(self) -> list[str]:
        """Return what is left to say at the end."""
        raise NotImplementedError

    def run(self) -> None:
        """Show each card and act on a key, until none is left or the user quits."""
        while card := self.next_card():
            click.clear()
            self._show_messages()
            self.draw(card)
            key = _read_key()
            if key == "q":
                break
            try:
                self._handle(card, key)
            except InputError as error:
                self.messages = [str(error)]
        self._show_messages()
        for sentence in self.last_words():
            show.line(sentence)

    def _handle(self, card: Card, key: str) -> None:
        if key == "u" and not self._steps:
            self.messages = ["This run has no step to undo. `cbr undo` takes back earlier ones."]
        elif key == "u":
            undone = self.undo(self._steps.pop())
            self.messages = [" ".join([f"Took back this step: {undone.name}.", *undone.news])]
        elif step := self.act(card, key):
            if step.can_be_undone:
                self._steps.append(step)
            sentences = [f"Retained: {step.name}." if step.action else f"{step.name}."]
            if step.settled:
                sentences.append(f"It settled {show.count(step.settled, 'other row')}.")
            self.messages = [" ".join([*sentences, *step.news]), *step.settled_lines]

    def _show_messages(self) -> None:
        main_message, *details = self.messages or [""]
        show.line(main_message, colour="green")
        for detail in details:
            show.line(f"{INDENT}{detail}", dim=True)
        self.messages = []


def _read_key() -> str:
    """Return the next key, in lower case. The end of the input is `q`."""
    try:
        # Changing the terminal's mode drops the keys that were pressed before this card was on screen.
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
