"""Finding duplicates: retrieval against the base itself."""
