"""From an address's parts to one line of text."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.vocabulary import DIRECTIONS, STATE_NAMES, TYPES, UNIT_TYPES, UNITS_WITHOUT_VALUE
from cbr.address.text_ops import FEW, Texts, concatenated, contains, joined, replaced, when

# Gives a part by its name: its column, or its value in one row.
Parts = Callable[[str], Texts]
STREET_PARTS = ("pretype", "preseparator", "street")
_DESIGNATED = rf"(?i)^(?:#|\d+(?:ST|ND|RD|TH) FL|(?:{'|'.join(UNIT_TYPES)})(?:[\s.#\d]|$))"


def join(*parts: str | pl.Expr, separator: str = " ") -> pl.Expr:
    """Join parts, leaving out the missing ones. The result is null where all are."""
    return joined(*(pl.col(part) if isinstance(part, str) else part for part in parts), separator=separator)


def marked(unit: Texts) -> Texts:
    """Give a unit with no designator a number sign, as Publication 28 has it."""
    return when(contains(unit, _DESIGNATED), unit, concatenated("#", unit))


def door(part: Parts = pl.col) -> Texts:
    """Write a case's house number with its suffix."""
    number, suffix = map(part, DOOR_FIELDS)
    return when(contains(suffix, r"^[A-Za-z]$"), concatenated(number, suffix), joined(number, suffix))


def door_parts(doors: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Return what stands before the number that counts along a street, and that number.

    `N150`, `W180N8100` and `34-17` begin with `N`, `W180N` and `34-`. Only numbers that begin alike lie on one line.
    """
    plain = doors.str.normalize("NFKC").str.to_uppercase()
    found = plain.str.extract_groups(r"^([NSEW]\d+ ?[NSEW]|[A-Z]|\d+-)?([0-9]{1,9})").struct
    return found[0].str.replace_all(" ", "").fill_null(""), found[1].cast(pl.Int64)


def written_number(number: pl.Expr) -> pl.Expr:
    """Write a number after the column `prefix`, as the reverse of `door_parts`."""
    digits, prefix = number.cast(pl.String), pl.col("prefix")
    return prefix + pl.when(prefix.str.ends_with("-")).then(digits.str.zfill(2)).otherwise(digits)


def address(part: Parts = pl.col) -> Texts:
    """Write a case as one line."""
    line = joined(door(part), *map(part, STREET_FIELDS), marked(joined(*map(part, UNIT_FIELDS))))
    dashed = replaced(part("zip"), r"^(\d{5})(\d{4})$", "$1-$2")
    return joined(line, part("city"), joined(part("state"), dashed), separator=", ")


def written(cases: pl.DataFrame, rows: Sequence[int] | np.ndarray, write: Callable[[Parts], Texts]) -> list[Any]:
    """Write some of the cases, as `address` or `door` does."""
    if len(rows) <= FEW:
        return [write(cases.row(int(row), named=True).get) for row in rows]
    return cases[np.asarray(rows)].select(write(pl.col)).to_series().to_list()


def typed_texts(parts: pl.DataFrame) -> pl.Series:
    """Join typed parts into one line. A city, state or ZIP that the address already ends with is not said twice."""
    if not any(column.count() for column in parts.drop("address")):
        return parts["address"]
    number = join("number", "number_suffix")
    number = pl.when(~pl.col("street").str.starts_with(number + " ").fill_null(False)).then(number)
    street = join(
        number, "premodifier", "predirectional", *STREET_PARTS, "street_type", "postdirectional", "postmodifier"
    )
    second = pl.when(pl.col("line2").str.contains(r"^\S{1,5}$")).then(marked(pl.col("line2"))).otherwise("line2")
    line = pl.col("address").fill_null(street)
    said, city, state = (text.str.to_uppercase() for text in (line, pl.col("city"), pl.col("state")))
    has_zip = said.str.contains(r"[A-Z,] \d{5}(?:-\d{4})?$") & said.str.contains(",", literal=True)
    has_state = has_zip | said.str.ends_with(" " + state) & said.str.contains(city.fill_null(","), literal=True)
    has_city = has_state | said.str.ends_with(", " + city)
    town, region, code = (
        pl.when(~has.fill_null(False)).then(name)
        for has, name in ((has_city, "city"), (has_state, "state"), (has_zip, "zip"))
    )
    unit = marked(join(*UNIT_FIELDS))
    urbanization = "URB " + pl.col("urbanization").str.replace(r"(?i)^URB\w*\.? +", "")
    return parts.select(
        join(urbanization, line, second, unit, town, join(region, code), separator=", ").alias("address")
    ).to_series()


def in_standard_words(texts: pl.Series) -> list[str]:
    """Return addresses with one spelling of each word, as a baseline's author would prepare them."""
    designators = {word: "" for word, kind in UNIT_TYPES.items() if kind not in UNITS_WITHOUT_VALUE}
    words = comparable(texts).str.replace(r"(\d{5})-\d{4}$", "$1").str.split(" ")
    return (
        words.list.eval(pl.element().replace(STATE_NAMES | TYPES | DIRECTIONS | designators)).list.join(" ").to_list()
    )
