"""The game itself: cards, boards, state, legal actions and the step function."""
