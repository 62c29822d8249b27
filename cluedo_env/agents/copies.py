"""Copies of an agent that share none of its notes, so that what one seat learns cannot reach another.

All that the agent holds is copied, except code and what PyTorch trains. `copy.deepcopy` cannot be told to leave a type
out, and it shares all closures, so the copy goes through a pickler instead. The bytes never leave this module.
"""

import copy
import io
import pickle
import random
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cluedo_env.errors import CluedoError

_CONSTANTS = (str, bytes, int, float, frozenset, types.NoneType)
_BUILT_IN = frozenset({*_CONSTANTS, bool, list, tuple, dict, set})
_CODE = (type, types.ModuleType, types.CodeType, types.MappingProxyType, property, weakref.ref)
_TRAINED = {"torch.nn": "Parameter", "torch.optim": "Optimizer", "stable_baselines3.common.base_class": "BaseAlgorithm"}
_Way = Callable[[Any, dict[int, Any]], Any]
"""From a part and the memo of its copy to what that copy has in the part's place."""
# Each copy gets a random stream of its own, or every game would meet the same numbers.
_NEW_STREAM: dict[type, _Way] = {
    np.random.Generator: lambda rng, _: rng.spawn(1)[0],
    np.random.RandomState: lambda rng, _: np.random.RandomState(rng.randint(2**31)),
    random.Random: lambda rng, _: random.Random(rng.getrandbits(64)),
}


def copies_of(agent: Any, count: int) -> list[Any]:
    """Copy an agent as it is now. The copies share its torch parameters, and so play them while they are trained."""
    return [_given(twin, class_data) for twin, class_data in _copied((agent, _class_data(agent)), count, agent)]


def with_own_class_data(agent: Any) -> Any:
    """Give a new instance its own copy of the data that it would share with others through its class."""
    return _given(agent, _copied(_class_data(agent), 1, agent)[0])


def _class_data(agent: Any) -> dict[str, Any]:
    """The values that `self.name` finds in the agent's classes, but for methods, properties and constants."""
    found: dict[str, Any] = {}
    for kind in reversed(type(agent).__mro__):
        found.update(vars(kind))
    own = getattr(agent, "__dict__", {})
    return {
        name: value
        for name, value in found.items()
        if not (name.startswith(("__", "_abc_")) or name in own)
        and not (isinstance(value, _CONSTANTS) or hasattr(type(value), "__get__"))
    }


def _given(agent: Any, class_data: dict[str, Any]) -> Any:
    getattr(agent, "__dict__", {}).update(class_data)
    return agent


def _copied(value: Any, count: int, agent: Any) -> list[Any]:
    try:
        writer = _Writer(stream := io.BytesIO())
        writer.dump(value)
        return [_Reader(stream.getvalue(), writer.aside).load() for _ in range(count)]
    except Exception as error:
        raise CluedoError(
            f"{type(agent).__name__} cannot be copied for each seat ({type(error).__name__}: {error}); set "
            "`stateless = True` if it keeps nothing between decisions, give it a __deepcopy__, or make that part in "
            "__init__ and name the agent as module:Class"
        ) from error


class _Writer(pickle.Pickler):
    """A part that is shared, or that has its own way of being copied, is set `aside` with that way."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.aside: dict[int, tuple[Any, _Way]] = {}
        # An agent can hold these libraries' objects only if they are imported already.
        trained = [getattr(sys.modules[module], name) for module, name in _TRAINED.items() if module in sys.modules]
        self._shared = (*_CODE, _Original, *trained)
        self._tensor = sys.modules["torch"].Tensor if "torch" in sys.modules else ()

    def persistent_id(self, part: Any) -> int | None:
        if type(part) in _BUILT_IN or not (way := self._way_for(part)):
            return None
        self.aside[id(part)] = part, way
        return id(part)

    def _way_for(self, part: Any) -> _Way | None:
        if isinstance(part, self._shared) or type(part) is object:  # a sentinel is known by its identity
            return _share
        if isinstance(part, types.FunctionType):
            return None if part.__closure__ else _share
        if isinstance(part, self._tensor):
            return _share if part.is_leaf and part.requires_grad else _clone
        if type(part) in _NEW_STREAM:
            return _NEW_STREAM[type(part)]
        return copy.deepcopy if hasattr(type(part), "__deepcopy__") else None

    def reducer_override(self, part: Any) -> Any:
        """A closure keeps its code and its module's globals, and gets copies of the variables that it captured."""
        if isinstance(part, types.FunctionType):
            return _with_closure, (_Original(part), part.__closure__), vars(part)
        if isinstance(part, types.CellType):
            is_empty = part == types.CellType()
            return types.CellType, (), None if is_empty else (None, {"cell_contents": part.cell_contents})
        if isinstance(part, types.MethodType):
            return types.MethodType, (part.__func__, part.__self__)
        return NotImplemented


class _Reader(pickle.Unpickler):
    def __init__(self, written: bytes, aside: dict[int, tuple[Any, _Way]]) -> None:
        super().__init__(io.BytesIO(written))
        self._aside = aside
        self._made: dict[int, Any] = {}  # the memo of `copy.deepcopy`, so that a part which is held twice stays one

    def persistent_load(self, key: int) -> Any:
        if key not in self._made:
            part, way = self._aside[key]
            self._made[key] = way(part, self._made)
        return self._made[key]


def _share(part: Any, _: object) -> Any:
    return part


def _clone(tensor: Any, _: object) -> Any:
    """Unlike `copy.deepcopy`, this takes the result of a computation too, such as a recurrent network's state."""
    return tensor.detach().clone()


class _Original(NamedTuple):
    """Marks a closure that is passed as it is, to be the pattern for its copy."""

    function: Any


def _with_closure(original: _Original, cells: tuple[types.CellType, ...]) -> types.FunctionType:
    old = original.function
    function = types.FunctionType(old.__code__, old.__globals__, old.__name__, old.__defaults__, cells)
    function.__kwdefaults__ = old.__kwdefaults__
    return function
