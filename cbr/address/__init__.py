"""Address correction: the engine's first domain."""

from cbr.address.correction import Correction
from cbr.address.corrector import Corrector
from cbr.address.standardizing import Standardized, standardize, standardize_many

__all__ = ["Correction", "Corrector", "Standardized", "standardize", "standardize_many"]
