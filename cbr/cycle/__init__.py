"""The cycle around retrieval: reuse, revise, retain, and maintenance."""
