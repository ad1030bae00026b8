"""The review of duplicates in a terminal: one screen and one key for each doubtful pair."""

import click

from cbr.cli import show
from cbr.cli.review_screen import read_key
from cbr.errors import InputError
from cbr.jobs.pair_review import PairQueue, Question

_KEYS = "y same   n different   s skip   u undo   q quit"
# Each key's answer on whether the cases are the same, and its message.
_ANSWERS = {"y": (True, "Retained as the same."), "n": (False, "Retained as different."), "s": (None, "Skipped.")}


def review_pairs(queue: PairQueue) -> None:
    """Show each doubtful pair and act on a key, until none is left or the user quits."""
    message = ""
    while pair := queue.next():
        _draw(pair, message)
        key = read_key()
        if key == "q":
            return
        try:
            message = _act(queue, pair, key)
        except InputError as error:
            message = str(error)
    show.line(f"{message} No other pair is in doubt.".strip())


def _draw(pair: Question, message: str) -> None:
    click.clear()
    show.line(message, colour="green")
    show.line(f"Are these the same? The chance is {pair.confidence:.0%}.", bold=True)
    show.table(["", f"case {pair.id}", f"case {pair.other_id}"], pair.values)
    show.line(pair.reason, dim=True)
    show.line(_KEYS)


def _act(queue: PairQueue, pair: Question, key: str) -> str:
    """Do what a key stands for, and return the message for the next screen."""
    if key in _ANSWERS:
        is_same, message = _ANSWERS[key]
        queue.answer(pair.id, pair.other_id, is_same)
        return message
    if key == "u":
        queue.undo()
        return "Took back the last step."
    return "That key does nothing here."
