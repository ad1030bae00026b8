"""Matching a query to the case that stands for the same thing."""
