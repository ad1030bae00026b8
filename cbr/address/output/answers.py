"""The answers to a batch of addresses: the case shown for each text, its fields, the changes and the alternatives."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import expand, integers
from cbr.address.fault_sets import has_faults as has
from cbr.address.fields import FIELDS
from cbr.address.match import statuses
from cbr.address.match.passes import Search
from cbr.address.output import changes, formatting, places, reasons
from cbr.address.parse.doors import door_value
from cbr.cycle.acceptance import Verdicts
from cbr.cycle.answer import Alternative
from cbr.cycle.answers import Answers, at_rows
from cbr.schema import KEY, Queries
from cbr.store.decisions import Decision

# Only this many of a building's units are listed as alternatives, so that the cell fits in a spreadsheet.
MOST_ALTERNATIVES = 200
_MOST_RIVALS, _NEIGHBOURS = 5, 4
BUILDING = "building"
# Columns that came after the first release stand after the kept ones.
_LAST = ["reason", "message", "lat", "lon", "located"]
# The least chance at which a rival is shown beside an accepted answer, and beside any other.
_RIVAL_OF_ACCEPTED, _RIVAL_OF_DOUBTED = 0.01, 0.0005
# How often a person who types a unit that the building lacks means the row that is shown.
_UNKNOWN_UNIT_IS_ROW = 0.1
_STREET_DOUBT = faults.of_field("street", "street_type", "directional") & ~faults.OMISSIONS
_MAY_BE_PLACED = ["corner", "block", "no_number", "not_address", "unknown_street", "unknown_city", "out_of_area"]
_CITY_DOUBT = faults.CITY_UNKNOWN | faults.CITY_RELATED | faults.CITY_TYPO


class AddressAnswers(Answers):
    """The answers to a batch of addresses. An unlisted number is adapted from its nearest listed neighbour."""

    def __init__(self, domain: Any, queries: Queries, verdicts: Verdicts, k: int | None) -> None:
        self._search: Search = verdicts.candidates.details
        self._found, self._finder, self._locator = self._search.found, domain.finder, domain.locator
        super().__init__(domain, queries, verdicts, k)
        # The candidate that explains each answer, and the row that its fields come from. -1 means none.
        self._candidate = np.where(self.status == statuses.UNKNOWN_NUMBER, verdicts.candidates.first, verdicts.best)
        self._candidate[(self.status == statuses.NOT_STREET) | (self._reason == reasons.OUT_OF_AREA)] = -1
        self._shown = np.append(self._found.row, -1)[self._candidate]
        chances = np.append(verdicts.chances * self._share_of_unit(), 0)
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
        is_open = np.isin(self.status, [statuses.NO_MATCH, statuses.NOT_STREET]) & np.isin(self._reason, _MAY_BE_PLACED)
        if not (locator.has_lines or locator.points.exist) or not len(rows := np.flatnonzero(is_open)):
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
        status = statuses.statuses(self.verdicts, self._search.is_street, self.domain.costs, by_building=by_building)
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
        if self.status[query] <= statuses.CORRECTED:
            super().reopen(query, decision)
            self._reason[query] = "outranked"

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        listed = self.alternatives.group_by("query", maintain_order=True).agg(
            pl.col("line").str.join(changes.SEPARATOR).alias("alternatives")
        )
        alternatives = pl.repeat(None, self.queries.count, dtype=pl.String, eager=True)
        alternatives.scatter(listed["query"], listed["alternatives"])
        names = ["status", KEY, "address", "confidence", *FIELDS, "changes", "alternatives", "decided_by"]
        shown = self._parts.with_columns(alternatives=alternatives).select(names)
        kept = at_rows(self.domain.cases.select(keep), np.where(self.status == statuses.UNKNOWN_NUMBER, -1, self.row))
        taken = {*names, *_LAST, "edition", "decision"} - {"lat", "lon"}
        named = [column.alias(f"list_{column.name}" if column.name in taken else column.name) for column in kept]
        # Kept coordinates have always had these names, and are there also on a row in doubt.
        last = [
            kept[own.name].fill_null(own.cast(pl.String)) if own.name in {"lat", "lon"} & set(keep) else own
            for own in self._parts.select(_LAST)
        ]
        return shown.with_columns(named).with_columns(last).select(pl.all().name.prefix("cbr_"))

    def explanations(self) -> Iterator[dict[str, Any]]:
        rivals = self.by_query(KEY, "address", "confidence")
        for row, others in zip(self._parts.iter_rows(named=True), rivals, strict=True):
            yield {
                "label": row["address"],
                "reason": row["reason"],
                "message": row["message"],
                **{name: row[name] for name in ("lat", "lon", "located")},
                "value": {field: row[field] for field in FIELDS},
                "adapted": row["status"] == "unknown_number",
                "notes": row["changes"].split(changes.SEPARATOR) if row["changes"] else [],
                "reasons": list(changes.reasons(row, self.domain.costs)) if row["is_explained"] else [],
                "alternatives": [Alternative(*other) for other in others],
            }

    def overview(self) -> pl.DataFrame:
        return self._parts.select(*self.frame.columns, "reason", "lat", "lon", "located", label="address")

    def groups(self, keys: list[str]) -> Sequence[str | None]:
        """Name each doubt. A rule can settle a street's or a city's spelling for many doors; others are of one text."""
        by_rule = (
            pl.col("status").is_in(["review", "no_match"])
            & (pl.col("reason") != "outranked")
            & ~has(faults.RULE_SUGGESTS).fill_null(False)
        )
        group = (
            pl.when(
                (pl.col("reason") == reasons.OUT_OF_AREA)
                | self.domain.cases.is_empty() & pl.col("located").is_not_null()
            )
            .then(None)
            .when(by_rule & has(_STREET_DOUBT))
            .then("street " + pl.concat_str("phrase", "typed_city", separator=", ", ignore_nulls=True))
            .when(by_rule & has(_CITY_DOUBT))
            .then(pl.format("city {} for {}", "typed_city", "city"))
            .when(by_rule & ~pl.col("is_explained"))
            .then("street " + self._search.extracted["masked"].str.replace_all(r" [,%]|@ ", ""))
            .otherwise("text " + pl.Series(keys, dtype=pl.String))
        )
        return self._parts.select(group).to_series().to_list()

    @cached_property
    def _parts(self) -> pl.DataFrame:
        """One row per text: the answer's columns, and the typed and listed parts behind it."""
        search, is_explained = self._search, self._candidate >= 0
        found = self._found.take(self._candidate[is_explained])
        typed = changes.typed_parts(found, search.typed, search.extracted["zip"].to_numpy())
        frame = at_rows(self.domain.cases.select(FIELDS), self._shown).with_columns(
            *self.frame,
            *at_rows(typed, np.where(is_explained, np.cumsum(is_explained) - 1, -1)),
            *places.listed_places(self.domain, self.verdicts, self.status, self._shown, self.is_decided),
            is_explained=is_explained,
            text=search.texts,
            overlong=search.extracted["overlong"],
            reason=pl.Series(self._reason.tolist(), dtype=pl.String),
            neighbours=self._neighbour_numbers(),
        )
        frame = (
            frame.lazy()
            .with_columns(**changes.listed_parts())
            .with_columns(changes=changes.described(), message=_message(), **_adapted())
            .with_columns(address=formatting.address())
            .with_columns(
                changes=pl.when("overlong")
                .then(pl.lit("the text is too long to be an address"))
                .when(~pl.col("is_explained") & pl.col(KEY).is_not_null())
                .then("address: " + pl.col("text").str.strip_chars() + " -> " + pl.col("address"))
                .when(_is_building())
                .then(pl.col("changes") + f"{changes.SEPARATOR}accepted as the building")
                .otherwise("changes")
            )
            .collect()
        )
        return frame if self._unlisted is None else self._with_unlisted(frame, self._unlisted)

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
            pl.col("lon", "lat").round(places.DIGITS),
            located=pl.when(pl.col("lon").is_not_null()).then("kind"),
            changes=pl.when("is_repaired").then(
                "address: " + own["text"].str.strip_chars() + " -> " + found["address"]
            ),
        )
        names = [name for name in found.columns if name in frame.columns]
        return frame.with_columns(frame[name].clone().scatter(found["query"], found[name]) for name in names)

    @cached_property
    def alternatives(self) -> pl.DataFrame:
        """Rivals by falling chance, and an unlisted number's neighbours. An ambiguous answer lists its own case too."""
        candidates, chances, index = self._found, self.verdicts.chances, self._finder.index
        status = self.status[candidates.query]
        least = np.where(status <= statuses.CORRECTED, _RIVAL_OF_ACCEPTED, _RIVAL_OF_DOUBTED)
        is_open = ~self.is_decided[candidates.query] & (self._candidate[candidates.query] >= 0)
        at = np.flatnonzero((candidates.row >= 0) & (chances >= least) & is_open)
        query, row, chance = candidates.query[at], candidates.row[at], (chances * self._share_of_unit())[at]
        with_units = np.flatnonzero(candidates.faults[at].has(faults.UNIT_OPEN) & (chances[at] >= _RIVAL_OF_ACCEPTED))
        building = candidates.building[at[with_units]]
        start, stop = (np.searchsorted(index.members.building, building, side) for side in ("left", "right"))
        owner, member = expand(start, np.minimum(stop, start + MOST_ALTERNATIVES + 1))
        owner = with_units[owner]
        near, column = np.nonzero((self._near >= 0) & ~self.is_decided[self._absent, None])
        rivals = pl.DataFrame(
            {
                "query": np.concatenate([query, query[owner], self._absent[near]]),
                "row": np.concatenate([row, index.members.row[member], self._near[near, column]]),
                "confidence": np.concatenate([chance, chance[owner], np.zeros(len(near))]).round(4),
            }
        ).unique(["query", "row"], keep="first", maintain_order=True)
        query = rivals["query"].to_numpy()
        is_ambiguous = self.status[query] == statuses.AMBIGUOUS
        is_absent = self.status[query] == statuses.UNKNOWN_NUMBER
        is_long = is_ambiguous | (self.status[query] == statuses.UNKNOWN_UNIT)
        rivals = (
            rivals.with_columns(most=np.where(is_long, MOST_ALTERNATIVES, _MOST_RIVALS + _NEIGHBOURS * is_absent))
            .filter(is_ambiguous | is_absent | (rivals["row"].to_numpy() != self._shown[query]))
            .sort("query", "confidence", descending=[False, True], maintain_order=True)
            .filter(pl.int_range(pl.len()).over("query") < pl.col("most"))
        )
        # A large building's units recur in many rows, and are written only once.
        rows, which = np.unique(rivals["row"].to_numpy(), return_inverse=True)
        labels = self.domain.cases[rows].select(KEY, address=formatting.address())
        return rivals.with_columns(labels.with_columns(line=pl.col(KEY) + ": " + pl.col("address"))[which])

    def _share_of_unit(self) -> np.ndarray:
        """The chance that a candidate's row is right, given that its building is."""
        candidates = self._found
        if self.domain.level == BUILDING:
            return np.ones(len(candidates.row))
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

    def _neighbour_numbers(self) -> pl.Series:
        """For an unlisted number, the nearest listed ones in the street's order, as text."""
        numbers = pl.repeat(None, self.queries.count, dtype=pl.String, eager=True)
        near, column = np.nonzero(self._near >= 0)
        if not len(near):
            return numbers
        doors = self.domain.cases[self._near[near, column]].select(door=formatting.door(), query=self._absent[near])
        in_order = pl.col("door").sort_by(pl.col("door").str.extract(r"\d{1,9}", 0).cast(pl.Int64), "door")
        listed = doors.group_by("query").agg(in_order.str.join(", ")).sort("query")
        return numbers.scatter(listed["query"], listed["door"])


