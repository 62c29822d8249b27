"""Moved: see cluedo_env.batch.rewards."""

from cluedo_env.batch.rewards import Transition as Transition
