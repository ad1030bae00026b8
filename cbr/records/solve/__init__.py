"""Solving a query: a class or a number from its nearest solved cases."""
