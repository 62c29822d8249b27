"""What the engine knows of a player: `Agent` and `Policy`, and the faster ways of being one."""
