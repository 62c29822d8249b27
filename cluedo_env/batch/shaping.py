"""Moved: see cluedo_env.batch.rewards."""

from cluedo_env.batch.rewards import SHAPING_SCALE as SHAPING_SCALE
