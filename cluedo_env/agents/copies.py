"""Copies of a live agent for the seats of a game, so that what one seat notes down cannot reach another."""

import copy
import inspect
from collections.abc import Mapping, MutableMapping, MutableSequence, MutableSet
from itertools import islice
from typing import Any

from cluedo_env.errors import CluedoError

_CONTAINERS = (MutableSet, MutableSequence, MutableMapping)
_DEEPEST = 3


def _attributes(agent: object) -> dict[str, Any]:
    """The instance's and its classes' alike."""
    return {name: value for name, value in inspect.getmembers_static(agent) if not name.startswith("__")}


def _is_model(value: object) -> bool:
    """A torch module or a Stable-Baselines3 algorithm."""
    return any(callable(getattr(type(value), method, None)) for method in ("parameters", "get_parameters"))


def _is_notebook(value: object, depth: int = _DEEPEST) -> bool:
    """Whether it is, or holds, an empty set, list or dict."""
    if isinstance(value, _CONTAINERS) and not value:
        return True
    if not depth or callable(value) or inspect.ismodule(value) or _is_model(value):
        return False
    held = value if isinstance(value, (*_CONTAINERS, tuple)) else getattr(value, "__dict__", ())
    return any(
        _is_notebook(each, depth - 1) for each in islice(held.values() if isinstance(held, Mapping) else held, 100)
    )


def has_notebook(agent: object) -> bool:
    """The sign of a memory in an agent that has no `reset`.

    Any other such agent is not copied, so that it plays with whatever weights its owner gives it later.
    """
    return not _is_model(agent) and any(map(_is_notebook, _attributes(agent).values()))


def separate_copy(agent: Any) -> Any:
    """A deep copy that still shares the agent's models, so that it plays their weights as they are being trained."""
    if getattr(agent, "stateless", False) is True:
        return copy.copy(agent)  # it needs only a generator of its own
    shared = {id(value): value for value in _attributes(agent).values() if _is_model(value)}
    if _is_model(agent) and hasattr(agent, "parameters"):
        shared |= {id(weights): weights for weights in agent.parameters()}
    try:
        return with_own_containers(copy.deepcopy(agent, shared))
    except Exception as error:
        raise CluedoError(
            f"{type(agent).__name__} cannot be copied for each seat ({type(error).__name__}: {error}); name it as "
            "module:Class, give it a __deepcopy__, or set `stateless = True` if it keeps nothing between decisions"
        ) from error


def with_own_containers(agent: Any) -> Any:
    """Give the instance its own copy of each set, list, dict or notebook that its class holds."""
    for name, value in _attributes(agent).items() if hasattr(agent, "__dict__") else ():
        if (isinstance(value, _CONTAINERS) or _is_notebook(value)) and name not in vars(agent):
            vars(agent)[name] = copy.deepcopy(value)
    return agent
