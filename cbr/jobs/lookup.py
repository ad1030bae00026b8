"""One query from a form: the control that suits each field, and the answer with its cases as a person reads them."""

from collections.abc import Mapping
from typing import TypedDict

from cbr.casebase import CaseBase
from cbr.cycle.solution import Solution
from cbr.cycle.view import View
from cbr.errors import InputError
from cbr.jobs.headings import heading_column
from cbr.retrieval.unknown_symbols import unknown_symbols
from cbr.schema import Field, cell_text, typed_queries
from cbr.schema.spelling import read_number

_MOST_CHOICES = 300


class FormField(TypedDict):
    """A field of a query. Each of its `choices` is a value with its depth in a taxonomy."""

    name: str
    type: str
    choices: list[tuple[str, int]]


def form(base: CaseBase) -> list[FormField]:
    """Return each field of a query, with its choices if they are few."""
    text_field = base.domain.text_field
    if text_field:
        return [FormField(name=text_field, type="line", choices=[])]
    fields = base.view.schema.compared.items()
    return [FormField(name=name, type=field.type, choices=_choices(base.view, name)) for name, field in fields]


def look_up(base: CaseBase, values: Mapping[str, object]) -> dict[str, object]:
    """Return the answer to a form's values. Each match also has a `heading`, and its `values` as text."""
    if not values:
        raise InputError("Fill in at least one field.")
    view = base.view
    query = {name: _with_number_read(view, name, value) for name, value in values.items()}
    answer = base.answer(query)
    heading_name = heading_column(view) if answer.matches else None
    matches = []
    for match in answer.matches:
        texts = {name: _text(view, name, value) for name, value in match.case.items()}
        filled_texts = {name: text for name, text in texts.items() if text}
        heading = filled_texts.get(heading_name or "") or f"Case {match.id}"
        matches.append(vars(match) | {"heading": heading, "values": filled_texts})
    shown: dict[str, object] = vars(answer) | {"matches": matches}
    if matches:
        (shown["not_understood"],) = unknown_symbols(view.index, typed_queries(view.schema, [query]))
    if view.schema.predicts_number and answer.value is not None:
        shown |= _working_of(view, base.solve(query))
    return shown


def _working_of(view: View, solution: Solution) -> dict[str, object]:
    """Return a predicted number's `interval`, and its `grid` as rows of text: one column for each case."""
    target = str(view.schema.target)
    grid = solution.grid
    lines = [[f"its {target}", *(_text(view, target, case.value) for case in grid)]]
    for name in grid[0].adjustments if grid else ():
        lines.append([name, *(_signed(_text(view, target, case.adjustments[name])) for case in grid)])
    lines.append(["adjusted", *(_text(view, target, case.adjusted) for case in grid)])
    lines.append(["share", *(f"{case.influence:.0%}" for case in grid)])
    interval = None
    if solution.low is not None and solution.high is not None:
        interval = [_text(view, target, end) for end in (solution.low, solution.high)]
    return {"interval": interval, "grid": {"ids": [case.id for case in grid], "lines": lines}}


def _signed(number: str) -> str:
    if not number.strip("-0.,"):
        return "0"
    return number.replace("-", "−") if number.startswith("-") else f"+{number}"


def _choices(view: View, name: str) -> list[tuple[str, int]]:
    field = view.schema.fields[name]
    if field.type in ("boolean", "ordered"):
        return [(value, 0) for value in field.values or ("true", "false")]
    if field.type not in ("symbol", "set", "taxonomy"):
        return []
    used = view.index.cases[name].drop_nulls().unique()
    if field.type == "set":
        used = used.str.split(";").explode(empty_as_null=False)
    values = {*field.values, *used}
    if field.type == "taxonomy":
        choices = _taxonomy_choices(field, values)
    else:
        choices = [(value, 0) for value in sorted(values, key=str.casefold)]
    return choices if len(choices) <= _MOST_CHOICES else []


def _taxonomy_choices(field: Field, values: set[str]) -> list[tuple[str, int]]:
    """Return the values and all their ancestors, each below its parent."""
    paths = set()
    for value in {*values, *field.parents}:
        lineage = field.lineage(value)
        for length in range(1, len(lineage) + 1):
            paths.add(lineage[:length])
    choices = []
    for path in sorted(paths):
        # Where the schema names no parents, a value is written as its whole path.
        value = path[-1] if field.parents else "/".join(path)
        choices.append((value, len(path) - 1))
    return choices


def _with_number_read(view: View, name: str, value: object) -> object:
    """Return a number field's text as a number, and any other value as it is.

    A lone `60,000` shows no decimal mark, so it is read as the form writes numbers, unless the schema names one.
    """
    field = view.schema.fields.get(name)
    if field is None or field.type != "number" or not isinstance(value, str):
        return value
    for decimal_mark in (field.decimal or ".", ","):
        number = read_number(value, decimal_mark)
        if number is not None:
            return number
    raise InputError(f"{name} needs a number, such as 1,250.5, and not {value!r}.")


def _text(view: View, name: str, value: object) -> str:
    field = view.schema.fields.get(name)
    field_type = field.type if field else None
    if field_type == "number" and isinstance(value, int | float):
        # A year has no thousands mark.
        thousands_mark = "," if abs(value) >= 10_000 else ""
        return f"{value:{thousands_mark}.{view.decimals(name)}f}"
    if isinstance(value, list | tuple):
        separator = ", " if field_type == "point" else "; "
        return separator.join(str(part) for part in value)
    return cell_text(value) or ""
