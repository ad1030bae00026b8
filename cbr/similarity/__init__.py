"""Similarity measures, in a registry. Each compares queries with the distinct values of one field, from 0 to 1."""

from collections.abc import Sequence
from typing import Any

from cbr.errors import SchemaError
from cbr.registry import MEASURES
from cbr.schema.fields import BUILT_IN, CUSTOM_PREFIX, IDENTIFYING
from cbr.similarity import edits, embeddings, identities, numbers, sequences, symbols, tfidf
from cbr.similarity.measure import Basis, Context, CustomMeasure, Measure, PairFunction
from cbr.similarity.predicting import TextDifference

__all__ = ["Basis", "Context", "CustomMeasure", "Measure", "build", "register_measure"]


def _value_difference(name: str, values: Sequence[Any], basis: Basis) -> Measure:
    if basis.field.type == "text":
        return TextDifference(name, values, basis)
    return symbols.ValueDifference(name, values, basis)


MEASURES.known |= {
    **dict.fromkeys(edits.SCORERS, edits.Edits),
    **dict.fromkeys(tfidf.TOKENIZERS, tfidf.TfidfMeasure),
    **dict.fromkeys(numbers.CURVES, numbers.Scale),
    **dict.fromkeys(symbols.OVERLAPS, symbols.overlap),
    **dict.fromkeys(symbols.RELATIONS, symbols.relation),
    **dict.fromkeys(IDENTIFYING, identities.ByComparison),
    "equal": symbols.Equal,
    "value_difference": _value_difference,
    **dict.fromkeys(("embedding", "cosine"), embeddings.Cosine),
    **dict.fromkeys(sequences.NAMES, sequences.sequence_measure),
    "distance": numbers.GreatCircle,
}


def register_measure(name: str, function: CustomMeasure) -> None:
    """Let the schemas of this process name a measure of your own.

    To reach the command line too, name the function in the entry point group `cbr.measures` instead.

    Args:
        name: what a field's `measure` calls it.
        function: takes the query's value and the case's, and returns their similarity from 0 to 1.

    Example:
        from cbr import register_measure

        register_measure("initial", lambda query, case: float(query[0] == case[0]))
    """
    if name in BUILT_IN or name.startswith(CUSTOM_PREFIX):
        raise SchemaError(f"The name {name!r} is taken. Choose another for your measure.")
    MEASURES.known[name] = function


def build(name: str, values: Sequence[Any], basis: Basis) -> Measure:
    """Make the measure of that name for a field's values."""
    if name in BUILT_IN:
        return MEASURES.get(name)(name, values, basis)
    plain_name = name.removeprefix(CUSTOM_PREFIX)
    if plain_name == name:
        function = MEASURES.get(name)
        remedy = "install the package that offers it, or call cbr.register_measure"
    else:
        function = basis.context.functions.get(plain_name)
        remedy = f"open it from Python with measures={{{plain_name!r}: function}}"
    if function is None:
        raise SchemaError(
            f"The schema uses your own measure {plain_name!r}. A case base runs no code by itself: {remedy}."
        )
    return PairFunction.custom(plain_name, function, values, basis)
