"""The cycle that every domain shares: answering, acceptance, decisions and refitting."""
