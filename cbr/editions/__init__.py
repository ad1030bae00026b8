"""Putting new cases or a new schema in place of the stored ones, and keeping the work that was done on those."""
