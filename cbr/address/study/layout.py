"""Choosing a typed file's columns: by their headers, and by which choice the list confirms best on a sample."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.fault_sets import FaultSets
from cbr.address.index.tables import STATE_NUMBERS
from cbr.address.match import passes
from cbr.address.match.finder import CandidateFinder, Effort
from cbr.address.output.formatting import typed_texts
from cbr.address.parse.columns import Layout, as_text, find_layout, named_layout, own_columns, parts_of
from cbr.address.study.contents import Column
from cbr.advice import advised
from cbr.bundled import settings

_ROWS, _FEW_ROWS = 300, 8
_PARTS = list(settings("layouts"))
_LINE = _PARTS[_PARTS.index("address") : _PARTS.index("building")]
# Another choice must confirm this much more than the headers' own. A mailing address loses this share of its fit.
_CLEAR_GAIN, _MAILING_MARGIN = 0.05, 0.65
_LEAST_FIT, _GOOD_FIT, _OVER_CHANCE = 0.15, 0.75, 1.5
_PLACE = ("city", "alt_city", "state", "zip")
_MOST_TRIED = 6
# Repairs of this cost make a row count for about a third.
_COST_SCALE = 8
_NOT_COUNTED = faults.of_field("unit") | faults.RETIRED | faults.OUTDONE


class LayoutChooser:
    """Finds the columns of one file. What the user has given is never changed."""

    def __init__(self, finder: CandidateFinder, sample: pl.DataFrame, given: Mapping[str, str] | None) -> None:
        self._finder, self._table, self._given = finder, sample.head(_ROWS), dict(given or {})
        # A column with few filled cells shows what it holds only in the whole sample.
        self._columns = {
            name: Column(sample[name].drop_nulls().head(_ROWS), finder.index) for name in own_columns(sample)
        }
        self._tried: dict[tuple[tuple[str, str], ...], tuple[np.ndarray, FaultSets]] = {}

    def choose(self) -> tuple[Layout, list[str]]:
        """Return each part's column, and notes on the columns that were passed over."""
        names = list(self._columns)
        layout, _ = named_layout(names, self._given, is_list=False)
        own = {part: name for part, name in layout.items() if part in _LINE}
        if (line := self._best_line(own, layout)) != own:
            layout, _ = named_layout(names, self._given | dict.fromkeys(_LINE, "") | line, is_list=False)
        if not line.keys() & {"address", "street"}:
            return find_layout(self._table, self._given, is_list=False), []
        whose = self._columns[line.get("address") or line["street"]].whose
        for part in (part for part in ("city", "state", "zip", "unit") if part not in self._given):
            others = {key: name for key, name in layout.items() if key != part}
            free = [c for c in self._free(others) if c.whose in ("", whose) and c.named in ("", part)]
            free.sort(key=lambda c: (c.whose != whose, c.name != layout.get(part), not c.named))
            fitting = (c.name for c in free if self._is_part(c, part, others, is_named=c.name == layout.get(part)))
            layout = others | ({part: name} if (name := next(fitting, None)) else {})
        layout = {part: layout[part] for part in _PARTS if part in layout}
        return layout, list(self._notes(layout, whose))

    def _free(self, layout: Layout) -> list[Column]:
        return [column for name, column in self._columns.items() if name not in layout.values()]

    def _confirmed(self, layout: Layout) -> tuple[np.ndarray, FaultSets]:
        """Return how well the list confirms each row, from 0 to 1, and the faults of its best case."""
        if (key := tuple(layout.items())) not in self._tried:
            self._tried[key] = self._confirm(self._table, layout)
        return self._tried[key]

    def _confirm(self, table: pl.DataFrame, layout: Layout) -> tuple[np.ndarray, FaultSets]:
        found = passes.first_pass(self._finder, typed_texts(parts_of(table, layout)).fill_null(""), Effort.THOROUGH)
        best = found.first_of(np.flatnonzero(found.row >= 0))
        own = found.evidence.get(best)
        fit = np.exp(-((own & ~_NOT_COUNTED) @ self._finder.costs) / _COST_SCALE)
        return fit * (best >= 0) * ~own.has(faults.VETOES & ~_NOT_COUNTED), own

    def _fit(self, line: Layout) -> float:
        if not line.keys() & {"address", "street"} or self._table.is_empty():
            return 0
        is_mailing = bool(self._columns[line.get("address") or line["street"]].whose)
        return float(self._confirmed(line)[0].mean()) * (1 - _MAILING_MARGIN * is_mailing)

    def _best_line(self, named: Layout, layout: Layout) -> Layout:
        """Return the columns of the number and the street."""
        fixed = {part: name for part, name in named.items() if part in self._given}
        taken = [name for part, name in layout.items() if part not in _LINE and part in self._given]
        free = [c for c in self._columns.values() if c.name not in (*taken, *fixed.values())]
        others = {part for column in free if column.name not in named.values() for part in column.holds}
        is_whole = "address" in named and "address" in self._columns[named["address"]].holds
        if is_whole and others.isdisjoint({"address", "street", "direction", "street_type"}):
            return named
        best, most = named, self._fit(named) + _CLEAR_GAIN if named.keys() & {"address", "street"} else _LEAST_FIT
        for line in self._lines(named, fixed, free):
            if self._fit(line := self._extended(line, free)) > most:
                best, most = line, self._fit(line)
        return best

    def _lines(self, named: Layout, fixed: Layout, free: list[Column]) -> Iterator[Layout]:
        """Yield the plausible choices of a whole address, or of a number and a street."""

        def holding(part: str) -> list[str]:
            if part in self._given:
                return [fixed[part]] if part in fixed else []
            own = [c for c in free if part in c.holds and c.named not in _PLACE]
            if part == "number":
                # Any small numbers are found on some street, so a header outweighs the list here.
                own = [c for c in own if c.named == part] or own
            return [c.name for c in sorted(own, key=lambda c: c.named != part)[:_MOST_TRIED]]

        yield named
        given_line = fixed.get("address") or fixed.get("street")
        for name in [] if given_line else holding("address"):
            is_beside = (
                "line2" in named
                and name != named["line2"]
                and self._columns[name].whose == self._columns[named["line2"]].whose
            )
            yield {"address": name} | ({"line2": named["line2"]} if is_beside else {})
        if self._fit(named) < _GOOD_FIT:
            streets = [given_line] if given_line else holding("street")
            for street, number in ((street, number) for street in streets for number in holding("number")):
                kept = {
                    part: name for part, name in named.items() if part != "address" and name not in (street, number)
                }
                line = kept | {"number": number, "street": street}
                if "number" in fixed or self._columns[number].named == "number" or self._beats_chance(line):
                    yield line

    def _beats_chance(self, line: Layout) -> bool:
        """Say whether a column's numbers nearly all fit their rows' streets, or far more often than other rows'."""
        numbers = self._table[line["number"]]
        values = as_text(numbers).cast(pl.Int64, strict=False).drop_nulls()
        if len(values) > 2 and values.n_unique() == len(values) == np.ptp(values.to_numpy()) + 1:
            return False
        if len(numbers) >= _FEW_ROWS and (self._confirmed(line)[0] > 0).mean() >= 0.9:
            return True
        mixed = self._table.with_columns(numbers.gather(np.roll(np.arange(len(numbers)), 1)))
        return bool(self._confirmed(line)[0].mean() > _OVER_CHANCE * self._confirm(mixed, line)[0].mean())

    def _extended(self, line: Layout, free: list[Column]) -> Layout:
        """Add the columns of types, directionals and number suffixes that confirm more."""
        tries = {"street_type": "street_type", "predirectional": "direction", "postdirectional": "direction"}
        for part in (part for part in (*tries, "number_suffix") if part not in line and part not in self._given):
            fitting = [
                c for c in free if c.name not in line.values() and (c.named == part or tries.get(part) in c.holds)
            ]
            split = {"street" if own == "address" else own: name for own, name in line.items()}
            for column in sorted(fitting, key=lambda c: c.named != part)[:_MOST_TRIED]:
                # A column with the part's own name may be blank in all of the sample.
                least = -1e-9 if column.named == part and "address" not in line else 1e-9
                if self._fit(split | {part: column.name}) > max(self._fit(line) + least, 0):
                    line = split | {part: column.name}
                    break
        return line

    def _is_part(self, column: Column, part: str, layout: Layout, *, is_named: bool) -> bool:
        """A header is enough unless the values speak against it. With none, the list must confirm the values."""
        if is_named or column.named == part:
            is_checked = part == "state" or part == "zip" and not is_named
            return not is_checked or not column.values or part in column.holds
        if part not in column.holds or "county" in column.name.lower():
            return False
        index = self._finder.index
        if part == "state":
            return column.share(lambda value: STATE_NUMBERS.get(value) in set(index.segments.state)) >= 0.8
        if (
            part == "zip"
            and column.share(lambda value: int(value[:5]) in index.zips if value[:5].isdecimal() else False) < 0.5
        ):
            return False
        cells = as_text(self._table[column.name])
        (before, _), (after, found) = self._confirmed(layout), self._confirmed(layout | {part: column.name})
        if part == "unit":
            is_asked = cells.is_not_null().to_numpy() & (before > 0)
            is_listed = is_asked & (after > 0) & ~found.has(faults.UNIT_OPEN | faults.UNIT_UNVERIFIED)
            # Row numbers are units in some buildings too.
            is_counter = cells.null_count() == 0 and cells.is_unique().all()
            return not is_counter and is_listed.sum() >= max(3, 0.6 * is_asked.sum())
        return bool(after.sum() >= 0.4 * before.sum() > 0)

    def _notes(self, layout: Layout, whose: str) -> Iterator[str]:
        line, free = layout.get("address") or layout["street"], self._free(layout)
        others = [c for c in free if "address" in c.holds and (c.named or self._fit({"address": c.name}) > 0)]
        for other in others:
            taken = f"Of the addresses {line!r} and {other.name!r}, {line!r} was taken."
            yield advised(taken, "other_address", column=other.name)
        unused = [
            f"{c.name!r} ({part.replace('_', ' ')})"
            for c in free
            if c not in others and c.values and c.whose in ("", whose) and (part := _looks_like(c))
        ]
        if unused:
            yield advised(f"Not used, though like part of an address: {', '.join(unused)}.", "unused_columns")


def _looks_like(column: Column) -> str:
    return column.named or next(
        (part for part in ("city", "direction", "street_type", "street") if part in column.holds), ""
    )
