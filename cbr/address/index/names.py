"""Which listed street names a typed name could mean, and at what faults."""

import string
from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import Matcher

from cbr.address import faults
from cbr.address.index.abbreviations import Abbreviations
from cbr.address.parse.phrases import Words
from cbr.address.parse.vocabulary import DIRECTIONS, MODIFIERS, ORDINALS, TYPES

_SOUNDS = {
    **{"PH": "F", "QU": "KW", "CK": "K", "SCH": "SH", "WR": "R", "KN": "N", "WH": "W", "GH": "", "X": "KS", "Z": "S"},
    **{"CE": "SE", "CI": "SI", "CY": "SI", "CH": "CH", "C": "K", "Y": "I", "EE": "I", "EA": "I", "IE": "I", "EI": "I"},
    **{"EY": "I", "OO": "U", "OU": "O", "OW": "O", "OA": "O", "AI": "A", "AY": "A", "AU": "AW", "UR": "ER", "IR": "ER"},
}
_DOUBLED = {letter * 2: letter for letter in string.ascii_uppercase}
_IN_WORDS = {str(number): word for word, number in ORDINALS.items() if number <= 20}
_DIGITS_FOR_LETTERS = {"0": "O", "1": "L", "5": "S", "8": "B"}
# A word shared by more names than this says too little about which is meant.
_MOST_SHARING = 400
# In a shorter name, two slips could turn one number's word into another's.
_LONG_NAME = 10


def name_table(names: Mapping[str, tuple[str, str]]) -> pl.DataFrame:
    """The spellings to look for, from each key's standard words and the list's own."""
    rows = [(key, words, words, False) for key, (words, _) in names.items()]
    for key, (words, own) in names.items():
        own = _IN_WORDS.get(key, own)
        if own != words and own.replace(" ", "").isalpha():
            rows.append((key, words, own, len(own) < _LONG_NAME and not key.isalpha()))
    columns = dict.fromkeys(["key", "words", "name"], pl.String) | {"is_number": pl.Boolean}
    table = pl.DataFrame(rows, columns, orient="row").with_columns(_comparable())
    return table.drop("name").with_columns(sound=pl.when(~pl.col("is_number")).then(_sound()))


def _comparable() -> list[pl.Expr]:
    """The marks are a name's numbers and outer lone letters. One that differs in these is another street."""
    name = pl.col("name")
    marks = (" " + name.str.replace_all(" ", "  ", literal=True) + " ").str.extract_all(r" [^\p{L} ]\S*|^ \S | \S $")
    return [name.str.replace_all(" ", "", literal=True).alias("spelling"), marks.list.join("").alias("marks")]


def _sound() -> pl.Expr:
    longest_first = dict(sorted(_SOUNDS.items(), key=lambda item: -len(item[0])))
    heard = pl.col("spelling").str.replace_many(longest_first, leftmost=True)
    return heard.str.replace_many(_DOUBLED).str.strip_suffix("E")


