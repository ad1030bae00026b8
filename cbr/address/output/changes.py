"""What was typed beside what the list has, part by part."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import distinct, encoded
from cbr.address.fault_sets import has_faults as has
from cbr.address.fault_sets import mask_of
from cbr.address.fields import STREET_FIELDS, UNIT_FIELDS
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.output import formatting
from cbr.address.output.formatting import join
from cbr.address.parse.vocabulary import DIRECTIONS
from cbr.address.parse.word_arrays import WordArray
from cbr.cycle.answer import Reason

SEPARATOR = "; "
_PARTS = ("number", "directional", "street", "street_type", "unit", "city", "state", "zip")
_DIRECTIONAL = faults.of_field("directional")
_ROUTE = (
    faults.ROUTE_UNSAID
    | faults.ROUTE_SYSTEM
    | faults.ROUTE_WRONG
    | faults.ROUTE_BRANCH
    | faults.ROUTE_TYPO
    | faults.ROUTE_COUNTY
)
_OTHER_NUMBER = faults.of_field("number") & ~(faults.NUMBER_ABSENT | faults.NUMBER_BEYOND | faults.FORMATTING)
_STREET_DOUBTS = faults.STREET_RIVALLED | faults.STREET_UNLISTED
_UNIT_STATES = {
    faults.UNIT_UNVERIFIED: " is unverified",
    faults.UNIT_UNKNOWN: " is not listed here",
    faults.UNIT_SEVERAL: " fits several",
}


def typed_parts(candidates: AddressCandidates, typed: TypedParts, zips: np.ndarray) -> pl.DataFrame:
    """Return the columns `typed_PART`, `phrase` and `ignored` of each candidate, and its faults."""
    contexts = [(" ".join(s.place.city), s.place.state, s.ignored) for s in typed.contexts]
    tables = (
        (contexts, ["typed_city", "typed_state", "ignored"], candidates.context),
        ([(door,) for door in typed.doors], ["typed_number"], candidates.door),
        ([(unit,) for unit in typed.units], ["typed_unit"], candidates.unit),
    )
    columns = [
        column.replace("", None).gather(which)
        for rows, names, which in tables
        for column in pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
    ]
    zip_code = pl.Series("typed_zip", zips[candidates.query]).replace(-1, None).cast(pl.String).str.zfill(5)
    phrases = _phrase_parts(pl.concat(typed.meanings), candidates.meaning)
    return pl.DataFrame([*phrases, *columns, zip_code, *candidates.faults.columns()])


def _phrase_parts(meanings: pl.DataFrame, which: np.ndarray) -> pl.DataFrame:
    used, which = encoded(pl.Series(which))
    chosen = meanings[used].rename({"text": "phrase"})
    word_array = WordArray(chosen["phrase"])
    begin, end = word_array.bounds[:-1], word_array.bounds[1:]
    start, stop = (begin + chosen[name].to_numpy() for name in ("start", "stop"))
    chosen = chosen.with_columns(
        before=word_array.span(begin, start), name=word_array.span(start, stop), after=word_array.span(stop, end)
    )
    endings, ending = distinct(chosen["after"])
    direction, kind = (
        pl.Series([" ".join(w for w in text.split() if (w in DIRECTIONS) == side) for text in endings], dtype=pl.String)
        for side in (True, False)
    )
    parts = chosen.select(
        "phrase",
        typed_directional=(pl.col("before") + " " + direction.gather(ending)).str.strip_chars(),
        typed_street="name",
        typed_street_type=kind.gather(ending),
    )
    return parts.select(pl.all().replace("", None))[which]


def listed_parts() -> dict[str, pl.Expr]:
    """Return the columns `listed_PART` for a frame of cases."""
    composed = {
        "number": formatting.door(),
        "directional": join("predirectional", "postdirectional"),
        "unit": join(*UNIT_FIELDS),
    }
    return {f"listed_{part}": composed.get(part, pl.col(part)) for part in _PARTS}


def described() -> pl.Expr:
    """Describe the changes in a frame of typed and listed parts, as `street: MIAN -> MAIN; zip: 53207 -> 53208`."""

    def change(label: str | pl.Expr, typed: pl.Expr, listed: pl.Expr) -> pl.Expr:
        return pl.concat_str(
            label if isinstance(label, pl.Expr) else pl.lit(label),
            pl.lit(": "),
            typed.fill_null("(none)"),
            pl.lit(" -> "),
            listed.fill_null("(none)"),
        )

    def plain(part: str, mask: int, label: str | pl.Expr = "") -> pl.Expr:
        shown = change(part if isinstance(label, str) else label, pl.col(f"typed_{part}"), pl.col(f"listed_{part}"))
        return pl.when(has(mask)).then(shown)

    whole_street = faults.STREET_RULE | faults.DIRECTION_MOVED | _ROUTE
    is_after = pl.col("predirectional").is_null() & (
        pl.col("postdirectional").is_not_null() | ~pl.col("phrase").str.starts_with(pl.col("typed_directional"))
    )
    side = pl.when(is_after).then(pl.lit("postdirectional")).otherwise(pl.lit("predirectional"))
    by_part = join(
        plain("directional", _DIRECTIONAL, side),
        plain("street", faults.of_field("street") & ~faults.FORMATTING & ~_STREET_DOUBTS),
        plain("street_type", faults.of_field("street_type")),
        separator=SEPARATOR,
    )
    return join(
        pl.when(has(faults.NUMBER_ABSENT)).then("number: " + pl.col("typed_number") + " is not in the list"),
        plain("number", _OTHER_NUMBER),
        pl.when(has(whole_street)).then(change("street", pl.col("phrase"), join(*STREET_FIELDS))).otherwise(by_part),
        *(pl.when(has(bit)).then("unit: " + pl.col("typed_unit") + state) for bit, state in _UNIT_STATES.items()),
        pl.when(has(faults.UNIT_MISSING)).then(pl.lit("unit: none was typed")),
        pl.when(has(faults.URBANIZATION_OTHER)).then(pl.lit("urbanization: the list has another")),
        plain("city", faults.of_field("city") & ~faults.URBANIZATION_OTHER),
        plain("state", faults.STATE_WRONG),
        pl.when(pl.col("listed_zip").is_not_null()).then(plain("zip", faults.of_field("zip"))),
        "ignored: " + pl.col("ignored"),
        separator=SEPARATOR,
    )


def reasons(row: Mapping[str, Any], costs: np.ndarray) -> Iterator[Reason]:
    """Yield how each typed part of one answer compares with the listed one."""
    found = mask_of(row)
    for part in (*_PARTS, "status", "text", "rule"):
        typed = row["ignored"] if part == "text" else row.get(f"typed_{part}")
        listed = None if part == "number" and found & faults.NUMBER_ABSENT else row.get(f"listed_{part}")
        note, cost = _judged(found & _MASKS[part], costs.tobytes())
        if typed or listed or note:
            agreement = "agrees" if typed and listed else "not typed" if listed else "not in the list"
            yield Reason(part, typed or "", listed or "", note or agreement, cost)


_MASKS = {part: faults.of_field(part) for part in (*_PARTS, "status", "text", "rule")}


@lru_cache(maxsize=1_000)
def _judged(mask: int, costs: bytes) -> tuple[str, float]:
    return ", ".join(fault.says for fault in faults.FAULTS if fault.bit & mask), round(
        faults.cost_of(mask, np.frombuffer(costs)), 2
    )
