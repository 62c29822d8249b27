"""The reward for learning something about the envelope."""

from typing import Any

SHAPING_SCALE = 0.1


def shaping_term(entropy: Any, next_entropy: Any, terminated: Any, gamma: float) -> Any:
    """The change of a potential that is zero at every real ending, so that the best policy stays the best."""
    return SHAPING_SCALE * (entropy - gamma * next_entropy * ~terminated)
