"""The tables of an `AddressIndex`, derived from the cases and saved beside them.

A segment is a street's part in one place and ZIP. A building is one house number on a segment.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from cbr.address.arrays import Codes, distinct, pair
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.index.names import name_table
from cbr.address.index.retired import retired_rows
from cbr.address.index.towns import town_name
from cbr.address.index.urbanizations import urbanization_codes
from cbr.address.parse.cleaning import clean
from cbr.address.parse.doors import UNIT_LEVELS, door_key, door_value, unit_keys
from cbr.address.parse.phrases import StreetSplitter, Words, local_types
from cbr.address.parse.vocabulary import STATE_CODES, STATES

# The name changes with the layout of the parts or the way they are made, so that older ones are rebuilt.
NAME = "gazetteer 4"
STATE_NUMBERS = {spelling: STATE_CODES.index(code) for spelling, code in STATES.items()}
PADDED = re.compile("0+[1-9]")


def joined(*names: str) -> pl.Expr:
    """Join columns with spaces."""
    return pl.concat_str(names, separator=" ", ignore_nulls=True).fill_null("")


def distinct_texts(cases: pl.DataFrame, *names: str) -> tuple[list[str], np.ndarray]:
    """The distinct cleaned texts of some fields joined, and which of them each case has."""
    texts = cases.select(joined(*names)).to_series()
    once = texts.unique().sort()
    which = texts.cast(pl.Enum(once)).to_physical().to_numpy().astype(np.int64)
    return clean(once).str.replace_all(" , ", " ", literal=True).to_list(), which


def _coded(texts: list[str], code: Callable[[str], int]) -> np.ndarray:
    return np.array([code(text) for text in texts], dtype=np.int32)


def derive(cases: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return the tables of an `AddressIndex` for these cases."""
    spellings = [text for text in distinct_texts(cases, "street_type")[0] if text.isalpha()]
    own_types = local_types(spellings)
    street, parts = _streets(cases, StreetSplitter(own_types))
    door, parts["doors"], parts["padded"] = _doors(cases, street)
    places, parts["towns"] = _places(cases)
    places["urbanization"], parts["urbanizations"] = urbanization_codes(cases)
    rows = pl.DataFrame({"street": street, "door": door, "retired": retired_rows(cases), **places}).with_row_index(
        "row"
    )
    units, which_unit = distinct_texts(cases, *UNIT_FIELDS)
    rows = rows.with_columns(unit=which_unit, has_unit=np.array([bool(unit) for unit in units], dtype=bool)[which_unit])
    rows = rows.filter((pl.col("street") >= 0) & (pl.col("door") >= 0))
    place = ["street", "town", "state", "zip", "urbanization"]
    segments = rows.group_by(place).agg(pl.col("alt").max(), low=pl.col("door").min(), high=pl.col("door").max())
    segments = segments.sort(place).with_row_index("segment")
    rows = rows.join(segments.select("segment", *place), on=place).sort("street", "door", "segment", "retired", "row")
    rows = rows.with_columns(building=pl.struct("door", "segment").rle_id())
    parts["segments"] = segments.drop("segment")
    own_segment = np.full(cases.height, -1, dtype=np.int32)
    own_segment[rows["row"].to_numpy()] = rows["segment"].to_numpy()
    parts["rows"] = pl.DataFrame({"segment": own_segment})
    parts["buildings"] = (
        rows.group_by("building", maintain_order=True)
        .agg(
            pl.col("street", "door", "segment").first(),
            first=pl.col("row").first(),
            own=pl.col("row").filter(~pl.col("has_unit")).first().cast(pl.Int32).fill_null(-1),
            units=pl.col("unit").filter("has_unit").n_unique(),
        )
        .drop("building")
    )
    parts |= _units(rows.filter("has_unit"), units)
    words = {
        "type": list(own_types),
        "suffix": distinct_texts(cases, "number_suffix")[0],
        "unit": unit_words(units),
    }
    listed = sorted({(use, word, own_types.get(word, "")) for use, group in words.items() for word in group if word})
    parts["words"] = pl.DataFrame(listed, dict.fromkeys(["use", "word", "means"], pl.String), orient="row")
    return parts


def street_codes(cases: pl.DataFrame) -> np.ndarray:
    """Return a number for each row's street, which is the same for all its spellings."""
    spellings = [text for text in distinct_texts(cases, "street_type")[0] if text.isalpha()]
    return _streets(cases, StreetSplitter(local_types(spellings)))[0]


def unit_words(units: list[str]) -> list[str]:
    """Return the words of some units that are no number or letter."""
    return [word for unit in units for word in unit.split() if word.isalpha() and len(word) > 1]


def zip_number(text: str | None) -> int:
    """Return a listed ZIP as a number, or -1."""
    return int(found[0]) or -1 if (found := re.match("[0-9]{5}", text or "")) else -1


