"""Step 2: the list's streets, towns, buildings and units, kept in the base and read as they are needed.

The index is a set of texts by key, in `cbr.store.lookups`. `entries.py` says which keys there are.
"""
