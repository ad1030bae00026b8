"""Matches and solutions in a terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cbr.cli import show

if TYPE_CHECKING:
    from cbr import Match, Solution

_LONGEST_VALUE = 60
_LONGEST_GRID_VALUE = 14
_FIELDS_SHOWN = 7
_VOTES_SHOWN = 5
_LEAST_VOTE_SHOWN = 0.005
_SIGNIFICANT_DIGITS = 4
_MOST_DECIMALS = 9


class _FlushRight(str):
    """Text to set flush right."""


def show_matches(matches: "Sequence[Match]", target: str | None) -> None:
    """Print retrieved cases, and the status of the first."""
    if not matches:
        show.line("no_match: no case fits.")
        return
    best = matches[0]
    for note in best.notes:
        show.line(note)
    extra_columns = {} if target else {"confidence": [match.confidence for match in matches]}
    _show_cases(matches, target, extra_columns)
    show.line(f"Status: {best.status}{_by_whom(best.decided_by)}")


def show_solution(solution: "Solution", target: str, query: Mapping[str, str], coverage: float) -> None:
    """Print a solution with its working: an adjustment grid for a number, and the votes for a class."""
    for name, prediction in {target: solution, **solution.others}.items():
        _show_prediction(name, prediction, coverage)
    for note in solution.notes:
        show.line(note)
    if solution.votes and len(solution.votes) > 1:
        leading = list(solution.votes.items())[:_VOTES_SHOWN]
        votes = [f"{name} {share:.2f}" for name, share in leading if share >= _LEAST_VOTE_SHOWN]
        show.line(f"votes: {', '.join(votes)}")
    show.line()
    if solution.grid:
        _show_grid(solution, target, query)
    elif solution.cases:
        _show_cases(solution.cases, target, {"influence": solution.influence})
    else:
        show.line("No case fits.")


def _show_prediction(target: str, solution: "Solution", coverage: float) -> None:
    value = solution.value
    if value is None:
        value = "no answer"
    elif isinstance(value, float):
        value = f"{value:.6g}"
    confidence = f"confidence {solution.confidence:.2f}{_by_whom(solution.decided_by)}"
    show.line(f"{target}: {value} ({confidence}), {solution.status}", bold=True)
    if solution.low is not None and solution.high is not None and solution.low < solution.high:
        low = _amount(solution.low, solution.value)
        high = _amount(solution.high, solution.value)
        show.line(f"{coverage:.0%} interval: {low} to {high}")


def _by_whom(decided_by: str | None) -> str:
    return f", by {decided_by}" if decided_by else ""


def _show_grid(solution: "Solution", target: str, query: Mapping[str, str]) -> None:
    """Print a column for each comparable case, and a line for each difference, with the case's own value."""
    grid = solution.grid
    rows = [
        ["similarity", "", *(f"{match.similarity:.2f}" for match in solution.cases)],
        [target, "", *(_amount(comparable.value, solution.value) for comparable in grid)],
    ]
    for field in grid[0].adjustments:
        rows.append([field, _shortened(query.get(field), _LONGEST_GRID_VALUE), *_adjustment_cells(solution, field)])
    rows.append(["adjusted", "", *(_amount(comparable.adjusted, solution.value) for comparable in grid)])
    rows.append(["influence", "", *(f"{comparable.influence:.2f}" for comparable in grid)])
    header = ["", "query", *(f"case {comparable.id}" for comparable in grid)]
    aligned_rows = [[label, *map(_FlushRight, cells)] for label, *cells in rows]
    show.table(header, aligned_rows, numbers=(_FlushRight,))


def _adjustment_cells(solution: "Solution", field: str) -> list[str]:
    """Return each comparable case's value of a field with its adjustment, such as `(71) +45`."""
    cells = []
    for match, comparable in zip(solution.cases, solution.grid, strict=False):
        adjustment = _amount(comparable.adjustments[field], solution.value, sign="+")
        if field in match.case:
            adjustment = f"({_shortened(match.case[field], _LONGEST_GRID_VALUE)}) {adjustment}"
        cells.append(adjustment)
    return cells


def _amount(number: float, typical: float, sign: str = "") -> str:
    """Write a number with the decimals that the `typical` one needs."""
    whole_digits = math.floor(math.log10(abs(typical) or 1)) + 1
    decimals = min(max(_SIGNIFICANT_DIGITS - whole_digits, 0), _MOST_DECIMALS)
    # Adding zero turns -0.0 into 0.0.
    rounded = round(number, decimals) + 0.0
    return f"{rounded:{sign},.{decimals}f}"


def _shortened(value: object, longest: int) -> str:
    if value is None:
        return ""
    text = ";".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return text if len(text) <= longest else text[:longest] + "..."


def _show_cases(
    matches: "Sequence[Match]", target: str | None, extra_columns: Mapping[str, Sequence[float | None]]
) -> None:
    """Print each case's values with their similarities. Of many fields, only the weightiest are shown."""
    fields = matches[0].fields
    weightiest = sorted(fields, key=lambda name: -fields[name].weight)[:_FIELDS_SHOWN]
    shown_fields = [name for name in fields if name in weightiest]
    header = ["id", "similarity", *extra_columns]
    if target:
        header.append(target)
    header += [f"{name} (weight {fields[name].weight:.2g})" for name in shown_fields]
    rows = []
    for rank, match in enumerate(matches):
        row: list[object] = [match.id, match.similarity, *(values[rank] for values in extra_columns.values())]
        if target:
            row.append(str(match.case[target]))
        for name in shown_fields:
            row.append(f"{_shortened(match.case[name], _LONGEST_VALUE)} ({match.fields[name].similarity:.2f})")
        rows.append(row)
    show.table(header, rows)
    if len(fields) > len(shown_fields):
        show.line(f"and {len(fields) - len(shown_fields)} fields of less weight; --json has all")