def read_streets(
    texts: list[str], splitter: StreetSplitter, known: dict[tuple[str, Words], int], free: int
) -> tuple[list[int], set[tuple[str, str, int, str]], dict[str, tuple[str, str]]]:
    """Return each text's street, all their readings, and their names by key.

    `known` has the codes of some streets, by key and affixes. The others are numbered from `free`.
    """
    new: Codes[tuple[str, Words]] = Codes()
    names: dict[str, tuple[str, str]] = {}
    codes, readings = [], set()
    for text in texts:
        if not (found := splitter.readings(tuple(text.split())) if text else []):
            codes.append(-1)
            continue
        identity = found[0].key, found[0].affixes
        codes.append(street := known[identity] if identity in known else free + new[identity])
        readings |= {(parts.key, " ".join(parts.name), street, ",".join(parts.affixes)) for parts in found}
        # A slip is looked for in the name alone: with its directional, NORTH MAIN is two letters from SOUTH MAIN.
        for parts in found:
            if (parts.before, parts.after) == (found[0].before, found[0].after) and (parts is found[0] or parts.kind):
                own = parts.name if parts.is_route else text.split()[parts.start : parts.stop]
                names.setdefault(parts.key, (" ".join(parts.name), " ".join(own)))
    return codes, readings, names


def _streets(cases: pl.DataFrame, splitter: StreetSplitter) -> tuple[np.ndarray, dict[str, pl.DataFrame]]:
    texts, which = distinct_texts(cases, *STREET_FIELDS)
    codes, readings, names = read_streets(texts, splitter, {}, 0)
    reading_columns = {"key": pl.String, "name": pl.String, "street": pl.Int32, "affixes": pl.String}
    return np.array(codes, dtype=np.int32)[which], {
        "readings": pl.DataFrame(sorted(readings), reading_columns, orient="row"),
        "names": name_table(names),
    }


def _doors(cases: pl.DataFrame, street: np.ndarray) -> tuple[np.ndarray, pl.DataFrame, pl.DataFrame]:
    """Return each case's door, the doors, and the streets on which a leading zero makes another door."""
    texts, which = distinct_texts(cases, *DOOR_FIELDS)
    keys, has_zero = [door_key(text) for text in texts], np.array([bool(PADDED.match(t)) for t in texts], bool)[which]
    plain: Codes[str] = Codes()
    doors = pair(street, _coded(keys, plain.__getitem__)[which])
    padded = np.unique(street[has_zero][np.isin(doors[has_zero], doors[~has_zero])]) if has_zero.any() else street[:0]
    if len(padded):
        which = which + len(keys) * (has_zero & np.isin(street, padded))
        keys += [f"0{key}" * bool(PADDED.match(text)) for key, text in zip(keys, texts, strict=True)]
    ordered = sorted((door_value(key), key) for key in set(keys) if key)
    codes = {key: code for code, (_, key) in enumerate(ordered)}
    table = pl.DataFrame(ordered, {"value": pl.Int64, "key": pl.String}, orient="row")
    return _coded(keys, lambda key: codes.get(key, -1))[which], table, pl.DataFrame({"street": padded})


def _places(cases: pl.DataFrame) -> tuple[dict[str, Any], pl.DataFrame]:
    codes: Codes[str] = Codes()
    names: dict[int, str] = {}

    def town(text: str) -> int:
        if not (name := town_name(text)):
            return -1
        names.setdefault(code := codes[name.replace(" ", "")], name)
        return code

    columns: dict[str, Any] = {}
    coders = {"town": ("city", town), "alt": ("alt_city", town), "state": ("state", lambda s: STATE_NUMBERS.get(s, -1))}
    for name, (field, coder) in coders.items():
        texts, which = distinct_texts(cases, field)
        columns[name] = _coded(texts, coder)[which]
    zips, which = distinct(cases["zip"].str.head(5))
    columns["zip"] = _coded(zips, zip_number)[which]
    return columns, pl.DataFrame({"name": list(names.values())}, {"name": pl.String})


def _units(rows: pl.DataFrame, texts: list[str]) -> dict[str, pl.DataFrame]:
    codes: Codes[str] = Codes()
    keys = np.array([[codes[f"{n}{key}"] for n, key in enumerate(unit_keys(text))] for text in texts], dtype=np.int64)
    keys = keys.reshape(-1, UNIT_LEVELS)[rows["unit"].to_numpy()]
    building = rows["building"].to_numpy()
    levels = [
        pl.DataFrame(
            {"key": pair(building, keys[:, level]), "exact": keys[:, 0], **rows.select("row", "retired").to_dict()}
        )
        for level in range(UNIT_LEVELS)
    ]
    units = pl.concat(levels).group_by("key").agg(pl.col("row").first(), several=pl.col("exact").n_unique() > 1)
    return {
        "units": units.sort("key"),
        "unit_keys": pl.DataFrame({"key": list(codes)}, {"key": pl.String}),
        "members": levels[0]
        .unique("key", keep="first", maintain_order=True)
        .select(building=pl.col("key") // 2**31, row="row"),
    }
