"""Telling from a table's headers and values that its rows are people or organisations, and what each column holds."""

import re

import polars as pl

from cbr.schema.values import NO_VALUE

TITLES = frozenset("mr mrs ms miss mx dr prof rev sir dame hon jr sr ii iii phd md esq".split())
LEGAL_FORMS = frozenset(
    """
    inc incorporated corp corporation co company llc llp lp ltd limited plc pc pllc gmbh ag sa sarl srl bv nv pty oy ab
    """.split()
)
_PERSON = (
    r"(?:first|given|fore|christian|middle|last|family|sur|maiden|nick|full|[flm])_?name|first|last|person|author_?name"
)
_OF_PERSON = r"(?:contact|customer|client|patient|owner|employee|student|member|voter|donor)(?:_?name)?"
_ORGANISATION = r"(?:company|organi[sz]ation|org|business|employer|firm|vendor|supplier|agency|facility)(?:_?name)?"
_ORGANISATION += r"|dba|(?:site|legal|store|trade)_?name"
_HEADERS = {
    "email": r".*e_?mail.*",
    "phone": r".*(?:phone|mobile|fax|cell|(?<![a-z])tel(?![a-z])).*",
    "birth_date": r"dob|born|.*birth_?(?:date|day)|date_?of_?birth",
    "identifier": r".*(?:ssn|soc(?:ial)?_?sec|passport|licen[cs]e|zip|post_?code|postal).*"
    r"|(?:.*_)?(?:ein|tin|vat|npi|duns|mrn|nino)|.+_(?:id|no|number)",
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
_PLAIN_VALUES = {"email": r"^[^@\s]+@[^@\s]+\.\w+$", "phone": r"^(?:\+\d+ ?)?\(?\d{3}\)?[ ./-]+\d{3}[ .-]\d{4}$"}
_ROW_ID = re.compile(r"(?:rec|record|row|unique|source|line|object)_?(?:id|no|number)")
_SAMPLE = 2_000


def identity_types(table: pl.DataFrame, names: list[str]) -> dict[str, str]:
    """Return the type of each column that tells who a row is, or nothing if the rows are no people or organisations."""
    columns = {name: _known(table[name]) for name in names}
    found = {name: kind for name, values in columns.items() if len(values) and (kind := _kind(_plain(name), values))}
    has_contact = not {"email", "phone", "birth_date", "address"}.isdisjoint(found.values())
    for name, values in columns.items():
        is_named = (
            re.fullmatch(rf"name|{_OF_PERSON}", _plain(name))
            or has_contact
            and _plain(name) == "title"
            and not {"name", "organisation"} & set(found.values())
        )
        if is_named and len(values) and name not in found:
            words = values.str.to_lowercase().str.extract_all(r"\p{L}+")
            has_form = words.list.eval(pl.element().is_in(list(LEGAL_FORMS))).list.any().mean()
            is_personal = _share(values, r"^[\p{L}.'’-]+,?(?: [\p{L}.'’-]+){1,3}$") > 0.85
            if float(has_form or 0) > 0.1 or has_contact and not is_personal:  # type: ignore[arg-type]
                found[name] = "organisation"
            elif is_personal and (has_contact or _plain(name) != "name"):
                found[name] = "name"
    # A product has a maker too, so a company's column alone does not make the rows companies.
    kinds = set(found.values())
    return (
        found
        if "name" in kinds
        or has_contact
        and len(kinds) > 1
        or "organisation" in (found.get(names[0]), *(found.get(n) for n in names if _plain(n) == "name"))
        else {}
    )


def _known(column: pl.Series) -> pl.Series:
    values = column.drop_nulls().str.strip_chars()
    return values.filter(~values.str.to_lowercase().is_in(NO_VALUE)).gather_every(len(values) // _SAMPLE + 1)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.strip().lower())


def _share(values: pl.Series, pattern: str) -> float:
    return int(values.str.contains(pattern).sum()) / len(values)


def _kind(header: str, values: pl.Series) -> str | None:
    if _ROW_ID.fullmatch(header):
        return None
    named = (
        kind
        for kind, pattern in _HEADERS.items()
        if re.fullmatch(pattern, header) and _share(values, _VALUES[kind]) > 0.6
    )
    return next(named, None) or next(
        (kind for kind, pattern in _PLAIN_VALUES.items() if _share(values, pattern) > 0.8), None
    )
