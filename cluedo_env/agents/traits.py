"""The one door for agents: a name becomes an agent, and `Traits` says once how that is to be asked."""

import os
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from cluedo_env.agents.arrays import ArrayAgent, encoding_of, has_context
from cluedo_env.agents.compiled import AGENT_SLOT, CompiledAgent
from cluedo_env.agents.interface import Agent, Context, Policy, Seeded
from cluedo_env.encodings.encoding import Encoding
from cluedo_env.errors import CluedoError, StopRun, brief
from cluedo_env.variant.rules import Rules

ENTRY_POINTS = "cluedo.agents"


@dataclass(frozen=True)
class Traits:
    """Plain data, so that it can describe an agent that lives in another process."""

    compiled: bool = False
    encoding: Encoding | None = None
    """What an agent that takes arrays is given. Any other gets views."""
    batched: bool = False
    takes_context: bool = False
    padded_events: bool = False
    resets: bool = False
    """Whether it has a `reset` of its own. That of our base classes serves `act` alone."""
    hears_game_over: bool = False
    stateless: bool = False
    is_policy: bool = False
    runs_program: bool = False
    """Whether each instance has a process of its own, which plays one game at a time."""

    @classmethod
    def of(cls, agent: Any) -> "Traits":
        takes_arrays = isinstance(agent, ArrayAgent)
        method = agent.act_arrays if takes_arrays else getattr(agent, "act_batch", None)
        reset = getattr(agent, "reset", None)
        inherited = (ArrayAgent.reset, CompiledAgent.reset)
        if method is not None or isinstance(agent, CompiledAgent):
            resets = reset is not None and getattr(reset, "__func__", None) not in (*inherited, Seeded.reset)
        else:
            resets = reset is not None
        return cls(
            compiled=isinstance(agent, CompiledAgent),
            encoding=encoding_of(agent) if takes_arrays else None,
            batched=method is not None,
            takes_context=has_context(method),
            padded_events=getattr(agent, "padded_events", False) is True,
            resets=resets,
            hears_game_over=callable(getattr(agent, "game_over", None)),
            stateless=getattr(agent, "stateless", False) is True,
            is_policy=isinstance(agent, Policy),
            runs_program=getattr(agent, "runs_program", False) is True,
        )

    def slot(self, agent: Any) -> np.ndarray:
        """The agent as the kernels know it: an array of one AGENT_SLOT."""
        if self.compiled:
            return agent.slot
        slots = np.zeros(1, AGENT_SLOT)
        if self.encoding:
            slots["skips_forced"], slots["encoding"] = True, self.encoding.array
        return slots

    def call(self, agent: Any, arguments: tuple[Any, ...], context: Context | None = None) -> Any:
        """An answer for each game. `arguments` are the three arrays of `act_arrays`, or else a list of views alone."""
        if not self.batched:
            return [agent.act(view) for view in arguments[0]]
        method = agent.act_arrays if self.encoding else agent.act_batch
        return method(*arguments, context=context) if self.takes_context else method(*arguments)


def check_plays(agent: Any, rules: Rules) -> None:
    """Let an agent refuse a variant, or get ready for it."""
    if callable(check := getattr(agent, "check_rules", None)):
        check(rules)


def reraise_if_stopping(error: BaseException) -> None:
    """Ctrl-C and StopRun are no failure of the agent's, even from inside a group of tasks."""
    if isinstance(error, KeyboardInterrupt | StopRun):
        raise error
    for part in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        reraise_if_stopping(part)


@cache
def _finders() -> list[Any]:
    # Ours comes last, because it explains a name that nobody knows.
    points = sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name == "builtin")
    return [point.load() for point in points]


def find_agent(given: object) -> Agent:
    """A live agent as it is, or the one that an installed package has under that name.

    An entry point is a function from a name to an agent, or to None if the name is not its own.
    """
    if not isinstance(given, str | os.PathLike):
        if isinstance(given, type) or not callable(getattr(given, "act", None)):
            raise CluedoError(f"an agent is a name or an object with act(view), not {brief(given)}")
        return given  # type: ignore[return-value]
    for finder in _finders():
        if (agent := finder(os.fspath(given))) is not None:
            return agent
    raise CluedoError(f"no installed package has an agent called {brief(given)}; install cluedo-rl with pip")
