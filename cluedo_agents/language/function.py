"""A user's function as a model."""

import copy
import inspect
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import CodeType
from typing import Any

from cluedo_agents.language.chat import Messages, Reply
from cluedo_agents.language.transcripts import digest
from cluedo_env import StopRun
from cluedo_env.errors import brief

Complete = Callable[[Messages], str | Reply]
_SAMPLED_WEIGHTS = 64  # of each tensor. Training changes nearly all of one's weights, or none.


@dataclass(frozen=True)
class Function:
    complete: Complete

    def __call__(self, messages: Messages, draw: int | None) -> Reply:
        began, reply = time.perf_counter(), self.complete(copy.deepcopy(messages))
        if not isinstance(reply, str | Reply):
            raise StopRun(f"the model's function returned {brief(reply)}; make it return the reply as a string")
        return Reply(reply, seconds=time.perf_counter() - began) if isinstance(reply, str) else reply

    @property
    def name(self) -> str:
        named = self.complete if hasattr(self.complete, "__qualname__") else type(self.complete)
        return f"{named.__module__}:{named.__qualname__}"

    def code_digest(self) -> str:
        """Of its code, and of the texts and its module's functions that it uses. Other edits waste no reply."""
        return digest([each for each in _ingredients(self.complete, set()) if isinstance(each, str)])[:12]

    def weights_digest(self) -> str:
        """Of the torch networks that it uses, as they are now; or empty. Asking again cannot tell if they sample."""
        networks = {id(each): each for each in _ingredients(self.complete, set()) if not isinstance(each, str)}.values()
        tensors = (each.flatten() for network in networks for each in network.parameters() if not each.is_meta)
        samples = [each[:: len(each) // _SAMPLED_WEIGHTS + 1].tolist() for each in tensors]
        return digest(samples)[:12] if samples else ""


def _networks_in(value: Any) -> list[Any]:
    """It may be one, or hold some, as a pipeline or the owner of a method does."""
    if (torch := sys.modules.get("torch")) is None:
        return []
    if isinstance(owner := getattr(value, "__self__", value), torch.nn.Module):
        return [owner]
    return [each for each in list(getattr(owner, "__dict__", {}).values()) if isinstance(each, torch.nn.Module)]


def _ingredients(value: Any, met: set[int]) -> Iterator[Any]:
    """Texts that stand for code and settings, and networks."""
    yield from _networks_in(value)
    if isinstance(value, str | float):  # a whole number is as likely to be a counter as a setting
        yield repr(value)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names} {[each for each in value.co_consts if isinstance(each, int)]}"
        yield from (part for each in value.co_consts for part in _ingredients(each, met))
    elif callable(value) and id(value) not in met:
        met.add(id(value))
        if isinstance(value, partial):
            parts = [value.func, *value.args, *value.keywords.values()]
        elif inspect.isfunction(value) or inspect.ismethod(value):
            named = list(getattr(value, "__defaults__", None) or ())
            with suppress(ValueError):  # a variable that has no value yet
                used = inspect.getclosurevars(value)
                named += [*used.nonlocals.values(), *used.globals.values()]
            yield from (network for each in named for network in _networks_in(each))
            own = [each for each in named if not callable(each) or inspect.getmodule(each) is inspect.getmodule(value)]
            parts = [value.__code__, *own]
        else:
            parts = list(filter(inspect.isfunction, vars(value if inspect.isclass(value) else type(value)).values()))
        yield from (part for each in parts for part in _ingredients(each, met))
