"""A schema from a table's own columns."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from cbr.errors import InputError, unknown
from cbr.schema.column_types import MOST_SYMBOLS, SHORT_TEXT_MEASURES, infer_field
from cbr.schema.fields import Settings
from cbr.schema.given_rows import ROW
from cbr.schema.kinds import identity_types
from cbr.schema.python_types import JSON
from cbr.schema.schema import KEY, RESERVED_PREFIX, Schema
from cbr.schema.values import without_gaps

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|row|index|serial|no|nr))$|[a-z]I[dD]$|^column_1$")
# In fewer rows, any column's values may all differ by chance.
_LEAST_ROWS_FOR_IDENTIFIERS = 20
_MOST_IDENTIFIER_LENGTHS = 4
_MOST_NUMBERED_CLASSES = 10
_LEAST_CASES_PER_CLASS = 5
_PREDICTING_TEXT = {"trigrams": 1, "words": 1, "value_difference": 2}
_QUESTION_TEXT = {"trigrams": 1, "stems": 1}
# A question with the start of its answer says more than the question alone.
_JOINED_WITH_ANSWER = 2
_LEAST_SHARE_OF_OWN_ANSWERS = 0.8
_LEAST_ANSWER_WORDS = 3
# Starting weights, for finding the case that a query means.
_IDENTIFYING_WEIGHT = 2
_TITLE_WEIGHT = 8
_TEXT_WEIGHT = 1
_OTHER_WEIGHT = 0.5
_JOINED_WEIGHT = 4


def infer_schema(
    table: pl.DataFrame,
    targets: Sequence[str] = (),
    spelling: Mapping[str, str] | None = None,
    decimal_marks: Mapping[str, str] | None = None,
    chosen_carried: Sequence[str] = (),
    chosen_types: Mapping[str, str] | None = None,
) -> tuple[Schema, list[str]]:
    """Return the schema for a table of text, and notes on the choices made.

    `spelling` may hold the user's `decimal` and `date_format`. `decimal_marks` has the mark of each column whose own
    values leave it open. The user may have chosen columns to carry along, and the types of some fields.
    """
    names = [name for name in table.columns if name not in (KEY, ROW) and not name.startswith(RESERVED_PREFIX)]
    for target in targets:
        if target not in names:
            raise InputError(unknown("target column", target, names))
    chosen_types = chosen_types or {}
    for name in (*chosen_carried, *chosen_types):
        if name not in names:
            raise InputError(unknown("column", name, names))
    carried = [name for name in names if name in chosen_carried and name not in targets]
    names = [name for name in names if name not in carried]
    identities = identity_types(table, names) if names and not targets else {}
    has_answers = bool(targets) and _holds_answers(table[targets[0]])
    is_only_input = len(names) - len(targets) == 1
    decimal_marks = decimal_marks or {}
    fields: dict[str, Settings] = {}
    notes = []
    for name in names:
        column = table[name].str.strip_chars().replace("", None).drop_nulls()
        if name in chosen_types:
            field = _of_type(chosen_types[name], spelling or {})
            is_predictor = bool(targets) and name not in targets
            fields[name] = with_measures(field, column.n_unique(), predicting=True) if is_predictor else field
            continue
        is_row_number = identities.get(name) == "identifier" and _is_counter(column)
        if name in identities and not is_row_number:
            fields[name] = {"type": identities[name], "weight": _IDENTIFYING_WEIGHT}
            continue
        field = infer_field(column, spelling or {}, decimal_marks.get(name))
        if name in targets:
            fields[name] = {"type": "text"} if has_answers and name == targets[0] else _as_target(field, column)
        elif column.is_empty() or (not is_only_input and _is_identifier(column, field["type"])):
            carried.append(name)
            reason = "is empty" if column.is_empty() else "holds identifiers"
            notes.append(f"The column {name!r} {reason}, so it is kept out of the similarity.")
        elif has_answers and field["type"] == "text":
            fields[name] = field | {"measure": _QUESTION_TEXT}
        else:
            fields[name] = with_measures(field, column.n_unique(), predicting=bool(targets) and not has_answers)
    if not fields.keys() - set(targets):
        raise InputError("The table has no column to compare cases by. " + " ".join(notes))
    has_text = any(field["type"] == "text" for name, field in fields.items() if name not in targets)
    joined = _JOINED_WITH_ANSWER if has_answers and has_text else 0
    if has_text and not targets and not identities:
        title = _title(fields, table)
        for name, field in fields.items():
            field["weight"] = starting_weight(field["type"], is_title=name == title)
        joined = _JOINED_WEIGHT if len(fields) > 1 else 0
    return Schema.load({"fields": fields, "target": list(targets) or None, "carried": carried, "joined": joined}), notes


def with_measures(field: Settings, distinct: int, *, predicting: bool) -> Settings:
    """Return a field with several measures where they can help, for learning to choose among."""
    if field["type"] == "number" and distinct > 2:
        if predicting:
            return field | {"measure": ["linear", "squared", "value_difference"]}
        return field | {"measure": {"linear": 2, "ratio": 1, "equal": 1}}
    if field["type"] == "symbol" and predicting and 2 < distinct <= MOST_SYMBOLS:
        return field | {"measure": ["equal", "value_difference"]}
    if field["type"] == "text" and predicting:
        return field | {"measure": _PREDICTING_TEXT}
    return field


def starting_weight(field_type: str, *, is_title: bool) -> float:
    """Return a field's weight in a table of texts. What a record is called says most about which one it is."""
    if is_title:
        return _TITLE_WEIGHT
    return _TEXT_WEIGHT if field_type == "text" else _OTHER_WEIGHT


