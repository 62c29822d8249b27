"""A typed log. Its rule: every word of a line is understood, or else named in an error."""
