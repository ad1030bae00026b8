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


def go_through(review: ReviewQueue, scope: Scope) -> None:
    """Show each doubt and act on a key, until none is left or the user quits."""
    news, found, steps, is_alone = "", None, list[Step](), False
    while group := review.next(scope):
        choices, has_default = (group.choices, group.has_default) if found is None else (found, False)
        _draw(review, group, choices, news, is_alone=is_alone, has_default=has_default)
        key, news = read_key(), ""
        key = "1" if key == "y" or key in ("\r", "\n") and has_default else key
        try:
            if key == "q":
                break
            if key == "/":
                found = review.search(click.prompt("Search", default="", show_default=False), group.row)
            elif key == _ESCAPE:
                found = None
            elif key == "o":
                is_alone = not is_alone
            elif key == "s" and scope.skipped:
                news = "This row is skipped already. Decide it, or quit."
            else:
                news = _act(review, group, choices, key, None if is_alone else scope, steps)
                found, is_alone = None, False
        except InputError as error:
            news = str(error)
    if news:
        show.line(news)
    # An added case may have put settled rows in doubt, and the last count must be true.
    review.answered.answers(whole=True)
    skipped = review.counts()["skipped"]
    again = f" You skipped {skipped:,} of them, and --skipped shows those." if skipped else ""
    show.line(f"{show.count(review.rows_left, 'doubtful row')} left.{again}")


def _act(
    review: ReviewQueue, group: Group, choices: list[Choice], key: str, scope: Scope | None, steps: list[Step]
) -> str:
    values = {str(number): choice.id for number, choice in enumerate(choices, 1)} | {"n": NONE, "a": NEW}
    if key in values:
        steps.append(step := review.decide(group.row, values[key], scope, group.edition, group.stamp))
        settled = [f"It settled {show.count(step.settled, 'other row')}."] * bool(step.settled)
        return " ".join([f"Retained: {step.name}.", *settled, *step.news])
    if key == "s":
        steps.append(review.skip(group.row, group.stamp))
        return "Skipped."
    if key == "u" and steps:
        return f"Took back this step: {review.undo(steps.pop()).name}."
    if key == "u":
        return "This run has no step to undo. `cbr undo` takes back earlier ones."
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


def _draw(
    review: ReviewQueue, group: Group, choices: list[Choice], news: str, *, is_alone: bool, has_default: bool
) -> None:
    click.clear()
    show.line(news, fg="green")
    left = f"{show.count(review.rows_left, 'doubtful row')} left, {review.counts()['skipped']:,} of them skipped."
    show.line(f"{left} This doubt is in {show.count(group.rows, 'row')}.")
    show.line()
    click.echo(f"  typed  {_drawn(choices[0].typed) if choices else printable(group.text)}")
    show.line(f"         {group.status}: {review.base.domain.statuses[group.status].meaning}", dim=True)
    cells = ", ".join(f"{name}: {value}" for name, value in group.cells)
    for note in [*group.notes, f"row {group.number}  {cells}", *(f"also: {text}" for text in group.others)]:
        show.line(f"         {note}", dim=True)
    show.line()
    for number, choice in enumerate(choices, 1):
        chance = f", {choice.confidence:.0%}" if choice.confidence else ""
        about = click.style(printable(f"({choice.id}{chance})"), dim=True)
        click.echo(f"      {number}  {_drawn(choice.listed)}  {about}")
        for name, listed, _ in choice.fields:
            if listed not in choice.label:
                show.line(f"         {name}: {listed}", dim=True)
    if not choices:
        show.line("         No candidate. Press / to search.")
    show.line()
    if group.inputs > 1:
        others = (
            "only this row, though a rule from it may reach others. o: the whole group"
            if is_alone
            else "the whole group. o: only this row"
        )
        show.line(f"A choice or none decides {others}")
    show.line(f"1-9 choose{' (Enter: 1)' * has_default}   {_KEYS}")


def _drawn(words: Marked) -> str:
    """Brackets mark a difference where there is no colour."""
    return " ".join(
        click.style(f"[{printable(word)}]", fg="yellow", bold=True) if differs else printable(word)
        for word, differs in words
    )
