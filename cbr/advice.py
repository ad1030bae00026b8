"""Errors and notes that carry their cause, so that each front can word its own remedy."""

from collections.abc import Callable

from cbr.bundled import settings


class Advice(str):
    """A problem with its remedy. As a text it has the command line's wording, and `on_page` has the page's."""

    on_page: str


class Caution(str):
    """A note that speaks against going on."""


def advised(problem: str, cause: str, **details: object) -> Advice:
    """Return a problem with the remedies that `config/remedies.toml` gives its cause. They may name the `details`."""
    remedies = settings("remedies")[cause]
    return worded(
        f"{problem} {remedies['command'].format(**details)}".strip(),
        f"{on_page(problem)} {remedies['page'].format(**details)}".strip(),
    )


def has_remedy(cause: str) -> bool:
    """Say whether a cause has a remedy."""
    return cause in settings("remedies")


def on_page(message: str | Exception) -> str:
    """Return an error or a note as the page says it."""
    own = message.args[0] if isinstance(message, Exception) and message.args else message
    return own.on_page if isinstance(own, Advice) else str(message)


def composed(write: Callable[..., str], *messages: str | Exception) -> Advice:
    """Return one message that is written from others, in both wordings."""
    return worded(write(*map(str, messages)), write(*map(on_page, messages)))


def preceded(start: str, message: str | Exception) -> Advice:
    """Return a message after some other words, with a full stop."""
    return composed(lambda own: f"{start}{own.removesuffix('.')}.", message)


def count(number: int, noun: str) -> str:
    """Write a number with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def worded(command: str, page: str) -> Advice:
    """Return a message in both wordings."""
    advice = Advice(command)
    advice.on_page = page
    return advice
