"""Moved: see cluedo_env.batch.batch."""

from cluedo_env.batch.batch import Opponents as Opponents
