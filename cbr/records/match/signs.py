"""What the words of a query and of its best case show, beyond how similar they are."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cbr.records.conflicts.codes import coded, own_codes
from cbr.records.conflicts.marks import Mark, naming_text
from cbr.records.conflicts.words import has_exchanged_word, has_own_word
from cbr.retrieval import Index

# The small words that hold a sentence together, and that a product's name mostly does without.
_SENTENCE_WORD = r"(?i)\b(?:the|an?|to|in|on|of|is|are|be|not|when|after|if|does|should|can|cannot|from|by|my)\b"
_SHARE_OF_SENTENCES = 0.4
_TITLES_SAMPLED = 500


class Signs(NamedTuple):
    """The signs for and against one case, or what each of them adds to its log odds.

    Attributes:
        conflict: the two conflict, which is also a veto.
        equal: the case is the only one that equals the query.
        far: from 0 to 1, how far the case's similarity lies below any that could mean something.
        rare_code: they share a model code that no rival has.
        other_word: each has a word that the other lacks, in the same place or of the same kind: `Pro` and `Air`.
        other_statement: they are sentences, and one has a word that the other lacks. Two reports on one topic
            are as similar as two offers of one product, and no duplicates.
        own_codes: how many of the two have a code that the other lacks.
        other_models: each has a model code that the other lacks.
    """

    conflict: float = 0
    equal: float = 0
    far: float = 0
    rare_code: float = 0
    other_word: float = 0
    other_statement: float = 0
    own_codes: float = 0
    other_models: float = 0


# The weights before any labels.
DEFAULT_WEIGHTS = Signs(
    conflict=-3, equal=3, far=-4, rare_code=2, other_word=-2, other_statement=-5, own_codes=-0.4, other_models=-2
)


def field_of_sentences(index: Index) -> str | None:
    """Return the weightiest text field, if it holds sentences, such as the subjects of tickets."""
    title = index.schema.title
    # To share a solution, two questions need not say the same.
    if title is None or index.schema.target:
        return None
    sample = index.settled.series(title).drop_nulls().head(_TITLES_SAMPLED)
    return title if sample.str.contains(_SENTENCE_WORD).sum() > _SHARE_OF_SENTENCES * len(sample) else None


def signs_in_sentences(typed: str | None, best: str | None) -> Signs:
    """Return the signs in two sentences. A code that they share shows only their topic."""
    query_text = coded(typed or "")
    case_text = coded(best or "")
    one_says_more = has_own_word(query_text, case_text) or has_own_word(case_text, query_text)
    return Signs(other_statement=one_says_more or has_exchanged_word(query_text, case_text))


def signs_in_words(mark: Mark, query: Mapping[str, Any], cases: Sequence[Mapping[str, Any]]) -> Signs:
    """Return the signs that the texts show for the first of a query's nearest cases."""
    typed = coded(naming_text(mark.values_in(query)))
    best = coded(naming_text(mark.values_in(cases[0])))
    only_typed = own_codes(typed, best)
    only_best = own_codes(best, typed)

    shared = [code for code in typed.codes + best.codes if code.is_model_code and code not in only_typed + only_best]
    rivals = [coded(naming_text(mark.values_in(case))) for case in cases[1:]] if shared else []
    return Signs(
        rare_code=any(not any(rival.has(code) for rival in rivals) for code in shared),
        other_word=has_exchanged_word(typed, best),
        own_codes=bool(only_typed) + bool(only_best),
        other_models=all(any(code.is_model_code for code in own) for own in (only_typed, only_best)),
    )
