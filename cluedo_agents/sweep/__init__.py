"""`cluedo sweep`: training settings against each other, over several seeds."""