class Names:
    """The list's street names, searchable by spelling, by sound and by word."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table
        self._related = lru_cache(maxsize=100_000)(self._find_related)

    def similar(self, names: pl.DataFrame, *, thorough: bool) -> pl.DataFrame:
        """The given rows with a `key` and its `slip`. `typed` is a `name` before its words were written in full."""
        asked = names.with_row_index("at").with_columns(_comparable())
        spelling = pl.col("spelling")
        as_letters = spelling.str.replace_many(_DIGITS_FOR_LETTERS)
        asked = asked.with_columns(
            spelling=pl.when(pl.col("marks") == "").then(as_letters).otherwise(spelling),
            typed=pl.when((pl.col("typed") != spelling) & ~pl.col("typed").str.contains(r"\d")).then("typed"),
        ).filter((spelling.str.len_chars() > 2) & pl.col("name").str.contains(r"(?:^| )\p{L}\S"))
        length = spelling.str.len_chars()
        most = pl.when(length < 4).then(1).when(length > 7).then(3 if thorough else 2).otherwise(2)
        tried = [
            asked.select("at", "spelling", "marks", most=most),
            asked.drop_nulls("typed").select("at", spelling="typed", marks="marks", most=1),
        ]
        heard = asked.select("at", "marks", "spelling", sound=_sound()).join(self._table, on=["sound", "marks"])
        by_sound = pl.lit(faults.NAME_SOUND, pl.Int64) | _when(length < 5, faults.NAME_SHORT)
        found = [
            self._near(pl.concat(tried), 3 if thorough else 2),
            heard.filter(spelling != pl.col("spelling_right")).select("at", "key", slip=by_sound),
        ]
        if thorough:
            related = [
                (at, *pair)
                for at, name in names.with_row_index("at").filter("is_likely").select("at", "name").iter_rows()
                for pair in self._related(name)
            ]
            found.append(pl.DataFrame(related, found[0].schema, orient="row"))
        pairs = pl.concat(found)
        return names[pairs["at"]].hstack(pairs.drop("at"))

    def _near(self, tried: pl.DataFrame, most: int) -> pl.DataFrame:
        bounds, indices, edits = self._matcher.within(tried["spelling"].to_list(), score_cutoff=most)
        owners = np.repeat(np.arange(tried.height), np.diff(bounds))
        is_near = edits <= tried["most"].to_numpy()[owners]
        listed = self._table[indices[is_near]].select("key", "is_number", listed="spelling", listed_marks="marks")
        pairs = tried[owners[is_near]].hstack(listed).with_columns(edits=edits[is_near].astype(np.int64))
        typed, other, count = pl.col("spelling"), pl.col("listed"), pl.col("edits")
        length = other.str.len_chars()
        without_s = [text.str.replace_all("S", "", literal=True) for text in (typed, other)]
        slip = (
            pl.when(count == 0)
            .then(faults.NAME_SPACING)
            .when((count == 1) & (length > 4) & (without_s[0] == without_s[1]))
            .then(faults.NAME_PLURAL)
            .otherwise(
                _when(count == 1, faults.NAME_TYPO)
                | _when(count == 2, faults.NAME_TYPOS)
                | _when(count == 3, faults.NAME_FAR)
                | _when((length < 3 * count + 1) | pl.col("is_number"), faults.NAME_SHORT)
                | _when(typed.str.head(1) != other.str.head(1), faults.NAME_INITIAL)
            )
        )
        return pairs.filter(
            pl.col("marks") == pl.col("listed_marks"), length > 2 * count, ~pl.col("is_number") | (count < 2)
        ).select("at", "key", slip=slip)

    def _find_related(self, name: str) -> list[tuple[str, int]]:
        words = tuple(name.split())
        telling = [word for word in words if word not in TYPES and word not in DIRECTIONS] or words
        groups = [self._by_start.get(word[:4], ()) for word in telling]
        listed = {pair for group in groups if len(group) <= _MOST_SHARING for pair in group}
        found = [(key, fault) for key, other in listed if other != words and (fault := _word_faults(words, other))]
        return [*found, *self._abbreviations.meant(words)]

    @cached_property
    def _abbreviations(self) -> Abbreviations:
        return Abbreviations((key, tuple(name.split())) for key, name in self._table.select("key", "words").iter_rows())

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._table["spelling"].to_list(), scorer=OSA.distance)

    @cached_property
    def _by_start(self) -> dict[str, list[tuple[str, Words]]]:
        groups: dict[str, list[tuple[str, Words]]] = {}
        for key, name in self._table.select("key", "words").unique().iter_rows():
            for word in (words := tuple(name.split())):
                groups.setdefault(word[:4], []).append((key, words))
        return groups


def _when(condition: pl.Expr, fault: int) -> pl.Expr:
    return condition.cast(pl.Int64) * fault


def _word_faults(typed: Words, listed: Words) -> int:
    if [word for word in typed if not word[0].isalpha()] != [word for word in listed if not word[0].isalpha()]:
        return 0
    if len(typed) == len(listed) and all(_shortens(*pair) for pair in zip(typed, listed, strict=True)):
        return faults.NAME_SHORTENED
    stems, listed_stems = ({word.removesuffix("S") or word for word in words} for words in (typed, listed))
    if stems.isdisjoint(listed_stems):
        joined, listed_joined = "".join(typed), "".join(listed)
        return faults.NAME_SHARES_WORD if joined.startswith(listed_joined) or listed_joined.startswith(joined) else 0
    differing = [word for word in (*typed, *listed) if (word.removesuffix("S") or word) not in stems & listed_stems]
    same_start = typed[0].removesuffix("S") == listed[0].removesuffix("S")
    if same_start and len(differing) <= 2 and all(word in TYPES and word not in MODIFIERS for word in differing):
        return faults.NAME_COMMON_WORD
    return faults.NAME_OTHER_WORD if stems <= listed_stems or listed_stems <= stems else faults.NAME_SHARES_WORD


def _shortens(one: str, other: str) -> bool:
    """`MASS` for `MASSACHUSETTS`. A whole word that begins another, as `LAKE` does `LAKEVIEW`, is no abbreviation."""
    short, full = sorted((one, other), key=len)
    return (
        short == full
        or len(short) >= 3
        and short not in TYPES
        and len(full) > len(short) + 2
        and full.startswith(short)
    )
