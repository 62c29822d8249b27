"""Stable-Baselines3 as a client: a native VecEnv, our networks as its policy, and runs exported to its zips."""
