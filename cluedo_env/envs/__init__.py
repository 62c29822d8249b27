"""Adapters for Gymnasium and PettingZoo."""
