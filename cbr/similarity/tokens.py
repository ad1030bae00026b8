"""Tokenizers, which cut texts into words or runs of letters.

A token is a 63-bit number, so that many texts are cut at once in NumPy. Saved models hold these numbers, so the way
in which they are computed must not change.
"""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

_PUNCTUATION = re.compile(r"[^\w\s]|_")
_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d+")
_POINT_ZERO = re.compile(r"\.0\b")
_BITS_PER_LETTER = 21
_LONGEST_WORD_PART = 5
_STEM_LENGTH = 5
_HASH_MULTIPLIER = 1_000_003
_HASH_MASK = 2**62 - 1


class Tokens(NamedTuple):
    """All tokens of some texts: for each, the position of its text, and the number that stands for it."""

    text_positions: np.ndarray
    keys: np.ndarray


Tokenizer = Callable[[Sequence[str]], Tokens]


def words(texts: Sequence[str]) -> Tokens:
    """Cut into words: `Sony PS-LX350H` gives `sony`, `ps` and `lx350h`."""
    return _hashed_words([_WORD.findall(text.casefold()) for text in texts])


def stems(texts: Sequence[str]) -> Tokens:
    """Keep each word's first five letters, so that `infected` meets `infection`."""
    return _hashed_words([[word[:_STEM_LENGTH] for word in _WORD.findall(text.casefold())] for text in texts])


def words_and_pairs(texts: Sequence[str]) -> Tokens:
    """Cut into words and pairs of neighbours: `lost card` gives `lost`, `card` and `lost card`."""
    token_lists = []
    for text in texts:
        text_words = _WORD.findall(text.casefold())
        pairs = [" ".join(pair) for pair in pairwise(text_words)]
        token_lists.append(text_words + pairs)
    return _hashed_words(token_lists)


def trigrams(texts: Sequence[str]) -> Tokens:
    """Cut into runs of three characters: `Lamp` gives ` la`, `lam`, `amp` and `mp `."""
    return _trigrams([_plain_words(text) for text in texts])


def code_words(texts: Sequence[str]) -> Tokens:
    """Keep the words that have a digit: `Sony PS-LX350H` gives `pslx350h`."""
    return _hashed_words([_words_with_digits(text) for text in texts])


def code_trigrams(texts: Sequence[str]) -> Tokens:
    """Cut the words that have a digit into runs of three characters."""
    return _trigrams([_words_with_digits(text) for text in texts])


def digits(texts: Sequence[str]) -> Tokens:
    """Keep sizes, years and versions, whatever letters cling to them: `v2.0, 8GB` gives `2` and `8`."""
    return _hashed_words([_DIGITS.findall(_POINT_ZERO.sub("", text)) for text in texts])


def word_parts(texts: Sequence[str]) -> Tokens:
    """Cut into runs of two to five characters within a word. The spaces at its edges count as characters."""
    letters, text_positions = _code_points([_padded(_plain_words(text)) for text in texts])
    is_space = letters == ord(" ")
    # Entry i of these two arrays is about the run that starts at letter i. Each round makes the runs one longer.
    keys = letters
    is_in_one_word = np.ones(len(letters), dtype=bool)
    positions_by_length = []
    keys_by_length = []
    for last in range(1, _LONGEST_WORD_PART):
        keys = (keys[:-1] * _HASH_MULTIPLIER + letters[last:]) & _HASH_MASK
        # A run of two leaves its word if both are spaces, and a longer one if its last letter but one is a space.
        leaves_word = is_space[:-1] & is_space[1:] if last == 1 else is_space[last - 1 : -1]
        is_in_one_word = is_in_one_word[:-1] & ~leaves_word
        positions_by_length.append(text_positions[last:][is_in_one_word])
        keys_by_length.append(keys[is_in_one_word])
    return Tokens(np.concatenate(positions_by_length), np.concatenate(keys_by_length))


def _plain_words(text: str) -> list[str]:
    """Split at spaces, and drop case, punctuation and accents, so that `PS-LX350H` meets `PSLX350H`."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return _PUNCTUATION.sub("", decomposed).split()


def _words_with_digits(text: str) -> list[str]:
    return [word for word in _plain_words(text) if _DIGITS.search(word)]


def _padded(text_words: list[str]) -> str:
    return f" {' '.join(text_words)} "


def _hashed_words(word_lists: list[list[str]]) -> Tokens:
    encoded_words = [word.encode() for text_words in word_lists for word in text_words]
    keys = [(zlib.crc32(word) << 31) ^ zlib.adler32(word) for word in encoded_words]
    return Tokens(_text_positions(word_lists), np.array(keys, dtype=np.int64))


def _trigrams(word_lists: list[list[str]]) -> Tokens:
    padded_texts = [_padded(text_words) if text_words else "" for text_words in word_lists]
    letters, text_positions = _code_points(padded_texts)
    keys = (letters[:-2] << 2 * _BITS_PER_LETTER) | (letters[1:-1] << _BITS_PER_LETTER) | letters[2:]
    is_in_one_text = text_positions[:-2] == text_positions[2:]
    return Tokens(text_positions[2:][is_in_one_text], keys[is_in_one_text])


def _code_points(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the characters of all texts as one array of numbers, and the position of each one's text."""
    encoded = "".join(texts).encode("utf-32-le")
    letters = np.frombuffer(encoded, dtype=np.uint32).astype(np.int64)
    return letters, _text_positions(texts)


def _text_positions(texts: Sequence[Sequence[str]]) -> np.ndarray:
    """Repeat each text's position once for each of its items: lengths of 2 and 1 give 0, 0, 1."""
    lengths = [len(text) for text in texts]
    return np.repeat(np.arange(len(texts)), lengths)
