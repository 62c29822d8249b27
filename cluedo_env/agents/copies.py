"""Copies of a live agent for the seats of a game, so that what one seat notes down cannot reach another."""

import copy
import inspect
from collections.abc import MutableMapping, MutableSequence, MutableSet
from typing import Any

from cluedo_env.errors import CluedoError

_CONTAINERS = (MutableSet, MutableSequence, MutableMapping)


def _attributes(agent: object) -> dict[str, Any]:
    """The instance's and its classes' alike."""
    return {name: value for name, value in inspect.getmembers_static(agent) if not name.startswith("__")}


def _is_model(value: object) -> bool:
    """A torch module or a Stable-Baselines3 algorithm."""
    return any(callable(getattr(type(value), method, None)) for method in ("parameters", "get_parameters"))


def has_notebook(agent: object) -> bool:
    """Whether it holds an empty set, list or dict: the sign of a memory, in an agent that has no `reset`."""
    return not _is_model(agent) and any(
        isinstance(each, _CONTAINERS) and not each for each in _attributes(agent).values()
    )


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
    """Give the instance its own copy of each set, list or dict that its class holds."""
    for name, value in _attributes(agent).items() if hasattr(agent, "__dict__") else ():
        if isinstance(value, _CONTAINERS) and name not in vars(agent):
            vars(agent)[name] = copy.deepcopy(value)
    return agent
