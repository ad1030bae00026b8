"""One query from a form: the control that suits each field, and the answer with its cases as a person reads them."""

from collections.abc import Mapping
from typing import Any

from cbr.casebase import CaseBase
from cbr.cycle.view import View
from cbr.errors import InputError
from cbr.jobs.headings import heading_column
from cbr.schema import cell_text
from cbr.schema.spelling import read_number

_MOST_CHOICES = 300


def form(base: CaseBase) -> list[dict[str, Any]]:
    """Return each field of a query with its `type`, and with the `choices` that it has if they are few."""
    if name := base.domain.text_field:
        return [{"name": name, "type": "line", "choices": []}]
    fields = base.view.schema.compared.items()
    return [{"name": name, "type": field.type, "choices": _choices(base.view, name)} for name, field in fields]


def look_up(base: CaseBase, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the answer to a form's values. Each match also has a `heading`, and its `values` as text."""
    if not values:
        raise InputError("Fill in at least one field.")
    view = base.view
    found = base.answer({name: _number(view, name, value) for name, value in values.items()})
    heading = heading_column(view) if found.matches else None
    matches = []
    for match in found.matches:
        own = {name: text for name, value in match.case.items() if (text := _text(view, name, value))}
        matches.append(vars(match) | {"heading": own.get(heading or "") or f"Case {match.id}", "values": own})
    return vars(found) | {"matches": matches}


def _choices(view: View, name: str) -> list[tuple[str, int]]:
    """Return each value with its depth in a taxonomy."""
    field = view.schema.fields[name]
    if field.type == "boolean" or field.type == "ordered":
        return [(value, 0) for value in field.values or ("true", "false")]
    if field.type not in ("symbol", "set", "taxonomy"):
        return []
    used = view.index.cases[name].drop_nulls().unique()
    values = {*field.values, *(used.str.split(";").explode(empty_as_null=False) if field.type == "set" else used)}
    if field.type != "taxonomy":
        return [(value, 0) for value in sorted(values, key=str.casefold)] * (len(values) <= _MOST_CHOICES)
    paths = {own[:depth] for own in map(field.lineage, {*values, *field.parents}) for depth in range(1, len(own) + 1)}
    nodes = [(path[-1] if field.parents else "/".join(path), len(path) - 1) for path in sorted(paths)]
    return nodes * (len(nodes) <= _MOST_CHOICES)


def _number(view: View, name: str, value: Any) -> Any:
    """A lone `60,000` shows no decimal mark, so it is read as the form writes numbers, unless the schema names one."""
    field = view.schema.fields.get(name)
    if field is None or field.type != "number" or not isinstance(value, str):
        return value
    if (number := read_number(value, field.decimal or ".")) is None and (number := read_number(value, ",")) is None:
        raise InputError(f"{name} needs a number, such as 1,250.5, and not {value!r}.")
    return number


def _text(view: View, name: str, value: Any) -> str:
    kind = field.type if (field := view.schema.fields.get(name)) else None
    if kind == "number" and isinstance(value, int | float):
        # A year has no thousands mark.
        return f"{value:{',' * (abs(value) >= 10_000)}.{view.decimals(name)}f}"
    if isinstance(value, list | tuple):
        return (", " if kind == "point" else "; ").join(map(str, value))
    return cell_text(value) or ""
