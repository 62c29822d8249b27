"""The compiled agents, and the parts that they share."""
