"""The fields of an address."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

ID = "id"
DOOR_FIELDS = ("number", "number_suffix")
STREET_FIELDS = ("predirectional", "street", "street_type", "postdirectional")
UNIT_FIELDS = ("unit_type", "unit", "unit_suffix")
FIELDS = (*DOOR_FIELDS, *STREET_FIELDS, *UNIT_FIELDS, "city", "state", "zip")
# The one field of a query, which holds the address as it was typed.
TEXT = "address"


def words_of(case: Mapping[str, Any], fields: Iterable[str]) -> str:
    """Join some fields of a case with spaces, leaving out the blank ones."""
    return " ".join(filter(None, map(case.get, fields)))


def plain_header(name: str) -> str:
    """Return a header without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())
