"""An agent as the arena seats it.

Each deal is played from every seat and at many tables, so whatever met a deal twice could know its cards. Therefore
each seat of each table has an instance of its own, which plays it on many deals. For a user's agent that instance is
in a process of its own, since notes can also be kept in a module's globals.
"""

import multiprocessing
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import Any

from cluedo_agents.arena.isolation import Processes, described
from cluedo_agents.arena.profiles import Profile
from cluedo_agents.arena.sending import pickled
from cluedo_agents.networks.stored import trained_rules
from cluedo_agents.registry import is_ours, make_agent, run_path
from cluedo_env import Rules, checks
from cluedo_env.agents.instances import Instances, LocalInstances
from cluedo_env.agents.traits import Traits, is_our_class
from cluedo_env.errors import printable

_LONGEST_LIMIT = 86_400


class Entrant:
    """An agent's instances, with what the arena needs to know to schedule its games.

    Attributes:
        agent: The agent as it was given or first made. It is None under `isolate=True`.
        shared: Whether it needs no instance for each table and seat.
        takes_arrays: Whether it is compiled or an `ArrayAgent`, and so needs no views.
        searches: Whether one of its games is worth a thread.
        quick: Whether it is one of our heuristics or networks, which play a game in a few milliseconds.
    """

    def __init__(self, agent: Any, profile: Profile, instances: Instances, one_game_at_a_time: bool = False) -> None:
        self.agent = agent
        self.profile = profile
        self.instances = instances
        self.one_game_at_a_time = one_game_at_a_time
        self.shared = profile.traits.stateless and agent is not None
        self.takes_arrays = profile.traits.compiled or profile.traits.encoding is not None
        self.searches = self.takes_arrays and getattr(agent, "reads_history", False)
        self.quick = self.shared and self.takes_arrays and is_our_class(type(agent)) and not self.searches

    def keep_tables(self, tables: Collection[int]) -> None:
        """The games so far are over, and the next are at these tables."""
        self.instances.keep_tables(tables)

    def take_counts(self) -> dict[str, float]:
        """What the agent has counted since the last call, such as a language model's tokens."""
        return self.instances.take_counts()

    def close(self) -> None:
        self.instances.close()


class _InProcess(LocalInstances):
    """An outside program plays any number of games, one after the other, and keeps the time limit itself."""

    def __init__(self, given: Any, rules: Rules, time_limit: float | None) -> None:
        super().__init__(given, rules)
        self.per_game &= not self.traits.runs_program
        self._time_limit = time_limit

    def new_agent(self) -> Any:
        agent = super().new_agent()
        if self.traits.runs_program and self._time_limit:
            agent.timeout = self._time_limit
        return agent


def enter(given: Any, rules: Rules, isolate: bool | None = None, time_limit: float | None = None) -> Entrant:
    """The entrant for a name or a live agent. docs/arena.md has a table of the levels of isolation."""
    name = _name_of(given)
    if isolate and not (is_ours(name) if name else is_our_class(type(given)) and Traits.of(given).compiled):
        source = _source(given)
        profile = described(source, rules, time_limit)
        if not profile.traits.runs_program:
            processes = Processes(profile, source, rules, one_game=True, time_limit=time_limit)
            return Entrant(None, profile, processes, one_game_at_a_time=True)
    local = _InProcess(given, rules, time_limit)
    agent = local.agent
    traits = local.traits
    profile = Profile.of(local.agent)
    if isolate is None and not (traits.stateless or traits.runs_program or is_our_class(type(agent))):
        declares_memory = getattr(agent, "stateless", None) is False or traits.hears_of_games or traits.takes_context
        if traits.batched and not declares_memory and multiprocessing.parent_process() is None:  # not in each worker
            _suggest_stateless(profile.class_name)
        return Entrant(agent, profile, Processes(profile, _source(given), rules, one_game=False, time_limit=None))
    local.check_copies()
    return Entrant(agent, profile, local, one_game_at_a_time=traits.runs_program)


@cache
def _suggest_stateless(class_name: str) -> None:
    note = (
        f"note: {class_name} runs in a process for each seat, which is several times slower for a network; if it keeps "
        "nothing between decisions, set `stateless = True` in its class (`stateless = False` ends this note)"
    )
    print(printable(note), file=sys.stderr)


def _name_of(given: object) -> str | None:
    """None for a live agent."""
    return os.fspath(given) if isinstance(given, str | os.PathLike) else None


def _source(given: Any) -> str | bytes:
    """What another process makes the agent from. It cannot import the user's script."""
    name = _name_of(given)
    return name if name is not None and "__main__:" not in name else pickled(make_agent(given))


@contextmanager
def entered(
    agents: Sequence[Any], rules: Rules, isolate: bool | None = None, time_limit: float | None = None
) -> Iterator[list[Entrant]]:
    """Enter the agents for the length of a block. One that is an `Entrant` already stays open."""
    with ExitStack() as stack:
        yield [
            each if isinstance(each, Entrant) else stack.enter_context(closing(enter(each, rules, isolate, time_limit)))
            for each in agents
        ]


def checked_isolation(isolate: object, time_limit: object) -> tuple[bool | None, float | None]:
    """A time limit needs a process for each game, and so turns that on."""
    flag = None if isolate is None else checks.flag(isolate, "isolate")
    if time_limit is None:
        return flag, None
    return True, checks.number(time_limit, "the time limit in seconds", 1e-3, _LONGEST_LIMIT)


def deals_for(entrants: Sequence[Entrant], usual: int) -> int:
    """The number of deals where the user names none."""
    return min(usual, *(each.profile.usual_deals or usual for each in entrants))


def own_rules(given: object) -> Rules | None:
    """The rules that a run was trained on. Other agents, and the shipped networks, have none of their own."""
    path = run_path(_name_of(given) or "")
    return trained_rules(path) if path else None
