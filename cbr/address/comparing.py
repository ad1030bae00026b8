"""The field type `address` of a plain table: two addresses compared by their parts."""

import re
from collections.abc import Sequence

from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, words_of
from cbr.address.match.without_list import standard_form
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.parse.masking import zip_key
from cbr.similarity.identities import Comparison, Way


def _forms(texts: Sequence[str]) -> dict[str, list[str]]:
    forms: dict[str, list[str]] = {name: [] for name in ("line", "name", "number", "unit", "zip", "key")}
    for text in texts:
        fields = standard_form(text).fields
        line = words_of(fields, STREET_FIELDS) or comparable(text[:LONGEST])
        number = words_of(fields, DOOR_FIELDS).replace(" ", "")
        unit = re.sub(r"\W", "", fields["unit"] or "")
        forms["line"].append(line)
        forms["name"].append(fields["street"] or "")
        forms["number"].append(number)
        forms["unit"].append(unit)
        forms["zip"].append(zip_key(fields["zip"]))
        forms["key"].append(" ".join(filter(None, (number, line, unit))))
    return forms


# Another house number is another address. Another unit or ZIP may be one.
ADDRESS = Comparison(
    _forms,
    [Way("line", "line", "letters", 1), Way("name", "name", "letters", 0.9)],
    differing={"number": 0.25, "unit": 0.6, "zip": 0.75},
)
