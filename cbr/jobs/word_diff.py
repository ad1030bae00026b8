"""Two texts side by side, with the words in which they differ marked."""

from collections.abc import Sequence
from itertools import chain, islice

from rapidfuzz import fuzz

from cbr.cycle.domain import Domain

# A text as words, each with whether the other text lacks it.
Marked = list[tuple[str, bool]]
_ALIKE = 50


def marked(domain: Domain, pairs: Sequence[tuple[str, str]]) -> list[tuple[Marked, Marked]]:
    """Return each pair of texts as marked words. Beside a blank text, nothing is marked."""
    texts = [text.split() for text in chain.from_iterable(pairs)]
    forms = iter(domain.review_hints.words(" ".join(chain.from_iterable(texts))))
    words = [list(zip(own, islice(forms, len(own)), strict=True)) for own in texts]
    return [(_against(one, other), _against(other, one)) for one, other in zip(words[::2], words[1::2], strict=True)]


def marked_fields(domain: Domain, pairs: Sequence[tuple[str, str]]) -> list[Marked]:
    """Take each field's typed and listed value, and return the listed one as marked words.

    A value of one word is marked if it differs, and a word of a longer one if no typed value has it.
    """
    known = {"", *domain.review_hints.words(" ".join(typed for typed, _ in pairs))}

    def marks(typed: str, listed: str) -> Marked:
        if len(words := listed.split()) == 1:
            return [(words[0], bool(typed) and words[0].casefold() != typed.casefold())]
        return [
            (word, bool(typed) and form not in known)
            for word, form in zip(words, domain.review_hints.words(listed), strict=True)
        ]

    return [marks(*pair) for pair in pairs]


def _against(words: list[tuple[str, str]], others: list[tuple[str, str]]) -> Marked:
    known = {form for _, form in others}
    return [(shown, bool(form and others) and form not in known) for shown, form in words]


def without_completions(typed: Marked, listed: Marked) -> Marked:
    """Return a label's words with no marks on those after its first comma that only complete the typed text."""
    changed = [word.lower() for word, differs in typed if differs]
    # A typed word that is like none of the label's has been replaced by another place.
    if any(all(fuzz.ratio(word.lower(), own) < _ALIKE for word, _ in listed) for own in changed):
        return listed
    line = next((at for at, (word, _) in enumerate(listed) if word.endswith(",")), len(listed)) + 1
    return listed[:line] + [
        (word, differs and any(fuzz.ratio(word.lower(), own) >= _ALIKE for own in changed))
        for word, differs in listed[line:]
    ]
