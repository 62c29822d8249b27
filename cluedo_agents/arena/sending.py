"""Sending a live agent to another process, with the user's modules as they are now.

A notebook or a script may have changed what is in them, and importing them again there would silently lose that.
"""

import inspect
import io
import operator
import sys
from contextlib import ExitStack
from functools import cache, partial
from pathlib import PurePath
from types import ModuleType
from typing import Any

import cloudpickle

from cluedo_agents.arena.profiles import describe_error
from cluedo_env import CluedoError

WHAT_TO_DECLARE = (
    "set `stateless = True` if it keeps nothing between decisions, name it as module:Class, or pass isolate=False"
)
_NOT_THE_USERS = sys.stdlib_module_names | {"cluedo_env", "cluedo_agents"}
_CACHED_FUNCTION = type(cache(print))


def users_modules() -> list[ModuleType]:
    """The imported source files that are neither Python's, nor an installed library's, nor ours."""
    found = []
    for name, module in list(sys.modules.items()):
        # Some libraries' modules are lazy, and import much when they are asked for an attribute.
        space = vars(module) if type(module) is ModuleType else {}
        file = PurePath(str(space.get("__file__")))
        is_source = space.get("__name__") == name and file.suffix == ".py"
        is_installed = "site-packages" in file.parts or "dist-packages" in file.parts
        if is_source and not is_installed and name.partition(".")[0] not in _NOT_THE_USERS:
            found.append(module)
    return found


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        """A cached function would go by its name, which loses a network that it has made and that was then trained."""
        by_value = isinstance(part, _CACHED_FUNCTION) and (
            part.__module__ in {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        )
        if not by_value:
            return super().reducer_override(part)
        if part.cache_info().currsize and not inspect.signature(part).parameters:
            return cache, (partial(operator.getitem, [part()], 0),)
        return cache, (part.__wrapped__,)


def pickled(agent: Any) -> bytes:
    """The agent, with whatever it uses of the user's modules."""
    with ExitStack() as stack:
        for module in users_modules():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Pickler(written := io.BytesIO()).dump(agent)
        except Exception as error:
            raise CluedoError(
                f"{type(agent).__name__} cannot be sent to the processes that keep its seats apart "
                f"({describe_error(error)}); {WHAT_TO_DECLARE}"
            ) from error
    return written.getvalue()
