"""Arrays and data frames with mixed types and missing values, as every estimator here takes them."""

from collections.abc import Sized
from datetime import date
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cbr.schema import cell_text
from cbr.schema.values import is_blank

# A matrix of shape (n_samples, n_features): an array, a list of rows, or a pandas or Polars frame.
Features: TypeAlias = Any
# One feature's values: an array, or a pandas or Polars series.
Column: TypeAlias = Any
# A class or a target value, of whatever type the caller uses.
Label: TypeAlias = Any

MISSING_CODE = -1
# A column of names would otherwise make the vectors as wide as the table is long.
_MOST_ONE_HOT_COLUMNS = 200
_CATEGORICAL_DTYPES = ("categor", "enum", "bool")


class MixedInput(BaseEstimator):
    """Base of estimators for mixed data. Numbers and dates are numeric features, and all others are categorical.

    A frame's categories and booleans are categorical too. In the methods, `reset` is True while fitting: the features
    are then recorded, and otherwise checked against that record.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _table(self, X: Features, *, reset: bool) -> pl.DataFrame:
        """Return X as float and text columns, named by their positions."""
        if not reset:
            check_is_fitted(self)
        columns = self._validated_columns(X, reset=reset)
        if reset:
            self.is_number_ = np.array([_holds_numbers(column) for column in columns])
        names = getattr(self, "feature_names_in_", range(len(columns)))
        converted = {}
        for position, column in enumerate(columns):
            is_number = self.is_number_[position]
            converted[str(position)] = _as_numbers(column, names[position]) if is_number else _as_texts(column)
        return pl.DataFrame(converted)

    def _validated_columns(self, X: Features, *, reset: bool) -> list[Column]:
        is_frame = hasattr(X, "columns") and min(X.shape) > 0
        if not is_frame:
            # NumPy would turn the numbers into text, in a list that has both.
            has_text = isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
            X = check_array(X, dtype=object if has_text else None, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return [X[name] for name in X.columns] if is_frame else list(X.T)

    def _encoded(self, X: Features, *, reset: bool, add_categories: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the numeric features, NaN where missing, and the ordinal codes of the categorical ones.

        A missing category has `MISSING_CODE`. All unseen categories share the code after the last known one.
        """
        table = self._table(X, reset=reset)
        categorical = table.select(pl.col(pl.String)).get_columns()
        if reset:
            self.symbols_: list[dict[str, int]] = [{} for _ in categorical]
        codes = np.empty((table.height, len(categorical)), dtype=np.intp)
        for feature, column in enumerate(categorical):
            code_of = self.symbols_[feature]
            if reset or add_categories:
                for category in column.drop_nulls().unique(maintain_order=True):
                    code_of.setdefault(category, len(code_of))
            unseen_code = len(code_of)
            codes[:, feature] = [MISSING_CODE if value is None else code_of.get(value, unseen_code) for value in column]
        numeric = [column.to_numpy() for column in table.select(pl.col(pl.Float64))]
        numbers = np.array(numeric).reshape(len(numeric), table.height).T
        return numbers, codes

    def _targets(self, samples: Sized, y: ArrayLike) -> np.ndarray:
        """Return y as a vector, checked to have one value for each sample."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        targets = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(samples, targets)
        return targets

    def _class_numbers(self, samples: Sized, y: ArrayLike) -> np.ndarray:
        """Set `classes_`, and return each target's position in it."""
        targets = self._targets(samples, y)
        check_classification_targets(targets)
        self.classes_, class_numbers = np.unique(targets, return_inverse=True)
        return class_numbers

    def _one_hot_classes(self, samples: Sized, y: ArrayLike) -> np.ndarray:
        """Set `classes_`, and return a column for each class that is 1 for its samples and 0 for the others."""
        class_numbers = self._class_numbers(samples, y)
        is_of_class = class_numbers[:, None] == np.arange(len(self.classes_))
        return is_of_class.astype(float)


class Vectors(MixedInput):
    """Base of estimators that need numeric vectors."""

    def _vectors(self, X: Features, *, reset: bool) -> np.ndarray:
        """Standardise the numbers, with the mean for a missing one, and one-hot encode the commonest categories."""
        numbers, codes = self._encoded(X, reset=reset)
        if reset:
            present = np.ma.masked_invalid(numbers)
            deviation = present.std(axis=0).filled(0)
            self.mean_ = present.mean(axis=0).filled(0)
            self.scale_ = np.where(deviation > 0, deviation, 1)
            self.common_ = [_commonest_codes(column) for column in codes.T]
        standardised = np.nan_to_num((numbers - self.mean_) / self.scale_)
        one_hot = [column[:, None] == common for column, common in zip(codes.T, self.common_, strict=True)]
        return np.hstack([standardised, *one_hot])


def _commonest_codes(codes: np.ndarray) -> np.ndarray:
    counts = np.bincount(codes[codes != MISSING_CODE])
    return np.argsort(-counts, kind="stable")[:_MOST_ONE_HOT_COLUMNS]


def _holds_numbers(column: Column) -> bool:
    if str(column.dtype).lower().startswith(_CATEGORICAL_DTYPES):
        return False
    values = (value for value in _values(column) if not is_blank(value))
    return all(isinstance(value, Real | date) and not isinstance(value, bool) for value in values)


def _values(column: Column) -> list[Any]:
    return column.to_list() if isinstance(column, pl.Series) else column.tolist()


def _as_numbers(column: Column, name: str | int) -> pl.Series:
    """Return a column as floats, null where missing. A date becomes a count of days."""
    numbers = []
    for row, value in enumerate(_values(column), 1):
        try:
            numbers.append(_as_number(value))
        except (TypeError, ValueError):
            raise ValueError(f"Column {name!r}, row {row}: {value!r} is not a number.") from None
    array = np.array(numbers, dtype=float)
    is_infinite = np.isinf(array)
    if is_infinite.any():
        raise ValueError(f"Column {name!r}, row {is_infinite.argmax() + 1}: infinity is not a number to learn from.")
    return pl.Series(array, nan_to_null=True)


def _as_number(value: float | str | date) -> float:
    if is_blank(value):
        return np.nan
    return value.toordinal() if isinstance(value, date) else float(value)


def _as_texts(column: Column) -> pl.Series:
    texts = [cell_text(value) for value in _values(column)]
    return pl.Series(texts, dtype=pl.String).replace("", None)
