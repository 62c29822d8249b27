"""Many games at once, and the agents seated at them."""
