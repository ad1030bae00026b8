"""An address list as streets, places, buildings and units: derived from the cases, and saved beside them.

A segment is a street's part in one place and ZIP. A building is one house number on a segment.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from cbr.address.arrays import Codes, pair
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.index.names import name_table
from cbr.address.index.retired import retired_rows
from cbr.address.index.towns import Towns, town_name
from cbr.address.index.urbanizations import Urbanizations, urbanization_codes
from cbr.address.parse.cleaning import clean
from cbr.address.parse.doors import UNIT_LEVELS, door_key, door_readings, door_value, unit_keys, without_floor
from cbr.address.parse.phrases import StreetSplitter, Words, local_types
from cbr.address.parse.vocabulary import STATE_CODES, STATES

# The name changes with the layout of the parts or the way they are made, so that older ones are rebuilt.
NAME = "gazetteer 3"
STATE_NUMBERS = {spelling: STATE_CODES.index(code) for spelling, code in STATES.items()}
_NEARBY = 4
_PADDED = re.compile("0+[1-9]")


def joined(*names: str) -> pl.Expr:
    """Join columns with spaces."""
    return pl.concat_str(names, separator=" ", ignore_nulls=True).fill_null("")


def distinct_texts(cases: pl.DataFrame, *names: str) -> tuple[list[str], np.ndarray]:
    """The distinct cleaned texts of some fields joined, and which of them each case has."""
    texts = cases.select(joined(*names)).to_series()
    distinct = texts.unique().sort()
    which = texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)
    return clean(distinct).str.replace_all(" , ", " ", literal=True).to_list(), which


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
        "unit": [word for unit in units for word in unit.split() if word.isalpha() and len(word) > 1],
    }
    listed = sorted({(use, word, own_types.get(word, "")) for use, group in words.items() for word in group if word})
    parts["words"] = pl.DataFrame(listed, dict.fromkeys(["use", "word", "means"], pl.String), orient="row")
    return parts


def _streets(cases: pl.DataFrame, splitter: StreetSplitter) -> tuple[np.ndarray, dict[str, pl.DataFrame]]:
    texts, which = distinct_texts(cases, *STREET_FIELDS)
    identities: Codes[tuple[str, Words]] = Codes()
    names: dict[str, tuple[str, str]] = {}
    codes, readings = [], []
    for text in texts:
        found = splitter.readings(tuple(text.split())) if text else []
        codes.append(street := identities[found[0].key, found[0].affixes] if found else -1)
        if found:
            readings += [(parts.key, " ".join(parts.name), street, ",".join(parts.affixes)) for parts in found]
            # A slip is looked for in the name alone: with its directional, NORTH MAIN is two letters from SOUTH MAIN.
            for parts in found:
                if (parts.before, parts.after) == (found[0].before, found[0].after) and (
                    parts is found[0] or parts.kind
                ):
                    own = parts.name if parts.is_route else text.split()[parts.start : parts.stop]
                    names.setdefault(parts.key, (" ".join(parts.name), " ".join(own)))
    reading_columns = {"key": pl.String, "name": pl.String, "street": pl.Int32, "affixes": pl.String}
    return np.array(codes, dtype=np.int32)[which], {
        "readings": pl.DataFrame(sorted(set(readings)), reading_columns, orient="row"),
        "names": name_table(names),
    }


def _doors(cases: pl.DataFrame, street: np.ndarray) -> tuple[np.ndarray, pl.DataFrame, pl.DataFrame]:
    """Return each case's door, the doors, and the streets on which a leading zero makes another door."""
    texts, which = distinct_texts(cases, *DOOR_FIELDS)
    keys, has_zero = [door_key(text) for text in texts], np.array([bool(_PADDED.match(t)) for t in texts], bool)[which]
    plain: Codes[str] = Codes()
    doors = pair(street, _coded(keys, plain.__getitem__)[which])
    padded = np.unique(street[has_zero][np.isin(doors[has_zero], doors[~has_zero])]) if has_zero.any() else street[:0]
    if len(padded):
        which = which + len(keys) * (has_zero & np.isin(street, padded))
        keys += [f"0{key}" * bool(_PADDED.match(text)) for key, text in zip(keys, texts, strict=True)]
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
    columns["zip"] = cases["zip"].str.extract(r"^[0-9]{5}", 0).cast(pl.Int32).replace(0, None).fill_null(-1)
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


