"""Step 4: the answer's address, changes and alternatives, as text and columns."""
