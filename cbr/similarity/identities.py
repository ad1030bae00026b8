"""The values by which people and organisations are known: names, phones, emails, dates of birth and identifiers."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, JaroWinkler

from cbr.registry import COMPARISONS
from cbr.schema import spelling
from cbr.schema.kinds import LEGAL_FORMS, TITLES
from cbr.similarity.measure import Basis, Codes, Measure, picked

Forms = Mapping[str, np.ndarray]
_SMALL_WORDS = frozenset("the of and for de".split())
# Each scorer, and how its result becomes a similarity. Unlike texts agree in some letters by chance.
_SCORERS: dict[str, tuple[Any, Callable[[np.ndarray], np.ndarray]]] = {
    "equal": (OSA.distance, lambda edits: edits == 0),
    "slips": (OSA.distance, lambda edits: np.select([edits == 0, edits == 1, edits == 2], [1, 0.8, 0.5], 0)),
    "letters": (OSA.normalized_similarity, lambda share: share),
    "most letters": (OSA.normalized_similarity, lambda share: (1.6 * share - 0.6).clip(0)),
    "start": (JaroWinkler.normalized_similarity, lambda share: (2.5 * share - 1.5).clip(0)),
    "words": (fuzz.token_set_ratio, lambda percent: (percent / 50 - 1).clip(0)),
}


class Way(NamedTuple):
    """One way in which two values can agree: a form of one against a form of the other, and what that is worth."""

    one: str
    other: str
    scorer: str
    worth: float


@dataclass(frozen=True)
class Comparison:
    """How the values of one type are compared: by the best of its ways, times a factor for each part that differs.

    `forms` gives each value's forms, of which `key` is equal for equal values. An empty form is missing.
    """

    forms: Callable[[Sequence[str]], Mapping[str, Sequence[str]]]
    ways: Sequence[Way]
    differing: Mapping[str, float] = field(default_factory=dict)

    def forms_of(self, values: Sequence[str]) -> Forms:
        """Return each form of the values as an array."""
        return {name: np.array(own, dtype=object) for name, own in self.forms(values).items()}

    def scores(self, one: Forms, other: Forms, *, in_pairs: bool) -> np.ndarray:
        """Return the similarity of each value to each other one, or with `in_pairs` to the one at its own position."""
        compare: Any = process.cpdist if in_pairs else process.cdist
        left = one if in_pairs else {name: own[:, None] for name, own in one.items()}
        best = np.zeros(np.broadcast_shapes(left["key"].shape, other["key"].shape))
        for way in self.ways:
            scorer, as_similarity = _SCORERS[way.scorer]
            for a, b in {way[:2], (way.other, way.one)}:
                is_given = (left[a] != "") & (other[b] != "")
                if way.scorer == "equal":
                    best = np.maximum(best, way.worth * (is_given & (left[a] == other[b])))
                elif is_given.any():
                    found = compare(one[a].tolist(), other[b].tolist(), scorer=scorer)
                    best = np.maximum(best, way.worth * is_given * as_similarity(np.asarray(found, dtype=float)))
        for name, factor in self.differing.items():
            best *= np.where((left[name] != "") & (other[name] != "") & (left[name] != other[name]), factor, 1)
        return best


class ByComparison(Measure):
    """The measure of a field whose type has a `Comparison`."""

    costly = True

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._name, self._values = name, COMPARISONS.get(name).forms_of(values)

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        comparison, values = (
            COMPARISONS.get(self._name),
            {name: picked(own, codes) for name, own in self._values.items()},
        )
        return comparison.scores(comparison.forms_of(queries), values, in_pairs=False)


def words_of(text: str) -> list[str]:
    """Return a text's words, without case, accents or apostrophes."""
    plain = (
        text.casefold()
        if text.isascii()
        else re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    )
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", plain))


def _each(form: Callable[[str], dict[str, str]]) -> Callable[[Sequence[str]], dict[str, list[str]]]:
    def forms(values: Sequence[str]) -> dict[str, list[str]]:
        rows = list(map(form, values))
        return {name: [row[name] for row in rows] for name in form("")}

    return forms


