"""Hard filters: conditions that a case must meet to be retrieved at all."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from cbr.errors import InputError, unknown
from cbr.retrieval.index import Index
from cbr.schema import Field
from cbr.schema.parsers import parser

OPERATORS = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}


def allowed(index: Index, where: Mapping[str, Any] | None) -> np.ndarray | None:
    """Mark the cases that meet all conditions.

    A condition is a value, a list of values, or a mapping such as `{"<=": 9000}`. A missing value meets none.
    """
    if not where:
        return None
    if not isinstance(where, Mapping):
        raise InputError(f'Filters are a mapping such as {{"price": {{"<=": 9000}}}}, not {where!r}.')
    mask = np.ones(index.cases.height, dtype=bool)
    for name, condition in where.items():
        if name not in index.schema.columns:
            raise InputError(unknown("field", name, index.schema.columns))
        field, column = index.schema.fields.get(name, Field(type="text")), index.series(name)
        for sign, wanted in (condition if isinstance(condition, Mapping) else {"=": condition}).items():
            if sign not in OPERATORS:
                raise InputError(unknown("comparison", sign, OPERATORS))
            options = list(wanted) if isinstance(wanted, list | tuple | set) else [wanted]
            met = [_met(name, field, column, sign, option).fill_null(False).to_numpy() for option in options]
            mask &= np.all(met, axis=0) if sign == "!=" else np.any(met, axis=0)
    return mask


def _met(name: str, field: Field, column: pl.Series, sign: str, option: Any) -> pl.Series:
    try:
        value = parser(name, field, [option], is_query=field.type in ("set", "date"))(option)
    except ValueError as expected:
        raise InputError(f"The filter on {name!r}: {option!r} is not {expected}.") from None
    if value is None:
        raise InputError(f"The filter on {name!r} needs a value.")
    if field.type in ("set", "taxonomy"):
        if sign not in ("=", "!="):
            raise InputError(f"The field {name!r} has no order, so {sign} does not apply to it.")
        parts = (lambda text: text.split(";")) if field.type == "set" else field.lineage
        known = column.drop_nulls().unique()
        key = field.symbol_key(part for held in known for part in parts(held))
        wanted = set(map(key, parts(value)))
        holding = [held for held in known if wanted <= set(map(key, parts(held)))]
        column, value = column.is_in(holding), True
    elif field.type == "symbol" and sign in ("=", "!="):
        key = field.symbol_key(known := column.drop_nulls().unique())
        column, value = column.is_in([held for held in known if key(held) == key(value)]), True
    elif field.type == "date":
        column = column.str.head(len(value))
    elif field.type == "ordered":
        column = column.replace_strict(list(field.values), range(len(field.values)), default=None)
        value = field.values.index(value)
    return OPERATORS[sign](column, value)
