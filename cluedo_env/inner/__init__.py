"""The inner interface: all that `cluedo_agents` may use of the engine besides its public names. It is not public."""
