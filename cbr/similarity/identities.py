"""The values by which people and organisations are known: names, phones, emails, dates of birth and identifiers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, JaroWinkler

from cbr.registry import COMPARISONS
from cbr.schema import spelling
from cbr.schema.given_names import formal_names
from cbr.similarity.measure import Basis, Codes, Measure, picked
from cbr.similarity.party_names import organisation_words, person_name, words_of

Forms = Mapping[str, np.ndarray]
_LONGEST_TEXT = 300
# Each scorer, and how its result becomes a similarity. Unlike texts agree in some letters by chance.
_SCORERS: dict[str, tuple[Callable[..., float], Callable[[np.ndarray], np.ndarray]]] = {
    "slips": (OSA.distance, lambda edits: np.select([edits == 0, edits == 1, edits == 2], [1, 0.8, 0.5], 0)),
    "letters": (OSA.normalized_similarity, lambda share: share),
    "most letters": (OSA.normalized_similarity, lambda share: (1.6 * share - 0.6).clip(0)),
    "start": (JaroWinkler.normalized_similarity, lambda share: (2.5 * share - 1.5).clip(0)),
    "words": (fuzz.token_set_ratio, lambda percent: (percent / 50 - 1).clip(0)),
}
_is_either_within = np.frompyfunc(lambda text, other: text in other or other in text, 2, 1)


class Way(NamedTuple):
    """One way in which two values can agree: a form of one against a form of the other, and what that is worth.

    `Way("key", "acronym", "equal", 0.85)` gives 0.85 to `IBM` and `International Business Machines`.
    """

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
        return {name: np.array(texts, dtype=object) for name, texts in self.forms(values).items()}

    def scores(self, one: Forms, other: Forms, *, in_pairs: bool) -> np.ndarray:
        """Return the similarity of each value to each other one, or with `in_pairs` to the one at its own position."""
        if not in_pairs:
            # As columns, these broadcast against the other values.
            one = {name: texts[:, None] for name, texts in one.items()}
        best = np.zeros(np.broadcast_shapes(one["key"].shape, other["key"].shape))
        for way in self.ways:
            both_directions = {(way.one, way.other), (way.other, way.one)}
            for form, other_form in both_directions:
                similarities = _similarities(one[form], other[other_form], way.scorer, in_pairs=in_pairs)
                best = np.maximum(best, way.worth * similarities)
        for form, factor in self.differing.items():
            differs = _are_both_given(one[form], other[form]) & (one[form] != other[form])
            best[differs] *= factor
        return best


def _similarities(texts: np.ndarray, others: np.ndarray, scorer_name: str, *, in_pairs: bool) -> np.ndarray:
    """Return the similarity of two forms by one of `_SCORERS`, and 0 where either is missing."""
    are_given = _are_both_given(texts, others)
    if scorer_name == "equal":
        return (are_given & (texts == others)).astype(float)
    if not are_given.any():
        return np.zeros(are_given.shape)
    if scorer_name == "within":
        return (are_given & _is_either_within(texts, others).astype(bool)).astype(float)
    scorer, as_similarity = _SCORERS[scorer_name]
    compare: Callable[..., np.ndarray] = process.cpdist if in_pairs else process.cdist
    scores = compare(texts.ravel().tolist(), others.tolist(), scorer=scorer)
    return np.where(are_given, as_similarity(np.asarray(scores, dtype=float)), 0)


def _are_both_given(texts: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (texts != "") & (others != "")


class ByComparison(Measure):
    """The measure of a field whose type has a `Comparison`."""

    costly = True

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._name = name
        self._forms = COMPARISONS.get(name).forms_of(values)

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        comparison = COMPARISONS.get(self._name)
        case_forms = {name: picked(texts, codes) for name, texts in self._forms.items()}
        return comparison.scores(comparison.forms_of(queries), case_forms, in_pairs=False)


def _each(forms_of_one: Callable[[str], dict[str, str]]) -> Callable[[Sequence[str]], dict[str, list[str]]]:
    """Turn a function that gives one value's forms into one that gives a column for each form."""

    def forms_of_all(values: Sequence[str]) -> dict[str, list[str]]:
        rows = [forms_of_one(value) for value in values]
        form_names = forms_of_one("").keys()
        return {name: [row[name] for row in rows] for name in form_names}

    return forms_of_all


