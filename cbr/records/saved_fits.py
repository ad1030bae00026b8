"""Fits that are made when a query first needs them, so that nobody has to ask a base to learn."""

import hashlib
import math
from collections.abc import Callable
from typing import TypeVar

import polars as pl
import pydantic

from cbr.learning import Model
from cbr.retrieval import Index

Fit = TypeVar("Fit", bound=pydantic.BaseModel)
# A fit holds until the base has grown or shrunk by this factor.
_GROWTH = 1.25
_CASES_IN_DIGEST = 20
_PART = "fit"


def is_current(fitted_count: int, index: Index) -> bool:
    """Say whether a fit on so many cases still speaks for a base."""
    return fitted_count > 0 and fitted_count / _GROWTH <= index.settled.size <= fitted_count * _GROWTH


def saved_fit(index: Index, name: str, fit_type: type[Fit], fit: Callable[[Index], Fit]) -> Fit:
    """Return the fit of that name for the settled cases. It is saved with the search data, if the base is writable.

    The name's first word says what is fitted. A new fit replaces any other with that word.
    """
    settled = index.settled
    context = settled.context

    def load_or_fit() -> Fit:
        saved = context.load(name) if context.keeps_models else None
        if saved and _PART in saved:
            return fit_type.model_validate_json(saved[_PART].item())
        fitted = fit(Index([settled]))
        if context.keeps_models:
            context.save(name, {_PART: pl.DataFrame({"json": [fitted.model_dump_json()]})})
        return fitted

    return settled.cached(name, load_or_fit)


def rough_digest(index: Index, model: Model) -> str:
    """Return a hash of a schema, a model, the first cases and their rough number, which a few more leave as it is."""
    size_class = round(math.log(index.settled.size + 1, _GROWTH))
    first_cases = index.settled.cases.head(_CASES_IN_DIGEST).rows()
    text = f"{index.schema.model_dump_json()}{model.model_dump_json()}{size_class}{first_cases}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]
