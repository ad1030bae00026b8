"""Step 1: take typed text apart, in each plausible way."""
