"""One game, one seat's view of it, and its record."""
