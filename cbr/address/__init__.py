"""Address correction: the engine's first domain."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbr.address.correction import Correction
    from cbr.address.corrector import Corrector
    from cbr.address.standardizing import Standardized, standardize, standardize_many

__all__ = ["Correction", "Corrector", "Standardized", "standardize", "standardize_many"]

_MODULE_OF_NAME = {
    "Correction": "correction",
    "Corrector": "corrector",
    "Standardized": "standardizing",
    "standardize": "standardizing",
    "standardize_many": "standardizing",
}


def __getattr__(name: str) -> object:
    """Import a name on its first use, so that a search for one address loads nothing heavy."""
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'cbr.address' has no attribute {name!r}")
    module = import_module(f"cbr.address.{_MODULE_OF_NAME[name]}")
    return getattr(module, name)
