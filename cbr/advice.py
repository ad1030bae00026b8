"""Errors and notes in two wordings: the command line names an option where the web page names a button."""

from collections.abc import Callable

from cbr.bundled import settings


class Advice(str):
    """A problem with its remedy. As a text it has the command line's wording, and `on_page` has the page's."""

    on_page: str


class Caution(str):
    """A note that warns the user against going on."""


def advised(problem: str, cause: str, **details: object) -> Advice:
    """Return a problem with the remedies that `config/remedies.toml` gives its cause. They may name the `details`."""
    remedies = settings("remedies")[cause]
    command_remedy = remedies["command"].format(**details)
    page_remedy = remedies["page"].format(**details)
    return worded(f"{problem} {command_remedy}".strip(), f"{on_page(problem)} {page_remedy}".strip())


def has_remedy(cause: str) -> bool:
    """Say whether a cause has a remedy."""
    return cause in settings("remedies")


def on_page(message: str | Exception) -> str:
    """Return an error or a note as the page says it."""
    text = message.args[0] if isinstance(message, Exception) and message.args else message
    return text.on_page if isinstance(text, Advice) else str(message)


def composed(write: Callable[..., str], *messages: str | Exception) -> Advice:
    """Return `write(*messages)` in both wordings, by calling it once for each."""
    for_command = write(*map(str, messages))
    for_page = write(*map(on_page, messages))
    return worded(for_command, for_page)


def preceded(start: str, message: str | Exception) -> Advice:
    """Put words such as `Cannot read x.csv: ` before a message, and end it with a full stop."""
    return composed(lambda text: f"{start}{text.removesuffix('.')}.", message)


def count(number: int, noun: str) -> str:
    """Write a number with its noun: `1 row`, `2,000 rows`."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def worded(command: str, page: str) -> Advice:
    """Return a message with one wording for the command line and another for the page."""
    advice = Advice(command)
    advice.on_page = page
    return advice