def _is_building() -> pl.Expr:
    return pl.col("status").is_in(statuses.ACCEPTED) & has(faults.UNIT_OPEN)


def _message() -> pl.Expr:
    placed = pl.format(" It is placed {}.", "between").fill_null("")
    return (
        pl.when(pl.col("reason") == "unknown_number")
        .then(pl.format("The street has no number {}. The nearest listed: {}.", "typed_number", "neighbours") + placed)
        .when(_is_building())
        .then(pl.lit("Accepted as the building. The unit is not confirmed."))
        .otherwise(pl.col("reason").replace_strict(reasons.MESSAGES, default=None))
    )


def _adapted() -> dict[str, pl.Expr]:
    """What the list cannot vouch for comes from the typed text: a number that it lacks, and an unlisted unit."""
    is_absent = has(faults.NUMBER_ABSENT)
    is_carried = is_absent | has(faults.UNIT_UNVERIFIED | faults.UNIT_UNKNOWN | faults.UNIT_MISSING)
    unit = pl.col("typed_unit").str.replace(r"^# ", "")
    designator = unit.str.extract(r"^([A-Z]{2,}) \S+$")
    return {
        "number": pl.when(is_absent).then("typed_number").otherwise("number"),
        "number_suffix": pl.when(is_absent).then(None).otherwise("number_suffix"),
        "unit_type": pl.when(is_carried).then(designator).otherwise("unit_type"),
        "unit": pl.when(is_carried).then(unit.str.strip_prefix(designator.fill_null("") + " ")).otherwise("unit"),
        "unit_suffix": pl.when(is_carried).then(None).otherwise("unit_suffix"),
        "zip": pl.when(is_absent).then(pl.col("zip").str.head(5)).otherwise("zip"),
    }
