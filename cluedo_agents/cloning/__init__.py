"""Learning how an agent or a person plays, from games alone. This needs torch; using what was learned does not."""
