"""Checks on the keywords, actions and seeds that callers give to the environments."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cluedo_env import checks
from cluedo_env.batch.core import MAX_GAMES
from cluedo_env.encodings.choices import ILLEGAL
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import IllegalActionError, brief
from cluedo_env.variant.rules import RULE_KEYWORDS, Rules

ENCODING_KEYWORDS = tuple(each.name for each in fields(Encoding))
GAME_KEYWORDS = (*RULE_KEYWORDS, *ENCODING_KEYWORDS)
"""The keywords that every environment takes."""
REWARD_KEYWORDS = ("reward", "shaping", "gamma")
AEC_KEYWORDS = (*GAME_KEYWORDS, *REWARD_KEYWORDS, "on_illegal", "illegal_reward", "render_mode")

_BEYOND_ANY_ACTION = 2**31
_USUAL_TYPES = (np.int64, int)


def rules_from(keywords: Mapping[str, Any]) -> Rules:
    """Make `Rules` from only the keywords that were given, so that a preset holds for the rest."""
    return Rules(**{key: keywords[key] for key in RULE_KEYWORDS if key in keywords})


def encoding_from(keywords: Mapping[str, Any]) -> Encoding:
    """Make an `Encoding` from the keywords that name the action space and the observation."""
    return Encoding(**{key: keywords[key] for key in ENCODING_KEYWORDS if key in keywords})


def _as_array(value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError):  # a ragged list, or a tensor that is not on the CPU
        return np.array(None)


def _shown(value: Any) -> str:
    return " ".join(brief(value).split())  # an array prints on several lines


def one_choice(action: Any) -> int:
    """Read one action as an integer, or as ILLEGAL if no mask could allow it. Anything but a number is refused."""
    if type(action) in _USUAL_TYPES:
        number = int(action)
    else:
        array = _as_array(action)
        if array.size != 1 or type(array.item()) not in (int, float):
            raise IllegalActionError(f"an action is one whole number, not {_shown(action)}; choose from the mask")
        number = array.item()
    if 0 <= number < _BEYOND_ANY_ACTION and number % 1 == 0:
        return int(number)
    return ILLEGAL


def many_choices(actions: Any, count: int) -> NDArray[np.int64]:
    """Read one integer for each game, given as a row or a column. Negative numbers become ILLEGAL."""
    array = _as_array(actions)
    if array.dtype.kind == "f" and (np.abs(array) < _BEYOND_ANY_ACTION).all() and (array == array.round()).all():
        array = array.astype(np.int64)
    if array.dtype.kind not in "iu" or array.shape not in ((count,), (count, 1)):
        raise IllegalActionError(f"give {count} whole numbers, one for each game, not {_shown(actions)}")
    return np.maximum(array.astype(np.int64).reshape(count), ILLEGAL)


def gymnasium_seed(seed: object) -> int | None:
    """Check a seed. Gymnasium allows a seed of any size, and one that it draws itself has 128 bits."""
    if isinstance(seed, Integral) and int(seed) > checks.MAX_SEED:
        return int(seed)
    return None if seed is None else checks.seed(seed)


def first_seed(env: Any) -> int:
    """Return the first game's seed. It follows from `np_random_seed`, so that an unseeded run can be repeated."""
    seed = env.np_random_seed
    if seed < 0:  # the user has set `np_random` to a generator of their own
        seed = int(env.np_random.integers(checks.MAX_SEED))
    return seed & checks.MAX_SEED


def independent_seeds(repeats: int) -> list[int]:
    """Return a seed for each repeat of an experiment.

    Different seeds always give independent games, so any different numbers would do as well.

    Args:
        repeats: How many seeds to return, from 1 to 1,000,000.

    Returns:
        A list of different seeds.
    """
    return list(range(checks.whole(repeats, "repeats", 1, MAX_GAMES)))
