"""Moved."""

from cluedo_env.variant.rules import PRESETS

__all__ = ["PRESETS"]
