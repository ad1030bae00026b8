"""The marks by which a table's look-alikes are told apart, and the fields that each is read from."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from cbr.records.conflicts import codes, relations
from cbr.records.conflicts.relations import Relation
from cbr.registry import COMPARISONS
from cbr.retrieval import Index
from cbr.schema import Field
from cbr.schema.values import NO_VALUE
from cbr.similarity.party_names import GENERATIONS, PersonName, is_title, organisation_words, person_name, words_of

GIVEN_NAME = "given name"
FAMILY_NAME = "family name"
GENERATION = "generation"
BIRTH_DATE = "birth date"
REGISTERED_ID = "registered id"
ORGANISATION = "organisation"
CODE = "size or code"

# The values of a mark's fields in one record.
Values = tuple[Any, ...]

_GIVEN_HEADER = re.compile(r"first|given|fore|christian|middle|^[fm]_?name|^mi$", re.IGNORECASE)
_MIDDLE_HEADER = re.compile(r"middle|^m_?name|^mi$", re.IGNORECASE)
_FAMILY_HEADER = re.compile(r"last|family|sur|^l_?name", re.IGNORECASE)
_OTHER_NAME_HEADER = re.compile(r"nick|maiden|alias", re.IGNORECASE)
# An authority gives one of these to each party. A customer's number is given to each of her records.
_REGISTERED_HEADER = re.compile(
    r"ssn|soc(?:ial)?[\W_]?sec|passport|tax|national|regist|(?<![a-z])(?:f?ein|tin|vat|npi|duns|nino|abn|lei)(?![a-z])",
    re.IGNORECASE,
)
# The numbers in a longer text, such as a description, are seldom those that name the thing.
_LONGEST_NAMING_TEXT = 100
_VALUES_SAMPLED = 200
_SHARE_OF_GENERATIONS = 0.5


@dataclass(frozen=True)
class Mark:
    """Something of which one entity has only one, such as a birth date. `relate` takes two records' values."""

    kind: str
    fields: tuple[str, ...]
    relate: Callable[[Values, Values], Relation]

    def values_in(self, record: Mapping[str, Any]) -> Values:
        """Return a record's values of the mark's fields."""
        return tuple(record.get(name) for name in self.fields)


def marks_of(index: Index) -> list[Mark]:
    """Return the marks of a base's cases: those of people and organisations, or else the codes in their texts."""
    return index.settled.cached("marks", lambda: list(_marks(index)))


def is_registered_id(name: str, field: Field) -> bool:
    """Say whether a field holds an id that an authority gives, such as a tax number."""
    return field.type == "identifier" and _REGISTERED_HEADER.search(name) is not None


def naming_text(values: Values) -> str:
    """Return the values of a mark as one text. After the first, a long one is left out."""
    first, *others = ["" if value is None else str(value) for value in values]
    short_others = [text for text in others if len(text) <= _LONGEST_NAMING_TEXT]
    return " ".join(filter(None, [first, *short_others]))


def _marks(index: Index) -> Iterator[Mark]:
    fields = {name: field for name, field in index.schema.compared.items() if field.weight}
    if not index.schema.identifies:
        naming_fields = _naming_fields(index, fields)
        if naming_fields:
            yield Mark(CODE, naming_fields, _relate_codes)
        return

    yield from _marks_of_people(index, fields)
    # An organisation after the first name is an employer or an agency, of which one may have several.
    first_party = next((name for name, field in fields.items() if field.type in ("name", "organisation")), None)
    for name, field in fields.items():
        if field.type == "organisation" and name == first_party:
            yield Mark(ORGANISATION, (name,), _relate_organisations)
        elif field.type == "birth_date":
            yield Mark(BIRTH_DATE, (name,), _relate_birth_dates)
        elif is_registered_id(name, field):
            yield Mark(REGISTERED_ID, (name,), _relate_ids)


def _naming_fields(index: Index, fields: Mapping[str, Field]) -> tuple[str, ...]:
    """Return the weightiest text, the other short ones, and the symbols."""
    title = index.schema.title
    names = []
    for name, field in fields.items():
        if field.type in ("text", "symbol"):
            sample = _sample(index, name)
            is_short = sum(map(len, sample)) <= _LONGEST_NAMING_TEXT * len(sample)
            if is_short or name == title:
                names.append(name)
    return tuple(sorted(names, key=lambda name: name != title))


