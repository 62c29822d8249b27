"""Games as words, terminal text and pictures."""
