"""Checks on values that come from users' files and arguments."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from cluedo_env.errors import CluedoError, IllegalActionError, brief, unknown

MAX_SEED = 2**63 - 1


def word(value: object) -> str:
    """Normalise a keyword for comparison: `Roll Again` becomes `roll_again`."""
    return "_".join(str(value).casefold().replace("-", " ").split())


def fields(value: object, what: str, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Any]:
    """Check that a mapping has the required keys and no unknown ones, in any letter case. Returns it normalised."""
    if not isinstance(value, Mapping):
        raise CluedoError(f"{what} must be an object with keys, not {brief(value)}")
    found = {word(key): item for key, item in value.items()}
    if len(found) != len(value):
        raise CluedoError(f"{what} has one key in two spellings; remove one")
    for key in found:
        if key not in required and key not in optional:
            raise unknown(f"key in {what}:", key, [*required, *optional])
    for key in required:
        if key not in found:
            raise CluedoError(f"{what} has no {key!r}; add it")
    return found


def _unquoted(value: object) -> str:
    """Show a refused value, with a hint if it is only a number or a flag that was written as text."""
    is_quoted = isinstance(value, str) and re.fullmatch(r"\s*(\d+|0\.\d+|true|false)\s*", value, re.IGNORECASE)
    return f"the text {brief(value)}; write it without quotes" if is_quoted else brief(value)


def whole(value: object, what: str, low: int, high: int) -> int:
    """Return an integer from `low` to `high` inclusive, or raise an error that calls the value `what`."""
    if isinstance(value, float) and value.is_integer():  # as spreadsheets and some JSON writers save it
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise CluedoError(f"{what} must be a whole number from {low} to {high:,}, not {_unquoted(value)}")
    return int(value)


def flag(value: object, what: str) -> bool:
    """Return a bool, and refuse everything else."""
    if not isinstance(value, bool | np.bool_):
        raise CluedoError(f"{what} must be true or false, not {_unquoted(value)}")
    return bool(value)


def items(value: object, what: str, low: int, high: int) -> list[Any]:
    """Return a list, tuple or array of `low` to `high` items as a list."""
    if not isinstance(value, list | tuple | np.ndarray) or not low <= len(value) <= high:
        size = f"{low}" if low == high else f"{low} to {high:,}"
        raise CluedoError(f"{what} must be a list of {size} items, not {brief(value)}")
    return list(value)


def label(value: object, what: str) -> str:
    """Return a short printable text, without the spaces around it."""
    if not isinstance(value, str) or not 1 <= len(value.strip()) <= 80 or not value.isprintable():
        raise CluedoError(f"{what} must be printable text of 1 to 80 characters, not {brief(value)}")
    return value.strip()


def choice(value: object, what: str, choices: Iterable[str]) -> str:
    """Return the one of `choices` that a value spells, whatever its letter case and separators."""
    spellings = {word(option): option for option in choices}
    if word(value) not in spellings:
        raise unknown(what, value, spellings.values())
    return spellings[word(value)]


def version(value: object, what: str, newest: int = 1) -> None:
    """Refuse a format that only a later release can read, before its keys are judged."""
    found = value.get("format", newest) if isinstance(value, Mapping) else newest
    if whole(found, f"the format of {what}", 1, 999) > newest:
        raise CluedoError(f"{what} has format {brief(found)}, and this release reads up to {newest}; upgrade cluedo-rl")


def offered(action: object, mask: np.ndarray) -> None:
    """Refuse anything but the number of an action that the mask allows."""
    if isinstance(action, bool) or not isinstance(action, Integral) or not 0 <= int(action) < len(mask):
        raise IllegalActionError(f"an action is a whole number from 0 to {len(mask) - 1}, not {brief(action)}")
    if not mask[int(action)]:
        raise IllegalActionError(f"action {action} is not legal now; choose one that the action mask allows")


def seed(value: object) -> int:
    """Return a seed, which is an integer from 0 to 2**63 - 1."""
    return whole(value, "the seed", 0, MAX_SEED)


def number(value: object, what: str, low: float, high: float) -> float:
    """Return a real number from `low` to `high` inclusive, as a float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
        raise CluedoError(f"{what} must be a number from {low:g} to {high:g}, not {_unquoted(value)}")
    return float(value)
