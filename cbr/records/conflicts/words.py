"""Words without a digit that tell two things apart: `Pro` and `Air`, `black` and `white`."""

from rapidfuzz.distance import OSA

from cbr.records.conflicts.codes import CodedText

# Two words with this share of their letters in common are spellings of one.
_SAME_WORD = 0.7
# Words of which a thing has one, wherever they stand in its name.
_VARIANTS = (
    frozenset("black white red blue green yellow orange pink purple brown silver gold".split()),
    frozenset("men women kids boys girls junior".split()),
)
_SHORTEST_TELLING_WORD = 3
_STEM_LENGTH = 5


def has_exchanged_word(text: CodedText, other: CodedText) -> bool:
    """Say whether each text has a word that the other lacks, between the same neighbours or of the same kind."""
    if is_other_variant(text, other):
        return True
    others_by_place = _own_words_by_place(other, text)
    for place, word in _own_words_by_place(text, other).items():
        if place in others_by_place and OSA.normalized_similarity(word, others_by_place[place]) < _SAME_WORD:
            return True
    return False


def is_other_variant(text: CodedText, other: CodedText) -> bool:
    """Say whether each text names a colour, or a wearer, that the other does not."""
    own_words = set(text.words) - set(other.words)
    other_words = set(other.words) - set(text.words)
    return any(variants & own_words and variants & other_words for variants in _VARIANTS)


def has_own_word(text: CodedText, other: CodedText) -> bool:
    """Say whether a text has a word that another lacks, even with another ending or a slip."""
    other_letters = "".join(other.words)
    for word in text.words:
        is_telling = len(word) >= _SHORTEST_TELLING_WORD and word[:_STEM_LENGTH] not in other_letters
        if is_telling and all(OSA.normalized_similarity(word, own) < _SAME_WORD for own in other.words):
            return True
    return False


def _own_words_by_place(text: CodedText, other: CodedText) -> dict[tuple[str, str], str]:
    """Return the words of a text that another lacks, each by the words before and after it."""
    other_letters = "".join(other.words)
    words = text.words
    by_place = {}
    for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False):
        if word.isalpha() and word not in other_letters:
            by_place[before, after] = word
    return by_place
