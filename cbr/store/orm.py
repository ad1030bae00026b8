"""The tables' models and SQLModel's query builders, imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlmodel import col, delete, func, select, update

    from cbr.store.tables import Action, DecisionRow, Derived, Edit, Layer, Link, PastEdition, RuleRow, Table

__all__ = ["col", "delete", "func", "select", "update"]
__all__ += ["Action", "DecisionRow", "Derived", "Edit", "Layer", "Link", "PastEdition", "RuleRow", "Table"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("sqlmodel" if name.islower() else "cbr.store.tables"), name)
