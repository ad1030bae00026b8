"""Two texts side by side, with the words in which they differ marked."""

from collections.abc import Mapping, Sequence
from itertools import chain

from rapidfuzz import fuzz

from cbr.cycle.domain import Domain

# A text as words, each with whether the other text lacks it.
Marked = list[tuple[str, bool]]
_ALIKE = 50


def marked(domain: Domain, pairs: Sequence[tuple[str, str]]) -> list[tuple[Marked, Marked]]:
    """Return each pair of texts as marked words. Beside a blank text, nothing is marked."""
    all_words = " ".join(chain.from_iterable(pairs)).split()
    forms = dict(zip(all_words, domain.review_hints.words(" ".join(all_words)), strict=True))
    marked_pairs = []
    for typed, listed in pairs:
        typed_words = typed.split()
        listed_words = listed.split()
        unchecked = domain.review_hints.unchecked_words(typed, listed)
        typed_marks = _against(typed_words, listed_words, forms)
        typed_marks = [(word, differs and word not in unchecked) for word, differs in typed_marks]
        marked_pairs.append((typed_marks, _against(listed_words, typed_words, forms)))
    return marked_pairs


def marked_fields(domain: Domain, pairs: Sequence[tuple[str, str]]) -> list[Marked]:
    """Take each field's typed and listed value, and return the listed one as marked words.

    A value of one word is marked if it differs, and a word of a longer one if no typed value has it.
    """
    all_typed = " ".join(typed for typed, _ in pairs)
    typed_forms = {"", *domain.review_hints.words(all_typed)}
    marked_values = []
    for typed, listed in pairs:
        words = listed.split()
        if not typed:
            differences = [False] * len(words)
        elif len(words) == 1:
            differences = [words[0].casefold() != typed.casefold()]
        else:
            differences = [form not in typed_forms for form in domain.review_hints.words(listed)]
        marked_values.append(list(zip(words, differences, strict=True)))
    return marked_values


def _against(words: list[str], other_words: list[str], forms: Mapping[str, str]) -> Marked:
    """Mark the words whose standard form the other text lacks. Bare punctuation has none, and is never marked."""
    if not other_words:
        return [(word, False) for word in words]
    other_forms = {"", *(forms[word] for word in other_words)}
    return [(word, forms[word] not in other_forms) for word in words]


def without_completions(typed: Marked, listed: Marked) -> Marked:
    """Unmark the words after a label's first comma that only complete the typed text, such as a ZIP that it lacks."""
    changed_words = [word for word, differs in typed if differs]
    listed_words = [word for word, _ in listed]
    # A typed word that is like none of the label's has been replaced by another place.
    if not all(_resembles_any(word, listed_words) for word in changed_words):
        return listed
    remarked = []
    is_after_comma = False
    for word, differs in listed:
        is_completion = is_after_comma and not _resembles_any(word, changed_words)
        remarked.append((word, differs and not is_completion))
        is_after_comma = is_after_comma or word.endswith(",")
    return remarked


def _resembles_any(word: str, others: Sequence[str]) -> bool:
    return any(fuzz.ratio(word.lower(), other.lower()) >= _ALIKE for other in others)