def _name(text: str) -> dict[str, str]:
    last, comma, first = text.partition(",")
    typed = words_of(f"{first} {last}" if comma else text)
    words = [word for word in typed if word not in TITLES] or typed
    outer = [*words[:1], *words[1:][-1:]]
    short = " ".join([outer[0][0], *outer[1:]]) if outer else ""
    return {
        "key": " ".join(sorted(words)),
        "typed": " ".join(words),
        "outer": " ".join(outer) * (len(words) > 1),
        "initial": short,
        "as_initial": short * (bool(outer) and len(outer[0]) == 1),
        # Among whole names, a shared first name says too little.
        "single": "".join(words) * (len(words) == 1),
        "generation": "".join(word for word in typed if word in ("jr", "sr", "ii", "iii")),
    }


def _organisation(text: str) -> dict[str, str]:
    typed = words_of(re.sub(r"\b(\w)\.(?=\w\b)", r"\1", text))
    words = [word for word in typed if word not in LEGAL_FORMS and word not in _SMALL_WORDS] or typed
    acronym = "".join(word[0] for word in words) * (len(words) > 1)
    return {
        "key": "".join(words),
        "sorted": " ".join(sorted(words)),
        "acronym": acronym,
        "numbers": " ".join(sorted(filter(str.isdigit, words))),
    }


def _phone(text: str) -> dict[str, str]:
    digits = re.sub(r"\D", "", re.split(r"(?i)(?<=\d)(?:\s*(?:x|ext)|\s+or\s)", text)[0])[-10:]
    # A row of one digit stands for no number.
    digits *= len(set(digits)) > 1
    return {"key": digits, "local": digits[-7:] * (len(digits) >= 7)}


def _email(text: str) -> dict[str, str]:
    user, _, host = text.strip().casefold().partition("@")
    user = user.partition("+")[0]
    return {"key": f"{user}@{host}" * bool(host), "user": re.sub(r"[\W_]", "", user) * bool(host)}


def _birth_date(text: str) -> dict[str, str]:
    numbers = re.findall(r"\d+", text)
    if re.search("[A-Za-z]{3}", text) and (day := spelling.read_date(text, list(spelling.DATE_FORMATS))):
        numbers = [str(day.year), str(day.month), str(day.day)]
    elif len(numbers) == 1 and len(own := numbers[0]) == 8:
        numbers = [own[:4], own[4:6], own[6:]]
    elif len(numbers) >= 3 and len(numbers[0]) < 4:
        # Which of the two is the month does not matter, as a swap is allowed for.
        numbers = [numbers[2], *numbers[:2]]
    year, *rest = [number.zfill(2) for number in numbers[:3]] or [""]
    return {"key": year + "".join(rest), "swapped": (year + "".join(reversed(rest))) * bool(rest)}


def _identifier(text: str) -> dict[str, str]:
    key = "".join(words_of(text.removesuffix(".0"))).lstrip("0")
    return {"key": key, "long": key * (len(key) > 3)}


def _text(text: str) -> dict[str, str]:
    words = words_of(text[:300])
    return {"key": "".join(words), "words": " ".join(words) * (len(words) > 1)}


_SAME = Way("key", "key", "equal", 1)
COMPARISONS.known |= {
    "name": Comparison(
        _each(_name),
        [
            # A family shares half of the letters of its whole names.
            Way("key", "key", "most letters", 1),
            Way("typed", "typed", "most letters", 1),
            Way("single", "single", "letters", 1),
            Way("single", "single", "start", 0.97),
            Way("outer", "outer", "most letters", 0.95),
            Way("initial", "as_initial", "equal", 0.75),
        ],
        differing={"generation": 0.4},
    ),
    "organisation": Comparison(
        _each(_organisation),
        [Way("key", "key", "letters", 1), Way("sorted", "sorted", "words", 0.9), Way("key", "acronym", "equal", 0.85)],
        differing={"numbers": 0.6},
    ),
    "phone": Comparison(_each(_phone), [Way("key", "key", "slips", 1), Way("local", "local", "equal", 0.9)]),
    "email": Comparison(_each(_email), [Way("key", "key", "slips", 1), Way("user", "user", "equal", 0.75)]),
    "birth_date": Comparison(_each(_birth_date), [Way("key", "key", "slips", 1), Way("key", "swapped", "equal", 0.9)]),
    "identifier": Comparison(_each(_identifier), [_SAME, Way("long", "long", "slips", 1)]),
    "text": Comparison(_each(_text), [Way("key", "key", "letters", 1), Way("words", "words", "words", 0.9)]),
    "symbol": Comparison(_each(_text), [_SAME]),
}
