"""How a game is played: its state, the legal actions and what each one does."""