class Columns:
    """A frame's columns as NumPy arrays, by attribute."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __getattr__(self, name: str) -> np.ndarray:
        values = self._frame[name].to_numpy()
        setattr(self, name, values := values if values.dtype in (np.int64, bool) else values.astype(np.int32))
        return values


class AddressIndex:
    """A list's streets, towns, buildings and units, as sorted arrays for look-up."""

    def __init__(self, cases: pl.DataFrame, parts: Mapping[str, pl.DataFrame]) -> None:
        self.cases, self.parts = cases, parts
        self.buildings, self.segments = Columns(parts["buildings"]), Columns(parts["segments"])
        self.units, self.members = Columns(parts["units"]), Columns(parts["members"])
        self.door_values = parts["doors"]["value"].to_numpy()
        self.door_codes = _positions(parts["doors"]["key"])
        self.has_hyphen = parts["doors"]["key"].str.contains(r"^\d+-\d\d$").to_numpy()
        self.is_hyphenated = bool(self.has_hyphen.any())
        self.padded_streets = parts["padded"]["street"].to_numpy()
        self.is_padded = parts["doors"]["key"].str.starts_with("0").to_numpy()
        self.is_retired = retired_rows(cases)
        self.urbanizations = Urbanizations(parts["urbanizations"]["name"].to_list())
        self.towns = Towns(parts["towns"]["name"].to_list())
        self.zips = parts["segments"]["zip"].filter(parts["segments"]["zip"] >= 0).unique().cast(pl.Int64)
        words = parts["words"].rows()
        self.splitter = StreetSplitter({word: means for use, word, means in words if use == "type"})
        self.suffixes = {word for use, word, _ in words if use == "suffix"}
        self.unit_words = {word for use, word, _ in words if use == "unit"}
        self.building_keys = pair(self.buildings.street, self.buildings.door)
        self.doors_meant = lru_cache(maxsize=100_000)(self._doors_meant)
        self.buildings_by = lru_cache(self._buildings_by)
        self.unit_levels = lru_cache(maxsize=100_000)(self._unit_levels)

    def door_key(self, text: str) -> str:
        """Return one spelling of a typed house number. It keeps a leading zero if that counts anywhere in the list."""
        return "0" * bool(len(self.padded_streets) and _PADDED.match(text)) + door_key(text)

    def _doors_meant(self, typed: str) -> list[tuple[int, str, int]]:
        """The listed doors that a typed one may stand for, each with a unit that it held and the faults."""
        if _PADDED.match(typed):
            as_typed = [(self.door_codes[typed], "", 0)] if typed in self.door_codes else []
            return as_typed + self._doors_meant(typed.lstrip("0"))
        if typed.isdigit() and not self.is_hyphenated:
            return [(self.door_codes[typed], "", 0)] if typed in self.door_codes else []
        readings = ((typed, "", 0), *door_readings(typed, hyphenated=self.is_hyphenated))
        return [(self.door_codes[key], unit, fault) for key, unit, fault in readings if key in self.door_codes]

    def _buildings_by(self, part: str) -> tuple[np.ndarray, np.ndarray]:
        """The sorted pairs of a door's first building and one part of a place, and the building of each."""
        first, codes = np.searchsorted(self.building_keys, self.building_keys), getattr(self.segments, part)
        return _sorted(pair(first, codes[self.buildings.segment]), np.arange(len(first)))

    def _unit_levels(self, typed: str) -> list[int]:
        """The code of a typed unit at each level of strictness, and last without its floor, or -1."""
        keys = [*enumerate(unit_keys(typed)), (UNIT_LEVELS - 1, unit_keys(without_floor(typed))[-1])]
        return [self._unit_codes.get(f"{level}{key}", -1) for level, key in keys]

    @cached_property
    def _unit_codes(self) -> dict[str, int]:
        return _positions(self.parts["unit_keys"]["key"])

    @cached_property
    def street_keys(self) -> set[str]:
        """The key of every street name."""
        return set(self.parts["readings"]["key"])

    @cached_property
    def numbered_names(self) -> pl.Series:
        """The first two words of the names that begin with a number, as `6 MILE`."""
        return self.parts["readings"]["name"].str.extract(r"^\d+ [A-Z]+", 0).drop_nulls().unique()

    @cached_property
    def town_zips(self) -> np.ndarray:
        """The sorted pairs of a town and one of its ZIPs."""
        segments = self.segments
        return np.unique([pair(segments.town, segments.zip), pair(segments.alt, segments.zip)])

    @cached_property
    def segments_by_zip(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted pairs of street and ZIP, and the segment of each."""
        return _sorted(pair(self.segments.street, self.segments.zip), np.arange(len(self.segments.zip)))

    @cached_property
    def segments_by_town(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted pairs of street and town, and the segment of each."""
        segments = self.segments
        keys = np.concatenate([pair(segments.street, segments.town), pair(segments.street, segments.alt)])
        return _sorted(keys, np.tile(np.arange(len(segments.town)), 2))

    def has_street(self, street: int, town: int) -> bool:
        """Say whether a town has a street."""
        keys, key = self.segments_by_town[0], pair(np.array([street]), town)
        return bool(np.searchsorted(keys, key, side="right") > np.searchsorted(keys, key))

    def row_of(self, building: Any) -> np.ndarray:
        """A building's own row, or else that of its first unit."""
        own = self.buildings.own[building]
        return np.where(own >= 0, own, self.buildings.first[building]).astype(np.int64)

    def segment_with_nearest(self, street: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Return the segment of each street that has the nearest number."""
        at = np.searchsorted(self.building_keys, pair(street, np.searchsorted(self.door_values, value)))
        near = (at[:, None] + np.array([-1, 0])).clip(0, len(self.building_keys) - 1)
        apart = np.abs(self.door_values[self.buildings.door[near]] - value[:, None])
        apart += (self.buildings.street[near] != street[:, None]) * 2**40
        return self.buildings.segment[near[np.arange(len(near)), apart.argmin(axis=1)]]

    def neighbours(self, segment: np.ndarray, value: np.ndarray, count: int = 1) -> np.ndarray:
        """Return `count` columns of the rows of that street and place with the nearest numbers, or -1.

        Those on the same side come first where they are as near.
        """
        stretches, keys, buildings = self._along_streets
        at = np.searchsorted(keys, pair(stretches[segment], value))[:, None] + np.arange(-_NEARBY, _NEARBY)
        near = buildings[at.clip(0, len(keys) - 1)]
        theirs = self.buildings.segment[near]
        apart = np.abs(self.door_values[self.buildings.door[near]] - value[:, None])
        elsewhere = (stretches[theirs] != stretches[segment, None]) | (at < 0) | (at >= len(keys))
        distance = 2 * apart + 3 * (apart & 1) + (theirs != segment[:, None]) + elsewhere * 2**40
        nearest = np.arange(len(near))[:, None], distance.argsort(axis=1, kind="stable")[:, :count]
        return np.where(elsewhere[nearest], -1, self.row_of(near[nearest]))

    @cached_property
    def _along_streets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each segment's stretch, which is its street in its town; and the buildings by stretch and number."""
        stretches = self.parts["segments"].select(pl.struct("street", "town", "state").rle_id()).to_series().to_numpy()
        keys = pair(stretches[self.buildings.segment], self.door_values[self.buildings.door])
        return stretches, *_sorted(keys, np.arange(len(keys)))


def _positions(keys: pl.Series) -> dict[str, int]:
    return dict(zip(keys.to_list(), range(len(keys)), strict=True))


def _sorted(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys, kind="stable")
    return keys[order], values[order]
