"""What is for people: playing, watching a replay, and solving a real game."""
