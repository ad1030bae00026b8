"""The optional parts of the address domain. `cbr.cycle.protocols` says what each method is for."""
