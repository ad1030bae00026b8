"""Step 2: the list's streets, towns, buildings and units, arranged for look-up."""
