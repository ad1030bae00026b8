"""A batch's verdicts as columns: the case shown for each text, its fields, the changes and the alternatives."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address import changes, faults, verdicts, written
from cbr.address.arrays import expand, integers
from cbr.address.changes import has
from cbr.address.correction import Candidate, Correction
from cbr.address.doors import door_value
from cbr.address.gazetteer import FIELDS
from cbr.address.options import Finder, Typed
from cbr.address.verdicts import STATUSES, Verdicts
from cbr.schema import KEY

# Only this many of a building's units are listed as alternatives, so that the cell fits in a spreadsheet.
MOST_ALTERNATIVES = 200
_MOST_RIVALS = 5
# The least chance at which a rival is shown beside an accepted answer, and beside any other.
_RIVAL_OF_ACCEPTED, _RIVAL_OF_DOUBTED = 0.01, 0.0005
# How often a person who types a unit that the building lacks means the row that is shown.
_UNKNOWN_UNIT_IS_ROW = 0.1
# A remembered decision: its case's row or -1, and its name.
Remembered = Mapping[int, tuple[int, str]]


class Answers:
    def __init__(
        self,
        texts: pl.Series,
        peeled: pl.DataFrame,
        found: Verdicts,
        typed: Typed,
        finder: Finder,
        remembered: Remembered,
    ) -> None:
        self.texts, self.peeled, self._found, self._typed, self._finder = texts, peeled, found, typed, finder
        self._cases, options = finder.gazetteer.cases, found.options
        self.status = found.status.copy()
        # For each text: the option that explains the answer, the case's row, and the chance. -1 means none.
        self._option = np.where(self.status == verdicts.UNKNOWN_NUMBER, found.winner, found.best)
        self._option[self.status == verdicts.NOT_STREET] = -1
        self._row = np.append(options.row, -1)[self._option]
        chances = np.append(found.chances * self._share_of_unit(), 0)
        self._confidence = chances[self._option]
        self._decided_by = self._rule_names()
        # The row whose id is shown. An unlisted number takes its fields from a neighbour, whatever its best case is.
        self._best_row = self._row.copy()
        if len(absent := np.flatnonzero(self.status == verdicts.UNKNOWN_NUMBER)):
            self._row[absent], chance = self._neighbours(self._option[absent]), chances[found.best[absent]]
            is_rivalled = chance >= _RIVAL_OF_DOUBTED
            self._best_row[absent] = np.where(is_rivalled, options.row[found.best[absent]], self._row[absent])
            self._confidence[absent] = chance * is_rivalled
        self.is_decided = np.zeros(len(texts), dtype=bool)
        for query, (row, name) in remembered.items():
            self._remember(query, row, name)

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        listed = self.alternatives.group_by("query", maintain_order=True).agg(
            (pl.col(KEY) + ": " + pl.col("address")).str.join(changes.SEPARATOR).alias("alternatives")
        )
        alternatives = pl.repeat(None, len(self.texts), dtype=pl.String, eager=True)
        alternatives.scatter(listed["query"], listed["alternatives"])
        names = ["status", KEY, "address", "confidence", *FIELDS, "changes", "alternatives", "decided_by"]
        shown = self.frame.with_columns(alternatives=alternatives).select(names)
        kept = self._at_rows(self._cases.select(keep), np.where(self.status == verdicts.UNKNOWN_NUMBER, -1, self._row))
        named = [column.alias(f"list_{column.name}" if column.name in names else column.name) for column in kept]
        return shown.with_columns(named).select(pl.all().name.prefix("cbr_"))

    def corrections(self) -> Iterator[Correction]:
        others: dict[int, list[Candidate]] = {}
        for query, *candidate in self.alternatives.select("query", KEY, "address", "confidence").iter_rows():
            others.setdefault(query, []).append(Candidate(*candidate))
        cases = self._at_rows(self._cases, self._best_row).iter_rows(named=True)
        for query, (text, row, case) in enumerate(
            zip(self.texts, self.frame.iter_rows(named=True), cases, strict=True)
        ):
            yield Correction(
                text=text or "",
                status=row["status"],
                id=row[KEY],
                address=row["address"],
                confidence=row["confidence"],
                fields={field: row[field] for field in FIELDS},
                changes=row["changes"].split(changes.SEPARATOR) if row["changes"] else [],
                reasons=list(changes.reasons(row, self._finder.costs)),
                alternatives=others.get(query, []),
                decided_by=row["decided_by"],
                case=case if row[KEY] is not None else None,
            )

    @cached_property
    def frame(self) -> pl.DataFrame:
        """One row per text: the answer's columns, and the typed and listed parts behind it."""
        explained = np.flatnonzero(self._option >= 0)
        typed = changes.typed_parts(
            self._found.options.take(self._option[explained]), self._typed, self.peeled["zip"].to_numpy()
        )
        position = np.full(len(self.texts), -1)
        position[explained] = np.arange(len(explained))
        decided_by = pl.repeat(None, len(self.texts), dtype=pl.String, eager=True)
        if self._decided_by:
            decided_by.scatter(*zip(*sorted(self._decided_by.items()), strict=True))
        frame = self._at_rows(self._cases.select(FIELDS), self._row).with_columns(
            *self._at_rows(self._cases.select(KEY), self._best_row),
            *self._at_rows(typed, position),
            status=pl.Series(STATUSES).gather(self.status),
            confidence=self._confidence.round(4),
            decided_by=decided_by,
            text=self.texts,
            overlong=self.peeled["overlong"],
        )
        by_decision = pl.col("faults").is_null() & pl.col(KEY).is_not_null()
        return (
            frame.lazy()
            .with_columns(**changes.listed_parts())
            .with_columns(changes=changes.described(), **_adapted())
            .with_columns(address=written.address())
            .with_columns(
                changes=pl.when("overlong")
                .then(pl.lit("the text is too long to be an address"))
                .when(by_decision)
                .then("address: " + pl.col("text").str.strip_chars() + " -> " + pl.col("address"))
                .otherwise("changes")
            )
            .collect()
        )

    @cached_property
    def alternatives(self) -> pl.DataFrame:
        """Rivals by falling chance. An ambiguous answer lists its own case too, so that all that fit stand together."""
        options, chances, gazetteer = self._found.options, self._found.chances, self._finder.gazetteer
        status = self.status[options.query]
        least = np.where(status <= verdicts.CORRECTED, _RIVAL_OF_ACCEPTED, _RIVAL_OF_DOUBTED)
        is_open = ~self.is_decided[options.query] & (status != verdicts.NOT_STREET)
        at = np.flatnonzero((options.row >= 0) & (chances >= least) & is_open)
        query, row, chance = options.query[at], options.row[at], (chances * self._share_of_unit())[at]
        with_units = np.flatnonzero((options.faults[at] & faults.UNIT_OPEN > 0) & (chances[at] >= _RIVAL_OF_ACCEPTED))
        building = options.building[at[with_units]]
        owner, member = expand(
            *(np.searchsorted(gazetteer.members.building, building, side) for side in ("left", "right"))
        )
        owner = with_units[owner]
        rivals = pl.DataFrame(
            {
                "query": np.concatenate([query, query[owner]]),
                "row": np.concatenate([row, gazetteer.members.row[member]]),
                "confidence": np.concatenate([chance, chance[owner]]).round(4),
            }
        ).unique(["query", "row"], keep="first", maintain_order=True)
        query = rivals["query"].to_numpy()
        is_ambiguous = self.status[query] == verdicts.AMBIGUOUS
        is_long = is_ambiguous | (self.status[query] == verdicts.UNKNOWN_UNIT)
        rivals = (
            rivals.with_columns(most=np.where(is_long, MOST_ALTERNATIVES, _MOST_RIVALS))
            .filter(is_ambiguous | (rivals["row"].to_numpy() != self._row[query]))
            .sort("query", "confidence", descending=[False, True], maintain_order=True)
            .filter(pl.int_range(pl.len()).over("query") < pl.col("most"))
        )
        return rivals.with_columns(self._cases[rivals["row"]].select(KEY, address=written.address()))

    def _share_of_unit(self) -> np.ndarray:
        """The chance that an option's row is right, given that its building is."""
        options = self._found.options
        units = self._finder.gazetteer.buildings.units[options.building]
        masks = [options.faults & bit > 0 for bit in (faults.UNIT_MISSING, faults.UNIT_SEVERAL, faults.UNIT_UNKNOWN)]
        return np.select(masks, [1 / np.maximum(units, 1), 0.5, _UNKNOWN_UNIT_IS_ROW], 1.0)

    def _rule_names(self) -> dict[int, str]:
        options, rules = self._found.options, self._finder.rules.all
        if not rules:
            return {}
        used = [np.append(column, -1)[self._option] for column in (options.street_rule, options.city_rule)]
        return {
            query: changes.SEPARATOR.join(rules[column[query]].name for column in used if column[query] >= 0)
            for query in np.flatnonzero(np.maximum(*used) >= 0).tolist()
        }

    def _neighbours(self, absent: np.ndarray) -> np.ndarray:
        options, doors = self._found.options, list(self._typed.doors)
        values = integers(door_value(doors[door]) for door in options.door[absent].tolist())
        return self._finder.gazetteer.neighbours(options.segment[absent], values)

    def _remember(self, query: int, row: int, name: str) -> None:
        options = self._found.options
        start, stop = np.searchsorted(options.query, [query, query + 1])
        fits = (options.row[start:stop] == row) & (options.faults[start:stop] & faults.UNIT_OPEN == 0) & (row >= 0)
        is_exact = self.status[query] == verdicts.EXACT and self._row[query] == row
        self.status[query] = verdicts.NO_MATCH if row < 0 else verdicts.EXACT if is_exact else verdicts.CORRECTED
        self._option[query] = start + np.argmax(fits) if fits.any() else -1
        self._row[query], self._best_row[query], self._confidence[query] = row, row, float(row >= 0)
        self._decided_by[query], self.is_decided[query] = name, True

    @staticmethod
    def _at_rows(table: pl.DataFrame, rows: np.ndarray) -> pl.DataFrame:
        """Blank for -1."""
        return table.select(pl.all().gather(pl.Series(rows).replace(-1, None)))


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
