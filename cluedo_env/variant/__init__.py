"""What a variant is: its cards, its board, its deck and its table of actions."""
