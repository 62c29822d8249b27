"""`cluedo play --web`: a small server for one page."""
