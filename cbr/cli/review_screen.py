"""The review in a terminal: one screen and one key for each doubt."""

import sys

import click

from cbr.cli import show
from cbr.cli.options import printable
from cbr.cycle.answer import Alternative
from cbr.cycle.revise import NEW, NONE
from cbr.errors import InputError
from cbr.jobs.review import Group, Marked, ReviewQueue

_KEYS = "1-9 choose (Enter: 1)   n none   a add as new   / search   s skip   u undo   q quit"


def go_through(review: ReviewQueue) -> None:
    """Show each doubt and act on a key, until none is left or the user quits."""
    news, found = "", None
    while group := review.next():
        choices = group.choices if found is None else found
        _draw(review, group, choices, news)
        key, news = read_key(), ""
        key = "1" if key in ("\r", "\n", "y") else key
        try:
            if key == "q":
                break
            if key == "/":
                found = review.search(click.prompt("Search", default="", show_default=False))
                continue
            news, found = _act(review, group, choices, key), None
        except InputError as error:
            news = str(error)
    else:
        review.unskip()
    if news:
        show.line(news)
    show.line(f"{show.count(review.rows_left, 'doubtful row')} left.")


def _act(review: ReviewQueue, group: Group, choices: list[Alternative], key: str) -> str:
    values = {str(number): choice.id for number, choice in enumerate(choices, 1)} | {"n": NONE, "a": NEW}
    if key in values:
        return f"Retained. It settled {show.count(review.decide(group.key, values[key]), 'other row')}."
    if key == "s":
        review.skip(group.doubt)
        return "Skipped."
    if key == "u":
        review.undo()
        return "Took back the last decision."
    return "That key does nothing here."


def read_key() -> str:
    """Return the next key, in lower case. The end of the input is `q`."""
    try:
        key = click.getchar() if sys.stdin.isatty() else _piped_key()
    except (KeyboardInterrupt, EOFError):
        return "q"
    return key.lower() or "q"


def _piped_key() -> str:
    """A line end in piped keys accepts nothing."""
    while (key := sys.stdin.read(1)).isspace():
        continue
    return key


def _draw(review: ReviewQueue, group: Group, choices: list[Alternative], news: str) -> None:
    click.clear()
    show.line(news, fg="green")
    show.line(f"{show.count(review.rows_left, 'doubtful row')} left. This doubt is in {show.count(group.rows, 'row')}.")
    show.line()
    typed = _drawn(review.marked(group.text, choices[0])[0]) if choices else printable(group.text)
    click.echo(f"  typed  {typed}")
    show.line(f"         {group.status}: {review.base.domain.statuses[group.status].meaning}", dim=True)
    for note in [*group.notes, *(f"also: {text}" for text in group.others)]:
        show.line(f"         {note}", dim=True)
    show.line()
    for number, choice in enumerate(choices, 1):
        chance = "" if choice.confidence is None else f", {choice.confidence:.0%}"
        about = click.style(printable(f"({choice.id}{chance})"), dim=True)
        click.echo(f"      {number}  {_drawn(review.marked(group.text, choice)[1])}  {about}")
    if not choices:
        show.line("         No candidate. Press / to search.")
    show.line()
    show.line(_KEYS)


def _drawn(words: Marked) -> str:
    """Brackets mark a difference where there is no colour."""
    return " ".join(
        click.style(f"[{printable(word)}]", fg="yellow", bold=True) if differs else printable(word)
        for word, differs in words
    )
