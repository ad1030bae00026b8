"""A few added addresses, put into an index's tables in place of deriving those anew."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import polars as pl

from cbr.address.arrays import integers, located, pair
from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.index import tables
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.names import name_table
from cbr.address.index.retired import retired_rows
from cbr.address.index.towns import town_name
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.doors import door_key, door_value, unit_keys

Parts = dict[str, pl.DataFrame]
_PLACE = ["street", "town", "state", "zip"]
# A building's street, door and segment make one key, with this many bits for each.
_BITS = 21


class _NeedsDerivingError(Exception):
    """An added address changes how the others are read."""


def with_added(index: AddressIndex, added: pl.DataFrame) -> Parts | None:
    """Return the tables of an index's cases with these after them, or None if they must be derived anew.

    That is so for a new town or spelling of a type, a leading zero, a retired address, and in Puerto Rico.
    """
    try:
        return _Addition(index, added).parts
    except _NeedsDerivingError:
        return None


def _require(holds: object) -> None:
    if not holds:
        raise _NeedsDerivingError


class _Addition:
    """Works out the new tables. Codes that an insertion moves up are `moved`: the new code of each old one."""

    def __init__(self, index: AddressIndex, added: pl.DataFrame) -> None:
        self._index, self._added, self.parts = index, added.to_dicts(), dict(index.parts)
        _require(not (urbanization_column(added.columns) or retired_rows(added).any()))
        _require(max(index.cases.height, len(index.door_codes)) + added.height < 2**_BITS and index.cases.height)
        _require(set(self._texts("street_type")) <= index.type_spellings)
        street, (door, moved_doors) = self._streets(), self._doors()
        _require(not np.isin(street, index.padded_streets).any())
        segment, moved_segments = self._segments(street, door, moved_doors)
        self._buildings(_key(street, door, segment), moved_doors, moved_segments)
        before = np.append(moved_segments, -1).astype(np.int32).take(index.parts["rows"]["segment"].to_numpy())
        self.parts["rows"] = pl.DataFrame({"segment": np.concatenate([before, segment], dtype=np.int32)})
        words = {("suffix", own, "") for own in self._texts("number_suffix") if own}
        words |= {("unit", own, "") for own in tables.unit_words(self._texts(*UNIT_FIELDS))}
        self._append("words", sorted(words))

    def _texts(self, *names: str) -> list[str]:
        return [_plain(" ".join(filter(None, map(case.get, names)))) for case in self._added]

    def _append(self, name: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            self.parts[name] = self.parts[name].vstack(pl.DataFrame(rows, self.parts[name].schema, orient="row"))

    def _streets(self) -> np.ndarray:
        index, texts = self._index, self._texts(*STREET_FIELDS)
        _require(all(texts))
        readings, identities = index.parts["readings"], {}
        keys = {own[0] for text in texts if (own := index.street_identity(text))}
        # A street is known by the first reading of its own text, which the table of readings does not mark.
        for street in set(readings.filter(pl.col("key").is_in(keys))["street"].to_list()):
            _require(case := index.first_case_of(street))
            identities[index.street_identity(_plain(" ".join(filter(None, map(case.get, STREET_FIELDS)))))] = street
        codes, new, names = tables.read_streets(texts, index.splitter, identities, index.street_count)
        _require(min(codes) >= 0)
        known = set(readings.filter(pl.col("street").is_in(codes)).rows())
        self._append("readings", sorted(new - known))
        if names := {key: own for key, own in names.items() if key not in index.name_keys}:
            self.parts["names"] = self.parts["names"].vstack(name_table(names))
        return integers(codes)

    def _doors(self) -> tuple[np.ndarray, np.ndarray]:
        index, texts = self._index, self._texts(*DOOR_FIELDS)
        keys = list(map(door_key, texts))
        _require(all(keys) and not any(map(tables.PADDED.match, texts)))
        doors, moved = index.parts["doors"], np.arange(len(index.door_codes))
        if new := [(door_value(key), key) for key in set(keys) if key not in index.door_codes]:
            self._append("doors", new)
            doors = self.parts["doors"].with_row_index().sort("value", "key")
            self.parts["doors"], moved = doors.drop("index"), doors["index"].to_numpy().argsort()
        codes = {key: len(index.door_codes) + at for at, (_, key) in enumerate(new)}
        return moved[[codes.get(key) or index.door_codes[key] for key in keys]], moved

    def _segments(self, street: np.ndarray, door: np.ndarray, moved: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        index, new = self._index, {"street": street, "low": door, "high": door, "urbanization": np.full(len(door), -1)}
        for name, field in (("town", "city"), ("alt", "alt_city")):
            names = list(map(town_name, self._texts(field)))
            new[name] = integers(index.towns.code(own) for own in names)
            _require(all(code >= 0 or not own for own, code in zip(names, new[name], strict=True)))
        new["state"] = integers(tables.STATE_NUMBERS.get(own, -1) for own in self._texts("state"))
        new["zip"] = integers(tables.zip_number(case["zip"]) for case in self._added)
        old = {name: getattr(index.segments, name) for name in new} | {
            name: moved[getattr(index.segments, name)] for name in ("low", "high")
        }
        both = {name: np.concatenate([old[name], new[name]]) for name in new}
        keys = np.ravel_multi_index([both[name] + 1 for name in _PLACE], [both[name].max() + 2 for name in _PLACE])
        order = keys.argsort(kind="stable")
        is_start = np.diff(keys[order], prepend=-1) > 0
        starts, segment = np.flatnonzero(is_start), np.empty(len(order), dtype=np.int64)
        segment[order] = is_start.cumsum() - 1
        merged = {name: own.take(order[starts]).astype(np.int32) for name, own in both.items()}
        for name, extreme in (("low", np.minimum), ("high", np.maximum), ("alt", np.maximum)):
            extreme.at(merged[name], segment[-len(door) :], new[name].astype(np.int32))
        self.parts["segments"] = pl.DataFrame(merged)
        return segment[-len(door) :], segment[: -len(door)]

    def _buildings(self, keys: np.ndarray, moved_doors: np.ndarray, moved_segments: np.ndarray) -> None:
        index, old = self._index, self._index.buildings
        moved_doors, moved_segments = moved_doors.astype(np.int32), moved_segments.astype(np.int32)
        columns = {
            "street": old.street,
            "door": moved_doors.take(old.door),
            "segment": moved_segments.take(old.segment),
        }
        before = _key(*columns.values())
        rows, listed = index.cases.height + np.arange(len(keys)), located(before, keys)
        _require(not index.is_retired[index.row_of(listed[listed >= 0])].any())
        new, first = np.unique(keys[listed < 0], return_index=True)
        at, mask = before.searchsorted(new), 2**_BITS - 1
        given = {"street": new >> 2 * _BITS, "door": new >> _BITS & mask, "segment": new & mask}
        given |= {"first": rows[listed < 0][first], "own": np.full(len(new), -1), "units": np.zeros(len(new), int)}
        columns |= {name: getattr(old, name) for name in ("first", "own", "units")}
        table = {name: _inserted(own, at, given[name]) for name, own in columns.items()}
        building = before.searchsorted(keys) + new.searchsorted(keys)
        self._units(table, building.tolist(), rows.tolist(), at)
        self.parts["buildings"] = pl.DataFrame(table)

    def _units(self, table: dict[str, np.ndarray], buildings: list[int], rows: list[int], inserted: np.ndarray) -> None:
        """Count each row into its building, and give those with a unit their keys."""
        index = self._index
        keys, members = index.units.key, index.members.building
        keys = keys + pair(inserted.searchsorted(keys >> 31, "right"), 0)
        members = members + inserted.searchsorted(members, "right")
        several, codes = index.units.several.copy(), dict[str, int]()
        new_units, new_members = dict[int, tuple[int, bool]](), list[tuple[int, int]]()
        for building, row, text in zip(buildings, rows, self._texts(*UNIT_FIELDS), strict=True):
            if not text:
                table["own"][building] = row if table["own"][building] < 0 else table["own"][building]
                continue
            for level, name in enumerate(f"{n}{key}" for n, key in enumerate(unit_keys(text))):
                known = index.unit_codes
                key = (building << 31) + (
                    known[name] if name in known else codes.setdefault(name, len(known) + len(codes))
                )
                at = int(located(keys, np.array([key]))[0])
                _require(level or at < 0 and key not in new_units)
                if at >= 0:
                    several[at] = True
                else:
                    new_units[key] = (new_units[key][0], True) if key in new_units else (row, False)
            table["units"][building] += 1
            new_members.append((building, row))
        added = np.array([(key, *own) for key, own in sorted(new_units.items())], np.int64).reshape(-1, 3).T
        old, at = {"key": keys, "row": index.units.row, "several": several}, keys.searchsorted(added[0])
        self.parts["units"] = pl.DataFrame({n: _inserted(old[n], at, own) for n, own in zip(old, added, strict=True)})
        added = np.array(sorted(new_members), np.int64).reshape(-1, 2).T
        old, at = {"building": members, "row": index.members.row}, members.searchsorted(added[0], "right")
        self.parts["members"] = pl.DataFrame({n: _inserted(old[n], at, own) for n, own in zip(old, added, strict=True)})
        self._append("unit_keys", [(name,) for name in codes])


@lru_cache(maxsize=50_000)
def _plain(text: str) -> str:
    """Each addition reads the earlier ones again, so their texts are remembered."""
    return str(comparable(pl.Series([text]))[0])


def _inserted(values: np.ndarray, at: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return `np.insert` for sorted positions, which copies whole runs and so is far quicker."""
    runs, new = np.split(values, at), new.astype(values.dtype)
    return np.concatenate([*chain.from_iterable(zip(runs, new[:, None], strict=False)), runs[-1]])


def _key(street: np.ndarray, door: np.ndarray, segment: np.ndarray) -> np.ndarray:
    return (street.astype(np.int64) << 2 * _BITS) + (door.astype(np.int64) << _BITS) + segment
