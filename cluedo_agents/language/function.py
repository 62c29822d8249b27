"""A user's function as a model."""

import copy
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cluedo_agents.language.chat import Messages, Reply
from cluedo_env import StopRun
from cluedo_env.errors import brief

Complete = Callable[[Messages], str | Reply]


@dataclass(frozen=True)
class Function:
    complete: Complete

    def __call__(self, messages: Messages, draw: int | None) -> Reply:
        began = time.perf_counter()
        reply = self.complete(copy.deepcopy(messages))
        if not isinstance(reply, str | Reply):
            raise StopRun(f"the model's function returned {brief(reply)}; make it return the reply as a string")
        return Reply(reply, seconds=time.perf_counter() - began) if isinstance(reply, str) else reply

    def __deepcopy__(self, memo: dict[int, Any]) -> "Function":
        """Copies share the function, which may hold a whole network, unless it is a method of the copied agent."""
        if id(getattr(self.complete, "__self__", self)) in memo:
            return Function(copy.deepcopy(self.complete, memo))
        return self

    @property
    def name(self) -> str:
        named = self.complete if hasattr(self.complete, "__qualname__") else type(self.complete)
        return f"{named.__module__}:{named.__qualname__}"
