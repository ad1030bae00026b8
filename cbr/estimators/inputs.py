"""Arrays and data frames with mixed types and gaps, as every estimator here takes them."""

from datetime import date
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cbr.schema import cell_text
from cbr.schema.values import is_blank

# A column of names would otherwise make the vectors as wide as the table is long.
_MOST_FLAGS = 200


class MixedInput(BaseEstimator):
    """Numbers and dates are on a scale. All else, a frame's categories and booleans included, is a symbol."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, *, reset: bool) -> pl.DataFrame:
        """Float and text columns, named by position."""
        if not reset:
            check_is_fitted(self)
        is_frame = hasattr(X, "columns") and min(X.shape) > 0
        if not is_frame:
            mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
            X = check_array(X, dtype=object if mixed else None, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        columns = [X[name] for name in X.columns] if is_frame else list(X.T)
        if reset:
            self.is_number_ = np.array([_holds_numbers(column) for column in columns])
        names = getattr(self, "feature_names_in_", range(len(columns)))
        return pl.DataFrame(
            [
                (_numbers(column, name) if is_number else _symbols(column)).alias(str(at))
                for at, (name, column, is_number) in enumerate(zip(names, columns, self.is_number_, strict=True))
            ]
        )

    def _encoded(self, X: Any, *, reset: bool, grow: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, NaN where missing, and the symbols' codes: -1 where missing, and a new one where unseen."""
        table = self._table(X, reset=reset)
        texts = table.select(pl.col(pl.String)).get_columns()
        if reset:
            self.symbols_: list[dict[str, int]] = [{} for _ in texts]
        codes = np.empty((table.height, len(texts)), dtype=np.intp)
        for at, (column, known) in enumerate(zip(texts, self.symbols_, strict=True)):
            for value in column.drop_nulls().unique(maintain_order=True) if reset or grow else ():
                known.setdefault(value, len(known))
            codes[:, at] = [-1 if value is None else known.get(value, len(known)) for value in column]
        numbers = [column.to_numpy() for column in table.select(pl.col(pl.Float64))]
        return np.array(numbers).reshape(len(numbers), table.height).T, codes

    def _targets(self, rows: Any, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(rows, y)
        return y

    def _class_numbers(self, rows: Any, y: Any) -> np.ndarray:
        y = self._targets(rows, y)
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        return numbers


class Vectors(MixedInput):
    """For learners that need plain vectors: standardised numbers, a gap at the mean, and a column per symbol."""

    def _vectors(self, X: Any, *, reset: bool) -> np.ndarray:
        numbers, codes = self._encoded(X, reset=reset)
        if reset:
            known = np.ma.masked_invalid(numbers)
            self.mean_, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
            self.scale_ = np.where(deviation > 0, deviation, 1)
            self.common_ = [np.argsort(-np.bincount(c[c >= 0]), kind="stable")[:_MOST_FLAGS] for c in codes.T]
        flags = [column[:, None] == common for column, common in zip(codes.T, self.common_, strict=True)]
        return np.hstack([np.nan_to_num((numbers - self.mean_) / self.scale_), *flags])


def _holds_numbers(column: Any) -> bool:
    if str(column.dtype).lower().startswith(("categor", "enum", "bool")):
        return False
    values = (value for value in _cells(column) if not is_blank(value))
    return all(isinstance(value, Real | date) and not isinstance(value, bool) for value in values)


def _cells(column: Any) -> list[Any]:
    return column.to_list() if isinstance(column, pl.Series) else column.tolist()


def _numbers(column: Any, name: Any) -> pl.Series:
    numbers = []
    for row, value in enumerate(_cells(column), 1):
        try:
            numbers.append(
                np.nan if is_blank(value) else value.toordinal() if isinstance(value, date) else float(value)
            )
        except (TypeError, ValueError):
            raise ValueError(f"Column {name!r}, row {row}: {value!r} is not a number.") from None
    values = np.array(numbers, dtype=float)
    if np.isinf(values).any():
        raise ValueError(
            f"Column {name!r}, row {np.isinf(values).argmax() + 1}: infinity is not a number to learn from."
        )
    return pl.Series(values, nan_to_null=True)


def _symbols(column: Any) -> pl.Series:
    return pl.Series([cell_text(value) for value in _cells(column)], dtype=pl.String).replace("", None)
