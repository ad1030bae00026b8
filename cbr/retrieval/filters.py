"""Hard filters: conditions that a case must meet to be retrieved at all."""

import operator
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from cbr.errors import InputError, unknown
from cbr.retrieval.index import Index
from cbr.schema import Field
from cbr.schema.parsers import parser
from cbr.schema.spelling import loose_key
from cbr.schema.values import TEXTUAL, Stored, is_blank

OPERATORS: dict[str, Callable[..., pl.Series]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_EQUALITIES = ("=", "!=")
_OTHER_NAMES = {"in": "=", "not in": "!="}
CONTAINS = "contains"
MISSING = "missing"


def allowed(index: Index, where: Mapping[str, object] | None) -> np.ndarray | None:
    """Mark the cases that meet all conditions, or return None if there are no conditions.

    A condition is a value, a list of values, or a mapping such as `{"<=": 9000}`. A missing value meets none but
    `{"missing": True}`.
    """
    if not where:
        return None
    if not isinstance(where, Mapping):
        raise InputError(f'Filters are a mapping such as {{"price": {{"<=": 9000}}}}, not {where!r}.')
    is_allowed = np.ones(index.cases.height, dtype=bool)
    for name, condition in where.items():
        if name not in index.schema.columns:
            raise InputError(unknown("field", name, index.schema.columns))
        field = index.schema.fields.get(name, Field(type="text"))
        column = index.series(name)
        comparisons = condition if isinstance(condition, Mapping) else {"=": condition}
        for sign, wanted in comparisons.items():
            is_allowed &= _meets(name, field, column, sign, wanted)
    return is_allowed


def _meets(name: str, field: Field, column: pl.Series, sign: str, wanted: object) -> np.ndarray:
    """Mark the cases that meet one comparison. Of a list of values any will do, but `!=` must hold for all."""
    sign = _OTHER_NAMES.get(sign, sign)
    if sign == MISSING:
        if not isinstance(wanted, bool):
            raise InputError(f"The filter {MISSING!r} on {name!r} takes True or False, not {wanted!r}.")
        return column.is_null().to_numpy() == wanted
    if sign not in (*OPERATORS, CONTAINS):
        raise InputError(unknown("comparison", sign, [*OPERATORS, *_OTHER_NAMES, CONTAINS, MISSING]))

    is_met = column.is_not_null().to_numpy() if sign == "!=" else np.zeros(len(column), dtype=bool)
    for option in wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]:
        if sign == CONTAINS:
            mask = _contains(name, field, column, option)
        else:
            mask = _compared(name, field, column, sign, _stored_value(name, field, option))
        meets_option = mask.fill_null(False).to_numpy()
        is_met = is_met & meets_option if sign == "!=" else is_met | meets_option
    return is_met


def _contains(name: str, field: Field, column: pl.Series, part: object) -> pl.Series:
    """Mark the sets that have a member, or the texts that have a part, in whatever case."""
    if field.type == "set":
        return _includes(field, column, str(_stored_value(name, field, part)))
    if field.type not in TEXTUAL or is_blank(part):
        raise InputError(f"The filter {CONTAINS!r} needs a text to look for, and a field of text or a set.")
    texts = column.drop_nulls().unique()
    wanted = loose_key(str(part))
    return column.is_in([text for text in texts if wanted in loose_key(text)])


def _stored_value(name: str, field: Field, option: object) -> Stored:
    # As in a query, a date counts by its day and an empty set is no value.
    parse = parser(name, field, [option], is_query=field.type in ("set", "date"))
    try:
        value = parse(option)
    except ValueError as expected:
        raise InputError(f"The filter on {name!r}: {option!r} is not {expected}.") from None
    if value is None:
        raise InputError(f"The filter on {name!r} needs a value. For cases that lack one, it is {MISSING!r}.")
    return value


def _compared(name: str, field: Field, column: pl.Series, sign: str, value: Stored) -> pl.Series:
    compare = OPERATORS[sign]
    if field.type in ("set", "taxonomy"):
        if sign not in _EQUALITIES:
            raise InputError(f"The field {name!r} has no order, so {sign} does not apply to it.")
        return compare(_includes(field, column, str(value)), True)
    if field.type == "symbol" and sign in _EQUALITIES:
        return compare(_is_same_symbol(field, column, str(value)), True)
    if field.type == "date":
        days = column.str.head(len(str(value)))
        return compare(days, value)
    if field.type == "ordered":
        ranks = column.replace_strict(list(field.values), range(len(field.values)), default=None)
        return compare(ranks, field.values.index(value))
    return compare(column, value)


def _includes(field: Field, column: pl.Series, value: str) -> pl.Series:
    """Mark the sets that hold all of a value's members, or the taxonomy's nodes at or below it."""

    def parts(text: str) -> Sequence[str]:
        return text.split(";") if field.type == "set" else field.lineage(text)

    texts = column.drop_nulls().unique()
    key = field.symbol_key(part for text in texts for part in parts(text))
    wanted = set(map(key, parts(value)))
    return column.is_in([text for text in texts if wanted.issubset(map(key, parts(text)))])


def _is_same_symbol(field: Field, column: pl.Series, value: str) -> pl.Series:
    symbols = column.drop_nulls().unique()
    key = field.symbol_key(symbols)
    return column.is_in([symbol for symbol in symbols if key(symbol) == key(value)])