def _name(text: str) -> dict[str, str]:
    """Return the forms of a person's name. `Lee, Ann Marie` has the `outer` form `ann lee`, and `initial` `a lee`."""
    name = person_name(text)
    words = name.words
    first_word = words[0] if words else ""
    last_word = words[-1] if len(words) > 1 else ""
    with_initial = f"{first_word[:1]} {last_word}".strip()
    formal = [f"|{given} {last_word}|" for given in sorted(formal_names(first_word))]
    return {
        "key": " ".join(sorted(words)),
        "typed": " ".join(words),
        "outer": f"{first_word} {last_word}" if last_word else "",
        # Some people go by their middle name.
        "inner": f"{name.given[1]} {last_word}" if len(name.given) > 1 else "",
        "called": f"|{first_word} {last_word}|" if words else "",
        "formal": "".join(formal),
        "initial": with_initial,
        "as_initial": with_initial if len(first_word) == 1 else "",
        # Among whole names, a shared first name says too little.
        "single": "" if last_word else first_word,
        "generation": name.generation,
    }


def _organisation(text: str) -> dict[str, str]:
    """Return the forms of an organisation's name, which leave out a legal form such as `L.L.C.`."""
    words = organisation_words(text)
    initials = "".join(word[0] for word in words)
    numbers = [word for word in words if word.isdigit()]
    return {
        "key": "".join(words),
        "sorted": " ".join(sorted(words)),
        "acronym": initials if len(words) > 1 else "",
        "numbers": " ".join(sorted(numbers)),
    }


def _phone(text: str) -> dict[str, str]:
    """Return a phone's last ten digits, and its last seven as the `local` form. An extension is left out."""
    first_number = re.split(r"(?i)(?<=\d)(?:\s*(?:x|ext)|\s+or\s)", text)[0]
    digits = re.sub(r"\D", "", first_number)[-10:]
    # A row of one digit stands for no number.
    if len(set(digits)) <= 1:
        digits = ""
    return {"key": digits, "local": digits[-7:] if len(digits) >= 7 else ""}


def _email(text: str) -> dict[str, str]:
    """Return an email's forms: `Ann.Lee+shop@x.org` has the key `ann.lee@x.org`, and the `user` form `annlee`."""
    tagged_user, _, host = text.strip().casefold().partition("@")
    if not host:
        return {"key": "", "user": ""}
    user, _, _tag = tagged_user.partition("+")
    return {"key": f"{user}@{host}", "user": re.sub(r"[\W_]", "", user)}


def _birth_date(text: str) -> dict[str, str]:
    """Return a date's digits with the year first, and as the `swapped` form with its day and month exchanged."""
    numbers = [number.zfill(2) for number in _date_numbers(text)[:3]]
    year = numbers[0] if numbers else ""
    month_and_day = numbers[1:]
    swapped = year + "".join(reversed(month_and_day))
    return {"key": "".join(numbers), "swapped": swapped if month_and_day else ""}


def _date_numbers(text: str) -> list[str]:
    """Return the numbers of a date in any spelling, with the year first."""
    has_month_name = re.search("[A-Za-z]{3}", text)
    day = spelling.read_date(text, list(spelling.DATE_FORMATS)) if has_month_name else None
    if day:
        return [str(day.year), str(day.month), str(day.day)]
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 1 and len(numbers[0]) == len("YYYYMMDD"):
        digits = numbers[0]
        return [digits[:4], digits[4:6], digits[6:]]
    if len(numbers) >= 3 and len(numbers[0]) < len("YYYY"):
        # Which of the two is the month does not matter, as a swap is allowed for.
        return [numbers[2], numbers[0], numbers[1]]
    return numbers


def _identifier(text: str) -> dict[str, str]:
    """Return a code without what a spreadsheet adds or drops. Only a `long` one is compared with slips."""
    words = words_of(text.removesuffix(".0"))
    key = "".join(words).lstrip("0")
    return {"key": key, "long": key if len(key) > 3 else ""}


def _text(text: str) -> dict[str, str]:
    words = words_of(text[:_LONGEST_TEXT])
    return {"key": "".join(words), "words": " ".join(words) if len(words) > 1 else ""}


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
            Way("called", "formal", "within", 0.9),
            Way("outer", "inner", "equal", 0.8),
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
