"""An agent as the arena seats it.

Each deal is played from every seat and at many tables, so whatever met a deal twice could know its cards. Therefore
each seat of each table has an instance of its own, which plays it on many deals. For a user's agent that instance is
in a process of its own, since notes can also be kept in a class, a module or a closure.
"""

import sys
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import numpy as np

from cluedo_agents.arena import isolation
from cluedo_agents.arena.host import SLOW_TO_IMPORT
from cluedo_agents.arena.profiles import (
    Profile,
    RemoteError,
    describe_error,
    fresh_instance,
    made_for,
    name_of,
    plays_one_game,
    source_code,
)
from cluedo_agents.networks.stored import trained_rules
from cluedo_agents.registry import is_ours, make_agent, module_named, run_path
from cluedo_env import CluedoError, Rules, StopRun, checks
from cluedo_env.batch.batch import Batch
from cluedo_env.errors import brief

_LONGEST_LIMIT = 86_400
_START_SECONDS = 300  # under a time limit, for importing and making the agent; the engine may have to compile


class Entrant:
    """An agent that keeps nothing between decisions. One instance plays every seat."""

    shared = True
    one_game_at_a_time = False

    def __init__(self, agent: Any, profile: Profile) -> None:
        self.agent, self.profile = agent, profile
        native = profile.traits.compiled or profile.traits.encoding is not None
        self.searches = native and getattr(agent, "reads_history", False)
        self.quick = self.shared and native and _is_our_class(agent) and not self.searches
        """One of our heuristics or networks, which play a game in a few milliseconds."""
        self._instances: dict[tuple[int, int], Any] = {}

    def sit(self, batch: Batch, tables: np.ndarray) -> int:
        """Its slot in a batch, whose rows are games at these tables."""
        return batch.add_agent(self.agent, None if self.shared else lambda row, seat: self._instance(tables[row], seat))

    def _instance(self, table: int, seat: int) -> Any:
        if (table, seat) not in self._instances:
            self._instances[table, seat] = self._make()
        return self._instances[table, seat]

    def _make(self) -> Any:
        return self.agent

    def _drop(self, instance: Any) -> None:
        pass

    def keep_tables(self, tables: Collection[int]) -> None:
        """The games so far are over, and the next are at these tables."""
        for place in [place for place in self._instances if place[0] not in tables]:
            self._drop(self._instances.pop(place))

    def take_counts(self) -> dict[str, float]:
        """What the agent has counted since the last call, such as a language model's tokens."""
        return dict(self.agent.take_counts()) if self.shared and hasattr(self.agent, "take_counts") else {}

    def close(self) -> None:
        self.keep_tables(())


class _Copied(Entrant):
    """Its instances are in the arena's process. `agent` itself never plays."""

    shared = False

    def __init__(self, agent: Any, profile: Profile, given: Any, rules: Rules) -> None:
        super().__init__(agent, profile)
        self._given, self._rules, self._for_one_game = given, rules, plays_one_game(profile.traits)

    def _instance(self, table: int, seat: int) -> Any:
        return self._make() if self._for_one_game else super()._instance(table, seat)

    def _make(self) -> Any:
        return fresh_instance(self._given, self._rules, self._for_one_game)


class _Program(_Copied):
    """Each instance is a program of its own already, which plays any number of games, one after the other."""

    one_game_at_a_time = True

    def __init__(self, agent: Any, profile: Profile, given: Any, rules: Rules, time_limit: float | None) -> None:
        super().__init__(agent, profile, given, rules)
        self._for_one_game, self._time_limit = False, time_limit

    def _make(self) -> Any:
        instance = super()._make()
        instance.timeout = self._time_limit or instance.timeout
        return instance

    def _drop(self, instance: Any) -> None:
        instance.close()


class _Isolated(Entrant):
    """Each instance is a process. `agent` never plays, and is None if this process has not imported it."""

    shared = False
    _time_limit: float | None = None

    def __init__(self, agent: Any, profile: Profile, source: str | bytes, rules: Rules, clues: bytes = b"") -> None:
        super().__init__(agent, profile)
        self._source, self._rules = source, rules
        # A guess, until the first process has said what it needed.
        self._libraries = [name for name in SLOW_TO_IMPORT if name in sys.modules and name.encode() in clues]
        if isolation.FORKS:
            isolation.common_host(self._libraries)  # it starts while this process loads the engine

    def sit(self, batch: Batch, tables: np.ndarray) -> int:
        strict, traits = self.one_game_at_a_time, self.profile.traits
        proxy = isolation.proxy_class(self.profile)(self._instance, tables, strict, self._time_limit)

        def begin(row: int, seat: int) -> Any:
            if strict and (used := self._instances.pop((tables[row], seat), None)):
                used.close()
            proxy.begun.append((row, self._instance(tables[row], seat)))
            return proxy

        return batch.add_agent(proxy, begin if strict or traits.resets or traits.hears_game_over else None)

    def _make(self) -> Any:
        process = isolation.new_process(self._libraries, takes_views=not self.profile.traits.encoding)
        try:
            self._libraries = process.start(self._source, self._rules, None)
        except RemoteError as error:
            process.close()
            raise StopRun(
                f"{self.profile.version} cannot be made in a seat's own process ({error}); {isolation.OPT_OUT}"
            ) from None
        return process

    def _drop(self, instance: Any) -> None:
        instance.close()


