"""The answers to a batch of addresses: the case shown for each text, its fields, the changes and the alternatives."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import expand, integers, numbered, pair
from cbr.address.fault_sets import FaultSets, has_faults
from cbr.address.fields import FIELDS
from cbr.address.match import statuses
from cbr.address.match.passes import Search
from cbr.address.output import changes, formatting, locations, reasons, wording
from cbr.address.parse.doors import door_value
from cbr.address.text_ops import FEW
from cbr.cycle.acceptance import Verdicts
from cbr.cycle.answer import Alternative
from cbr.cycle.answer_batch import Answers, Explanation, at_rows, rows_at
from cbr.cycle.memory import OUTRANKED
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.result_columns import split_ids
from cbr.cycle.rules import Mentions
from cbr.schema import KEY, Queries
from cbr.store.decisions import Decision

# Only this many of a building's units are listed as alternatives, so that the cell fits in a spreadsheet.
MOST_ALTERNATIVES = 200
_MOST_RIVALS, _NEIGHBOURS = 5, 4
BUILDING = "building"
_COLUMNS = [
    *("status", KEY, "suggested_id", "address", "confidence", "reason", "message"),
    *FIELDS,
    *("changes", "alternatives", "decided_by", "lat", "lon", "located"),
]
# A kept column of one of these names becomes `cbr_list_NAME`. Kept coordinates fill `cbr_lat` and `cbr_lon`.
_COORDINATES = {"lat", "lon"}
_TAKEN_NAMES = {*_COLUMNS, "edition", "input_check", "decision"} - _COORDINATES
# The least chance at which a rival is shown beside an accepted answer, and beside any other.
_RIVAL_OF_ACCEPTED, _RIVAL_OF_DOUBTED = 0.01, 0.0005
# How often a person who types a unit that the building lacks means the row that is shown.
_UNKNOWN_UNIT_IS_ROW = 0.1
_MAY_BE_PLACED = ["corner", "block", "no_number", "not_address", "unknown_street", "unknown_city", "out_of_area"]


class AddressAnswers(Answers):
    """The answers to a batch of addresses. An unlisted number is adapted from its nearest listed neighbour."""

    def __init__(self, domain: Any, queries: Queries, verdicts: Verdicts, options: QueryOptions) -> None:
        self._search: Search = verdicts.candidates.details
        self._found, self._finder, self._locator = self._search.found, domain.finder, domain.locator
        super().__init__(domain, queries, verdicts, options)
        # The candidate that explains each answer, and the row that its fields come from. -1 means none.
        self._candidate = np.where(self.status == statuses.UNKNOWN_NUMBER, verdicts.candidates.first, verdicts.best)
        self._candidate[(self.status == statuses.NOT_STREET) | (self._reason == reasons.OUT_OF_AREA)] = -1
        self._shown = np.append(self._found.row, -1)[self._candidate]
        chances = self._chances = np.append(verdicts.chances * self._share_of_unit(), 0)
        self.row, self.confidence, self.decided_by = self._shown.copy(), chances[self._candidate], self._rule_names()
        self._absent = absent = np.flatnonzero(self.status == statuses.UNKNOWN_NUMBER)
        self._near = np.zeros((0, _NEIGHBOURS), dtype=int)
        if len(absent):
            self._near = self._neighbours(self._candidate[absent])
            self._shown[absent], chance = self._near[:, 0], chances[verdicts.best[absent]]
            is_rivalled = chance >= _RIVAL_OF_DOUBTED
            self.row[absent] = np.where(is_rivalled, self._found.row[verdicts.best[absent]], self._shown[absent])
            self.confidence[absent] = chance * is_rivalled
        self._unlisted = self._find_unlisted()

    def _find_unlisted(self) -> pl.DataFrame | None:
        """Find corners, blocks, and numbers on streets that only the centrelines have. These get no case."""
        locator = self._locator
        if not (locator.has_lines or locator.points.exist) or not (is_open := self.status >= statuses.NO_MATCH).any():
            return None
        if not len(rows := np.flatnonzero(is_open & np.isin(self._reason, _MAY_BE_PLACED))):
            return None
        found = locator.unlisted(
            self._search.texts.gather(rows), (self.status[rows] == statuses.NO_MATCH) | (self._reason[rows] == "block")
        )
        rows, is_number = rows[found["query"].to_numpy()], (found["kind"] == "range").to_numpy()
        self.status[rows] = np.where(is_number, statuses.UNKNOWN_NUMBER, statuses.NOT_STREET)
        self._reason[rows] = found["kind"].replace("range", "unknown_number").to_numpy()
        self._candidate[rows] = self._shown[rows] = self.row[rows] = -1
        self.confidence[rows] = 0
        return found.with_columns(query=rows)

    def statuses(self) -> np.ndarray:
        by_building = self.domain.level == BUILDING
        status = statuses.statuses(
            self.verdicts, self._search.is_street, self.domain.matcher.costs, by_building=by_building
        )
        status, self._reason = reasons.with_reasons(status, self.verdicts, self._finder)
        return status

    def remember(self, query: int, decision: Decision, row: int) -> None:
        start, stop = np.searchsorted(self._found.query, [query, query + 1])
        fits = (self._found.row[start:stop] == row) & ~self._found.faults[start:stop].has(faults.UNIT_OPEN) & (row >= 0)
        is_exact = self.status[query] == statuses.EXACT and self.row[query] == row
        super().remember(query, decision, row)
        self.status[query] = statuses.EXACT if is_exact else self.status[query]
        self._reason[query] = None if row >= 0 else "decided_none"
        self._candidate[query], self._shown[query] = start + np.argmax(fits) if fits.any() else -1, row

    def reopen(self, query: int, decision: Decision) -> None:
        super().reopen(query, decision)
        self._reason[query] = "outranked" if decision.stale == OUTRANKED else "lapsed"

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        query, row, _ = self._rivals
        # A large building's units recur in many rows, and are written only once.
        rows, which = np.unique(row, return_inverse=True)
        lines = self.domain.cases[rows].select(line=pl.col(KEY) + ": " + formatting.address())[which]
        listed = lines.group_by(query=pl.Series(query), maintain_order=True).agg(
            pl.col("line").str.join(changes.SEPARATOR)
        )
        alternatives = pl.repeat(None, self.queries.count, dtype=pl.String, eager=True)
        alternatives.scatter(listed["query"], listed["line"])
        ids = split_ids(self._parts[KEY], self.accepted)
        columns = self._parts.with_columns(*ids, alternatives=alternatives).select(_COLUMNS)
        for kept in at_rows(self.domain.cases.select(keep), self.accepted_rows):
            if kept.name in _COORDINATES:
                columns = columns.with_columns(kept.fill_null(columns[kept.name].cast(pl.String)))
            elif kept.name in _TAKEN_NAMES:
                columns = columns.with_columns(kept.alias(f"list_{kept.name}"))
            else:
                columns = columns.with_columns(kept)
        return columns.select(pl.all().name.prefix("cbr_"))

    def explanations(self) -> Iterator[Explanation]:
        (query, rows, chances), cases, costs = self._rivals, self.domain.cases, self.domain.matcher.costs.tobytes()
        rivals: list[list[Alternative]] = [[] for _ in range(self.queries.count)]
        if len(rows):
            ids, lines = (formatting.written(cases, rows, own) for own in (lambda part: part(KEY), formatting.address))
            for at, *rival in zip(query.tolist(), ids, lines, chances.tolist(), strict=True):
                rivals[at].append(Alternative(*rival))
        for row, found, others in zip(self._rows, self._faults.masks(), rivals, strict=True):
            yield {
                "label": row["address"],
                "reason": row["reason"],
                "message": row["message"],
                "lat": row["lat"],
                "lon": row["lon"],
                "located": row["located"],
                "value": {field: row[field] for field in FIELDS},
                "adapted": row["status"] == "unknown_number",
                "notes": row["changes"].split(changes.SEPARATOR) if row["changes"] else [],
                "reasons": list(changes.reasons(row, found, costs)) if row["is_explained"] else [],
                "alternatives": others,
            }

    def overview(self) -> pl.DataFrame:
        names = [KEY, "status", "confidence", "decided_by", "reason", "lat", "lon", "located", "address"]
        shown = self._parts.select(names) if self._is_by_column else pl.DataFrame(self._rows, names)
        return shown.rename({"address": "label"})

    def mentions(self) -> Iterable[Mentions]:
        return self._finder.rules.mentions(self._search.typed)

    def groups(self, keys: list[str]) -> Sequence[str | None]:
        group = partial(wording.doubt, has_cases=not self.domain.cases.is_empty())
        more = {"key": pl.Series(keys, dtype=pl.String), "masked": self._search.extracted["masked"]}
        if self._is_by_column:
            return self._parts.with_columns(**more).select(group(pl.col, has_faults)).to_series().to_list()
        rows = zip(self._rows, self._faults.masks(), keys, more["masked"].to_list(), strict=True)
        return [group((row | {"key": key, "masked": masked}).get, _tester(found)) for row, found, key, masked in rows]

    @property
    def _is_by_column(self) -> bool:
        return self.queries.count > FEW or self._unlisted is not None

    @cached_property
    def _faults(self) -> FaultSets:
        return self._found.faults.get(self._candidate)

    def _inputs(self) -> tuple[dict[str, changes.Coded], dict[str, np.ndarray]]:
        """Return what `wording.STEPS` starts from beside each case's fields: the texts, and the other values."""
        search, is_explained, count = self._search, self._candidate >= 0, self.queries.count
        found = self._found.take(self._candidate[is_explained])
        typed = changes.typed_parts(found, search.typed, search.extracted)
        if len(found.query) < count:
            at = np.where(is_explained, np.cumsum(is_explained) - 1, -1)
            typed = {name: ([*values, ""], np.append(which, -1)[at]) for name, (values, which) in typed.items()}
        placed = locations.listed_places(self.domain, self.verdicts, self.status, self._shown, self.is_decided)
        sparse = {"decided_by": self.decided_by, "between": placed.between, "neighbours": self._neighbour_numbers()}
        texts = typed | {name: _coded(own, count) for name, own in sparse.items()}
        texts |= {"status": (list(self.domain.statuses), self.status), "located": (locations.KINDS, placed.kind)}
        texts["reason"] = numbered(self._reason.tolist())
        others = {"confidence": self.confidence.round(4), "is_explained": is_explained}
        others |= {"overlong": search.extracted["overlong"].to_numpy()}
        return texts, others | {"lon": placed.points[:, 0], "lat": placed.points[:, 1]}

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        """The `_parts`, which for a few texts are worked out one by one."""
        if self._is_by_column:
            return self._parts.to_dicts()
        (texts, others), rows = self._inputs(), []
        shown = self.cases if self._absent.size == 0 else rows_at(self.domain.cases, self._shown)
        for at, (text, found) in enumerate(zip(self._search.texts.to_list(), self._faults.masks(), strict=True)):
            row = {name: (shown[at] or {}).get(name) for name in FIELDS}
            row |= {name: values[which[at]] or None for name, (values, which) in texts.items()}
            row |= {name: None if (own := values.item(at)) != own else own for name, values in others.items()}
            row |= {KEY: (self.cases[at] or {}).get(KEY), "text": text}
            for step in wording.STEPS:
                row |= step(row.get, _tester(found))
            rows.append(row)
        return rows

    @cached_property
    def _parts(self) -> pl.DataFrame:
        """One row per text: the answer's columns, and the typed and listed parts behind it."""
        texts, others = self._inputs()
        frame = at_rows(self.domain.cases.select(FIELDS), self._shown).with_columns(
            *at_rows(self.domain.cases.select(KEY), self.row),
            *self._faults.columns(),
            *(pl.Series(name, own, pl.String).replace("", None).gather(which) for name, (own, which) in texts.items()),
            *(pl.Series(name, values, nan_to_null=True) for name, values in others.items()),
            text=self._search.texts,
        )
        plan = frame.lazy()
        for step in wording.STEPS:
            plan = plan.with_columns(**step(pl.col, has_faults))
        return plan.collect() if self._unlisted is None else self._with_unlisted(plan.collect(), self._unlisted)

    def _with_unlisted(self, frame: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
        found = found.filter(~self.is_decided[found["query"].to_numpy()])
        unplaced = pl.lit("This is a corner, but its streets are not both found.")
        own = frame[found["query"]]
        frame = frame.with_columns(
            message=pl.when((pl.col("reason") == "corner") & self._locator.has_lines)
            .then(unplaced)
            .otherwise("message")
        )
        found = found.with_columns(
            pl.col("message").fill_null(own["message"]),
            pl.col("lon", "lat").round(locations.DIGITS),
            located=pl.when(pl.col("lon").is_not_null()).then("kind"),
            changes=pl.when("is_repaired").then(
                "address: " + own["text"].str.strip_chars() + " -> " + found["address"]
            ),
        )
        names = [name for name in found.columns if name in frame.columns]
        return frame.with_columns(frame[name].clone().scatter(found["query"], found[name]) for name in names)

    @cached_property
    def _rivals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The query, row and chance of each rival, likeliest first, and of an unlisted number's neighbours.

        An ambiguous answer lists its own case too.
        """
        candidates, chances, index = self._found, self.verdicts.chances, self._finder.index
        status = self.status[candidates.query]
        least = np.where(status <= statuses.CORRECTED, _RIVAL_OF_ACCEPTED, _RIVAL_OF_DOUBTED)
        is_open = ~self.is_decided[candidates.query] & (self._candidate[candidates.query] >= 0)
        at = np.flatnonzero((candidates.row >= 0) & (chances >= least) & is_open)
        query, row, chance = candidates.query[at], candidates.row[at], self._chances[at]
        is_plain = (status <= statuses.CORRECTED).all() and not candidates.faults.has(faults.UNIT_OPEN).any()
        if is_plain and (row == self._shown[query]).all() and not len(self._absent):
            return query[:0], row[:0], chance[:0]
        with_units = np.flatnonzero(candidates.faults[at].has(faults.UNIT_OPEN) & (chances[at] >= _RIVAL_OF_ACCEPTED))
        building = candidates.building[at[with_units]]
        start, stop = (np.searchsorted(index.members.building, building, side) for side in ("left", "right"))
        owner, member = expand(start, np.minimum(stop, start + MOST_ALTERNATIVES + 1))
        owner = with_units[owner]
        near, column = np.nonzero((self._near >= 0) & ~self.is_decided[self._absent, None])
        query = np.concatenate([query, query[owner], self._absent[near]])
        row = np.concatenate([row, index.members.row[member], self._near[near, column]])
        chance = np.concatenate([chance, chance[owner], np.zeros(len(near))]).round(4)
        status = self.status[query]
        is_ambiguous, is_absent = status == statuses.AMBIGUOUS, status == statuses.UNKNOWN_NUMBER
        is_long = is_ambiguous | (status == statuses.UNKNOWN_UNIT)
        most = np.where(is_long, MOST_ALTERNATIVES, _MOST_RIVALS + _NEIGHBOURS * is_absent)
        kept = np.sort(np.unique(pair(query, row), return_index=True)[1])
        kept = kept[(is_ambiguous | is_absent | (row != self._shown[query]))[kept]]
        kept = kept[np.lexsort((-chance[kept], query[kept]))]
        kept = kept[np.arange(len(kept)) - np.searchsorted(query[kept], query[kept]) < most[kept]]
        return query[kept], row[kept], chance[kept]

    def _share_of_unit(self) -> np.ndarray | float:
        """The chance that a candidate's row is right, given that its building is."""
        candidates = self._found
        if self.domain.level == BUILDING or not candidates.faults.has(faults.UNIT_OPEN).any():
            return 1.0
        units = self._finder.index.buildings.units[candidates.building]
        masks = [candidates.faults.has(bit) for bit in (faults.UNIT_MISSING, faults.UNIT_SEVERAL, faults.UNIT_UNKNOWN)]
        return np.select(masks, [1 / np.maximum(units, 1), 0.5, _UNKNOWN_UNIT_IS_ROW], 1.0)

    def _rule_names(self) -> dict[int, str]:
        candidates, rules = self._found, self._finder.rules.all
        if not rules:
            return {}
        used = [np.append(column, -1)[self._candidate] for column in (candidates.street_rule, candidates.city_rule)]
        return {
            query: changes.SEPARATOR.join(rules[column[query]].name for column in used if column[query] >= 0)
            for query in np.flatnonzero(np.maximum(*used) >= 0).tolist()
        }

    def _neighbours(self, absent: np.ndarray) -> np.ndarray:
        candidates, doors = self._found, list(self._search.typed.doors)
        values = integers(door_value(doors[door]) for door in candidates.door[absent].tolist())
        return self._finder.index.neighbours(candidates.segment[absent], values, _NEIGHBOURS)

    def _neighbour_numbers(self) -> dict[int, str]:
        """For each unlisted number, the nearest listed ones in the street's order, as text."""
        near, column = np.nonzero(self._near >= 0)
        doors: dict[int, list[str]] = {}
        written = formatting.written(self.domain.cases, self._near[near, column], formatting.door)
        for query, door in zip(self._absent[near].tolist(), written, strict=True):
            doors.setdefault(query, []).append(door)
        return {
            query: ", ".join(sorted(own, key=lambda door: (door_value(door), door))) for query, own in doors.items()
        }


def _tester(found: int) -> changes.Has:
    return lambda mask: found & mask != 0


def _coded(texts: dict[int, str], count: int) -> changes.Coded:
    which = np.zeros(count, dtype=int)
    if texts:
        which[list(texts)] = np.arange(1, len(texts) + 1)
    return ["", *texts.values()], which
