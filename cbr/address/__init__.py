"""Address correction: the engine's first domain."""

from cbr.address.correction import Correction
from cbr.address.corrector import Corrector

__all__ = ["Correction", "Corrector"]