class _StrictlyIsolated(_Isolated):
    """A new process for each seat of each game. The arena's own process never imports the agent."""

    one_game_at_a_time = True

    def __init__(self, given: Any, rules: Rules, time_limit: float | None) -> None:
        if not isolation.FORKS:
            raise CluedoError("--isolate and --time-limit need a system that can fork; use Linux, macOS or WSL")
        source = name_of(given) or isolation.pickled(make_agent(given))
        self._time_limit, self._start_limit = time_limit, time_limit and max(time_limit, _START_SECONDS)
        first = isolation.new_process([], takes_views=True)
        try:
            first.start(source, rules, self._start_limit, threads=1)  # libraries' threads do not survive a fork
            description = first.ask("describe", seconds=self._start_limit)
        except BaseException as error:
            first.close()
            if isinstance(error, RemoteError):
                refusal = getattr(error, "refusal", "")
                raise CluedoError(refusal or f"cannot make the agent {brief(given)}: {error}; mend it") from None
            raise
        super().__init__(None, Profile.from_json(description["profile"]), source, rules)
        self._first, self._host = first, first.as_host() if description["can_fork"] else isolation.common_host()

    def _make(self) -> Any:
        process = self._host.fork()
        try:
            process.start(self._source, self._rules, self._start_limit, threads=1)
        except RemoteError as error:
            process.close()
            raise StopRun(f"{self.profile.version} could be made once, but not again ({error}); mend it") from None
        return process

    def close(self) -> None:
        super().close()
        self._first.close()


def _is_our_class(agent: object) -> bool:
    return type(agent).__module__.startswith("cluedo_agents.")


def _source(given: Any, agent: Any) -> str | bytes:
    """What another process makes the agent from. It could not import a script, or a module that has no file."""
    name = name_of(given)
    module = sys.modules.get(module_named(name or "") or "builtins")
    importable = module is None or (module.__spec__ is not None and module is not sys.modules["__main__"])
    return name if name and importable else isolation.pickled(agent)


def enter(given: Any, rules: Rules, isolate: bool | None = None, time_limit: float | None = None) -> Entrant:
    """The entrant for a name or a live agent. docs/arena.md has a table of the levels of isolation."""
    name = name_of(given)
    if isolate and not (is_ours(name) if name else _is_our_class(given) and Profile.of(given, None).traits.compiled):
        entrant: Entrant = _StrictlyIsolated(given, rules, time_limit)
        if not entrant.profile.traits.runs_program:
            return entrant
        entrant.close()
    agent = made_for(given, rules)
    profile = Profile.of(agent, given)
    if profile.traits.stateless:
        return Entrant(agent, profile)
    if profile.traits.runs_program:
        return _Program(agent, profile, given, rules, time_limit)
    if isolate is None and not _is_our_class(agent):
        source = _source(given, agent)
        clues = source if isinstance(source, bytes) else source_code(agent, given)
        return _Isolated(agent, profile, source, rules, clues)
    try:
        if name is None:
            fresh_instance(given, rules, False)
    except Exception as error:
        warnings.warn(
            f"{profile.version} cannot be copied ({describe_error(error)}), so with isolate=False one instance plays "
            "every seat of a deal and could learn the cards; name it as module:Class, or give it a __deepcopy__",
            stacklevel=2,
        )
        entrant = Entrant(agent, profile)
        entrant.shared = False  # or a batch would try to copy it
        return entrant
    return _Copied(agent, profile, given, rules)


@contextmanager
def entered(
    agents: Sequence[Any], rules: Rules, isolate: bool | None = None, time_limit: float | None = None
) -> Iterator[list[Entrant]]:
    """An agent that is an `Entrant` already stays open."""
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
    """Where the user names no number."""
    return min(usual, *(each.profile.usual_deals or usual for each in entrants))


def own_rules(given: object) -> Rules | None:
    """The rules that a run was trained on. Other agents, and the shipped networks, have none of their own."""
    path = run_path(name_of(given) or "")
    return trained_rules(path) if path else None
