"""From a name to an agent, and `Traits`, which says how that agent is to be asked."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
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
    """What an agent declares of itself. It is plain data, so it can describe an agent in another process."""

    compiled: bool = False
    """Whether a batch runs its kernel, and never calls it from Python."""
    encoding: Encoding | None = None
    """What an agent that takes arrays is given. Any other gets views."""
    batched: bool = False
    takes_context: bool = False
    padded_events: bool = False
    resets: bool = False
    """Whether `reset` is to be called. That of our base classes serves `act` alone."""
    hears_game_over: bool = False
    stateless: bool = False
    is_policy: bool = False
    runs_program: bool = False
    """Whether each instance has a process of its own, which plays one game at a time."""

    @classmethod
    def of(cls, agent: Any) -> "Traits":
        takes_arrays = isinstance(agent, ArrayAgent)
        method = agent.act_arrays if takes_arrays else getattr(agent, "act_batch", None)
        # A subclass that has its own way to act is played through that, and not by the kernel that it inherits.
        compiled = isinstance(agent, CompiledAgent) and type(agent).act is CompiledAgent.act and method is None
        reset = getattr(agent, "reset", None)
        resets = reset is not None
        if method is not None or compiled:
            resets &= getattr(reset, "__func__", None) not in (ArrayAgent.reset, CompiledAgent.reset, Seeded.reset)
        return cls(
            compiled=compiled,
            encoding=encoding_of(agent) if takes_arrays else None,
            batched=method is not None,
            takes_context=has_context(method),
            padded_events=getattr(agent, "padded_events", False) is True,
            resets=resets,
            hears_game_over=callable(getattr(agent, "game_over", None)),
            stateless=compiled or _declares_stateless(agent),
            is_policy=isinstance(agent, Policy),
            runs_program=getattr(agent, "runs_program", False) is True,
        )

    @property
    def hears_of_games(self) -> bool:
        """Whether it is told when a game begins or ends."""
        return self.resets or self.hears_game_over

    @property
    def follows_one_game(self) -> bool:
        """An agent that is told of its game, and asked for one decision at a time, can keep notes of one game only."""
        return self.hears_of_games and not self.batched

    def slot(self, agent: Any) -> np.ndarray:
        """The agent as the kernels know it: an array of one AGENT_SLOT."""
        if self.compiled:
            return agent.slot
        slots = np.zeros(1, AGENT_SLOT)
        if self.encoding:
            slots["skips_forced"] = True
            slots["encoding"] = self.encoding.array
        return slots

    def call(self, agent: Any, arguments: tuple[Any, ...], context: Context | None = None) -> Any:
        """Ask the agent, and return its answers. Where it raises, the error stands in place of what it would return.

        `arguments` are the three arrays of `act_arrays`, or else a list of views alone.
        """
        if not self.batched:
            return [_attempt(agent.act, view) for view in arguments[0]]
        method = agent.act_arrays if self.encoding else agent.act_batch
        return _attempt(partial(method, context=context) if self.takes_context else method, *arguments)


def is_our_class(kind: type) -> bool:
    """Whether this project defines the class. A user's subclass of one of ours is the user's."""
    return kind.__module__.startswith(("cluedo_env.", "cluedo_agents."))


def _declares_stateless(agent: Any) -> bool:
    """Our classes promise it for themselves alone. A user's subclass may keep notes, and so must say it again."""
    if getattr(agent, "stateless", False) is not True:
        return False
    if is_our_class(type(agent)) or "stateless" in getattr(agent, "__dict__", ()):
        return True
    return any("stateless" in vars(kind) and not is_our_class(kind) for kind in type(agent).__mro__)


def _attempt(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except BaseException as error:
        reraise_if_stopping(error)
        return error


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
