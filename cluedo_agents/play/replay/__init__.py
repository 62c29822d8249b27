"""A record as a page or an animation."""
