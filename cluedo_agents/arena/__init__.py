"""Matches and tournaments on shared deals, and their statistics."""
