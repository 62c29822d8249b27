"""Importing this module registers `cluedo-v0` for `pettingzoo.make`."""

from cluedo_env.errors import MissingExtraError, require_extra

require_extra("pettingzoo", "cluedo_env.pettingzoo")

import pettingzoo  # noqa: E402 - only after the clear error

__all__: list[str] = []

if not hasattr(pettingzoo, "register"):
    raise MissingExtraError(f"PettingZoo {pettingzoo.__version__} has no registry; upgrade it, or call aec_env()")
pettingzoo.register("aec", "cluedo-v0", entry_point="cluedo_env:aec_env")
