"""The field type `address` of a plain table: two addresses compared by their parts."""

from collections.abc import Sequence

import polars as pl

from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS
from cbr.address.output.formatting import join
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.parse.standard import standard_parts
from cbr.similarity.identities import Comparison, Way


def _forms(texts: Sequence[str]) -> dict[str, list[str]]:
    typed = pl.Series(texts, dtype=pl.String)
    parts = standard_parts(typed)
    whole = comparable(typed.str.head(LONGEST))
    forms = parts.select(
        line=join(*STREET_FIELDS).fill_null(whole),
        name="street",
        number=join(*DOOR_FIELDS, separator=""),
        unit=pl.col("unit").str.replace_all(r"\W", ""),
        zip=pl.col("zip").str.head(5),
    ).with_columns(key=join("number", "line", "unit"))
    return forms.fill_null("").to_dict(as_series=False)


# Another house number is another address. Another unit or ZIP may be one.
ADDRESS = Comparison(
    _forms,
    [Way("line", "line", "letters", 1), Way("name", "name", "letters", 0.9)],
    differing={"number": 0.25, "unit": 0.6, "zip": 0.75},
)
