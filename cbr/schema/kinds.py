"""Telling from a table's headers and values that its rows are people or organisations, and what each column holds."""

import re
from collections.abc import Sequence

import polars as pl

from cbr.schema.given_names import known_given_names
from cbr.schema.values import without_gaps

LEGAL_FORMS = frozenset(
    """
    inc incorporated corp corporation co company llc llp lp ltd limited plc pc pllc gmbh ag sa sarl srl bv nv pty oy ab
    sro spol spa kg aps
    """.split()
)
_PERSON = (
    r"(?:first|given|fore|christian|middle|last|family|sur|maiden|nick|full|[flm])_?name|first|last|person|author_?name"
)
_ROLE = r"(?:contact|customer|client|patient|owner|employee|student|member|voter|donor)(?:_?name)?"
_ORGANISATION = r"(?:company|organi[sz]ation|org|business|employer|firm|vendor|supplier|agency|facility)(?:_?name)?"
_ORGANISATION += r"|dba|(?:site|legal|store|trade)_?name"
# The first type whose header fits is tried first, and most of the column must then match its `_VALUES`.
_HEADERS = {
    "email": r".*e_?mail.*",
    "phone": r".*(?:phone|mobile|fax|cell|(?<![a-z])tel(?![a-z])).*",
    "birth_date": r"dob|born|.*birth_?(?:date|day)|date_?of_?birth",
    "identifier": r".*(?:ssn|soc(?:ial)?_?sec|passport|licen[cs]e|zip|post_?code|postal).*"
    r"|(?:.*_)?(?:f?ein|tin|vat|npi|duns|mrn|nino|abn|lei|taxid)|.+_(?:id|no|number)",
    "address": r".*addr.*|street|.*street_?(?:name|line).*|location",
    "name": _PERSON,
    "organisation": _ORGANISATION,
}
_VALUES = {
    "email": r"^[^@\s]+@[^@\s]+$",
    "phone": r"^\+?[\d\s()./-]{7,}",
    "birth_date": r"\d",
    "identifier": r"\d",
    "address": r"^\d+\S*\s+\S*[A-Za-z]",
    "name": r"^\D+$",
    "organisation": r"\p{L}",
}
# These say what they are under any header.
_UNMISTAKABLE_VALUES = {"email": r"^[^@\s]+@[^@\s]+\.\w+$", "phone": r"^(?:\+\d+ ?)?\(?\d{3}\)?[ ./-]+\d{3}[ .-]\d{4}$"}
_ROW_ID = re.compile(r"(?:rec|record|row|unique|source|line|object)_?(?:id|no|number)")
_CONTACT_TYPES = frozenset({"email", "phone", "birth_date", "address"})
# Two to four words, such as `Ann B. Lee` or `Lee, Ann`.
_PERSONAL_NAME = r"^[\p{L}.'’-]+,?(?: [\p{L}.'’-]+){1,3}$"
_SAMPLE_SIZE = 2_000
_FEWEST_PEOPLE = 20
# The shares of a column's values that must fit.
_SHARE_WITH_HEADER = 0.6
_SHARE_WITHOUT_HEADER = 0.8
_SHARE_OF_PERSONAL_NAMES = 0.85
_SHARE_OF_LEGAL_FORMS = 0.1
_SHARE_OF_GIVEN_NAMES = 0.4


def identity_types(table: pl.DataFrame, names: list[str]) -> dict[str, str]:
    """Return the type of each column that tells who a row is, or nothing if the rows are no people or organisations."""
    samples = {name: _sample(table[name]) for name in names}
    samples = {name: values for name, values in samples.items() if len(values)}
    types = {}
    for name, values in samples.items():
        field_type = _evident_type(_snake_case(name), values)
        if field_type:
            types[name] = field_type
    has_contact = not _CONTACT_TYPES.isdisjoint(types.values())
    for name, values in samples.items():
        header = _snake_case(name)
        has_name = "name" in types.values() or "organisation" in types.values()
        is_title = header == "title" and has_contact and not has_name
        if name not in types and (is_title or re.fullmatch(rf"name|{_ROLE}", header)):
            field_type = _person_or_organisation(header, values, has_contact)
            if field_type:
                types[name] = field_type
    # Under any header, a first column of people's names says what the rows are.
    first = next(iter(samples), None)
    if first and not {"name", "organisation"} & set(types.values()) and _are_distinct_people(samples[first]):
        types[first] = "name"
    return types if _are_parties(types, names, has_contact) else {}


def are_personal_names(values: Sequence[str]) -> bool:
    """Say whether texts are people's names, such as `Ann B. Lee`: a few words each, and often a known given name."""
    names = [value for value in values if re.fullmatch(r"[^\W\d_][^\d_]*", value) and 2 <= len(value.split()) <= 4]
    names = [name.strip(", ") for name in names]
    if not names or len(names) < _SHARE_OF_PERSONAL_NAMES * len(values):
        return False
    given_names = known_given_names()
    # The given name is the first word, or the one after a comma.
    with_given_name = [name for name in names if name.rpartition(", ")[2].split()[0].lower() in given_names]
    return len(with_given_name) >= _SHARE_OF_GIVEN_NAMES * len(names)


def _are_distinct_people(values: pl.Series) -> bool:
    return (
        len(values) >= _FEWEST_PEOPLE and values.n_unique() > len(values) / 2 and are_personal_names(values.to_list())
    )


def _are_parties(types: dict[str, str], names: list[str], has_contact: bool) -> bool:
    """Say whether rows with these columns are people or organisations."""
    distinct_types = set(types.values())
    if "name" in distinct_types or (has_contact and len(distinct_types) > 1):
        return True
    # A product has a maker too, so a company's column counts only if it comes first or is called `name`.
    leading = [names[0], *(name for name in names if _snake_case(name) == "name")]
    return any(types.get(name) == "organisation" for name in leading)


def _evident_type(header: str, values: pl.Series) -> str | None:
    """Return the type that a header names and its values bear out, or that the values show alone."""
    if _ROW_ID.fullmatch(header):
        return None
    for field_type, pattern in _HEADERS.items():
        if re.fullmatch(pattern, header) and _share(values, _VALUES[field_type]) > _SHARE_WITH_HEADER:
            return field_type
    for field_type, pattern in _UNMISTAKABLE_VALUES.items():
        if _share(values, pattern) > _SHARE_WITHOUT_HEADER:
            return field_type
    return None


def _person_or_organisation(header: str, values: pl.Series, has_contact: bool) -> str | None:
    """Return the type of a column such as `name` or `customer`, which may hold either, or a product's name."""
    words = values.str.to_lowercase().str.extract_all(r"\p{L}+")
    has_legal_form = words.list.eval(pl.element().is_in(list(LEGAL_FORMS))).list.any()
    if has_legal_form.sum() / len(values) > _SHARE_OF_LEGAL_FORMS:
        return "organisation"
    are_personal = _share(values, _PERSONAL_NAME) > _SHARE_OF_PERSONAL_NAMES
    if has_contact:
        return "name" if are_personal else "organisation"
    # A column `name` may as well hold products' names.
    is_evident = header != "name" or are_personal_names(values.to_list())
    return "name" if are_personal and is_evident else None


def _sample(column: pl.Series) -> pl.Series:
    return without_gaps(column).gather_every(column.count() // _SAMPLE_SIZE + 1)


def _snake_case(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.strip().lower())


def _share(values: pl.Series, pattern: str) -> float:
    return int(values.str.contains(pattern).sum()) / len(values)
