"""Matches and solutions in a terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cbr.cli import show

if TYPE_CHECKING:
    from cbr import Match, Solution

_LONGEST_VALUE, _MOST_FIELDS = 60, 7


def show_matches(matches: "Sequence[Match]", target: str | None) -> None:
    """Print retrieved cases, under the status of the first."""
    if not matches:
        show.line("no_match: no case fits.")
        return
    for note in matches[0].notes:
        show.line(note)
    _cases(matches, target, {} if target else {"confidence": [match.confidence for match in matches]})
    show.line(f"Status: {matches[0].status}" + (f", by {matches[0].decided_by}" if matches[0].decided_by else ""))


def show_solution(solution: "Solution", target: str, query: Mapping[str, str], coverage: float) -> None:
    """Print a solution with its working: an adjustment grid for a number, and the votes for a class."""
    for name, own in {target: solution, **solution.others}.items():
        by = f", by {own.decided_by}" if own.decided_by else ""
        value = "no answer" if own.value is None else f"{own.value:.6g}" if isinstance(own.value, float) else own.value
        show.line(f"{name}: {value} (confidence {own.confidence:.2f}{by}), {own.status}", bold=True)
        if own.low is not None and own.high is not None and own.low < own.high:
            show.line(f"{coverage:.0%} interval: {_amount(own.low, own.value)} to {_amount(own.high, own.value)}")
    for note in solution.notes:
        show.line(note)
    if solution.votes and len(solution.votes) > 1:
        votes = [f"{name} {share:.2f}" for name, share in list(solution.votes.items())[:5] if share >= 0.005]
        show.line(f"votes: {', '.join(votes)}")
    show.line()
    if solution.grid:
        _grid(solution, target, query)
    elif solution.cases:
        _cases(solution.cases, target, {"influence": solution.influence})
    else:
        show.line("No case fits.")


def _grid(solution: "Solution", target: str, query: Mapping[str, str]) -> None:
    """A column for each comparable case, and a line for each difference, with the case's own value."""
    size, cases, grid = solution.value, solution.cases, solution.grid
    rows = [
        ["similarity", "", *(f"{case.similarity:.2f}" for case in cases)],
        [target, "", *(_amount(own.value, size) for own in grid)],
    ]
    for name in grid[0].adjustments:
        values = (f"({_short(case.case[name], 14)}) " if name in case.case else "" for case in cases)
        steps = (_amount(own.adjustments[name], size, "+") for own in grid)
        rows.append([name, _short(query.get(name), 14), *map(str.__add__, values, steps)])
    rows.append(["adjusted", "", *(_amount(own.adjusted, size) for own in grid)])
    rows.append(["influence", "", *(f"{own.influence:.2f}" for own in grid)])
    show.table(
        ["", "query", *(f"case {own.id}" for own in grid)],
        [[name, *map(_Right, rest)] for name, *rest in rows],
        numbers=(_Right,),
    )


class _Right(str):
    """Text to set flush right."""


def _amount(number: float, size: float, sign: str = "") -> str:
    """Write a number with the decimals that one of this size needs."""
    decimals = min(max(3 - math.floor(math.log10(abs(size) or 1)), 0), 9)
    return f"{round(number, decimals) + 0.0:{sign},.{decimals}f}"


def _short(value: Any, longest: int) -> str:
    text = "" if value is None else ";".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return text if len(text) <= longest else text[:longest] + "..."


def _cases(matches: "Sequence[Match]", target: str | None, more: dict[str, list[Any]]) -> None:
    """Each field shows the case's value with its similarity. Of many fields, only the weightiest are shown."""
    fields, solved = matches[0].fields, [target] if target else []
    weightiest = sorted(fields, key=lambda name: -fields[name].weight)[:_MOST_FIELDS]
    names = [name for name in fields if name in weightiest]
    header = ["id", "similarity", *more, *solved, *(f"{name} (weight {fields[name].weight:.2g})" for name in names)]
    rows = [
        [
            match.id,
            match.similarity,
            *(values[at] for values in more.values()),
            *(str(match.case[name]) for name in solved),
            *(f"{_short(match.case[name], _LONGEST_VALUE)} ({match.fields[name].similarity:.2f})" for name in names),
        ]
        for at, match in enumerate(matches)
    ]
    show.table(header, rows)
    if len(fields) > len(names):
        show.line(f"and {len(fields) - len(names)} fields of less weight; --json has all")
