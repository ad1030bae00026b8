"""Step 3: the listed addresses that a text could mean, each with its faults."""
