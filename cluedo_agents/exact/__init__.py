"""Exact best responses in games small enough to walk."""
