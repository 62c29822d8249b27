"""`cluedo bench`: our speed beside that of peers, in one run."""
