"""The exact top k, with each field's part in it."""

from cbr.retrieval.index import Found, Index
from cbr.retrieval.matches import FieldScore, Match
from cbr.retrieval.terms import Term, weighted_terms

__all__ = ["FieldScore", "Found", "Index", "Match", "Term", "weighted_terms"]
