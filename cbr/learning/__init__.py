"""Weights and confidence, learned by making the right case win."""

from cbr.learning.model import Model

__all__ = ["Model"]
