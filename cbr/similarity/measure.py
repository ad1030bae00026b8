"""What all measures share."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import polars as pl

from cbr.errors import SchemaError
from cbr.schema import Field
from cbr.schema.values import present

CustomMeasure = Callable[[Any, Any], float]
Codes = np.ndarray | None
T = TypeVar("T")


class Measure(ABC):
    """Compares queries with the distinct values of one field."""

    # A costly measure is spared the cases that cannot reach the top k.
    costly = False
    # A selective one spends nothing on the values that are not asked for.
    selective = True

    @abstractmethod
    def scores(self, queries: Sequence[Any], codes: Codes = None) -> np.ndarray:
        """Return a row per query, and a column per value, or per value at `codes`."""

    def ceilings(self, query: Any, codes: np.ndarray) -> np.ndarray:
        """Return cheap bounds that the scores cannot exceed."""
        return np.ones(len(codes))


Parts = Mapping[str, pl.DataFrame]


def _nothing(*_: object) -> None:
    return None


@dataclass(frozen=True)
class Context:
    """What measures need beyond a column.

    Attributes:
        functions: the user's own, which the schema names as `python:NAME`.
        load: returns what was saved in the case base under a name.
        save: saves something there that is costly to make again.
        keeps_models: false for a part of the cases, whose models are of no later use.
        vectors: each sentence model's vectors.
    """

    functions: Mapping[str, Callable[..., Any]] = dataclasses.field(default_factory=dict)
    load: Callable[[str], Parts | None] = _nothing
    save: Callable[[str, Parts], None] = _nothing
    keeps_models: bool = True
    vectors: dict[str, Any] = dataclasses.field(default_factory=dict)


@dataclass
class Basis:
    """The settled cases' column. Ranges and rarities come from it, so that a few new cases need no rebuild."""

    field: Field
    values: Sequence[Any]
    codes: np.ndarray
    target: pl.Series | None = None
    name: str = ""
    context: Context = dataclasses.field(default_factory=Context)

    def __post_init__(self) -> None:
        self._statistics: dict[str, Any] = {}
        self.has_gaps = bool((self.codes == len(self.values)).any())

    def codes_at(self, positions: np.ndarray) -> np.ndarray:
        """Return the value codes of some cases.

        Where each case has a value of its own, the values stand in the cases' order.
        """
        return positions if len(self.values) == len(self.codes) else self.codes.take(positions)

    def statistic(self, name: str, compute: Callable[[], T]) -> T:
        """Return a figure of the column, computed once."""
        if name not in self._statistics:
            self._statistics[name] = compute()
        return self._statistics[name]


def picked(values: np.ndarray, codes: Codes) -> np.ndarray:
    """Return the values at these codes, or all."""
    return values if codes is None else values.take(codes, axis=0)


class PairFunction(Measure):
    """Any Python function of a query's value and a case's, called once per distinct pair."""

    costly = True

    def __init__(self, compare: CustomMeasure, values: Sequence[Any]) -> None:
        self._compare = compare
        self._values = values

    @classmethod
    def custom(cls, name: str, compare: CustomMeasure, values: Sequence[Any], basis: Basis) -> "PairFunction":
        """Wrap a user's function, and check what it returns."""

        def checked(query: Any, value: Any) -> float:
            score = compare(present(basis.field, query), present(basis.field, value))
            if not (isinstance(score, int | float | np.number | np.bool_) and 0 <= float(score) <= 1):
                raise SchemaError(f"The measure {name!r} must give 0 to 1, and gave {score!r} for {query!r}.")
            return score

        return cls(checked, values)

    def scores(self, queries: Sequence[Any], codes: Codes = None) -> np.ndarray:
        if codes is None:
            codes = np.arange(len(self._values))
        distinct_codes, column_of_code = np.unique(codes, return_inverse=True)
        values = [self._values[code] for code in distinct_codes]
        scores_by_query = {query: [self._compare(query, value) for value in values] for query in set(queries)}
        scores = np.array([scores_by_query[query] for query in queries], dtype=float)
        return scores.reshape(len(queries), len(values))[:, column_of_code]