def _marks_of_people(index: Index, fields: Mapping[str, Field]) -> Iterator[Mark]:
    """Yield the marks of each column of whole names, and those of a name that is split over several."""
    names = [name for name, field in fields.items() if field.type == "name" and not _OTHER_NAME_HEADER.search(name)]
    given = sorted(filter(_GIVEN_HEADER.search, names), key=lambda name: bool(_MIDDLE_HEADER.search(name)))
    family = [name for name in names if name not in given and _FAMILY_HEADER.search(name)]
    readers: list[tuple[tuple[str, ...], Callable[[Values], PersonName]]] = []
    if given or family:
        readers.append(((*given, *family), lru_cache(maxsize=100_000)(partial(_split_name, len(given)))))
    readers += [((name,), _whole_name) for name in names if name not in given + family]

    suffixes = [name for name, field in fields.items() if field.type in ("symbol", "text")]
    suffixes = [name for name in suffixes if _holds_generations(_sample(index, name))][:1]
    for name_fields, read in readers:
        yield Mark(GIVEN_NAME, name_fields, partial(_relate_names, relations.of_given_names, read))
        yield Mark(FAMILY_NAME, name_fields, partial(_relate_names, relations.of_family_names, read))
        yield Mark(GENERATION, (*name_fields, *suffixes), _relate_generations)


def _sample(index: Index, name: str) -> list[str]:
    return index.settled.series(name).drop_nulls().head(_VALUES_SAMPLED).to_list()


def _holds_generations(values: Sequence[str]) -> bool:
    generations = [value for value in values if "".join(words_of(value)) in GENERATIONS]
    return len(generations) > _SHARE_OF_GENERATIONS * len(values)


def _text(value: object) -> str:
    """Return a value as text, which is blank for a gap and for `unknown`."""
    text = "" if value is None else str(value)
    return "" if text.lower() in NO_VALUE or text.lower() == "unknown" else text


def _whole_name(values: Values) -> PersonName:
    return person_name(_text(values[0]))


def _split_name(given_count: int, values: Values) -> PersonName:
    """Read a name from its given names' columns and then its family name's."""
    names = [person_name(_text(value)) for value in values]
    parts = [() if is_title(name) else name.words for name in names]
    # A middle name does not stand in for a missing first one.
    given = sum(parts[:given_count], ()) if parts[0] else ()
    return PersonName(given, sum(parts[given_count:], ()), "")


def _relate_names(
    relate: Callable[[PersonName, PersonName], Relation],
    read: Callable[[Values], PersonName],
    left: Values,
    right: Values,
) -> Relation:
    return relate(read(left), read(right))


@lru_cache(maxsize=100_000)
def generation_in(values: Values) -> str:
    """Return the `jr` or the like that stands in a name, or in a column of its own after it."""
    first, *others = map(_text, values)
    in_columns = [person_name(f"name {text}").generation for text in others]
    return next(filter(None, [person_name(first).generation, *in_columns]), "")


def _relate_generations(left: Values, right: Values) -> Relation:
    return relations.of_generations(generation_in(left), generation_in(right))


def _relate_organisations(left: Values, right: Values) -> Relation:
    return relations.of_organisations(organisation_words(_text(left[0])), organisation_words(_text(right[0])))


@lru_cache(maxsize=100_000)
def _forms(kind: str, value: object) -> dict[str, str]:
    return {name: texts[0] for name, texts in COMPARISONS.get(kind).forms([_text(value)]).items()}


def _relate_birth_dates(left: Values, right: Values) -> Relation:
    left_forms = _forms("birth_date", left[0])
    right_key = _forms("birth_date", right[0])["key"]
    relation = relations.of_digits(left_forms["key"], right_key)
    is_swapped = relation is Relation.CONFLICT and left_forms["swapped"] == right_key
    return Relation.NEAR if is_swapped else relation


def id_in(values: Values) -> str:
    """Return an id without its punctuation."""
    return _forms("identifier", values[0])["key"]


def _relate_ids(left: Values, right: Values) -> Relation:
    return relations.of_digits(id_in(left), id_in(right))


def _relate_codes(left: Values, right: Values) -> Relation:
    return Relation.CONFLICT if codes.conflicting_codes(naming_text(left), naming_text(right)) else Relation.OPEN
