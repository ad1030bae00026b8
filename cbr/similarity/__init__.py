"""Similarity measures. Each compares queries with the distinct values of one field, from 0 to 1."""

from collections.abc import Mapping, Sequence
from typing import Any

from cbr.errors import SchemaError
from cbr.schema.fields import CUSTOM_PREFIX
from cbr.similarity import edits, numbers, pieces, symbols
from cbr.similarity.base import Basis, CustomMeasure, Measure, PairFunction

__all__ = ["Basis", "CustomMeasure", "Measure", "build"]


def build(name: str, values: Sequence[Any], basis: Basis, custom: Mapping[str, CustomMeasure]) -> Measure:
    if name.startswith(CUSTOM_PREFIX):
        key = name.removeprefix(CUSTOM_PREFIX)
        if key not in custom:
            raise SchemaError(
                f"The schema uses your own measure {key!r}. A case base runs no code by itself: "
                f"open it from Python with measures={{{key!r}: function}}."
            )
        return PairFunction.custom(key, custom[key], values, basis)
    if name == "equal":
        return symbols.Equal(values, basis)
    if name == "value_difference":
        return symbols.ValueDifference(values, basis)
    if name in edits.SCORERS:
        return edits.Edits(name, values, basis)
    if name in pieces.CUTTERS:
        return pieces.RarePieces(name, values, basis)
    if name in numbers.CURVES:
        return numbers.Scale(name, values, basis)
    if name in symbols.OVERLAPS:
        return symbols.Overlap(name, values)
    if name == "distance":
        return numbers.GreatCircle(values, basis)
    return PairFunction(symbols.RELATIONS[name](basis.field), values)