def _title(fields: Mapping[str, Settings], table: pl.DataFrame) -> str:
    """Name the first short text that most rows have."""
    texts = [name for name, field in fields.items() if field["type"] == "text"]
    filled = [name for name in texts if 2 * len(without_gaps(table[name])) > table.height] or texts
    # Only short texts are compared by edits.
    return next((name for name in filled if "indel" in fields[name]["measure"]), filled[0])


def _of_type(field_type: str, spelling: Mapping[str, str]) -> Settings:
    if field_type == "text":
        return {"type": "text", "measure": SHORT_TEXT_MEASURES, "ignore_case": True}
    return {"type": field_type, **spelling}


def _holds_answers(column: pl.Series) -> bool:
    """Say whether a target holds free texts, which nearly all differ."""
    texts = column.str.strip_chars().replace("", None).drop_nulls()
    are_distinct = texts.n_unique() > _LEAST_SHARE_OF_OWN_ANSWERS * len(texts)
    return are_distinct and texts.str.count_matches(r"\p{L}+").sum() >= _LEAST_ANSWER_WORDS * len(texts)


def _as_target(field: Settings, column: pl.Series) -> Settings:
    """Return a target's settings. A few small whole numbers, each used often, are classes."""
    if field["type"] != "number":
        return {"type": "boolean" if field["type"] == "boolean" else "symbol"}
    most_classes = min(_MOST_NUMBERED_CLASSES, len(column) / _LEAST_CASES_PER_CLASS)
    are_few = column.n_unique() <= max(2, most_classes)
    are_small = column.str.contains(r"^-?\d{1,2}$").all()
    if not (are_few and are_small):
        return field
    # The class 0 comes back as a number, since the text "0" is true.
    return {"type": "symbol", "python_type": JSON}


def _is_identifier(column: pl.Series, field_type: str) -> bool:
    """Say whether a column's values all differ, and its header or their shape shows that they only name the rows."""
    if column.n_unique() < len(column) or field_type not in ("number", "text", "symbol"):
        return False
    if _IDENTIFIER_NAME.search(column.name):
        return True
    if len(column) < _LEAST_ROWS_FOR_IDENTIFIERS:
        return False
    if field_type == "number":
        return _is_counter(column)
    are_codes = column.str.contains(r"^\S*\d\S*$").all()
    return are_codes and column.str.len_chars().n_unique() <= _MOST_IDENTIFIER_LENGTHS


def _is_counter(column: pl.Series) -> bool:
    """Say whether each value is one more than the one before."""
    if len(column) <= 2:
        return False
    steps = column.cast(pl.Int64, strict=False).diff().slice(1)
    return (steps == 1).fill_null(False).all()
