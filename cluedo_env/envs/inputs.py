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
"""What every environment takes."""

_BEYOND_ANY_ACTION = 2**31
_USUAL_TYPES = (np.int64, int)


def rules_from(keywords: Mapping[str, Any]) -> Rules:
    """Only the keywords that were given are passed on, so that a preset holds for the rest."""
    return Rules(**{key: keywords[key] for key in RULE_KEYWORDS if key in keywords})


def encoding_from(keywords: Mapping[str, Any]) -> Encoding:
    return Encoding(**{key: keywords[key] for key in ENCODING_KEYWORDS if key in keywords})


def _as_array(value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except (ValueError, TypeError, RuntimeError):  # a ragged list, or a tensor that is not on the processor
        return np.array(None)


def _shown(value: Any) -> str:
    return " ".join(brief(value).split())  # an array prints on several lines


def one_choice(action: Any) -> int:
    """A number as a choice, or ILLEGAL if no mask could allow it. Anything else is a slip, and is refused."""
    if type(action) in _USUAL_TYPES:
        number = int(action)
    elif (array := _as_array(action)).size != 1 or type(number := array.item()) not in (int, float):
        raise IllegalActionError(f"an action is one whole number, not {_shown(action)}; choose from the mask")
    return int(number) if 0 <= number < _BEYOND_ANY_ACTION and number % 1 == 0 else ILLEGAL


def many_choices(actions: Any, count: int) -> NDArray[np.int64]:
    """One whole number for each game, as a row or a column."""
    array = _as_array(actions)
    if array.dtype.kind == "f" and (np.abs(array) < _BEYOND_ANY_ACTION).all() and (array == array.round()).all():
        array = array.astype(np.int64)
    if array.dtype.kind not in "iu" or array.shape not in ((count,), (count, 1)):
        raise IllegalActionError(f"give {count} whole numbers, one for each game, not {_shown(actions)}")
    return np.maximum(array.astype(np.int64).reshape(count), ILLEGAL)


def gymnasium_seed(seed: object) -> int | None:
    """Gymnasium allows a seed of any size, and one that it draws itself has 128 bits."""
    if isinstance(seed, Integral) and int(seed) > checks.MAX_SEED:
        return int(seed)
    return None if seed is None else checks.seed(seed)


def first_seed(env: Any) -> int:
    """The first game's seed. It follows from `np_random_seed`, so that an unseeded run can be repeated."""
    seed = env.np_random_seed
    if seed < 0:  # the user has set `np_random` to a generator of their own
        seed = int(env.np_random.integers(checks.MAX_SEED))
    return seed & checks.MAX_SEED


def independent_seeds(repeats: int) -> list[int]:
    """A seed for each repeat of an experiment. Any different numbers would do as well."""
    return list(range(checks.whole(repeats, "repeats", 1, MAX_GAMES)))
