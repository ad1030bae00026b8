"""Conflicts: what shows that two look-alikes are different things, however similar the rest of them is.

A conflict is a substitution: each side has a size, a code or a given name that the other lacks, in the same place.
An omission is none. `retrieve` takes a conflict as a veto, and `dedupe` holds the pair for a person.
"""
