"""A schema from a table's own columns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cbr.errors import InputError, unknown
from cbr.schema import spelling
from cbr.schema.kinds import identity_types
from cbr.schema.rows import ROW
from cbr.schema.schema import KEY, RESERVED_PREFIX, Schema
from cbr.schema.values import NO_VALUE

# A column is numbers, or dates, if this share of its values are.
_MOSTLY = 0.9
_MOST_SYMBOLS = 50
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|row|index|serial|no|nr))$|[a-z]I[dD]$|^column_1$")
_VECTOR = r"^\[?(?:-?[\d.]+(?:e-?\d+)?[;,] ?){7,}-?[\d.]+(?:e-?\d+)?\]?$"
_POINT = r"^\(?-?\d{1,2}\.\d+, ?-?\d{1,3}\.\d+\)?$"
_WHOLE_TEXT = {"trigrams": 4, "words": 1, "covered": 1, "code_words": 0.2, "code_trigrams": 0.5, "indel": 0.1}
_WHOLE_TEXT |= {"digits": 0.2, "covered_digits": 0.2}
_PREDICTING_TEXT = {"trigrams": 1, "words": 1, "value_difference": 2}
_LONG_TEXT = {"trigrams": 2, "words": 1, "covered": 0.2, "code_words": 0.5, "code_trigrams": 0.5}


def infer_schema(
    table: pl.DataFrame, targets: Sequence[str] = (), spelled: Mapping[str, str] | None = None
) -> tuple[Schema, list[str]]:
    """The schema for a table of text, and notes on the choices made. `spelled` may hold `decimal` and `date_format`."""
    names = [name for name in table.columns if name not in (KEY, ROW) and not name.startswith(RESERVED_PREFIX)]
    for target in (target for target in targets if target not in names):
        raise InputError(unknown("target column", target, names))
    fields: dict[str, Any] = {}
    carried, notes = [], []
    kinds = {} if targets or not names else identity_types(table, names)
    for name in names:
        column = table[name].str.strip_chars().replace("", None).drop_nulls()
        if name in kinds and not (kinds[name] == "identifier" and _is_counter(column)):
            fields[name] = {"type": kinds[name], "weight": 2}
            continue
        field = _infer_field(name, column, spelled or {})
        if name in targets:
            fields[name] = _as_target(field, column)
        elif column.is_empty() or _is_identifier(name, column, field["type"], len(names) - len(targets)):
            carried.append(name)
            held = "is empty" if column.is_empty() else "holds identifiers"
            notes.append(f"The column {name!r} {held}, so it is kept out of the similarity.")
        else:
            fields[name] = with_measures(field, column.n_unique(), predicting=bool(targets))
    if not fields.keys() - set(targets):
        raise InputError("The table has no column to compare cases by. " + " ".join(notes))
    texts = [field for field in fields.values() if field["type"] == "text"]
    joined = 0
    if texts and not targets and not kinds:
        # What a record is called says more about which one it is than any other field.
        named = next((field for field in texts if "indel" in field["measure"]), texts[0])
        for field in fields.values():
            field["weight"] = 8 if field is named else 1 if field["type"] == "text" else 0.5
        joined = 4 if len(fields) > 1 else 0
    return Schema.load({"fields": fields, "target": list(targets) or None, "carried": carried, "joined": joined}), notes


def with_measures(field: dict[str, Any], distinct: int, *, predicting: bool) -> dict[str, Any]:
    """Several measures where they can help, for learning to choose among."""
    if field["type"] == "number" and distinct > 2:
        return field | {
            "measure": ["linear", "squared", "value_difference"]
            if predicting
            else {"linear": 2, "ratio": 1, "equal": 1}
        }
    if field["type"] == "symbol" and predicting and 2 < distinct <= _MOST_SYMBOLS:
        return field | {"measure": ["equal", "value_difference"]}
    if field["type"] == "text" and predicting:
        return field | {"measure": _PREDICTING_TEXT}
    return field


def _infer_field(name: str, column: pl.Series, spelled: Mapping[str, str]) -> dict[str, Any]:
    known = column.filter(~column.str.to_lowercase().is_in(NO_VALUE))
    if known.is_empty():
        return {"type": "symbol"}
    if known.str.to_lowercase().is_in(["true", "false"]).all():
        return {"type": "boolean"}
    if known.str.contains(_POINT).all():
        return {"type": "point"}
    # Codes such as ZIPs are digits too, and their leading zeros give them away.
    if not known.str.contains(r"^0\d+$").any() and (number := _as_number(name, known, spelled.get("decimal"))):
        return number
    if (given := spelled.get("date_format")) and all(spelling.read_date(text, [given]) for text in known.unique()):
        return {"type": "date", "date_format": given}
    if known.str.contains(r"\d").all() and _are_dates(name, known.unique(maintain_order=True).to_list()):
        return {"type": "date"}
    if (
        known.str.contains(_VECTOR).all()
        and known.str.contains(".", literal=True).any()
        and known.str.count_matches("[;,]").n_unique() == 1
    ):
        return {"type": "vector"}
    members = known.str.split(";").explode().str.strip_chars()
    if len(members) > 1.3 * len(known) and members.n_unique() < len(members) / 2:
        return {"type": "set"}
    return text_or_symbol(known)


def text_or_symbol(known: pl.Series) -> dict[str, Any]:
    """Return the settings of a field that holds these texts."""
    distinct, length = known.n_unique(), known.str.len_chars().sum() / max(len(known), 1)
    if distinct <= _MOST_SYMBOLS and (distinct <= len(known) / 2 or length < 4) and length < 60:
        # Among codes of a letter or two, case may be all that tells two apart.
        return {"type": "symbol", "ignore_case": True if length > 2 else None}
    return {"type": "text", "measure": _LONG_TEXT if length > 100 else _WHOLE_TEXT, "ignore_case": True}


def _as_number(name: str, known: pl.Series, given: str | None) -> dict[str, Any] | None:
    field = {"type": "number", "decimal": given}
    if known.cast(pl.Float64, strict=False).is_finite().fill_null(False).all() and given != ",":
        return field
    numeric = known.filter(known.str.contains(r"^[-+]?[\d.,'\s]*\d[\d.,]*([eE][-+]?\d+)?$"))
    if len(numeric) < _MOSTLY * len(known):
        return None
    texts = numeric.unique(maintain_order=True).to_list()
    decimal = given or spelling.decimal_mark(name, texts)
    count = numeric.is_in([text for text in texts if spelling.read_number(text, decimal) is not None]).sum()
    return field | {"lenient": count < len(known)} if count >= _MOSTLY * len(known) else None


def _are_dates(name: str, texts: Sequence[str]) -> bool:
    if not all(spelling.read_date(text, list(spelling.DATE_FORMATS)) for text in texts[:200]):
        return False
    formats = spelling.date_formats(name, texts)
    return all(spelling.read_date(text, formats) for text in texts)


def _as_target(field: dict[str, Any], column: pl.Series) -> dict[str, Any]:
    """A few whole numbers, each used often, are classes."""
    if field["type"] != "number":
        return {"type": "boolean" if field["type"] == "boolean" else "symbol"}
    distinct = column.n_unique()
    are_classes = column.str.contains(r"^-?\d{1,2}$").all() and distinct <= max(2, min(10, len(column) / 5))
    return {"type": "symbol"} if are_classes else field


def _is_identifier(name: str, column: pl.Series, kind: str, columns: int) -> bool:
    if columns == 1 or column.n_unique() < len(column) or kind not in ("number", "text", "symbol"):
        return False
    if _IDENTIFIER_NAME.search(name):
        return True
    if len(column) < 20:
        return False
    if kind == "number":
        return _is_counter(column)
    return bool(column.str.contains(r"^\S*\d\S*$").all()) and column.str.len_chars().n_unique() <= 4


def _is_counter(column: pl.Series) -> bool:
    return len(column) > 2 and bool((column.cast(pl.Int64, strict=False).diff().slice(1) == 1).fill_null(False).all())
