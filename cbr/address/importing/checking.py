"""Choosing a list's layout, and checking it: distinct rows stay distinct, and each row comes back as itself."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from cbr.address import faults
from cbr.address.fields import DOOR_FIELDS, FIELDS, ID, STREET_FIELDS, words_of
from cbr.address.importing.parts import level_keys, telling_levels, with_telling_levels
from cbr.address.importing.rows import has_filler_units, read_rows
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.writing import all_entries
from cbr.address.layouts.guess import Guess, guess_layout
from cbr.address.match.candidates import Candidate
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.column_texts import typed_texts
from cbr.address.parse.column_parts import as_text, parts_of
from cbr.address.parse.columns import Layout
from cbr.advice import advised
from cbr.errors import InputError
from cbr.store.lookups import Lookups

_ROWS_TRIED = 200
# A list has some rows that no reading makes sense of, such as `0 REAR OF MAIN ST`.
_MOST_LOST_SHARE = 0.1
_MOST_LOST_ROWS = 2
_OTHER_STREET = faults.of_field("directional", "street", "street_type") & ~faults.FORMATTING
_SPLIT_PARTS = ("number", "street")


def checked_layout(sample: pl.DataFrame, user_layout: Mapping[str, str]) -> Guess:
    """Return the first layout of a list that passes both checks, or say which column is at fault."""
    problems = []
    for guess in _guesses(sample, user_layout):
        cases = _cases(sample, guess.layout)
        # What the user has dropped, or given another column, is her choice.
        spare = {name: part for name, part in guess.spare.items() if part not in user_layout}
        telling = [name for name in spare if _tells_apart(cases, sample[name])]
        if telling and spare[telling[0]] == "building" and "building" not in guess.layout:
            guess = _with_part(guess, "building", telling[0])
            cases = _cases(sample, guess.layout)
            telling = [name for name in telling[1:] if _tells_apart(cases, sample[name])]

        if telling:
            problem = f"Rows that differ in the column {telling[0]!r} would become one address. Nothing was imported."
            problems.append(advised(problem, "telling_column", part=spare[telling[0]], column=telling[0]))
            continue
        lost_texts = _lost_on_round_trip(sample, guess.layout, cases)
        if not lost_texts:
            return guess
        column = guess.layout.get("street") or guess.layout["address"]
        problem = f"With {column!r} as the street, rows such as {lost_texts[0]!r} are not found again in the list."
        problems.append(advised(f"{problem} Nothing was imported.", "no_doors"))
    raise InputError(problems[0])


def _guesses(sample: pl.DataFrame, user_layout: Mapping[str, str]) -> Iterator[Guess]:
    """Yield the likeliest layout. If it has both a whole address and its parts, yield each of them alone too."""
    guess = guess_layout(sample, user_layout, is_list=True)
    yield guess
    has_both = "address" in guess.layout and "street" in guess.layout
    if has_both and user_layout.keys().isdisjoint(("address", *_SPLIT_PARTS)):
        yield guess_layout(sample, {**user_layout, "address": guess.layout["address"]}, is_list=True)
        split_layout = {part: guess.layout[part] for part in _SPLIT_PARTS}
        yield guess_layout(sample, {**user_layout, **split_layout, "address": ""}, is_list=True)


def _with_part(guess: Guess, part: str, column: str) -> Guess:
    spare = {name: spare_part for name, spare_part in guess.spare.items() if name != column}
    return guess._replace(layout=guess.layout | {part: column}, spare=spare)


def _cases(sample: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Return a sample's rows as cases, with their positions for ids."""
    read = read_rows(sample, layout, {}, zero_is_filler=has_filler_units(sample, layout))
    fields = with_telling_levels(read, telling_levels(level_keys(read)))
    return fields.select(pl.int_range(pl.len()).cast(pl.String).alias(ID), pl.all())


def _tells_apart(cases: pl.DataFrame, column: pl.Series) -> bool:
    """Say whether a column has different values in rows that are read as one address."""
    rows = cases.select(FIELDS).with_columns(value=as_text(column).str.to_uppercase())
    value_counts = rows.drop_nulls(["number", "street"]).group_by(FIELDS).agg(pl.col("value").n_unique())
    return bool((value_counts["value"] > 1).any())


def _lost_on_round_trip(sample: pl.DataFrame, layout: Layout, cases: pl.DataFrame) -> list[str]:
    """Write some rows out as they were published, and search for them. Return those that are lost, if too many are."""
    positions = cases.drop_nulls(["number", "street"])[ID].cast(pl.Int64)
    positions = positions.gather_every(len(positions) // _ROWS_TRIED + 1)
    if len(positions) <= _MOST_LOST_ROWS:
        return []
    tried = cases[positions]
    # Where the list has a whole address, it is the independent witness of the parts.
    parts = parts_of(sample[positions], layout)
    texts = parts["address"].fill_null(typed_texts(parts))

    def rows_of(columns: Sequence[str]) -> list[tuple[str | None, ...]]:
        return tried.select(columns).rows()

    finder = CandidateFinder(AddressIndex(Lookups.built(all_entries(tried.columns, rows_of))))
    lost_texts = []
    for text, case in zip(texts, tried.iter_rows(named=True), strict=True):
        if not any(_is_own(candidate, case) for candidate in finder.find(text).candidates):
            lost_texts.append(text)
    return lost_texts if len(lost_texts) > max(_MOST_LOST_ROWS, _MOST_LOST_SHARE * tried.height) else []


def _is_own(candidate: Candidate, case: Mapping[str, str | None]) -> bool:
    """Say whether a candidate is a row's own building, with the street as it was typed."""
    if candidate.address is None or candidate.faults & _OTHER_STREET:
        return False
    building_fields = (*DOOR_FIELDS, *STREET_FIELDS)
    return words_of(candidate.address.case(), building_fields).upper() == words_of(case, building_fields).upper()
