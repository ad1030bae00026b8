"""Giving a row its place: a listed point, a point between two, a number in a range, a corner or a block."""
