"""Knowing an address again, in another edition or in a results file."""

import re
from collections.abc import Sequence

import polars as pl

from cbr.address.importing import identity
from cbr.address.index.retired import is_retired
from cbr.address.output.column_texts import lines_of
from cbr.cycle.protocols.identity import Identity
from cbr.schema import Schema
from cbr.store.decisions import Case


class AddressIdentity(Identity):
    """An address is the same however an edition spells or splits it. Its mark is its line, as in `cbr_address`."""

    def identities(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        return identity.identities(cases)

    def contents(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        return identity.identities(cases)

    def lapse(self, then: Case, now: Case) -> str | None:
        if is_retired(now) and not is_retired(then):
            return "its address is retired now"
        return None

    def labels(self, cases: pl.DataFrame) -> list[str]:
        return lines_of(cases)

    def shown_cases(self, row: Case) -> dict[str, str]:
        return super().shown_cases({**row, "cbr_case": _listed_line(row)})

    def ids_of_labels(self, labels: Sequence[str]) -> list[list[str]]:
        return identity.ids_of_labels(self.domain.cases, list(labels))


def _listed_line(row: Case) -> str | None:
    """Return a results row's case as the list has it, or None where `cbr_address` shows a typed number or unit."""
    line = row.get("cbr_address")
    changes = row.get("cbr_changes") or ""
    if line and re.search(r"unit: [^;]* is unverified", changes):
        return _without_typed_unit(line, row)
    if "unit: " in changes or row.get("cbr_status") == "unknown_number":
        return None
    return line


def _without_typed_unit(line: str, row: Case) -> str | None:
    """Return `12 MAIN ST` for `12 MAIN ST APT 4`, or None if the row's unit is not in the line."""
    unit_parts = [row.get("cbr_unit_type"), row.get("cbr_unit")]
    unit = " ".join(part for part in unit_parts if part)
    building_line = re.sub(rf" #?{re.escape(unit)}(?=,|$)", "", line, count=1)
    return None if building_line == line else building_line
