"""The domain of plain tables: matching records, and solving for a target."""
