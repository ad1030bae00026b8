"""Hard filters: conditions that a case must meet to be retrieved at all."""

import operator
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from cbr.errors import InputError, unknown
from cbr.retrieval.index import Index
from cbr.schema import Field
from cbr.schema.parsers import parser
from cbr.schema.values import Stored

OPERATORS: dict[str, Callable[..., pl.Series]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_EQUALITIES = ("=", "!=")


def allowed(index: Index, where: Mapping[str, object] | None) -> np.ndarray | None:
    """Mark the cases that meet all conditions, or return None if there are no conditions.

    A condition is a value, a list of values, or a mapping such as `{"<=": 9000}`. A missing value meets none.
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
    if sign not in OPERATORS:
        raise InputError(unknown("comparison", sign, OPERATORS))
    options = list(wanted) if isinstance(wanted, list | tuple | set) else [wanted]
    masks = []
    for option in options:
        mask = _compared(name, field, column, sign, _stored_value(name, field, option))
        masks.append(mask.fill_null(False).to_numpy())
    return np.all(masks, axis=0) if sign == "!=" else np.any(masks, axis=0)


def _stored_value(name: str, field: Field, option: object) -> Stored:
    # As in a query, a date counts by its day and an empty set is no value.
    parse = parser(name, field, [option], is_query=field.type in ("set", "date"))
    try:
        value = parse(option)
    except ValueError as expected:
        raise InputError(f"The filter on {name!r}: {option!r} is not {expected}.") from None
    if value is None:
        raise InputError(f"The filter on {name!r} needs a value.")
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
