"""The exact clue sheet for a game at a real table."""
